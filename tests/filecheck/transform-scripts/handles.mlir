// RUN: loopxform-opt %s --allow-unregistered-dialect --split-input-file -p loop-transform-interpreter -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks

// How handles are made, regrouped, and kept valid.

// match filters ops by attribute, by result type and by operand type.
!op = !transform.any_op

// CHECK-LABEL: func.func @match(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    affine.for %j = 0 to 8 {
func.func @match(%n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %a = "some.op"(%n) : (index) -> index
      %b = "some.op"(%x) : (f32) -> f32
    } {id = 1}
  } {id = 2}
  return
}

transform.named_sequence @__transform_main(%root: !op) {
  // REMARK:      @match: affine.for #1 (%i): by value
  %two = transform.structured.match attributes {id = 2} in %root : (!op) -> !op
  transform.debug.emit_remark_at %two, "by value" : !op
  // REMARK-NEXT: some.op #2: by result
  %float = transform.structured.match filter_result_type = f32 in %root : (!op) -> !op
  transform.debug.emit_remark_at %float, "by result" : !op
  // REMARK-NEXT: some.op #1: by operand
  %index = transform.structured.match ops{["some.op"]} filter_operand_types = [index] in %root : (!op) -> !op
  transform.debug.emit_remark_at %index, "by operand" : !op
  transform.yield
}

// -----

// get_parent_op finds the nth parent or the isolated one, and may return an empty handle.
!op = !transform.any_op

// CHECK-LABEL: func.func @parents(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    affine.for %j = 0 to 8 {
func.func @parents(%n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %a = "some.op"(%n) : (index) -> index
      %b = "some.op"(%x) : (f32) -> f32
    } {id = 1}
  } {id = 2}
  return
}

transform.named_sequence @__transform_main(%root: !op) {
  %float = transform.structured.match filter_result_type = f32 in %root : (!op) -> !op
  // REMARK-NEXT: (%i): second parent
  %ops = transform.structured.match ops{["some.op"]} in %root : (!op) -> !op
  %i = transform.get_parent_op %ops {op_name = "affine.for", nth_parent = 2, deduplicate} : (!op) -> !op
  transform.debug.emit_remark_at %i, "second parent" : !op
  // REMARK-NEXT: @parents: isolated
  %f = transform.get_parent_op %float {isolated_from_above} : (!op) -> !op
  transform.debug.emit_remark_at %f, "isolated" : !op
  %none = transform.get_parent_op %float {op_name = "scf.if", allow_empty_results} : (!op) -> !op
  %empty:2 = transform.split_handle %none : (!op) -> (!op, !op)
  transform.debug.emit_remark_at %empty#0, "never" : !op
  transform.yield
}

// -----

// split_handle puts the ops that have no result of their own into `overflow_result`.
!op = !transform.any_op

// CHECK-LABEL: func.func @split(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    affine.for %j = 0 to 8 {
func.func @split(%n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %a = "some.op"(%n) : (index) -> index
      %b = "some.op"(%x) : (f32) -> f32
    } {id = 1}
  } {id = 2}
  return
}

transform.named_sequence @__transform_main(%root: !op) {
  %ops = transform.structured.match ops{["some.op"]} in %root : (!op) -> !op
  // REMARK-NEXT: some.op #1: overflow
  // REMARK-NEXT: some.op #2: overflow
  %all = transform.split_handle %ops {overflow_result = 0} : (!op) -> !op
  transform.debug.emit_remark_at %all, "overflow" : !op
  transform.yield
}

// -----

// foreach with `with_zip_shortest` stops at the end of the shorter handle.
!op = !transform.any_op

// CHECK-LABEL: func.func @foreach(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    affine.for %j = 0 to 8 {
func.func @foreach(%n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %a = "some.op"(%n) : (index) -> index
      %b = "some.op"(%x) : (f32) -> f32
    } {id = 1}
  } {id = 2}
  return
}

transform.named_sequence @__transform_main(%root: !op) {
  %ops = transform.structured.match ops{["some.op"]} in %root : (!op) -> !op
  %i = transform.structured.match attributes {id = 2} in %root : (!op) -> !op
  // REMARK-NEXT: (%j): yielded
  %parents = transform.foreach %ops, %i with_zip_shortest : !op, !op -> !op {
  ^bb0(%each: !op, %other: !op):
    %parent = transform.get_parent_op %each : (!op) -> !op
    transform.yield %parent : !op
  }
  transform.debug.emit_remark_at %parents, "yielded" : !op
  transform.yield
}

// -----

// print shows the ops of a handle.
!op = !transform.any_op

// CHECK-LABEL: func.func @print(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    affine.for %j = 0 to 8 {
func.func @print(%n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %a = "some.op"(%n) : (index) -> index
      %b = "some.op"(%x) : (f32) -> f32
    } {id = 1}
  } {id = 2}
  return
}

transform.named_sequence @__transform_main(%root: !op) {
  %float = transform.structured.match filter_result_type = f32 in %root : (!op) -> !op
  // REMARK-NEXT: IR printer: last
  // REMARK-NEXT: %b = "some.op"(%x)
  transform.print %float {name = "last"} : !op
  transform.yield
}

// -----

// Unrolling makes %end an invalid symbol, so loop %k is lowered to scf. Its handle stays valid.
!op = !transform.any_op

// CHECK-LABEL: func.func @lowered(
// CHECK:       %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : index
// CHECK:       %[[END:.*]] = affine.for %i_rest
// CHECK:       scf.for %k = %[[C0]] to %[[END]] step %[[C1]] {
// CHECK-NEXT:  } {later}
func.func @lowered(%n: index) {
  affine.for %outer = 0 to 8 {
    %end = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
      affine.yield %n : index
    } {unroll}
    affine.for %k = 0 to %end {
    } {later}
  }
  return
}

transform.named_sequence @__transform_main(%root: !op) {
  %later = transform.structured.match attributes {later} in %root : (!op) -> !op
  %loop = transform.structured.match attributes {unroll} in %root : (!op) -> !op
  transform.loop.unroll %loop {factor = 2} : !op
  // REMARK-NEXT: @lowered: scf.for #4 (%k): followed
  transform.debug.emit_remark_at %later, "followed" : !op
  transform.yield
}

// -----

// A pass on the whole module does not change the scripts, and they keep their positions.
// CHECK-LABEL: transform.named_sequence @first
// CHECK-NEXT:   affine.for
// CHECK-LABEL: func.func @between
// CHECK-NOT:    affine.for
// CHECK-LABEL: transform.named_sequence @__transform_main
transform.named_sequence @first() {
  affine.for %i = 0 to 2 {
  }
  transform.yield
}

func.func @between() {
  affine.for %i = 0 to 2 {
  }
  return
}

transform.named_sequence @__transform_main(%root: !transform.any_op) {
  %new = transform.apply_registered_pass "unroll" to %root : (!transform.any_op) -> !transform.any_op
  transform.yield
}

// -----

// A loop that xDSL's tile_using_for made can be given to our ops.
!op = !transform.any_op

// CHECK-LABEL: func.func @linalg(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK:       %[[C4:.*]] = arith.constant 4 : index
// CHECK-NEXT:  %[[IN0:.*]] = memref.subview %m[%[[C0]], 0] [4, 8]
// CHECK:       %[[OUT0:.*]] = memref.subview %out[%[[C0]], 0] [4, 8]
// CHECK-NEXT:  linalg.matmul ins(%[[IN0]], {{.*}} outs(%[[OUT0]] :
// CHECK-NEXT:  %[[IN1:.*]] = memref.subview %m[%[[C4]], 0] [4, 8]
// CHECK:       %[[OUT1:.*]] = memref.subview %out[%[[C4]], 0] [4, 8]
// CHECK-NEXT:  linalg.matmul ins(%[[IN1]], {{.*}} outs(%[[OUT1]] :
// CHECK-NEXT:  func.return
func.func @linalg(%m: memref<8x8xf32>, %out: memref<8x8xf32>) {
  linalg.matmul ins(%m, %m : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}

transform.named_sequence @__transform_main(%root: !op) {
  %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
  %tiled, %loop = transform.structured.tile_using_for %matmul tile_sizes [4] : (!op) -> (!op, !op)
  transform.loop.unroll %loop {factor = 2} : !op
  transform.yield
}
