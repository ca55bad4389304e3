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
    """Rewrites selects, branches, poison, comparisons and slots for xDSL's RISC-V lowering."""

    name = "legalize-for-riscv"

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [
            kind(remarks=remarks, **self.aim) for kind in (LegalizeOp, CopyYields, SinkConstants)
        ]
