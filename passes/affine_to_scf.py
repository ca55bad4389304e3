"""`affine-to-scf`: see `docs/affine-to-scf.md`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.affine_lowering import is_lowerable, lower, why_not_lowerable
from loopxform.builder import Emitter
from loopxform.driver import PatternPass
from loopxform.mlir_traits import is_affine_scope, is_isolated
from loopxform.remarks import Remarks

__all__ = ["AffineToScf", "AffineToScfPass"]


def _stands_alone(op: Operation) -> bool:
    return is_affine_scope(op) or is_isolated(op)


def _ops_in_scope(op: Operation) -> Iterator[Operation]:
    yield op
    if not _stands_alone(op):
        for nested in (x for region in op.regions for block in region.blocks for x in block.ops):
            yield from _ops_in_scope(nested)


@dataclass(frozen=True, kw_only=True)
class AffineToScf(RewritePattern):
    """Lowers the affine ops in an op at the top level of a function, itself included.

    They go together, as an affine op is invalid once the loop that indexes it is lowered.
    """

    remarks: Remarks | None = None

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (parent := op.parent_op()) is not None and not _stands_alone(parent):
            return
        ops = list(_ops_in_scope(op))
        if reason := why_not_lowerable(ops):
            if self.remarks:
                self.remarks.declined(op, f"not lowered: {reason}")
            return
        if not (affine_ops := list(filter(is_lowerable, ops))):
            return
        if self.remarks:
            plural = "s" * (len(affine_ops) > 1)
            self.remarks.done(op, f"lowered {len(affine_ops)} affine op{plural}")
        with Emitter(rewriter, op) as emitter:
            for affine_op in affine_ops:
                lower(affine_op, emitter)


@dataclass(frozen=True, kw_only=True)
class AffineToScfPass(PatternPass):
    """Lowers the affine dialect to scf, arith, memref and vector."""

    name = "affine-to-scf"

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [AffineToScf(remarks=remarks)]
