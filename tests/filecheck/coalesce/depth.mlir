// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{depth=2 remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks

// The outermost two loops merge. The other two do not, not even with each other.
// CHECK-LABEL: func.func @four_deep(
// CHECK-NEXT:  affine.for %[[T:.*]] = 0 to 6 {
// CHECK-NEXT:    %[[I:.*]] = affine.apply affine_map<(d0) -> ((d0 floordiv 3))> (%[[T]])
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0) -> ((d0 mod 3))> (%[[T]])
// CHECK-NEXT:    affine.for %k = 0 to 4 {
// CHECK-NEXT:      affine.for %l = 0 to 5 {
// CHECK-NEXT:        "test.op"(%[[I]], %[[J]])
// REMARK:      @four_deep: affine.for #1 (%i): merged 2 loops; stopped there: depth=2
// REMARK-NOT:  @four_deep
func.func @four_deep() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      affine.for %k = 0 to 4 {
        affine.for %l = 0 to 5 {
          "test.op"(%i, %j) : (index, index) -> ()
        }
      }
    }
  }
  func.return
}

// -----

// After %j and %k merge, their bounds no longer use %i. Merging again would exceed the depth.
// CHECK-LABEL: func.func @merged_once(
// CHECK:       scf.for %i = %c1 to %c4 step %c1 {
// CHECK-NEXT:    scf.for %j_k = %c0 to %c4 step %c1 {
// CHECK-NEXT:    }
func.func @merged_once() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c1 to %c4 step %c1 {
    scf.for %j = %c0 to %i step %i {
      scf.for %k = %c0 to %c4 step %c1 {
      }
    }
  }
  func.return
}
