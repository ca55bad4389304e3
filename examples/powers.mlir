// Fills each row with 1, 2, 4, ... if %one is 1. %power starts again from %one in each row, so
// coalesce declines this nest unless it is given imperfect=true.
func.func @powers(%m: memref<4x8xi32>, %one: i32) {
  affine.for %i = 0 to 4 {
    %last = affine.for %j = 0 to 8 iter_args(%power = %one) -> (i32) {
      affine.store %power, %m[%i, %j] : memref<4x8xi32>
      %next = arith.addi %power, %power : i32
      affine.yield %next : i32
    }
  }
  func.return
}
