// Computes %c = %a * %b for %n x %n matrices. docs/tutorial.md makes it faster.
func.func @matmul(%a: memref<?x?xf64>, %b: memref<?x?xf64>, %c: memref<?x?xf64>, %n: index) {
  %zero = arith.constant 0.0 : f64
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.store %zero, %c[%i, %j] : memref<?x?xf64>
      affine.for %k = 0 to %n {
        %x = affine.load %a[%i, %k] : memref<?x?xf64>
        %y = affine.load %b[%k, %j] : memref<?x?xf64>
        %old = affine.load %c[%i, %j] : memref<?x?xf64>
        %product = arith.mulf %x, %y : f64
        %new = arith.addf %old, %product : f64
        affine.store %new, %c[%i, %j] : memref<?x?xf64>
      }
    }
  }
  func.return
}
