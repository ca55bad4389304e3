// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{loop=i verify-each=true}' >%t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// A loop from %ii to %ii + 8 has 8 iterations, so two such loops merge into an affine.for.
// CHECK-LABEL: func.func @affine_points(
// CHECK:       affine.for %jj
// CHECK-NEXT:    affine.for %[[T:.*]] = 0 to 64 {
// CHECK-NEXT:      %[[I:.*]] = affine.apply affine_map<(d0, d1) -> (((d0 floordiv 8) + d1))> (%[[T]], %ii)
// CHECK-NEXT:      %[[J:.*]] = affine.apply affine_map<(d0, d1) -> (((d0 mod 8) + d1))> (%[[T]], %jj)
// CHECK-NEXT:      affine.store %x, %m[%[[I]], %[[J]]]
func.func @affine_points(%m: memref<?x?xf32>, %x: f32, %n: index) {
  affine.for %ii = 0 to %n step 8 {
    affine.for %jj = 0 to %n step 8 {
      affine.for %i = affine_map<(d0) -> (d0)>(%ii) to affine_map<(d0) -> (d0 + 8)>(%ii) {
        affine.for %j = affine_map<(d0) -> (d0)>(%jj) to affine_map<(d0) -> (d0 + 8)>(%jj) {
          affine.store %x, %m[%i, %j] : memref<?x?xf32>
        }
      }
    }
  }
  func.return
}

// -----

// An scf.for has 8 iterations too, if `nsw` or an outer loop shows that the addition cannot wrap.
// CHECK-LABEL: func.func @scf_points(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[EIGHT:[0-9]+]] = arith.constant 8 : index
// CHECK-DAG:   %[[TOTAL:[0-9]+]] = arith.constant 64 : index
// CHECK:       scf.for %[[T:.*]] = %[[ZERO]] to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    %[[ROW:.*]] = arith.divsi %[[T]], %[[EIGHT]]
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[ROW]], %ii
// CHECK-NEXT:    %[[COLUMN:.*]] = arith.remsi %[[T]], %[[EIGHT]]
// CHECK-NEXT:    %[[J:.*]] = arith.addi %[[COLUMN]], %jj
// CHECK-NEXT:    "test.op"(%[[I]], %[[J]])
func.func @scf_points(%jj: index) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c80 = arith.constant 80 : index
  %j_end = arith.addi %jj, %c8 overflow<nsw> : index
  scf.for %ii = %c8 to %c80 step %c8 {
    %i_end = arith.addi %ii, %c8 : index
    scf.for %i = %ii to %i_end step %c1 {
      scf.for %j = %jj to %j_end step %c1 {
        "test.op"(%i, %j) : (index, index) -> ()
      }
    }
  }
  func.return
}

// -----

// If the addition may wrap, the loop has 8 iterations or none. The divisor is still a constant.
// CHECK-LABEL: func.func @may_wrap(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[EIGHT:[0-9]+]] = arith.constant 8 : index
// CHECK-DAG:   %[[ALL:[0-9]+]] = arith.constant 64 : index
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %start, %end
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %[[RUNS]], %[[ALL]], %[[ZERO]]
// CHECK-NEXT:  scf.for %[[T:.*]] = %[[ZERO]] to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    %[[ROW:.*]] = arith.divsi %[[T]], %[[EIGHT]]
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[ROW]], %start
// CHECK-NEXT:    %[[COLUMN:.*]] = arith.remsi %[[T]], %[[EIGHT]]
// CHECK-NEXT:    %[[J:.*]] = arith.addi %[[COLUMN]], %start
// CHECK-NEXT:    "test.op"(%[[I]], %[[J]])
func.func @may_wrap(%start: index) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %end = arith.addi %start, %c8 : index
  scf.for %i = %start to %end step %c1 {
    scf.for %j = %start to %end step %c1 {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  func.return
}
