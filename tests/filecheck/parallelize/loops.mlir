// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'parallelize{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// Only the loop that carries no dependence.
// CHECK-LABEL: @columns
// CHECK-NEXT: affine.for %i
// CHECK-NEXT:   affine.parallel
// CHECK-NEXT:   (%j: index)
// REMARK: @columns: affine.for #1 (%i): not parallelized: the store to %m {{.*}} at distance (1, -1)
// REMARK: @columns: affine.for #2 (%j): parallelized
func.func @columns(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @sum
// CHECK:      scf.parallel{{.*}}%init
// CHECK:        scf.parallel
// CHECK:          scf.reduce{{.*}}%x
// CHECK:            arith.addf %{{.*}} fastmath<reassoc>
func.func @sum(%init: f32, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
      %c = arith.addf %b, %x fastmath<reassoc> : f32
      affine.yield %c : f32
    }
    affine.yield %s : f32
  }
  return %r : f32
}

// A parallel loop counts in indices, and each trip has its own allocation.
// CHECK-LABEL: @narrow
// CHECK:      arith.index_cast %ub : i32 to index
// CHECK:      scf.parallel
// CHECK:        arith.index_cast %i : index to i32
func.func @narrow(%ub: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %ub step %c1 : i32 {
    %cell = memref.alloca() : memref<i32>
    memref.store %i, %cell[] : memref<i32>
  }
  return
}

// REMARK: @float_sum: {{.*}} not parallelized: %a is a reduction by arith.addf without fastmath<reassoc>
func.func @float_sum(%init: f32, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
      %c = arith.addf %b, %x : f32
      affine.yield %c : f32
    }
    affine.yield %s : f32
  }
  return %r : f32
}

// REMARK: @unsigned: {{.*}} not parallelized: its induction variable may not fit the signed index of a parallel loop
func.func @unsigned(%lb: index, %ub: index, %step: index) {
  scf.for unsigned %i = %lb to %ub step %step {}
  return
}

// Rows that are distinct on one trip may be one row on two.
// REMARK: @distinct_per_trip: scf.for #1 (%i): not parallelized: the store to %next
func.func @distinct_per_trip(%m: memref<5x4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %below = arith.addi %i, %c1 : index
    %p = memref.subview %m[%i, 0] [1, 4] [1, 1] : memref<5x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    %q = memref.subview %m[%below, 0] [1, 4] [1, 1] : memref<5x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    %this, %next = "memref.distinct_objects"(%p, %q) : (memref<4xi32, strided<[1], offset: ?>>, memref<4xi32, strided<[1], offset: ?>>) -> (memref<4xi32, strided<[1], offset: ?>>, memref<4xi32, strided<[1], offset: ?>>)
    %x = memref.load %this[%c0] : memref<4xi32, strided<[1], offset: ?>>
    memref.store %x, %next[%c0] : memref<4xi32, strided<[1], offset: ?>>
  }
  return
}

// This type has no infinity for a maximum to start from.
// REMARK: @no_identity: {{.*}} not parallelized: %a is carried from one iteration to the next, and is not a reduction
func.func @no_identity(%init: f8E4M3FN, %x: f8E4M3FN) -> f8E4M3FN {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f8E4M3FN) {
    %b = "arith.maximumf"(%a, %x) <{fastmath = #arith.fastmath<reassoc>}> : (f8E4M3FN, f8E4M3FN) -> f8E4M3FN
    affine.yield %b : f8E4M3FN
  }
  return %r : f8E4M3FN
}

// No loop runs long enough for `3 * %i` to wrap in 64 bits. In 32 it may.
// REMARK: @strided: scf.for #1 (%i): parallelized
// REMARK: @strided: scf.for #2 (%j): not parallelized: {{.*}} a subscript is not affine, may overflow, or is too complex
func.func @strided(%m: memref<?xf32>, %n: index, %narrow: i32, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    %cell = arith.muli %i, %c3 : index
    memref.store %x, %m[%cell] : memref<?xf32>
  }
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  scf.for %j = %one to %narrow step %one : i32 {
    %product = arith.muli %j, %four : i32
    %cell = arith.index_cast %product : i32 to index
    memref.store %x, %m[%cell] : memref<?xf32>
  }
  return
}
