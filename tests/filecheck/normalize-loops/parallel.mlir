// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'normalize-loops{verify-each=true}' >%t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// Each dimension of an affine.parallel is normalized, and the reduction stays.
// CHECK-LABEL: func.func @affine(
// CHECK-NEXT:  "affine.parallel"(%n) <{lowerBoundsMap = affine_map<() -> (0, 0)>, {{.*}}upperBoundsMap = affine_map<()[s0] -> (3, s0)>, {{.*}}steps = [1 : i64, 1 : i64]
// CHECK-NEXT:  ^bb0(%[[T:.*]]: index, %j: index):
// CHECK-NEXT:    %[[I:.*]] = affine.apply affine_map<(d0) -> (((d0 * 4) + 1))> (%[[T]])
// CHECK-NEXT:    %x = arith.index_cast %[[I]]
// CHECK-NEXT:    affine.yield %x
func.func @affine(%n: index) -> i64 {
  %r = affine.parallel (%i, %j) = (1, 0) to (10, symbol(%n)) step (4, 1) reduce ("addi") -> i64 {
    %x = arith.index_cast %i : index to i64
    affine.yield %x : i64
  }
  return %r : i64
}

// -----

// The reduction of an scf.parallel keeps its init, and reduces the old index.
// CHECK-LABEL: func.func @scf(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %c1, %n
// CHECK-NEXT:  %[[SPAN:.*]] = arith.subi %n, %c1
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %[[RUNS]], %[[SPAN]], %[[ZERO]]
// CHECK-NEXT:  "scf.parallel"(%[[ZERO]], %[[TOTAL]], %c1, %c1)
// CHECK-NEXT:  ^bb0(%[[T:.*]]: index):
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[T]], %c1
// CHECK-NEXT:    scf.reduce(%[[I]] : index)
func.func @scf(%n: index) -> index {
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i) = (%c1) to (%n) step (%c1) init (%c1) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %product = arith.muli %a, %b : index
      scf.reduce.return %product : index
    }
  }
  return %r : index
}
