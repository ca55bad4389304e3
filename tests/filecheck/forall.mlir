// RUN: loopxform-opt %s --split-input-file -p 'coalesce{remarks=true verify-each=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=COALESCE
// RUN: loopxform-opt %s --split-input-file -p 'interchange{remarks=true},scf-to-cf{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REORDER
// RUN: loopxform-opt %s --split-input-file -p forall-to-parallel,normalize-loops | FileCheck %s --check-prefix=PARALLEL
// RUN: loopxform-opt %s --split-input-file -p parallel-to-for,tile | FileCheck %s --check-prefix=TILE
// RUN: %if mlir %{ loopxform-opt %s --split-input-file -p normalize-loops,coalesce | %mlir-opt --split-input-file %}

// How scf.forall goes through pipelines of several passes. The folder of each pass checks its
// output.

// Without shared outputs, an scf.forall is a parallel loop like any other.
// COALESCE:    @plain: scf.forall #1 (%i): merged 2 parallel dimensions
// REORDER:     @plain: scf.forall #1 (%j): lowered
// PARALLEL-LABEL: func.func @plain(
// PARALLEL:    "scf.parallel"
// PARALLEL-NEXT: ^bb0(%i_trip: index, %j: index):
// TILE-LABEL:  func.func @plain(
// TILE:        scf.for %i_tile
func.func @plain(%m: memref<?x4xf32>, %n: index, %x: f32) {
  scf.forall (%i, %j) = (1, 0) to (%n, 4) step (2, 1) {
    memref.store %x, %m[%i, %j] : memref<?x4xf32>
  }
  return
}

// -----

// An scf.forall with a mapping keeps its dimensions, in their order.
// COALESCE:    @mapped: scf.forall #1 (%i): not merged: loop %i has a mapping to processors
// REORDER:     @mapped: scf.forall #1 (%i): not interchanged: loop %i has a mapping to processors
func.func @mapped() {
  scf.forall (%i, %j) in (2, 4) {} {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  return
}

// -----

// An scf.forall with shared outputs is not transformed, but the loops inside it are.
// COALESCE:    @shared_outputs: scf.forall #1 (%i): not merged: it has shared outputs
// COALESCE:    @shared_outputs: scf.for #2 (%j): merged 2 loops
func.func @shared_outputs(%t: tensor<8xf32>, %part: tensor<1xf32>, %n: index) -> tensor<8xf32> {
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
