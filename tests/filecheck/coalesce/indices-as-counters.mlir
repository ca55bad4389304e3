// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{indices=count imperfect=true remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// When %j reaches its end, it is reset and %i is incremented. The affine nest becomes an scf.for.
// CHECK-LABEL: func.func @two_counters(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[START:[0-9]+]] = arith.constant 2 : index
// CHECK-DAG:   %[[STEP:[0-9]+]] = arith.constant 3 : index
// CHECK-DAG:   %[[END:[0-9]+]] = arith.constant 11 : index
// CHECK-DAG:   %[[TOTAL:[0-9]+]] = arith.constant 12 : index
// CHECK:       scf.for %{{.*}} = %[[ZERO]] to %[[TOTAL]] step %[[ONE]] iter_args(%i = %[[ZERO]], %j = %[[START]])
// CHECK-NEXT:    %[[J:.*]] = arith.addi %j, %[[STEP]]
// CHECK-NEXT:    %[[AT_END:.*]] = arith.cmpi eq, %[[J]], %[[END]]
// CHECK-NEXT:    %[[NEXT_I:.*]], %[[NEXT_J:.*]] = scf.if %[[AT_END]] -> (index, index) {
// CHECK-NEXT:      %[[I:.*]] = arith.addi %i, %[[ONE]]
// CHECK-NEXT:      scf.yield %[[I]], %[[START]]
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %i, %[[J]]
// CHECK-NEXT:    }
// CHECK-NEXT:    memref.store %x, %m[%i, %j]
// CHECK-NEXT:    scf.yield %[[NEXT_I]], %[[NEXT_J]]
// REMARK:      @two_counters: {{.*}} merged 2 loops into an scf.for, which leaves the affine dialect
func.func @two_counters(%m: memref<4x9xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 2 to 9 step 3 {
      affine.store %x, %m[%i, %j] : memref<4x9xf32>
    }
  }
  func.return
}

// -----

// An unused outer index gets no counter.
// CHECK-LABEL: func.func @inner_only(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[END:[0-9]+]] = arith.constant 9 : index
// CHECK-DAG:   %[[TOTAL:[0-9]+]] = arith.constant 36 : index
// CHECK:       scf.for %{{.*}} = %[[ZERO]] to %[[TOTAL]] step %[[ONE]] iter_args(%j = %[[ZERO]]) -> (index) {
// CHECK-NEXT:    %[[J:.*]] = arith.addi %j, %[[ONE]]
// CHECK-NEXT:    %[[AT_END:.*]] = arith.cmpi eq, %[[J]], %[[END]]
// CHECK-NEXT:    %[[NEXT:.*]] = arith.select %[[AT_END]], %[[ZERO]], %[[J]]
// CHECK-NEXT:    "test.op"(%j)
// CHECK-NEXT:    scf.yield %[[NEXT]]
func.func @inner_only() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 9 {
      "test.op"(%j) : (index) -> ()
    }
  }
  func.return
}

// -----

// Counters would make the attribute {parallel} untrue, so the nest stays as it is.
// CHECK-LABEL: func.func @with_attribute(
// CHECK-NEXT:  affine.for %i = 0 to 3 {
// CHECK-NEXT:    affine.for %j = 0 to 4 {
// CHECK-NEXT:    } {parallel}
// CHECK-NEXT:  } {parallel}
// REMARK:      @with_attribute: {{.*}} not merged: indices=count would add dependences that attribute 'parallel' may forbid
func.func @with_attribute() {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
    } {parallel}
  } {parallel}
  func.return
}

// -----

// An empty inner loop still takes one merged iteration, so its counter must not start from poison.
// CHECK-LABEL: func.func @empty_inner_loop(
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK:       %[[START:.*]] = arith.select %[[RUNS]], %lb, %{{.*}} : index
// CHECK:       scf.for {{.*}} iter_args({{.*}}%j = %[[START]]
// CHECK:         scf.if %[[RUNS]] {
// CHECK-NEXT:      "test.op"(%j)
func.func @empty_inner_loop(%lb: index, %ub: index, %m: memref<index>) {
  affine.for %i = 0 to 3 {
    memref.store %i, %m[] : memref<index>
    affine.for %j = %lb to %ub {
      "test.op"(%j) : (index) -> ()
    }
  }
  func.return
}
