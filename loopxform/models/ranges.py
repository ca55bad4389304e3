"""The range analysis: what an integer can be at the place where an op is.

It reads the ops that define a value, the loops around the op, and the tests around the op. In
`for %i = %k to %n`, both `%i - %k` and `%n - %i - 1` are not negative. Such an expression is a
*fact*. A proof uses one or two facts and the interval of each value, so it needs no solver.

This module is among the models because a loop's `Bounds` ask it for their trip count.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import product

from xdsl.dialects import arith
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from ..ir.arithmetic import Comparison, Definition, definition_of, read_as
from ..ir.expressions import Atom, Compound, Index, IndexExpr, greatest, least
from ..ir.integers import INDEX, constant_of, width_of
from ..ir.intervals import Interval, interval_by_definition, interval_of, not_negative
from ..ir.traversal import ancestors
from ..ir.trip_count import Bounds
from ..ir.views import same_size
from ..ir.whole_steps import last_index
from .branches import BRANCHES, Test
from .loop_like import Loop
from .registry import loop_of, loops_around

MOST_ITERATIONS = 1 << 48
"""When asking about overflow, a loop is assumed to end before it has run this often."""
_INTERVAL_DEPTH, _EXPRESSION_DEPTH = 4, 8
"""How many ops in a row are followed. A value beyond them may be anything that its type allows."""
_MOST_ATOMS, _MOST_TESTS = 40, 8
"""The size of the largest expression, and how many of the nearest enclosing tests are read."""


class Ranges:
    """Answers questions about values at `op`, until the IR changes.

    All values are read as signed, or all as unsigned. `exact` leaves the values for which `keeps`
    is true as they are, and then moves no sum into a min or a max.
    """

    def __init__(
        self, op: Operation, unsigned: bool = False, keeps: Callable[[SSAValue], bool] | None = None
    ) -> None:
        self._op, self.unsigned, self._keeps = op, unsigned, keeps
        self._learnt: dict[SSAValue, Interval] = {}
        self._intervals: dict[tuple[SSAValue, int], Interval] = {}
        self._exact: dict[SSAValue, IndexExpr] = {}
        self._floors: dict[IndexExpr, int] = {}
        self._facts: list[IndexExpr] | None = None

    def __call__(self, value: SSAValue) -> Interval:
        """Return the interval of one value."""
        _ = self._inequalities
        return self._of_value(value, _INTERVAL_DEPTH)

    def exact(self, index: Index, bounds: Bounds | None = None) -> IndexExpr:
        """Return `index` in terms of the operands of the ops that define it, where none can wrap.

        A plain number takes its width from the `bounds` that it belongs to.
        """
        if isinstance(index, IndexExpr) and all(isinstance(x, BlockArgument) for x in index.terms):
            return index
        return self._expand(read_as(index, bounds.type if bounds else INDEX, self.unsigned))

    def interval(self, index: IndexExpr) -> Interval:
        """Return the interval of an expression that `exact` gave, in unbounded integers."""
        if isinstance(atom := index.atom, Compound) and atom.kind in ("min", "max"):
            pick, options = min if atom.kind == "min" else max, map(self.interval, atom.operands)
            return Interval(*map(pick, zip(*options, strict=True)))
        lowest, highest = interval_of(index, self)
        for fact in self._known_facts() if index.terms else ():
            if not fact.terms.keys().isdisjoint(index.terms):
                lowest = max(lowest, interval_of(index - fact, self).least)
                highest = min(highest, interval_of(index + fact, self).most)
        return Interval(lowest, highest)

    def is_never_negative(self, index: IndexExpr) -> bool:
        return self.interval(index).least >= 0

    def is_positive(self, index: IndexExpr) -> bool:
        """Return whether `index` is above 0. This proof may chain two facts, as in `k < i <= j`."""
        # Unrolled code asks about the same terms with many offsets.
        if (terms := IndexExpr(index.terms)) not in self._floors:
            facts = (*self._known_facts(), *self._last_steps) if len(terms.terms) > 1 else ()
            steps = (x for x in facts if len(x.terms) > 1 and x.terms.items() & terms.terms.items())
            self._floors[terms] = max(self.interval(terms - x).least for x in (0, *steps))
        return self._floors[terms] + index.offset > 0

    @cached_property
    def _last_steps(self) -> list[IndexExpr]:
        """The facts that an induction variable stays a whole step below its upper bound."""
        facts: list[IndexExpr] = []
        for loop in () if self.unsigned else loops_around(self._op):
            for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
                if not bounds.unsigned and (step := bounds.constant_step or 0) > 1:
                    lower, upper = (self.exact(x, bounds) for x in (bounds.lower, bounds.upper))
                    lasts = (last_index(lower, x, step) for x in upper.options("min"))
                    facts += (last - index for last in lasts if last is not None)
        return facts

    def span(self, bounds: Bounds) -> Interval:
        """Return the interval of the upper bound minus the lower bound."""
        lower, upper = (self.exact(end, bounds) for end in (bounds.lower, bounds.upper))
        spans = (a - b for a in upper.options("min") for b in lower.options("max"))
        return self.interval(least(spans))

    def runs(self, loop: Loop) -> bool:
        """Return whether `loop`, which is at this place, is known to have an iteration."""
        return bool(loop.ranges) and all(
            bounds.min_count > 0 or (bounds.unsigned == self.unsigned and self.span(bounds)[0] > 0)
            for bounds in loop.ranges
        )

    def assume(self, facts: Iterable[IndexExpr]) -> None:
        """Add expressions that are not negative."""
        for fact in facts:
            self._known_facts().append(fact)
            self._learn(fact, _INTERVAL_DEPTH)
            self._exact.clear()
            self._floors.clear()

    def fits(self, index: Index, type: Attribute) -> bool:
        """Return whether `index` is a signed value of `type`, given `MOST_ITERATIONS`."""
        return self.reachable(index).within(Interval.of_type(width_of(type)))

    def reachable(self, index: Index) -> Interval:
        """Return the interval of `index`, given that no loop runs `MOST_ITERATIONS` times."""

        def of_value(value: SSAValue) -> Interval:
            return self(value).narrowed(self._reachable.get(value) or self(value))

        def by_definition(value: SSAValue) -> Interval:
            if self.unsigned or not isinstance(value, OpResult):
                return of_value(value)
            return of_value(value).narrowed(interval_of(self.exact(value), of_value))

        return interval_of(index, by_definition)

    def reachable_in(self, bounds: Bounds) -> Interval:
        """Return `reachable` for the induction variable of a loop with these bounds."""
        whole = Interval.of_type(width_of(bounds.type))
        ends = (bounds.lower, bounds.upper, bounds.step)
        lower, upper, step = (self.reachable(end).narrowed(whole) for end in ends)
        if bounds.unsigned and min(lower.least, upper.least, step.least) < 0:
            return whole
        most = min(upper.most - 1, lower.most + max(step.most, 1) * MOST_ITERATIONS)
        if lower.constant is not None and (step.constant or 0) > 0:
            most -= (most - lower.least) % step.least
        return Interval(lower.least, max(lower.least, most))

    def add_loop(self, index: SSAValue, bounds: Bounds) -> None:
        """Tell `reachable` of the induction variable of a loop that is being planned or built."""
        self._reachable[index] = self.reachable_in(bounds)

    @cached_property
    def _reachable(self) -> dict[SSAValue, Interval]:
        # Inner bounds use the outer indices, so the table is in place before it is filled.
        self._reachable = {}
        for loop in loops_around(self._op):
            for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
                self.add_loop(index, bounds)
        return self._reachable

    @cached_property
    def _inequalities(self) -> list[IndexExpr]:
        """The facts as the IR writes them. Reading them narrows the intervals of their values."""
        found: list[IndexExpr] = []
        for each in _comparisons_around(self._op):
            low, high = (read_as(x, each.type, self.unsigned) for x in (each.low, each.high))
            if each.unsigned != self.unsigned:
                if self.unsigned or self._of(high, _INTERVAL_DEPTH).least < 0:
                    continue
                # Only small values are below a small value, so they are the same read as signed.
                found.append(low)
                self._learn(low, _INTERVAL_DEPTH)
            for a, b in product(low.options("max"), high.options("min")):
                found.append(b - a - each.is_strict)
                self._learn(found[-1], _INTERVAL_DEPTH)
        return found

    def _known_facts(self) -> list[IndexExpr]:
        if self._facts is None:
            self._facts = []
            for fact in self._inequalities:
                self._facts += _spread(self._expand(fact)).options("min")
        return self._facts

    def _learn(self, fact: IndexExpr, depth: int) -> None:
        """Bound each term of a fact by the most that the other terms can add up to."""
        mosts = [self._most(x, n, depth) for x, n in fact.terms.items()]
        total = sum(mosts) + fact.offset
        for (atom, factor), most in zip(fact.terms.items(), mosts, strict=True):
            self._at_least(atom, 1 if factor > 0 else -1, -((total - most) // abs(factor)), depth)

    def _most(self, atom: Atom, factor: int, depth: int) -> int:
        if isinstance(atom, Compound):
            return self._of(IndexExpr({atom: factor}), depth).most
        least, most = self._of_value(atom, depth)
        return max(least * factor, most * factor)

    def _at_least(self, atom: Atom, sign: int, floor: int, depth: int) -> None:
        """Note that `sign * atom` is at least `floor`."""
        if not isinstance(atom, Compound):
            old = self._of_value(atom, depth)
            new = Interval(floor, old.most) if sign > 0 else Interval(old.least, -floor)
            if not old.within(new):
                if (expression := self._definition(atom, depth)) is not None:
                    self._learn(expression * sign - floor, depth - 1)
                self._learnt[atom] = new.narrowed(old)
                self._intervals.clear()
        elif atom.kind == ("min" if sign > 0 else "max"):
            for option in atom.operands:
                self._learn(option * sign - floor, depth)
        elif atom.kind == "ceildiv" and sign > 0 and (divisor := atom.operands[1].constant):
            self._learn(atom.operands[0] - (floor - 1) * divisor - 1, depth)

    def _of(self, index: IndexExpr, depth: int) -> Interval:
        return interval_of(index, lambda value: self._of_value(value, depth))

    def _of_value(self, value: SSAValue, depth: int) -> Interval:
        if (found := self._intervals.get((value, depth))) is None:
            op, found = (
                value.owner,
                interval_by_definition(value, width_of(value.type), self.unsigned),
            )
            if (expression := self._definition(value, depth)) is not None:
                found = self._of(expression, depth - 1).narrowed(found)
            elif depth and isinstance(op, arith.SelectOp):
                a, b = (self._of_value(x, depth - 1) for x in op.operands[1:])
                found = Interval(min(a.least, b.least), max(a.most, b.most))
            elif isinstance(op, Operation) and op.name in ("memref.dim", "tensor.dim"):
                found = not_negative(value)
            found = self._intervals[value, depth] = found.narrowed(self._learnt.get(value, found))
        return found

    def _definition(self, value: SSAValue, depth: int) -> IndexExpr | None:
        """Return what `value` equals, if the intervals alone show that it does."""
        found = definition_of(value, self.unsigned) if depth else None
        return found and found.given(lambda x: self._of(x, depth - 1))

    def _expand(self, index: IndexExpr, depth: int = _EXPRESSION_DEPTH) -> IndexExpr:
        expanded = index.substitute(lambda value: self._expand_value(value, depth))
        return expanded if self._keeps else _spread(expanded)

    def _expand_value(self, value: SSAValue, depth: int) -> Index:
        if not isinstance(value, OpResult) or not depth or (self._keeps and self._keeps(value)):
            return value
        if self._facts is None and (argument := self._widened_argument(value)):
            return argument
        self._known_facts()
        if value not in self._exact:
            self._exact[value], found = IndexExpr.of(value), definition_of(value, self.unsigned)
            # Another op that asks for the same size may not be in scope where IR is built.
            if not self._keeps and (size := same_size(value)) is not value:
                found = Definition(IndexExpr.of(size))
            if found and (
                given := found.given(lambda x: self.interval(self._expand(x, depth - 1)))
            ):
                expanded = self._expand(given, depth - 1)
                if sum(1 for _ in expanded.atoms()) <= _MOST_ATOMS:
                    self._exact[value] = expanded
        return self._exact[value]

    def _widened_argument(self, value: SSAValue) -> SSAValue | None:
        """Return the block argument that `value` always equals. This saves reading the facts."""
        found = definition_of(value, self.unsigned)
        if not found or not isinstance(source := found.expression.atom, BlockArgument):
            return None
        whole = Interval.of_type(width_of(source.type), self.unsigned)
        holds = all(x.atom is source and whole.within(room) for x, room in found.conditions)
        return source if holds else None


def _comparisons_around(op: Operation) -> Iterator[Comparison]:
    """Yield what the loops and the tests around `op` have found to be true, outermost first."""
    around = ancestors(op)
    tests = [parent for parent, _ in around if isinstance(parent, BRANCHES)][-_MOST_TESTS:]
    for parent, child in around:
        if loop := loop_of(parent):
            for index, x in zip(loop.induction_variables, loop.ranges, strict=False):
                ends = [
                    Comparison(x.lower, index, False, x.type, x.unsigned),
                    Comparison(index, x.upper, True, x.type, x.unsigned),
                ]
                # Only its upper bound can show that an unsigned index is small.
                yield from reversed(ends) if x.unsigned else ends
                if constant_of(x.step) is None:
                    yield Comparison(0, x.step, True, x.type, x.unsigned)
        elif parent in tests and (test := Test.of(parent)):
            yield from test.comparisons(holds=child.parent_region() is parent.regions[0])


def _spread(index: IndexExpr) -> IndexExpr:
    """Write `a + min(b, c)` as `min(a + b, a + c)`, whose options can be compared one by one."""
    for atom, coefficient in index.terms.items():
        if isinstance(atom, Compound) and atom.kind in ("min", "max") and index.atom is None:
            rest = index - IndexExpr.of(atom) * coefficient
            pick = least if (atom.kind == "min") == (coefficient > 0) else greatest
            return pick(option * coefficient + rest for option in atom.operands)
    return index
