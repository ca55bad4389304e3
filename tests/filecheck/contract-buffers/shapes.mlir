// RUN: loopxform-opt %s --split-input-file -p 'contract-buffers{verify-each=true}' | FileCheck %s

// A prologue, a steady state and an epilogue share a ring. The remainders stay outside the rows.
// CHECK-LABEL: @ring
// CHECK: %[[T:.*]] = memref.alloc(%m) {alignment = 64 : i64} : memref<2x?xf32>
// CHECK: affine.store %x, %[[T]][0, %{{.*}}]
// CHECK: affine.for %[[I:.*]] = 1 to
// CHECK-DAG: %[[NEW:.*]] = affine.apply affine_map<(d0) -> ({{\(?}}d0 mod 2{{\)?}})> (%[[I]])
// CHECK-DAG: %[[OLD:.*]] = affine.apply affine_map<(d0) -> ({{.*}}d0 {{.*}}1) mod 2{{\)?}})> (%[[I]])
// CHECK: affine.for %[[J:.*]] = 0 to
// CHECK-NEXT: affine.store %x, %[[T]][%[[NEW]], %[[J]]]
// CHECK-NEXT: affine.load %[[T]][%[[OLD]], %[[J]]]
// CHECK-NEXT: affine.load %[[T]][%[[NEW]], %[[J]]]
// CHECK: affine.load %[[T]][{{.*}}%n {{.*}}1) mod 2{{\)?}}, 0]
// CHECK: memref.dealloc %[[T]] : memref<2x?xf32>
// CHECK-NEXT: return %n
func.func @ring(%n: index, %m: index, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %t = memref.alloc(%n, %m) {alignment = 64 : i64} : memref<?x?xf32>
  affine.for %j = 0 to %m {
    affine.store %x, %t[0, %j] : memref<?x?xf32>
  }
  affine.for %i = 1 to %n {
    affine.for %j = 0 to %m {
      affine.store %x, %t[%i, %j] : memref<?x?xf32>
      %old = affine.load %t[%i - 1, %j] : memref<?x?xf32>
      %new = affine.load %t[%i, %j] : memref<?x?xf32>
    }
  }
  %last = affine.load %t[%n - 1, 0] : memref<?x?xf32>
  %size = memref.dim %t, %c0 : memref<?x?xf32>
  memref.dealloc %t : memref<?x?xf32>
  return %size : index
}

// -----

// A ring that turns in the innermost loop is indexed through a mask, which is not affine.
// CHECK-LABEL: @mask
// CHECK-DAG: %[[THREE:.*]] = arith.constant 3 : index
// CHECK-DAG: %[[T:.*]] = memref.alloca() : memref<4xf32>
// CHECK: affine.for %[[I:.*]] = 0 to 62
// CHECK: %[[AHEAD:.*]] = arith.addi %[[I]], %{{.*}}
// CHECK-NEXT: %[[NEW:.*]] = arith.andi %[[AHEAD]], %[[THREE]]
// CHECK-NEXT: memref.store %x, %[[T]][%[[NEW]]]
// CHECK-NEXT: %[[OLD:.*]] = arith.andi %[[I]], %[[THREE]]
// CHECK-NEXT: memref.load %[[T]][%[[OLD]]]
func.func @mask(%x: f32) {
  %t = memref.alloca() : memref<64xf32>
  affine.for %i = 0 to 62 {
    affine.store %x, %t[%i + 2] : memref<64xf32>
    %old = affine.load %t[%i] : memref<64xf32>
  }
  return
}

// -----

// Each iteration of the parallel loop keeps an element of its own. The view is folded away.
// CHECK-LABEL: @parallel
// CHECK: %[[T:.*]] = memref.alloc() : memref<9x1xf32>
// CHECK-NOT: memref.subview
// CHECK: ^bb0(%[[I:.*]]: index)
// CHECK: affine.store %x, %[[T]][{{\(?}}%[[I]] + 1{{\)?}}, 0]
// CHECK: affine.load %[[T]][{{\(?}}%[[I]] + 1{{\)?}}, 0]
func.func @parallel(%x: f32) {
  %t = memref.alloc() : memref<9x8xf32>
  %v = memref.subview %t[1, 0] [8, 8] [1, 1] : memref<9x8xf32> to memref<8x8xf32, strided<[8, 1], offset: 8>>
  affine.parallel (%i) = (0) to (8) {
    affine.for %j = 0 to 8 {
      affine.store %x, %v[%i, %j] : memref<8x8xf32, strided<[8, 1], offset: 8>>
      %y = affine.load %v[%i, %j] : memref<8x8xf32, strided<[8, 1], offset: 8>>
    }
  }
  return
}

// -----

// A dimension along which a vector lies keeps its size, and an access loses its alignment.
// CHECK-LABEL: @vectors
// CHECK: %[[ZERO:.*]] = arith.constant 0 : index
// CHECK: %[[T:.*]] = memref.alloc() : memref<1x16xf32>
// CHECK: affine.for %[[J:.*]] = 0 to 16 step 4
// CHECK-NEXT: vector.store %x, %[[T]][%[[ZERO]], %[[J]]] : memref<1x16xf32>
// CHECK-NEXT: vector.transfer_read %[[T]][%[[ZERO]], %[[J]]]
func.func @vectors(%x: vector<4xf32>, %pad: f32) {
  %t = memref.alloc() : memref<8x16xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 16 step 4 {
      vector.store %x, %t[%i, %j] {alignment = 16 : i64} : memref<8x16xf32>, vector<4xf32>
      %y = vector.transfer_read %t[%i, %j], %pad : memref<8x16xf32>, vector<4xf32>
    }
  }
  return
}

// -----

// An op on a whole row gets a view of the new buffer.
// CHECK-LABEL: @rows
// CHECK: %[[ZERO:.*]] = arith.constant 0 : index
// CHECK: %[[T:.*]] = memref.alloc() : memref<1x16xf32>
// CHECK: %[[FILLED:.*]] = memref.subview %[[T]][%[[ZERO]], %[[ZERO]]] [1, 16] [1, 1]
// CHECK-NEXT: linalg.fill ins(%x : f32) outs(%[[FILLED]] :
// CHECK-NEXT: %[[COPIED:.*]] = memref.subview %[[T]][%[[ZERO]], %[[ZERO]]] [1, 16] [1, 1]
// CHECK-NEXT: memref.copy{{.*}}%[[COPIED]], %out
func.func @rows(%x: f32, %out: memref<16xf32>) {
  %t = memref.alloc() : memref<8x16xf32>
  affine.for %i = 0 to 8 {
    %row = memref.subview %t[%i, 0] [1, 16] [1, 1] : memref<8x16xf32> to memref<16xf32, strided<[1], offset: ?>>
    linalg.fill ins(%x : f32) outs(%row : memref<16xf32, strided<[1], offset: ?>>)
    memref.copy %row, %out : memref<16xf32, strided<[1], offset: ?>> to memref<16xf32>
  }
  return
}

// -----

// A buffer that is never read goes, and so does one that was only copied into it.
// CHECK-LABEL: @never_read
// CHECK-NEXT: affine.for
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @never_read(%x: f32) {
  %t = memref.alloc() : memref<8xf32>
  %u = memref.alloc() : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%u : memref<8xf32>)
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
  }
  memref.copy %t, %u : memref<8xf32> to memref<8xf32>
  memref.dealloc %t : memref<8xf32>
  return
}
