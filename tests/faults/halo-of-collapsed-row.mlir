// The view is a part of one row, so %v[2] is %m[0, 2], and does not carry into the next row.
// PIPELINE: hoist-invariants
// EXPECT: 48
func.func private @printI64(i64)
memref.global "private" @data : memref<3x3xi64> = dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]>

func.func @main() {
  %k = arith.constant 2 : index
  %m = memref.get_global @data : memref<3x3xi64>
  %row = memref.subview %m[0, 0] [1, 2] [1, 1] : memref<3x3xi64> to memref<1x2xi64, strided<[3, 1]>>
  %v = memref.collapse_shape %row [[0, 1]] : memref<1x2xi64, strided<[3, 1]>> into memref<2xi64, strided<[1]>>
  affine.for %i = 0 to 4 {
    %x = memref.load %v[%k] : memref<2xi64, strided<[1]>>
    %y = arith.addi %x, %x : i64
    affine.store %y, %m[0, 2] : memref<3x3xi64>
  }
  %r = affine.load %m[0, 2] : memref<3x3xi64>
  func.call @printI64(%r) : (i64) -> ()
  func.return
}
