// The subview keeps the second of two dimensions of size 1, so %v[1] is %m[0, 1], not %m[1, 0].
// PIPELINE: hoist-invariants
// EXPECT: 32
func.func private @printI64(i64)
memref.global "private" @data : memref<3x3xi64> = dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]>

func.func @main() {
  %k = arith.constant 1 : index
  %m = memref.get_global @data : memref<3x3xi64>
  %v = memref.subview %m[0, 0] [1, 1] [1, 1] : memref<3x3xi64> to memref<1xi64, strided<[1]>>
  affine.for %i = 0 to 4 {
    %x = memref.load %v[%k] : memref<1xi64, strided<[1]>>
    %y = arith.addi %x, %x : i64
    affine.store %y, %m[0, 1] : memref<3x3xi64>
  }
  %r = affine.load %m[0, 1] : memref<3x3xi64>
  func.call @printI64(%r) : (i64) -> ()
  func.return
}
