"""How values compare where an op stands, from the loops and the branches around it.

In `for %i = %k to %n`, two *facts* hold: `%i - %k` and `%n - %i - 1` are not negative. A proof uses
one fact and the intervals of the values. That is little, and needs no solver.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from xdsl.dialects import affine, arith, scf
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ..ir.affine_maps import constraints_of
from ..ir.arithmetic import expression_of, extreme_of, may_wrap, predicate_of
from ..ir.expressions import Compound, Index, IndexExpr, Kind, combine, greatest, least
from ..ir.integers import INDEX, constant_of, is_integer, limits, width_of, wrap
from ..ir.intervals import Interval, interval_by_definition, interval_of
from ..ir.names import op_name
from ..ir.trip_count import Bounds
from ..models import Loop, loop_of
from ..models.facts import Facts

_DEPTH = 8
"""How many ops in a row are written out."""
_MOST_ATOMS = 40
_DIVISIONS: dict[str, Kind] = {
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.floordivsi"), "floordiv"),
    **dict.fromkeys(("arith.ceildivsi", "arith.ceildivui"), "ceildiv"),
    **dict.fromkeys(("arith.remsi", "arith.remui"), "mod"),
}


def ancestors(op: Operation) -> list[tuple[Operation, Operation]]:
    """Each op around `op`, outermost first, with the op in it that leads there."""
    pairs: list[tuple[Operation, Operation]] = []
    while parent := op.parent_op():
        pairs.append((parent, op))
        op = parent
    return pairs[::-1]


def loops_around(op: Operation) -> list[Loop]:
    """The counted ones, outermost first."""
    return [loop for parent, _ in ancestors(op) if (loop := loop_of(parent))]


def _slacks(branch: Operation, holds: bool) -> list[IndexExpr]:
    """What is not negative, read as signed, in one arm of a branch."""
    if isinstance(branch, affine.IfOp):
        return constraints_of(branch)[0].expressions() if holds else []
    test = branch.cond.owner if isinstance(branch, scf.IfOp) else None
    if not isinstance(test, arith.CmpiOp) or not is_integer(test.lhs):
        return []
    gap = IndexExpr.of(test.rhs) - test.lhs
    slack = {"slt": gap - 1, "sle": gap, "sgt": gap * -1 - 1, "sge": gap * -1}
    return [x if holds else x * -1 - 1 for key, x in slack.items() if key == predicate_of(test)]


class Relations:
    """Values are read as signed, or all as unsigned. Answers hold until the IR changes."""

    def __init__(
        self,
        op: Operation,
        unsigned: bool = False,
        keeps: Callable[[SSAValue], bool] | None = None,
    ) -> None:
        """The values that it `keeps` are not written out, and no sum is moved into a min."""
        self.unsigned, self._keeps = unsigned, keeps
        self._op, self._signed_intervals = op, Facts(op)
        self._exact: dict[SSAValue, IndexExpr] = {}
        self._facts: list[IndexExpr] = []

    @cached_property
    def _learnt(self) -> "Relations":
        for parent, child in ancestors(self._op):
            if loop := loop_of(parent):
                for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
                    self._facts += self._within(index, bounds)
            elif not self.unsigned:
                for slack in _slacks(parent, child.parent_region() is parent.regions[0]):
                    self._facts += self._write_out(slack, None, _DEPTH).options("min")
        return self

    def _within(self, index: SSAValue, bounds: Bounds) -> Iterator[IndexExpr]:
        if bounds.unsigned != self.unsigned:
            return
        lower, upper = (self._write_out(x, bounds, _DEPTH) for x in (bounds.lower, bounds.upper))
        yield from (IndexExpr.of(index) - option for option in lower.options("max"))
        yield from (option - index - 1 for option in upper.options("min"))
        if bounds.constant_step is None:
            yield self._write_out(bounds.step, bounds, _DEPTH) - 1

    def assume(self, facts: Iterable[IndexExpr]) -> None:
        """Add expressions that are not negative."""
        self._learnt._facts += facts
        self._exact.clear()

    def exact(self, index: Index, bounds: Bounds | None = None) -> IndexExpr:
        """`index`, with the ops that define it written out, as far as they cannot wrap.

        A plain number takes its width from the `bounds` that it belongs to.
        """
        if isinstance(index, IndexExpr) and all(isinstance(x, BlockArgument) for x in index.terms):
            return index
        return self._learnt._write_out(index, bounds, _DEPTH)

    def interval(self, index: IndexExpr) -> Interval:
        return self._learnt._interval(index)

    def runs(self, loop: Loop) -> bool:
        """Whether `loop`, which stands here, is known to have a trip."""
        return bool(loop.ranges) and all(
            bounds.min_count > 0 or (bounds.unsigned == self.unsigned and self.span(bounds)[0] > 0)
            for bounds in loop.ranges
        )

    def span(self, bounds: Bounds) -> Interval:
        lower, upper = (self.exact(end, bounds) for end in (bounds.lower, bounds.upper))
        spans = (a - b for a in upper.options("min") for b in lower.options("max"))
        return self.interval(least(spans))

    def _known(self, value: SSAValue) -> Interval:
        if self.unsigned:
            return interval_by_definition(value, width_of(value.type), unsigned=True)
        return self._signed_intervals(value)

    def _interval(self, index: IndexExpr) -> Interval:
        if isinstance(atom := index.atom, Compound) and atom.kind in ("min", "max"):
            pick, options = min if atom.kind == "min" else max, map(self._interval, atom.operands)
            return Interval(*map(pick, zip(*options, strict=True)))
        lowest, highest = interval_of(index, self._known)
        for fact in self._facts:
            if not fact.terms.keys().isdisjoint(index.terms):
                lowest = max(lowest, interval_of(index - fact, self._known).least)
                highest = min(highest, interval_of(index + fact, self._known).most)
        return Interval(lowest, highest)

    def _write_out(self, index: Index, bounds: Bounds | None, depth: int) -> IndexExpr:
        if isinstance(index, IndexExpr):
            written = index.substitute(lambda value: self._write_out(value, None, depth))
            return written if self._keeps else _spread(written)
        if (number := constant_of(index)) is not None:
            type = index.type if isinstance(index, SSAValue) else bounds.type if bounds else INDEX
            return IndexExpr.of(wrap(number, width_of(type), self.unsigned))
        if not isinstance(index, OpResult) or not depth or (self._keeps and self._keeps(index)):
            return IndexExpr.of(index)
        if index not in self._exact:
            written = self._result(index, depth - 1)
            is_small = written is not None and sum(1 for _ in written.atoms()) <= _MOST_ATOMS
            self._exact[index] = written if written and is_small else IndexExpr.of(index)
        return self._exact[index]

    def _result(self, value: OpResult, depth: int) -> IndexExpr | None:
        op, whole = value.op, Interval.of_type(width_of(value.type), self.unsigned)
        name, sign = op_name(op), "u" if self.unsigned else "s"
        if (extreme := extreme_of(op)) and extreme.unsigned == self.unsigned:
            pick = least if extreme.kind == "min" else greatest
            return pick(self._write_out(option, None, depth) for option in extreme.options)
        if name in _DIVISIONS:
            return self._quotient(op, depth)
        if name in ("arith.index_cast", "arith.trunci", f"arith.ext{sign}i"):
            is_exact, expression = False, IndexExpr.of(op.operands[0])
            is_wider = width_of(value.type) > width_of(op.operands[0].type)
            if self.unsigned and is_wider and name == "arith.index_cast":
                return None
        elif (expression := expression_of(op)) is not None:
            if self.unsigned and name == "affine.apply":
                return None
            is_exact = not self.unsigned and not may_wrap(op)
        else:
            return None
        written = self._write_out(expression, None, depth)
        return written if is_exact or self._interval(written).within(whole) else None

    def _quotient(self, op: Operation, depth: int) -> IndexExpr | None:
        dividend, divisor = (self._write_out(x, None, depth) for x in op.operands)
        natural = Interval(0, limits(width_of(op.results[0].type))[1])
        if not 0 < (divisor.constant or 0) <= natural.most:
            return None
        rounds_any_sign = op.name in ("arith.floordivsi", "arith.ceildivsi") and not self.unsigned
        if not rounds_any_sign and not self._interval(dividend).within(natural):
            return None
        return combine(_DIVISIONS[op.name], dividend, divisor)


def _spread(index: IndexExpr) -> IndexExpr:
    """`a + min(b, c)` as `min(a + b, a + c)`, whose options can be compared one by one."""
    for atom, coefficient in index.terms.items():
        if isinstance(atom, Compound) and atom.kind in ("min", "max") and index.atom is None:
            rest = index - IndexExpr.of(atom) * coefficient
            pick = least if (atom.kind == "min") == (coefficient > 0) else greatest
            return pick(option * coefficient + rest for option in atom.operands)
    return index
