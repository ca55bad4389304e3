// RUN: loopxform-opt %s --split-input-file -p 'multi-buffer{verify-each=true},multi-buffer' | FileCheck %s

// The iteration number selects the copy, so a step of 2 still alternates. A second run adds nothing.
// CHECK-LABEL: @strided
// CHECK:       %[[T:.*]] = memref.alloc() {alignment = 64 : i64} : memref<2x4xf32, 1 : i64>
// CHECK:       scf.for %[[I:.*]] = %[[LB:.*]] to
// CHECK-NEXT:    %[[OFFSET:.*]] = arith.subi %[[I]], %[[LB]] overflow<nsw>
// CHECK-NEXT:    %[[REST:.*]] = arith.remsi %[[OFFSET]]
// CHECK-NEXT:    %[[TURN:.*]] = arith.divsi %[[REST]]
// CHECK-NEXT:    %[[VIEW:.*]] = memref.subview %[[T]][%[[TURN]], 0] [1, 4] [1, 1]
// CHECK-NEXT:    "memref.copy"(%a, %[[VIEW]])
// CHECK-NEXT:    vector.load %[[VIEW]][%c2] : memref<4xf32, strided<[1], offset: ?>, 1 : i64>
// CHECK:       memref.dealloc %[[T]]
func.func @strided(%a: memref<4xf32>, %lb: index, %ub: index) {
  %c2 = arith.constant 2 : index
  %t = memref.alloc() {alignment = 64 : i64} : memref<4xf32, 1>
  scf.for %i = %lb to %ub step %c2 {
    memref.copy %a, %t : memref<4xf32> to memref<4xf32, 1>
    %x = vector.load %t[%c2] {alignment = 8 : i64} : memref<4xf32, 1>, vector<2xf32>
  }
  memref.dealloc %t : memref<4xf32, 1>
  return
}

// -----

// A partial copy covers the reads, although the analysis knows nothing about its size.
// CHECK-LABEL: @partial_copy
// CHECK:       memref.alloca() : memref<2x16xf32>
// CHECK:       %[[VIEW:.*]] = memref.subview %t[
// CHECK:       %[[PART:.*]] = memref.subview %[[VIEW]][0] [%n] [1] {{.*}} to memref<?xf32, strided<[1], offset: ?>>
// CHECK-NEXT:  "memref.copy"(%a, %[[PART]])
// CHECK-NEXT:  memref.subview %[[VIEW]][4] {{.*}} to memref<2xf32, strided<[1], offset: ?>>
func.func @partial_copy(%a: memref<?xf32>, %sizes: memref<8xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<16xf32>
  affine.for %i = 0 to 8 {
    %n = affine.load %sizes[%i] : memref<8xindex>
    %part = memref.subview %t[0] [%n] [1] : memref<16xf32> to memref<?xf32, strided<[1]>>
    memref.copy %a, %part : memref<?xf32> to memref<?xf32, strided<[1]>>
    %unused = memref.subview %t[4] [2] [1] : memref<16xf32> to memref<2xf32, strided<[1], offset: 4>>
    scf.for %j = %c0 to %n step %c1 {
      %x = memref.load %t[%j] : memref<16xf32>
    }
  }
  return
}

// -----

// The innermost loop that refills the buffer takes turns, and views from before it are rebuilt.
// CHECK-LABEL: @views_in_a_nest
// CHECK-NEXT:  memref.alloca() : memref<2x6xf32>
// CHECK-NEXT:  affine.for %i
// CHECK:       affine.for %j
// CHECK-NEXT:    arith.remsi %j
// CHECK-NEXT:    %[[VIEW:.*]] = memref.subview
// CHECK-NEXT:    %[[ROWS:.*]] = memref.expand_shape %[[VIEW]] {{.*}} into memref<2x3xf32, strided<[3, 1], offset: ?>>
// CHECK-NEXT:    affine.store %x, %[[ROWS]][1, 2]
func.func @views_in_a_nest(%x: f32) {
  %t = memref.alloca() : memref<6xf32>
  %rows = memref.expand_shape %t [[0, 1]] output_shape [2, 3] : memref<6xf32> into memref<2x3xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.store %x, %rows[1, 2] : memref<2x3xf32>
      %y = affine.load %t[5] : memref<6xf32>
    }
  }
  return
}

// -----

// Ops outside the loop keep the original buffer, and a size may be dynamic.
// CHECK-LABEL: @also_used_outside
// CHECK-NEXT:  %[[OLD:.*]] = memref.alloca(%n) : memref<?xf32>
// CHECK:       %[[NEW:.*]] = memref.alloc(%n) : memref<2x?xf32>
// CHECK:       memref.subview %[[NEW]][%{{.*}}, 0] [1, %n] [1, 1]
// CHECK:       memref.dealloc %[[NEW]]
// CHECK-NEXT:  affine.store %x, %[[OLD]][0]
func.func @also_used_outside(%x: f32, %n: index) -> f32 {
  %t = memref.alloca(%n) : memref<?xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[0] : memref<?xf32>
    %y = affine.load %t[0] : memref<?xf32>
  }
  affine.store %x, %t[0] : memref<?xf32>
  %z = affine.load %t[0] : memref<?xf32>
  return %z : f32
}

// -----

// The iterations use different elements already, so more copies would gain nothing.
// CHECK-LABEL: @not_reused
// CHECK-NOT:   memref.subview
func.func @not_reused(%x: f32) {
  %t = memref.alloca() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = affine.load %t[%i] : memref<8xf32>
  }
  return
}
