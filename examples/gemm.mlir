// Computes %c = %beta * %c + %a * %b, with fixed sizes and arguments that do not overlap.
func.func @gemm(%a: memref<20x30xf64> {llvm.noalias}, %b: memref<30x22xf64> {llvm.noalias},
                %c: memref<20x22xf64> {llvm.noalias}, %beta: f64) {
  affine.for %i = 0 to 20 {
    affine.for %col = 0 to 22 {
      %old = affine.load %c[%i, %col] : memref<20x22xf64>
      %scaled = arith.mulf %old, %beta : f64
      affine.store %scaled, %c[%i, %col] : memref<20x22xf64>
    }
    affine.for %k = 0 to 30 {
      affine.for %j = 0 to 22 {
        %x = affine.load %a[%i, %k] : memref<20x30xf64>
        %y = affine.load %b[%k, %j] : memref<30x22xf64>
        %old = affine.load %c[%i, %j] : memref<20x22xf64>
        %product = arith.mulf %x, %y : f64
        %new = arith.addf %old, %product : f64
        affine.store %new, %c[%i, %j] : memref<20x22xf64>
      }
    }
  }
  func.return
}
