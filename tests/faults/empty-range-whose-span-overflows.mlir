// The range is empty, although upper - lower wraps to 2.
// PIPELINE: normalize-loops
func.func @f(%lo: index, %hi: index) {
  affine.for %i = %lo to %hi {
    vector.print %i : index
  }
  return
}
func.func @main() {
  %lo = arith.constant 9223372036854775807 : index
  %hi = arith.constant -9223372036854775807 : index
  func.call @f(%lo, %hi) : (index, index) -> ()
  return
}
