"""`remove-dead-successor-inputs`: see `docs/passes/remove-dead-successor-inputs.md`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.driver.passes import PatternPass
from loopxform.driver.patterns import AimedPattern
from loopxform.driver.remarks import Remarks

from .dead import RemoveDeadInputs
from .duplicates import MergeDuplicateInputs
from .flow import Flow
from .forward import ForwardSoleValues
from .inline import InlineSinglePath

__all__ = [
    "ForwardSoleValues",
    "InlineSinglePath",
    "MergeDuplicateInputs",
    "RemoveDeadInputs",
    "RemoveDeadSuccessorInputsPass",
]


@dataclass(frozen=True, kw_only=True)
class _RemarkOnUnknownOps(AimedPattern):
    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        if op.regions and op.results and Flow.of(op) is None and self.admits(op, rewriter):
            self.declined(op, "left alone: no model describes this op with these terminators")


@dataclass(frozen=True, kw_only=True)
class RemoveDeadSuccessorInputsPass(PatternPass):
    """Removes the values that loops and branches carry, but that nothing needs."""

    name = "remove-dead-successor-inputs"

    inline: bool = True
    """Also inline single-trip loops, zero-trip loops and constant branches."""

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [
            RemoveDeadInputs(remarks=remarks, **self.aim),
            *([InlineSinglePath(remarks=remarks, **self.aim)] if self.inline else []),
            ForwardSoleValues(remarks=remarks, **self.aim),
            MergeDuplicateInputs(remarks=remarks, **self.aim),
            *([_RemarkOnUnknownOps(remarks=remarks, **self.aim)] if remarks else []),
        ]
