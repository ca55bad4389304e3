"""Emits the offsets, the sizes and the subscripts for local buffers."""

from math import gcd

from xdsl.ir import SSAValue

from ...analysis.footprints.distances import FINITE
from ...ir.builder import Emitter
from ...ir.expressions import Compound, IndexExpr
from ...ir.integers import INDEX, Int
from ...ir.intervals import Interval, interval_of, never_overflows
from ...models.ranges import Ranges


class Indices:
    """Emits index expressions at one point, with `nsw` where that holds.

    Without the flag, the dependence analysis could not see that a copy covers what is read.
    """

    def __init__(self, edit: Emitter, known: Ranges) -> None:
        self.edit, self._known = edit, known
        self._casts: dict[SSAValue, Int] = {}

    def at(self, edit: Emitter) -> "Indices":
        """Move on to a later point of the same block."""
        edit.evaluated, self.edit = self.edit.evaluated, edit
        return self

    def inside(self, edit: Emitter) -> "Indices":
        """Return a copy for a region at this point."""
        inner = Indices(edit, self._known)
        edit.evaluated, inner._casts = dict(self.edit.evaluated), dict(self._casts)
        return inner

    def _widened(self, index: IndexExpr) -> IndexExpr:
        for value in (x for x in index.values() if x not in self._casts):
            self._casts[value] = self.edit.as_index(value)
        return index.substitute(self._casts.__getitem__)

    def bound(self, index: IndexExpr) -> Int:
        """Emit a bound of a loop, which cannot overflow if the loop is reached."""
        return self.edit.ints(never_wraps=True).evaluate(self._widened(index))

    def any(self, index: IndexExpr) -> Int:
        fits = never_overflows(index, INDEX, self._known.reachable)
        return self._sum(index, fits)

    def small(self, index: IndexExpr) -> Int:
        """Emit an expression whose value is known to be small, although its terms may not be."""
        room, known = Interval(-FINITE, FINITE), self._known
        large = {
            x: n
            for x, n in index.terms.items()
            if not interval_of(IndexExpr({x: n}), known).within(room)
        }
        factor = gcd(*large.values()) or 1
        unit = IndexExpr({x: n // factor for x, n in large.items()})
        # The difference of two terms is as small as the result, but a part of a longer sum is not.
        if sorted(unit.terms.values()) not in ([], [1], [-1, 1]) or abs(index.offset) > FINITE:
            return self.any(index)
        rest = index - unit * factor
        return self._sum(IndexExpr.of(self._sum(unit, True)) * factor + rest, True)

    def _sum(self, index: IndexExpr, never_wraps: bool) -> Int:
        terms = sorted(index.terms.items(), key=lambda term: term[1] < 0)
        values = (IndexExpr.of(self._atom(x)) * n for x, n in terms)
        # The constant comes last, so that the accesses of a stencil share the rest.
        ints = self.edit.ints(never_wraps=never_wraps)
        return ints.evaluate(IndexExpr.of(ints.evaluate(IndexExpr.sum(values))) + index.offset)

    def _atom(self, atom: SSAValue | Compound) -> Int:
        index = self._widened(IndexExpr.of(atom))
        if isinstance(atom, SSAValue) or (index, INDEX) in self.edit.evaluated:
            return self.edit.ints().evaluate(index)
        operands = tuple(IndexExpr.of(self.any(x)) for x in atom.operands)
        value = self.edit.ints().evaluate(IndexExpr.of(Compound(atom.kind, operands)))
        self.edit.evaluated[index, INDEX] = value
        return value
