// Multiplies every element of %image by %gain.
func.func @scale(%image: memref<4x8xf32>, %gain: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c4 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %old = memref.load %image[%i, %j] : memref<4x8xf32>
      %new = arith.mulf %old, %gain : f32
      memref.store %new, %image[%i, %j] : memref<4x8xf32>
    }
  }
  func.return
}
