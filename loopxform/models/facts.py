"""What the loops around an op say of the values that it sees."""

from functools import cached_property

from xdsl.ir import Operation, OpResult, SSAValue

from ..ir.affine_maps import applied_maps
from ..ir.arithmetic import expression_of, may_wrap
from ..ir.expressions import Compound, Index, IndexExpr, greatest, least
from ..ir.integers import width_of
from ..ir.intervals import Interval, by_definition, interval_of, not_negative
from ..ir.trip_count import Bounds
from .registry import loop_of

_DEPTH = 4
"""How many ops in a row are followed to the values that they come from."""


class Facts:
    """The interval of each value, read as signed, where `op` stands.

    In `for %i = 0 to %n`, `%i` is not negative; and as the loop runs, `%n` is at least 1.
    """

    def __init__(self, op: Operation) -> None:
        self._op = op
        self._intervals: dict[SSAValue, Interval] = {}

    def __call__(self, value: SSAValue) -> Interval:
        return self._learnt._of_value(value, _DEPTH)

    @cached_property
    def _learnt(self) -> "Facts":
        around: list[Operation] = []
        op = self._op
        while op := op.parent_op():
            around.append(op)
        for loop in filter(None, map(loop_of, reversed(around))):
            for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
                if not bounds.unsigned:
                    self._learn(index, bounds)
        return self

    def _learn(self, index: SSAValue, bounds: Bounds) -> None:
        lower, upper = self._of(bounds.lower, _DEPTH), self._of(bounds.upper, _DEPTH)
        self._intervals[index] = Interval(lower.least, upper.most - 1).narrowed(
            by_definition(index)
        )
        self._at_least(IndexExpr.of(bounds.upper), lower.least + 1)

    def _at_least(self, expression: IndexExpr, floor: int) -> None:
        if list(expression.terms.values()) != [1]:
            return
        (atom,), floor = expression.terms, floor - expression.offset
        if not isinstance(atom, Compound):
            before = self._of_value(atom, _DEPTH)
            self._intervals[atom] = Interval(floor, before.most).narrowed(before)
        elif atom.kind == "min":
            for option in atom.operands:
                self._at_least(option, floor)
        elif atom.kind == "ceildiv" and (divisor := atom.operands[1].constant or 0) > 0:
            self._at_least(atom.operands[0], (floor - 1) * divisor + 1)

    def _of(self, index: Index, depth: int) -> Interval:
        return interval_of(index, lambda value: self._of_value(value, depth))

    def _of_value(self, value: SSAValue, depth: int) -> Interval:
        if value in self._intervals:
            return self._intervals[value]
        if not depth or not isinstance(value, OpResult):
            return by_definition(value)
        op, whole = value.op, Interval.of_type(width_of(value.type))
        if op.name in ("memref.dim", "tensor.dim"):
            return not_negative(value)
        if op.name in ("affine.min", "affine.max"):
            pick = least if op.name == "affine.min" else greatest
            return self._of(pick(applied_maps(op)[0].expressions()), depth - 1).narrowed(whole)
        if op.name == "arith.select":
            a, b = (self._of_value(x, depth - 1) for x in op.operands[1:])
            return Interval(min(a.least, b.least), max(a.most, b.most))
        if (expression := expression_of(op)) is None:
            return by_definition(value)
        interval = self._of(expression, depth - 1)
        return interval.narrowed(whole) if interval.within(whole) or not may_wrap(op) else whole
