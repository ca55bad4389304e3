// RUN: loopxform-opt %s --split-input-file -p 'loop-transform-interpreter{entry-point=schedule noalias=true remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks

// The script ops that MLIR lacks, and the interpreter's options.

// Each step needs `noalias`, and transforms a loop that the step before it returned.
!op = !transform.any_op

// CHECK-LABEL: func.func @steps(
// CHECK-NEXT:  affine.for %[[FILL:.*]] = 0 to 8 {
// CHECK-NEXT:    affine.store %x, %c[%[[FILL]]]
// CHECK-NEXT:  }
// CHECK-NEXT:  "affine.parallel"() <{steps = [4 : i64], lowerBoundsMap = affine_map<() -> (0)>, {{.*}} upperBoundsMap = affine_map<() -> (8)>
// CHECK-NEXT:  ^bb0(%[[J_TILE:.*]]: index):
// CHECK-NEXT:    affine.for %[[I_TILE:.*]] = 0 to 8 step 4 {
// CHECK-NEXT:      affine.for %[[J:.*]] = affine_map<(d0) -> (d0)>(%[[J_TILE]]) to affine_map<(d0) -> ((d0 + 4))>(%[[J_TILE]]) {
// CHECK-NEXT:        affine.for %[[I:.*]] = affine_map<(d0) -> (d0)>(%[[I_TILE]]) to affine_map<(d0) -> ((d0 + 4))>(%[[I_TILE]]) step 2 {
// CHECK-NEXT:          %[[Y:.*]] = affine.load %a[%[[I]], %[[J]]]
// CHECK-NEXT:          affine.store %[[Y]], %b[%[[J]], %[[I]]]
// CHECK-NEXT:          %[[I1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%[[I]])
// CHECK-NEXT:          %[[Y1:.*]] = affine.load %a[%[[I1]], %[[J]]]
// CHECK-NEXT:          affine.store %[[Y1]], %b[%[[J]], %[[I1]]]
// CHECK-NEXT:        }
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

transform.named_sequence @schedule(%root: !op) {
  %nest = transform.structured.match attributes {steps} in %root : (!op) -> !op
  // REMARK: remark: {{.*}}our-ops.mlir:{{[0-9]+}}:3: transform.loop.distribute ran on @steps: affine.for #1 (%i)
  %fill, %copy = transform.loop.distribute %nest : (!op) -> (!op, !op)
  %swapped = transform.loop.interchange %copy {order = [1, 0]} : (!op) -> !op
  %j, %i = transform.split_handle %swapped : (!op) -> (!op, !op)
  %tiles:2, %points:2 = transform.loop.tile %j {sizes = [4, 4]} : (!op) -> (!op, !op, !op, !op)
  transform.loop.unroll %points#1 {factor = 2} : !op
  %parallel = transform.loop.parallelize %tiles#0 : (!op) -> !transform.op<"affine.parallel">
  transform.yield
}

// -----

// coalesce_nested merges an imperfect nest, and guards the op that was outside the inner loop.
!op = !transform.any_op

// CHECK-LABEL: func.func @imperfect(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  affine.for %[[IJ:.*]] = 0 to 12 {
// CHECK-NEXT:    %[[I:.*]] = affine.apply affine_map<(d0) -> ((d0 floordiv 4))> (%[[IJ]])
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0) -> ((d0 mod 4))> (%[[IJ]])
// CHECK-NEXT:    %[[FIRST:.*]] = arith.cmpi eq, %[[J]], %[[C0]]
// CHECK-NEXT:    scf.if %[[FIRST]] {
// CHECK-NEXT:      "test.op"(%[[I]])
// CHECK-NEXT:    }
// CHECK-NEXT:    "test.op"(%[[J]])
// CHECK-NEXT:  } {imperfect}
func.func @imperfect() {
  affine.for %i = 0 to 3 {
    "test.op"(%i) : (index) -> ()
    affine.for %j = 0 to 4 {
      "test.op"(%j) : (index) -> ()
    }
  } {imperfect}
  return
}

transform.named_sequence @schedule(%root: !op) {
  %imperfect = transform.structured.match attributes {imperfect} in %root : (!op) -> !op
  %merged = transform.loop.coalesce_nested %imperfect : (!op) -> !op
  transform.yield
}

// -----

// A pass that the script runs gets `noalias` and `remarks` too.
!op = !transform.any_op

// CHECK-LABEL: func.func @pass(
// CHECK-NEXT:  %[[X:.*]] = affine.load %a[0]
// CHECK-NEXT:  affine.for %[[I:.*]] = 0 to 8 {
// CHECK-NEXT:    affine.store %[[X]], %b[%[[I]]]
// CHECK-NEXT:  }
func.func @pass(%a: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  return
}

transform.named_sequence @schedule(%root: !op) {
  // REMARK: remark: hoist-invariants: @pass
  %new = transform.apply_registered_pass "hoist-invariants" with options = {function = "pass"} to %root : (!op) -> !op
  transform.yield
}
