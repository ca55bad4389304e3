// New constants must stay inside an llvm.func, which is isolated from above in MLIR but not in
// xDSL.
// PIPELINE: affine-to-scf
llvm.func @f() {
  %m = memref.alloca() : memref<8xi32>
  %x = arith.constant 1 : i32
  affine.for %i = 0 to 8 {
    affine.store %x, %m[%i] : memref<8xi32>
  }
  llvm.return
}
