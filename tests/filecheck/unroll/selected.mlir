// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'unroll{loop=i,j,k remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// The input is not split, because a loop name that matches nothing in a piece is an error.

// The copies of a selected loop are selected too, and their bounds have become constants.
// REMARK-DAG: @triangle: affine.for #1 (%i): fully unrolled 3 iterations
// CHECK-LABEL: @triangle(
// CHECK-NEXT:  %{{.*}} = arith.constant 0 : index
// CHECK-NEXT:  %[[I1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[I2:.*]] = arith.constant 2 : index
// CHECK-NEXT:  %[[J0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  "test.op"(%[[I1]], %[[J0]])
// CHECK-NEXT:  %[[SECOND_J0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[SECOND_J1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  "test.op"(%[[I2]], %[[SECOND_J0]])
// CHECK-NEXT:  "test.op"(%[[I2]], %[[SECOND_J1]])
// CHECK-NEXT:  return
func.func @triangle() {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  return
}

// The size limit counts the ops from unrolling the selected inner loops too.
// REMARK-DAG: @too_large: affine.for #1 (%i): not unrolled: the result would have 528,448 ops, and the limit is 100,000
// CHECK-LABEL: @too_large(
// CHECK-NEXT:  affine.for %i = 0 to 64 {
func.func @too_large() {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      affine.for %k = 0 to 64 {
        "test.op"() : () -> ()
      }
    }
  }
  return
}
