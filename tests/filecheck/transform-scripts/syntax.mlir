// Each script op survives a round trip: MLIR parses our output to the same IR as the input.
// REQUIRES: mlir
// RUN: %mlir-opt --mlir-print-op-generic %s >%t.before
// RUN: loopxform-opt %s | %mlir-opt --mlir-print-op-generic | diff %t.before -
// RUN: %mlir-opt %s | loopxform-opt | %mlir-opt --mlir-print-op-generic | diff %t.before -

!op = !transform.any_op
!for = !transform.op<"scf.for">

module attributes {transform.with_named_sequence} {
  transform.named_sequence @all(%a: !op {transform.consumed}) -> !op {
    %0 = transform.structured.match ops{["scf.for"]} interface{LoopLikeInterface} attributes {x = 1} in %a : (!op) -> !op
    %1 = transform.get_parent_op %0 {op_name = "scf.for", note} : (!op) -> !for
    %2 = transform.cast %0 {note} : !op to !for
    %3:2 = transform.split_handle %0 {pass_through_empty_handle = false} : (!op) -> (!op, !op)
    %4 = transform.apply_registered_pass "tile" with options = {"a-b" = [1, 2], c = "d", e = true} to %a : (!op) -> !op
    %5 = transform.loop.coalesce %0 : (!op) -> !op
    transform.loop.unroll %0 {factor = 2, note} : !op
    transform.loop.unroll_and_jam %0 {factor = 2} : !op
    %6:2 = transform.loop.peel %1 {peel_front = true} : (!for) -> (!op, !op)
    %7 = transform.loop.fuse_sibling %3#1 into %3#0 : (!op, !op) -> !op
    transform.loop.promote_if_one_iteration %0 : !op
    %8:2 = transform.loop.forall_to_for %0 : (!op) -> (!op, !op)
    %9 = transform.loop.forall_to_parallel %0 : (!op) -> !op
    %10 = transform.loop.parallel_for_to_nested_fors %0 : (!op) -> !op
    %11 = transform.loop.pipeline %2 {read_latency = 3} : (!for) -> !op
    %12:2 = transform.foreach %0, %1 with_zip_shortest : !op, !for -> !op, !for {
    ^bb0(%x: !op, %y: !for):
      transform.yield %x, %y : !op, !for
    }
    transform.debug.emit_remark_at %0, "a \"b\"" : !op
    transform.print %0 {name = "x"} : !op
    transform.print {name = "y"}
    transform.scf.take_assumed_branch %0 take_else_branch : (!op) -> ()
    %13:2 = transform.structured.tile_using_forall %0 tile_sizes [2] (mapping = [#gpu.thread<x>]) : (!op) -> (!op, !op)
    %14:2 = transform.structured.tile_using_forall %0 num_threads [2, 3] : (!op) -> (!op, !op)
    transform.apply_cse to %0 : !op
    transform.apply_patterns to %0 {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !op
    transform.affine.simplify_bounded_affine_ops %0 with [%1 : !for] within [0] and [9] : !op
    transform.yield %5 : !op
  }
  transform.named_sequence private @declared(!op {transform.readonly}) -> !op
  transform.named_sequence @control(%a: !op {transform.readonly}) {
    %0 = transform.include @declared failures(suppress) (%a) {note} : (!op) -> !op
    %1 = transform.merge_handles deduplicate %0, %a {note} : !op
    %p = transform.param.constant 2 : i64 -> !transform.param<i64>
    %q = transform.param.constant "text" -> !transform.any_param
    transform.annotate %0 "x" {note} = %p : !op, !transform.param<i64>
    transform.apply_dce to %a : !op
    %2:2 = transform.sequence %a : !op -> !op, !op failures(propagate) attributes {note} {
    ^bb0(%b: !op):
      transform.yield %0, %b : !op, !op
    }
    transform.sequence failures(suppress) {
    ^bb0(%b: !op):
      transform.annotate %b "y" : !op
      %c = transform.merge_handles %b, %0 : !op
    }
    transform.sequence %a, %0, %1 : (!op, !op, !op) failures(propagate) {
    ^bb0(%b: !op, %c: !op, %d: !op):
    }
    transform.yield
  }
}
