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

// REMARK: @unsigned: {{.*}} not parallelized: a parallel loop counts in signed indices
func.func @unsigned(%lb: index, %ub: index, %step: index) {
  scf.for unsigned %i = %lb to %ub step %step {}
  return
}
