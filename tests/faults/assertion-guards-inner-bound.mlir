// The inner bound is poison only if the assertion fails, so it must not be used before that.
// PIPELINE: coalesce{imperfect=true}
func.func private @exit(i32)
func.func @f(%n: i32, %m: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c32 = arith.constant 32 : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %ok = arith.cmpi ult, %m, %c32 : i32
    cf.assert %ok, "shift too large"
    %ub = arith.shli %c1, %m : i32
    scf.for %j = %c0 to %ub step %c1 : i32 {
      "test.op"(%j) : (i32) -> ()
    }
  }
  return
}
