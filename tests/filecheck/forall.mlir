// RUN: loopxform-opt %s -p 'coalesce{remarks=true verify-each=true}' 2>&1 | FileCheck %s --check-prefix=MERGE
// RUN: loopxform-opt %s -p 'forall-to-parallel{remarks=true},normalize-loops' 2>&1 | FileCheck %s --check-prefix=PARALLEL
// RUN: loopxform-opt %s -p 'parallel-to-for,tile{remarks=true}' 2>&1 | FileCheck %s --check-prefix=FOR
// RUN: loopxform-opt %s -p 'interchange{remarks=true},scf-to-cf{remarks=true}' 2>&1 | FileCheck %s --check-prefix=STAYS
// RUN: %if mlir %{ loopxform-opt %s -p normalize-loops,coalesce | %mlir-opt %}

// MERGE: @plain: scf.forall #1 (%i): merged 2 parallel dimensions
// MERGE: @mapped: scf.forall #1 (%i): not merged: loop %i has a mapping to processors
// MERGE: @outputs: scf.forall #1 (%i): not merged: it has shared outputs
// MERGE: @outputs: scf.for #2 (%j): merged 2 loops
// PARALLEL: @outputs: scf.forall #1 (%i): not converted: it has shared outputs
// STAYS: @mapped: scf.forall #1 (%i): not interchanged: loop %i has a mapping to processors
// STAYS: @plain: scf.forall #1 (%j): lowered
// STAYS: @outputs: scf.forall #1 (%i): not lowered: it has shared outputs

// MERGE-LABEL: func.func @plain
// MERGE:       scf.forall (%i_j) in (%{{.*}}) {
// PARALLEL-LABEL: func.func @plain
// PARALLEL:       "scf.parallel"
// PARALLEL-NEXT:  ^bb0(%i_trip: index, %j: index):
// FOR-LABEL: func.func @plain
// FOR:       scf.for %i_tile
func.func @plain(%m: memref<?x4xf32>, %n: index, %x: f32) {
  scf.forall (%i, %j) = (1, 0) to (%n, 4) step (2, 1) {
    memref.store %x, %m[%i, %j] : memref<?x4xf32>
  }
  return
}

// PARALLEL-LABEL: func.func @mapped
// PARALLEL:       {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
func.func @mapped() {
  scf.forall (%i, %j) in (2, 4) {} {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  return
}

func.func @outputs(%t: tensor<8xf32>, %part: tensor<1xf32>, %n: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.forall (%i) in (8) shared_outs(%out = %t) -> (tensor<8xf32>) {
    scf.for %j = %c0 to %n step %c1 {
      scf.for %k = %c0 to %n step %c1 {}
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}
