// The inner loop and its zero step are never reached, as @validate exits first.
// EXPECT: 111
// PIPELINE: coalesce{imperfect=true}
func.func private @exit(i32)
func.func @validate(%s: index) {
  %c0 = arith.constant 0 : index
  %bad = arith.cmpi sle, %s, %c0 : index
  scf.if %bad {
    %code = arith.constant 0 : i32
    %msg = arith.constant 111 : i32
    vector.print %msg : i32
    func.call @exit(%code) : (i32) -> ()
  }
  return
}
func.func @f(%n: index, %s: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    func.call @validate(%s) : (index) -> ()
    scf.for %j = %c0 to %n step %s {
      vector.print %j : index
    }
  }
  return
}
func.func @main() {
  %n = arith.constant 4 : index
  %s = arith.constant 0 : index
  func.call @f(%n, %s) : (index, index) -> ()
  %done = arith.constant 222 : i32
  vector.print %done : i32
  return
}
