// vector.load needs a unit stride, so this affine.vector_load cannot be lowered to it.
// PIPELINE: affine-to-scf
func.func @f(%m: memref<8xf32, strided<[2]>>) {
  %v = affine.vector_load %m[0] : memref<8xf32, strided<[2]>>, vector<4xf32>
  return
}
