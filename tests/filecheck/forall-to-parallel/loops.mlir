// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'forall-to-parallel{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// The bounds and the steps become operands of the scf.parallel.
// CHECK-LABEL: func.func @plain(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[TWO:[0-9]+]] = arith.constant 2 : index
// CHECK-DAG:   %[[FOUR:[0-9]+]] = arith.constant 4 : index
// CHECK:       "scf.parallel"(%[[ONE]], %[[ZERO]], %n, %[[FOUR]], %[[TWO]], %[[ONE]])
// CHECK-NEXT:  ^bb0(%[[I:.*]]: index, %[[J:.*]]: index):
// CHECK-NEXT:    memref.store %x, %m[%[[I]], %[[J]]]
// CHECK-NEXT:    scf.reduce
// REMARK:      @plain: scf.forall #1 (%i): converted
func.func @plain(%m: memref<?x4xf32>, %n: index, %x: f32) {
  scf.forall (%i, %j) = (1, 0) to (%n, 4) step (2, 1) {
    memref.store %x, %m[%i, %j] : memref<?x4xf32>
  }
  return
}

// -----

// The mapping is kept as an attribute.
// CHECK-LABEL: func.func @mapped(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[TWO:[0-9]+]] = arith.constant 2 : index
// CHECK-DAG:   %[[FOUR:[0-9]+]] = arith.constant 4 : index
// CHECK:       "scf.parallel"(%[[ZERO]], %[[ZERO]], %[[TWO]], %[[FOUR]], %[[ONE]], %[[ONE]])
// CHECK:       }) {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
func.func @mapped() {
  scf.forall (%i, %j) in (2, 4) {} {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  return
}

// -----

// An scf.forall with shared outputs stays as it is.
// CHECK-LABEL: func.func @shared_outputs(
// CHECK:       %r = scf.forall (%i) in (8) shared_outs(%out = %t)
// CHECK-NOT:   scf.parallel
// CHECK:         tensor.parallel_insert_slice %part into %out[%i]
// REMARK:      @shared_outputs: scf.forall #1 (%i): not converted: it has shared outputs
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
