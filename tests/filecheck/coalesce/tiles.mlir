// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{loop=i verify-each=true}' | FileCheck %s
// RUN: %if mlir %{ xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{loop=i}' | %mlir-opt --split-input-file --allow-unregistered-dialect %}

// A loop from %ii to %ii + 8 has 8 trips, so two point loops merge into an affine loop.
// CHECK-LABEL: @affine_points
// CHECK:       affine.for %jj
// CHECK-NEXT:    affine.for %i_j = 0 to 64 {
// CHECK-NEXT:      %i = affine.apply affine_map<(d0, d1) -> (((d0 floordiv 8) + d1))> (%i_j, %ii)
// CHECK-NEXT:      %j = affine.apply affine_map<(d0, d1) -> (((d0 mod 8) + d1))> (%i_j, %jj)
// CHECK-NEXT:      affine.store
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

// So it has in scf, if the loops around it, or `nsw`, show that the addition does not wrap.
// CHECK-LABEL: @scf_points
// CHECK:       %[[TOTAL:.*]] = arith.constant 64 : index
// CHECK:       scf.for %i_j = %{{.*}} to %[[TOTAL]] step %c1 {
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

// If the addition may wrap, the loop has 8 trips or none. The divisor is still a constant.
// CHECK-LABEL: @may_wrap
// CHECK:       %[[ALL:.*]] = arith.constant 64 : index
// CHECK:       %[[EIGHT:[0-9]+]] = arith.constant 8 : index
// CHECK:       %[[TOTAL:.*]] = arith.select %{{.*}}, %[[ALL]], %{{.*}} : index
// CHECK-NEXT:  scf.for %i_j = %{{.*}} to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    arith.divsi %i_j, %[[EIGHT]]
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
