// The second nest reads %a[4], which is %b[0]. It must not go under the test for %a and %b that the
// first nest needs.
// PIPELINE: version-loops,hoist-invariants
// EXPECT: 4
func.func private @printI64(i64)
memref.global "private" @data : memref<8xi64> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
memref.global "private" @other : memref<4xi64> = dense<0>

func.func @kernel(%a: memref<4xi64, strided<[1], offset: ?>>, %b: memref<4xi64, strided<[1], offset: ?>>) {
  %c = memref.get_global @other : memref<4xi64>
  affine.for %i = 0 to 4 {
    %x = affine.load %a[0] : memref<4xi64, strided<[1], offset: ?>>
    affine.store %x, %b[%i] : memref<4xi64, strided<[1], offset: ?>>
  }
  affine.for %i = 0 to 4 {
    %x = affine.load %a[4] : memref<4xi64, strided<[1], offset: ?>>
    %y = arith.addi %x, %x : i64
    affine.for %j = 0 to 1 {
      %z = affine.load %c[0] : memref<4xi64>
      %w = arith.addi %y, %z : i64
      affine.store %w, %b[%i + %j] : memref<4xi64, strided<[1], offset: ?>>
    }
  }
  func.return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %m = memref.get_global @data : memref<8xi64>
  %a = memref.subview %m[%c0] [4] [1] : memref<8xi64> to memref<4xi64, strided<[1], offset: ?>>
  %b = memref.subview %m[%c4] [4] [1] : memref<8xi64> to memref<4xi64, strided<[1], offset: ?>>
  func.call @kernel(%a, %b) : (memref<4xi64, strided<[1], offset: ?>>, memref<4xi64, strided<[1], offset: ?>>) -> ()
  %r = affine.load %m[7] : memref<8xi64>
  func.call @printI64(%r) : (i64) -> ()
  func.return
}
