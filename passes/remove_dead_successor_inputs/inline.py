"""Inlines an op that control can pass through in only one way."""

from dataclasses import dataclass

from xdsl.ir import Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from loopxform.driver.documenting import documented_by
from loopxform.driver.patterns import AimedPattern
from loopxform.ir.editing import move_ops, replace_op, replace_values
from loopxform.ir.refusal import Refusal
from loopxform.ir.traversal import body_ops
from loopxform.lowering.edit import Edit, why_results_must_stay
from loopxform.models import loop_of
from loopxform.rewriting.building import first_index

from .flow import Flow


@documented_by()
@dataclass(frozen=True, kw_only=True)
class InlineSinglePath(AimedPattern):
    """Inlines a loop or a conditional through which control can take only one path.

    for %i = 6 to 7 { use(%i) }                  ->   use(6)
    %r = for %i = 0 to 0 iter_args(%a = %x) {}   ->   %r is replaced with %x
    if true { a } else { b }                     ->   a
    """

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        flow = Flow.of(op)
        if flow is None or (path := flow.path()) is None or not self.admits(op, rewriter):
            return
        regions = [edge.successor for edge in path if isinstance(edge.successor, Region)]
        loop = loop_of(op)
        known = {input for edge in path for input in edge.inputs}
        known.update([loop.induction_variable] if loop and loop.ranges else [])
        if refusal := _why_not(op, regions, known) or why_results_must_stay(op):
            self.declined(op, f"not inlined: {refusal.reason}")
            return
        self.done(op, "inlined" if regions else "removed, because none of its regions runs")

        with Edit(rewriter, op) as emitter:
            values: dict[SSAValue, SSAValue] = {}
            if loop and loop.ranges and regions:
                values[loop.induction_variable] = first_index(emitter, loop)
            for edge in path:
                fed = [values.get(operand, operand) for operand in edge.operands]
                values.update(zip(edge.inputs, fed, strict=True))
            for region in regions:
                move_ops(rewriter, body_ops(region.block), emitter.point)
            results = [values.pop(result) for result in op.results]
            replace_values(rewriter, values)
            replace_op(rewriter, op, results)


def _why_not(op: Operation, regions: list[Region], known: set[SSAValue]) -> Refusal | None:
    if op.get_attr_or_prop("no_inline") is not None:
        return Refusal("it is marked no_inline")
    if any(region.first_block is not region.last_block for region in regions):
        return Refusal("a region has several blocks")
    needed = [*op.results, *(arg for r in regions for arg in r.block.args if arg.first_use)]
    return (
        None
        if known.issuperset(needed)
        else Refusal("its model does not say where each argument and result comes from")
    )
