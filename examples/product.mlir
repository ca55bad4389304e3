// Adds %a * %b to %c. docs/accelerator-guide.md prepares it for an accelerator with a local memory.
func.func @product(%a: memref<?x?xf32> {llvm.noalias}, %b: memref<?x?xf32> {llvm.noalias},
                   %c: memref<?x?xf32> {llvm.noalias}, %rows: index, %columns: index, %depth: index) {
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      affine.for %k = 0 to %depth {
        %x = affine.load %a[%i, %k] : memref<?x?xf32>
        %y = affine.load %b[%k, %j] : memref<?x?xf32>
        %old = affine.load %c[%i, %j] : memref<?x?xf32>
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : memref<?x?xf32>
      }
    }
  }
  func.return
}
