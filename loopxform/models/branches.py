"""Gives `scf.if` and `affine.if` one interface: a condition (`Test`) and two regions (arms)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import AffineSetAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineConstraintExpr, AffineConstraintKind, AffineExpr, AffineSet
from xdsl.rewriter import InsertPoint

from ..ir.affine_maps import constraints_in, map_of, may_divide_by_zero
from ..ir.arithmetic import Comparison, comparisons_in
from ..ir.builder import Emitter
from ..ir.editing import move_ops
from ..ir.expressions import IndexExpr
from ..ir.traversal import ancestors, body_ops

VERSIONED = "loopxform.versioned"
"""Marks a branch whose `else` region is the original of a nest, kept for when a test fails."""
BRANCHES = (scf.IfOp, affine.IfOp)
Arm: TypeAlias = Callable[[Emitter], Sequence[SSAValue]]
"""A function that inserts the ops of one arm, and returns the values that the arm yields."""


@dataclass(frozen=True)
class Test:
    """The condition of a branch: an i1 value, or an affine set together with its operands.

    Two tests that compare equal always have the same outcome.
    """

    operands: tuple[SSAValue, ...]
    set: AffineSetAttr | None = None

    @staticmethod
    def of(op: Operation) -> "Test | None":
        if isinstance(op, scf.IfOp):
            return Test((op.cond,))
        return Test(tuple(op.args), op.condition) if isinstance(op, affine.IfOp) else None

    @staticmethod
    def none_negative(
        indices: Sequence[IndexExpr], is_symbol: Callable[[SSAValue], bool]
    ) -> "Test":
        applied, zero = map_of(indices, is_symbol), AffineExpr.constant(0)
        constraints = tuple(
            AffineConstraintExpr(AffineConstraintKind.ge, result, zero)
            for result in applied.map.results
        )
        space = AffineSet(applied.map.num_dims, applied.map.num_symbols, constraints)
        return Test(tuple(applied.operands), AffineSetAttr(space))

    def comparisons(self, holds: bool) -> Iterator[Comparison]:
        """Yield comparisons that are all true in one arm of the branch."""
        if self.set is None:
            yield from comparisons_in(self.operands[0], holds)
            return
        applied, equalities = constraints_in(self.set, self.operands)
        for index, is_equality in zip(applied.expressions(), equalities, strict=True):
            if holds:
                yield Comparison(0, index, False)
            if is_equality if holds else equalities == (False,):
                yield Comparison(index, 0, not holds)

    @property
    def may_trap(self) -> bool:
        constraints = self.set.data.constraints if self.set else ()
        return may_divide_by_zero(side for x in constraints for side in (x.lhs, x.rhs))

    def branch(self, edit: Emitter, then: Arm, otherwise: Arm) -> Operation:
        kind, end = (affine.IfOp, affine.YieldOp) if self.set else (scf.IfOp, scf.YieldOp)
        regions: list[Region] = []
        yielded: Sequence[SSAValue] = ()
        for arm in (then, otherwise):
            inside = edit.at(InsertPoint.at_end(block := Block()))
            yielded = arm(inside)
            if regions and not yielded and block.first_op is None:
                regions.append(Region())
            else:
                inside.insert(end.create(operands=yielded))
                regions.append(Region(block))
        op = kind.create(
            operands=self.operands,
            result_types=[value.type for value in yielded],
            properties={"condition": self.set} if self.set else {},
            regions=regions,
        )
        return edit.insert(op)


def take_arm(edit: Emitter, op: Operation, holds: bool) -> None:
    """Replace a branch with the ops of its `then` region if `holds`, or else of its `else`."""
    results: Sequence[SSAValue] = ()
    if block := op.regions[0 if holds else 1].first_block:
        assert block.last_op is not None
        results = block.last_op.operands[:]
        move_ops(edit.rewriter, body_ops(block), InsertPoint.before(op))
    edit.replace(op, results)


def is_in_fallback(op: Operation) -> bool:
    return any(
        VERSIONED in parent.attributes and child.parent_region() is not parent.regions[0]
        for parent, child in ancestors(op)
    )
