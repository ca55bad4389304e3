// The callee reads the element before its view, which the loop doubles, so the call must stay.
// PIPELINE: hoist-invariants
// EXPECT: 16
func.func private @printI64(i64)
memref.global "private" @data : memref<8xi64> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>

func.func private @left(%v: memref<4xi64, strided<[1], offset: 1>>, %i: index) -> i64 {
  %c1 = arith.constant 1 : index
  %k = arith.subi %i, %c1 : index
  %x = memref.load %v[%k] : memref<4xi64, strided<[1], offset: 1>>
  func.return %x : i64
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %m = memref.get_global @data : memref<8xi64>
  %v = memref.subview %m[1] [4] [1] : memref<8xi64> to memref<4xi64, strided<[1], offset: 1>>
  affine.for %i = 0 to 4 {
    %x = func.call @left(%v, %c0) : (memref<4xi64, strided<[1], offset: 1>>, index) -> i64
    %y = arith.addi %x, %x : i64
    affine.store %y, %m[0] : memref<8xi64>
  }
  %r = affine.load %m[0] : memref<8xi64>
  func.call @printI64(%r) : (i64) -> ()
  func.return
}
