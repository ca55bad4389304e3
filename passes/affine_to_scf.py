"""`affine-to-scf`: see `docs/passes/affine-to-scf.md`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.driver.documenting import documented_by
from loopxform.driver.passes import PatternPass
from loopxform.driver.patterns import AimedPattern
from loopxform.driver.remarks import Remarks
from loopxform.ir.mlir_traits import is_affine_scope, is_isolated
from loopxform.ir.names import counted
from loopxform.lowering.affine import is_lowerable, lower, why_not_lowerable
from loopxform.lowering.edit import Edit, why_results_must_stay

__all__ = ["AffineToScf", "AffineToScfPass"]


def _stands_alone(op: Operation) -> bool:
    return is_affine_scope(op) or is_isolated(op)


def _is_statement(op: Operation) -> bool:
    parent = op.parent_op()
    return parent is None or _stands_alone(parent)


def _ops_in_scope(op: Operation) -> Iterator[Operation]:
    yield op
    if not _stands_alone(op):
        for nested in (x for region in op.regions for block in region.blocks for x in block.ops):
            yield from _ops_in_scope(nested)


@documented_by()
@dataclass(frozen=True, kw_only=True)
class AffineToScf(AimedPattern):
    """Lowers all affine ops in a chosen loop, or in an op at the top level of a function.

        affine.for %i = 0 to %n {             scf.for %i = %c0 to %n step %c1 {
          affine.load %m[%i + 1]       ->       %0 = arith.addi %i, %c1
        }                                       memref.load %m[%0]
                                              }

    The ops of a nest are lowered together, because an affine op is invalid once the loop that
    gives it an index has been lowered.
    """

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        if self.loop is None and self.tag is None and not _is_statement(op):
            return
        if not self.admits(op, rewriter):
            return
        ops = list(_ops_in_scope(op))
        if refusal := why_not_lowerable(ops) or why_results_must_stay(op):
            self.declined(op, f"not lowered: {refusal.reason}")
            return
        if not (affine_ops := list(filter(is_lowerable, ops))):
            return
        self.done(op, f"lowered {counted(len(affine_ops), 'affine op')}")
        with Edit(rewriter, op) as emitter:
            for affine_op in affine_ops:
                lower(affine_op, emitter)


@documented_by(AffineToScf)
@dataclass(frozen=True, kw_only=True)
class AffineToScfPass(PatternPass):
    """Lowers the affine dialect to scf, arith, memref and vector."""

    name = "affine-to-scf"

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [AffineToScf(remarks=remarks, **self.aim)]
