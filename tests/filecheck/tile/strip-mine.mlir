// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'tile{sizes=1,4 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Tiling one loop reorders nothing, so even an op with unknown effects allows it.
// REMARK: @any_body: affine.for #1 (%i): tiled 1 loop
// CHECK-LABEL: @any_body(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j_tile = 0 to %n step 4 {
// CHECK-NEXT:      affine.for %j = affine_map<(d0) -> (d0)>(%j_tile) to min affine_map<(d0)[s0] -> ((d0 + 4), s0)>(%j_tile)[%n] {
// CHECK-NEXT:        "test.op"(%i, %j)
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @any_body(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  return
}
