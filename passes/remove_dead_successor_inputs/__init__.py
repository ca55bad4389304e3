"""`remove-dead-successor-inputs`: see `docs/remove-dead-successor-inputs.md`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.driver import PatternPass
from loopxform.remarks import Remarks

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


@dataclass(frozen=True)
class _RemarkOnUnknownOps(RewritePattern):
    remarks: Remarks

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op.regions and op.results and Flow.of(op) is None:
            self.remarks.declined(op, "left alone: no model covers it and its terminators")


@dataclass(frozen=True, kw_only=True)
class RemoveDeadSuccessorInputsPass(PatternPass):
    """Removes the values that loops and branches carry, but that nothing needs."""

    name = "remove-dead-successor-inputs"

    inline: bool = True
    """Also inline single-trip loops, zero-trip loops and constant branches."""

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [
            RemoveDeadInputs(remarks=remarks),
            *([InlineSinglePath(remarks=remarks)] if self.inline else []),
            ForwardSoleValues(remarks=remarks),
            MergeDuplicateInputs(remarks=remarks),
            *([_RemarkOnUnknownOps(remarks)] if remarks else []),
        ]
