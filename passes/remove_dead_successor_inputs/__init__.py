"""The `remove-dead-successor-inputs` pass. See `docs/passes/remove-dead-successor-inputs.md`.

A successor *input* is a block argument or a result that gets its value when control enters a region
of an op, or leaves the op. An *edge* is one such transfer of control, and its operands *feed* the
inputs. Inputs are *tied* if they can only be removed together. The four patterns are in `dead.py`,
`duplicates.py`, `forward.py` and `inline.py`, and `liveness.py` applies the ties.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.driver.documenting import documented_by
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
            self.declined(op, "left unchanged: no RegionBranchModel describes its control flow")


@documented_by()
@dataclass(frozen=True, kw_only=True)
class RemoveDeadSuccessorInputsPass(PatternPass):
    """Removes the iter_args and results that nothing needs.

        %r, %unused = for iter_args(%a = %x, %b = %y) {          %r = for iter_args(%a = %x) {
          yield %a + 1, %b * %b                           ->       yield %a + 1
        }                                                        }

    It applies the patterns `RemoveDeadInputs`, `InlineSinglePath`, `ForwardSoleValues` and
    `MergeDuplicateInputs` to loops, conditionals and other ops with a `RegionBranchModel`.

    Args:
        inline: Also inline loops that run once or never, and conditionals with a constant
            condition.
    """

    name = "remove-dead-successor-inputs"

    inline: bool = True
    """Also inline loops that run once or never, and conditionals with a constant condition."""

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [
            RemoveDeadInputs(remarks=remarks, **self.aim),
            *([InlineSinglePath(remarks=remarks, **self.aim)] if self.inline else []),
            ForwardSoleValues(remarks=remarks, **self.aim),
            MergeDuplicateInputs(remarks=remarks, **self.aim),
            *([_RemarkOnUnknownOps(remarks=remarks, **self.aim)] if remarks else []),
        ]
