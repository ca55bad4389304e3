// Writes the transpose of the %n x %n matrix %in to %out.
func.func @transpose(%in: memref<?x?xf32>, %out: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %in[%i, %j] : memref<?x?xf32>
      affine.store %x, %out[%j, %i] : memref<?x?xf32>
    }
  }
  func.return
}
