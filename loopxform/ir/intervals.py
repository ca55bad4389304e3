"""Computes the smallest and the largest value that an integer can have."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from xdsl.dialects import arith
from xdsl.ir import Attribute, OpResult, SSAValue

from .expressions import Compound, Index, IndexExpr
from .integers import INDEX_WIDTH, Int, constant_of, limits, width_of, wrap


class Interval(NamedTuple):
    """A range of integers that includes both its ends."""

    least: int
    most: int

    @staticmethod
    def of_type(width: int, unsigned: bool = False) -> "Interval":
        return Interval(*limits(width, unsigned))

    @property
    def constant(self) -> int | None:
        return self.least if self.least == self.most else None

    def within(self, other: "Interval") -> bool:
        return other.least <= self.least and self.most <= other.most

    def narrowed(self, other: "Interval") -> "Interval":
        """Return the intersection. If it is empty, the code is unreachable, and `other` will do."""
        least, most = max(self.least, other.least), min(self.most, other.most)
        return Interval(least, most) if least <= most else other

    def times(self, other: "Interval") -> "Interval":
        corners = [a * b for a in self for b in other]
        return Interval(min(corners), max(corners))


ANY_INDEX = Interval.of_type(INDEX_WIDTH)

Known: TypeAlias = Callable[[SSAValue], Interval]
"""A function that returns the possible range of an IR value, read as signed."""


def by_definition(value: SSAValue) -> Interval:
    return interval_by_definition(value, width_of(value.type))


def not_negative(value: SSAValue) -> Interval:
    return Interval(0, limits(width_of(value.type))[1])


def interval_by_definition(value: Int, width: int, unsigned: bool = False) -> Interval:
    """Return the range of `value`, judging only by the op that defines it."""
    if (constant := constant_of(value)) is not None:
        constant = wrap(constant, width, unsigned)
        return Interval(constant, constant)
    if isinstance(value, OpResult):
        op = value.op
        zero_extends = isinstance(op, arith.ExtUIOp)
        sign_extends = isinstance(op, arith.ExtSIOp | arith.IndexCastOp)
        if zero_extends or (sign_extends and not unsigned):
            return Interval.of_type(min(width, width_of(op.operands[0].type)), zero_extends)
    return Interval.of_type(width, unsigned)


def interval_of(index: Index, known: Known) -> Interval:
    """Return the range of `index` in unbounded integers, which shows whether it may overflow."""
    expression = IndexExpr.of(index)
    least = most = expression.offset
    for atom, coefficient in expression.terms.items():
        low, high = _of_compound(atom, known) if isinstance(atom, Compound) else known(atom)
        low, high = low * coefficient, high * coefficient
        least, most = (least + low, most + high) if low <= high else (least + high, most + low)
    return Interval(least, most)


def never_overflows(index: IndexExpr, type: Attribute, known: Known) -> bool:
    """Return whether every step of computing `index` fits `type`, in any order of the terms."""
    terms = [interval_of(IndexExpr({atom: n}), known) for atom, n in index.terms.items()]
    compounds = [atom for atom in index.terms if isinstance(atom, Compound)]
    steps: list[Index] = [
        sum(min(x.least, 0) for x in terms) + min(index.offset, 0),
        sum(max(x.most, 0) for x in terms) + max(index.offset, 0),
        *(x for atom, n in index.terms.items() for x in (abs(n), IndexExpr({atom: abs(n)}))),
        # MLIR lowers a `ceildiv` by negating its dividend.
        *(-x.operands[0] for x in compounds if x.kind == "ceildiv"),
    ]
    whole = Interval.of_type(width_of(type))
    return all(interval_of(x, known).within(whole) for x in steps) and all(
        never_overflows(x, type, known) for atom in compounds for x in atom.operands
    )


def _of_compound(atom: Compound, known: Known) -> Interval:
    operands = [interval_of(operand, known) for operand in atom.operands]
    if atom.kind == "min" or atom.kind == "max":
        pick = min if atom.kind == "min" else max
        return Interval(pick(x.least for x in operands), pick(x.most for x in operands))
    a, b = operands
    if atom.kind == "product":
        return a.times(b)
    # Division by a number below 1 is undefined, so such divisors are ignored.
    divisors = (max(b.least, 1), max(b.most, 1))
    if atom.kind == "mod":
        return Interval(0, divisors[1] - 1)
    sign = -1 if atom.kind == "ceildiv" else 1
    corners = [sign * (sign * x // divisor) for x in a for divisor in divisors]
    return Interval(min(corners), max(corners))
