"""Replaces an input that can only ever hold one value, defined outside the op, with that value."""

from collections import defaultdict
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from loopxform.driver.documenting import documented_by
from loopxform.driver.patterns import AimedPattern
from loopxform.ir.editing import replace_values
from loopxform.ir.mlir_traits import is_isolated
from loopxform.ir.names import names_of
from loopxform.ir.traversal import is_defined_in
from loopxform.lowering.edit import Edit, why_results_must_stay

from .flow import Flow


@documented_by()
@dataclass(frozen=True, kw_only=True)
class ForwardSoleValues(AimedPattern):
    """Replaces an iter_arg, block argument or result with the only value that it can hold.

        for iter_args(%a = %x) {          for iter_args(%a = %x) {
          use(%a)                  ->       use(%x)
          yield %a                          yield %x
        }                                 }

    The value must be defined outside the op. `RemoveDeadInputs` can then remove the iter_arg.
    """

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        if (flow := Flow.of(op)) is None or not self.admits(op, rewriter):
            return
        inputs = [input for input in flow.feeders if input.first_use is not None]
        if is_isolated(op):
            inputs = [input for input in inputs if isinstance(input, OpResult)]
        sources = _sole_sources(flow) if inputs else {}
        replacements = {
            input: source
            for input in inputs
            if (source := sources.get(input)) is not None and not is_defined_in(source, op)
        }
        if not replacements:
            return
        if refusal := why_results_must_stay(op):
            self.declined(op, f"not simplified: {refusal.reason}")
            return
        self.done(op, f"forwarded the only value that can reach {names_of(replacements)}")
        with Edit(rewriter, op):
            replace_values(rewriter, replacements)


def _sole_sources(flow: Flow) -> dict[SSAValue, SSAValue | None]:
    """Map each input, nested ones included, to the one value that reaches it, or else to None."""
    feeders = flow.nested_feeders()
    fed: defaultdict[SSAValue, list[SSAValue]] = defaultdict(list)
    for input, operands in feeders.items():
        for operand in operands:
            fed[operand].append(input)
    sources: dict[SSAValue, SSAValue | None] = {x: x for x in fed if x not in feeders}
    # Each entry changes at most twice, so this takes linear time.
    changed = list(sources)
    while changed:
        operand = changed.pop()
        for input in fed[operand]:
            if input not in sources:
                sources[input] = sources[operand]
            elif sources[input] not in (None, sources[operand]):
                sources[input] = None
            else:
                continue
            changed.append(input)
    return sources
