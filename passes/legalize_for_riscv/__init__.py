"""`legalize-for-riscv`: see `docs/back-ends.md`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.pattern_rewriter import RewritePattern

from loopxform.driver.passes import PatternPass
from loopxform.driver.remarks import Remarks

from .ops import LegalizeOp
from .registers import CopyYields, SinkConstants

__all__ = ["LegalizeForRiscvPass"]


@dataclass(frozen=True, kw_only=True)
class LegalizeForRiscvPass(PatternPass):
    """Rewrites the ops and loops that xDSL's RISC-V lowering cannot handle.

    Run it just before that lowering. Selects and branches become arithmetic or loops of at most one
    iteration, where %bit is the condition as 0 or 1:

        arith.select %c, %a, %b       ->    %b + (%a - %b) * %bit
        scf.if %c { x } else { y }    ->    scf.for 0 to %bit { x }; scf.for %bit to 1 { y }

    Poison becomes zero, and signed comparisons use only `slt`. For the register allocator,
    constants move next to their uses, and yielded values are computed or copied at the end of the
    loop body. An op that cannot be legalized, such as an unsigned comparison, stays as it is.

    Args:
        function: Rewrite only the ops in these functions.
        loop: Rewrite only these loops and the ops in them.
        tag: Rewrite only the loops that have this attribute, and the ops in them.
        remarks: Print to stderr what was rewritten, and why an op was not.
        verify_each: Verify the IR after each rewrite.

    Raises:
        ValueError: An option has an invalid value.
        NoSuchLoop: `function`, `loop` or `tag` matches nothing.
    """

    name = "legalize-for-riscv"

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [
            kind(remarks=remarks, **self.aim) for kind in (LegalizeOp, CopyYields, SinkConstants)
        ]
