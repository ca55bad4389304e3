// RUN: loopxform-opt %s -p 'loop-transform-interpreter{entry-point=schedule noalias=true remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks

!op = !transform.any_op

// Each step needs `noalias`, and takes a loop that the one before it made.
// CHECK-LABEL: @steps
// CHECK-NEXT:  affine.for %i_part1 = 0 to 8 {
// CHECK-NEXT:    affine.store
// CHECK-NEXT:  }
// CHECK-NEXT:  "affine.parallel"
// CHECK-NEXT:  (%j_tile: index):
// CHECK-NEXT:    affine.for %i{{.*}}_tile = 0 to 8 step 4
// CHECK-NEXT:      affine.for %j =
// CHECK-NEXT:        affine.for %i{{.*}} step 2
func.func @steps(%a: memref<8x8xf32>, %b: memref<8x8xf32>, %c: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %c[%i] : memref<8xf32>
    affine.for %j = 0 to 8 {
      %y = affine.load %a[%i, %j] : memref<8x8xf32>
      affine.store %y, %b[%j, %i] : memref<8x8xf32>
    }
  } {steps}
  return
}

// CHECK-LABEL: @imperfect
// CHECK:       to 12
// CHECK-NOT:   affine.for
func.func @imperfect() {
  affine.for %i = 0 to 3 {
    "test.op"(%i) : (index) -> ()
    affine.for %j = 0 to 4 {
      "test.op"(%j) : (index) -> ()
    }
  } {imperfect}
  return
}

// A pass gets `noalias` too.
// CHECK-LABEL: @pass
// CHECK-NEXT:  affine.load
func.func @pass(%a: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  return
}

transform.named_sequence @schedule(%root: !op) {
  %nest = transform.structured.match attributes {steps} in %root : (!op) -> !op
  // REMARK: remark: {{.*}}our-ops.mlir:{{[0-9]+}}:3: transform.loop.distribute ran on @steps: affine.for #1 (%i)
  %fill, %copy = transform.loop.distribute %nest : (!op) -> (!op, !op)
  %swapped = transform.loop.interchange %copy {order = [1, 0]} : (!op) -> !op
  %j, %i = transform.split_handle %swapped : (!op) -> (!op, !op)
  %tiles:2, %points:2 = transform.loop.tile %j {sizes = [4, 4]} : (!op) -> (!op, !op, !op, !op)
  transform.loop.unroll %points#1 {factor = 2} : !op
  %parallel = transform.loop.parallelize %tiles#0 : (!op) -> !transform.op<"affine.parallel">

  %imperfect = transform.structured.match attributes {imperfect} in %root : (!op) -> !op
  %merged = transform.loop.coalesce_nested %imperfect : (!op) -> !op

  // REMARK: remark: hoist-invariants: @pass
  %new = transform.apply_registered_pass "hoist-invariants" with options = {function = "pass"} to %root : (!op) -> !op
  transform.yield
}
