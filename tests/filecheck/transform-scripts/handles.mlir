// RUN: loopxform-opt %s --allow-unregistered-dialect --split-input-file -p loop-transform-interpreter -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks

!op = !transform.any_op

func.func @f(%n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %a = "some.op"(%n) : (index) -> index
      %b = "some.op"(%x) : (f32) -> f32
    } {id = 1}
  } {id = 2}
  return
}

transform.named_sequence @__transform_main(%root: !op) {
  // REMARK:      @f: affine.for #1 (%i): by value
  %two = transform.structured.match attributes {id = 2} in %root : (!op) -> !op
  transform.debug.emit_remark_at %two, "by value" : !op
  // REMARK-NEXT: some.op #2: by result
  %float = transform.structured.match filter_result_type = f32 in %root : (!op) -> !op
  transform.debug.emit_remark_at %float, "by result" : !op
  // REMARK-NEXT: some.op #1: by operand
  %index = transform.structured.match ops{["some.op"]} filter_operand_types = [index] in %root : (!op) -> !op
  transform.debug.emit_remark_at %index, "by operand" : !op

  // REMARK-NEXT: (%i): second parent
  %ops = transform.structured.match ops{["some.op"]} in %root : (!op) -> !op
  %i = transform.get_parent_op %ops {op_name = "affine.for", nth_parent = 2, deduplicate} : (!op) -> !op
  transform.debug.emit_remark_at %i, "second parent" : !op
  // REMARK-NEXT: @f: isolated
  %f = transform.get_parent_op %float {isolated_from_above} : (!op) -> !op
  transform.debug.emit_remark_at %f, "isolated" : !op
  %none = transform.get_parent_op %float {op_name = "scf.if", allow_empty_results} : (!op) -> !op
  %empty:2 = transform.split_handle %none : (!op) -> (!op, !op)
  transform.debug.emit_remark_at %empty#0, "never" : !op

  // REMARK-NEXT: some.op #1: overflow
  // REMARK-NEXT: some.op #2: overflow
  %all = transform.split_handle %ops {overflow_result = 0} : (!op) -> !op
  transform.debug.emit_remark_at %all, "overflow" : !op
  // REMARK-NEXT: (%j): yielded
  %parents = transform.foreach %ops, %i with_zip_shortest : !op, !op -> !op {
  ^bb0(%each: !op, %other: !op):
    %parent = transform.get_parent_op %each : (!op) -> !op
    transform.yield %parent : !op
  }
  transform.debug.emit_remark_at %parents, "yielded" : !op
  // REMARK-NEXT: IR printer: last
  // REMARK-NEXT: %b = "some.op"(%x)
  transform.print %float {name = "last"} : !op
  transform.yield
}

// -----

// Unrolling lowers the loop whose bound is a result. The handle to that loop follows it.
!op = !transform.any_op

// CHECK-LABEL: @lowered
// CHECK:       scf.for %k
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
  // REMARK: @lowered: scf.for #4 (%k): followed
  transform.debug.emit_remark_at %later, "followed" : !op
  transform.yield
}

// -----

// A pass on the whole module sees no script, and each goes back to its place.
// CHECK:      transform.named_sequence @first
// CHECK-NEXT:   affine.for
// CHECK:      func.func @between
// CHECK-NOT:    affine.for
// CHECK:      transform.named_sequence @__transform_main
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

// One of xDSL's ops makes the loop.
!op = !transform.any_op

// CHECK-LABEL: @linalg
// CHECK-COUNT-2: linalg.matmul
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
