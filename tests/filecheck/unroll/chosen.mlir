// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'unroll{loop=i,j,k remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// The copies of a chosen loop are chosen, and their bounds have become constants.
// CHECK-LABEL: @triangle
// CHECK-NOT:     affine.for
// CHECK-COUNT-3: "test.op"
// CHECK-NEXT:    return
// REMARK-DAG: @triangle: affine.for #1 (%i): fully unrolled 3 iterations
func.func @triangle() {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  return
}

// The limit counts the chosen loops inside.
// REMARK-DAG: @too_large: affine.for #1 (%i): not unrolled: the result would have 528,448 ops, and the limit is 100,000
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
