// RUN: loopxform-opt %s -p 'normalize-loops{verify-each=true}' | FileCheck %s
// RUN: %if mlir %{ loopxform-opt %s -p normalize-loops | %mlir-opt %}

// Each dimension is normalized, and the reductions stay.
// CHECK-LABEL: @affine
// CHECK:       "affine.parallel"{{.*}}upperBoundsMap = affine_map<()[s0] -> (3, s0)>
// CHECK-NEXT:  ^bb0(%i_trip: index, %j: index):
// CHECK-NEXT:    %i = affine.apply affine_map<(d0) -> (((d0 * 4) + 1))> (%i_trip)
func.func @affine(%n: index) -> i64 {
  %r = affine.parallel (%i, %j) = (1, 0) to (10, symbol(%n)) step (4, 1) reduce ("addi") -> i64 {
    %x = arith.index_cast %i : index to i64
    affine.yield %x : i64
  }
  return %r : i64
}

// CHECK-LABEL: @scf
// CHECK:       "scf.parallel"
// CHECK-NEXT:  ^bb0(%i_trip: index):
// CHECK-NEXT:    %i = arith.addi %i_trip, %c1
// CHECK-NEXT:    scf.reduce(%i : index)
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
