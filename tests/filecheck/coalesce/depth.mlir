// RUN: xdsl-opt %s -p 'coalesce{depth=2}' | FileCheck %s
// RUN: xdsl-opt %s -p 'coalesce{depth=2 remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// The outermost two loops merge. The other two do not, not even with each other.
// CHECK:      affine.for %{{.*}} = 0 to 6 {
// CHECK-NEXT:   affine.for %k = 0 to 4 {
// CHECK-NEXT:     affine.for %l = 0 to 5 {
// REMARK:     remark: coalesce: @four_deep: affine.for #1 (%i): merged 2 loops; stopped there: depth=2
// REMARK-NOT: @four_deep
func.func @four_deep() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      affine.for %k = 0 to 4 {
        affine.for %l = 0 to 5 {
          "test.op"() : () -> ()
        }
      }
    }
  }
  func.return
}

// A merged loop is not merged again, though it no longer depends on the loop around it.
// CHECK-LABEL:   @merged_once
// CHECK-COUNT-2: scf.for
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
