"""Computes new bounds for a band in which some bounds depend on outer induction variables.

For example, these nests have the same iterations:

    for %i = 0 to %n { for %j = 0 to %i + 1 }
    for %j = 0 to %n { for %i = %j to %n }
"""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import SSAValue

from ..ir.expressions import Compound, IndexExpr, greatest, least
from ..ir.refusal import Refusal
from ..ir.trip_count import Bounds
from ..models.ranges import Ranges
from .bands import Band, Dimension
from .dependence.projection import Projector


class Triangle:
    """The dimensions of a band whose bounds depend on another, and those that they depend on."""

    def __init__(self, band: Band, known: Ranges) -> None:
        self._band, self._known = band, known
        used = {x for each in band.dimensions for x in band.indices_in(each.bounds)}
        self.dimensions = [
            x for x in band.dimensions if x.index in used or band.indices_in(x.bounds)
        ]
        self._constraints = [c for x in self.dimensions for c in _constraints(x)]

    def is_dependent(self, each: Dimension) -> bool:
        return bool(self._band.indices_in(each.bounds))

    def why_not_linear(self) -> Refusal | None:
        for each in self.dimensions:
            atoms = (x for c in _constraints(each) for x in c.terms if isinstance(x, Compound))
            values = {value for atom in atoms for value in IndexExpr.of(atom).values()}
            if each.bounds.unsigned or values.intersection(self._band.indices):
                return Refusal(f"the bounds of {each.name} are not linear", (each.loop.op,))
        return None

    def in_order(self, order: Sequence[Dimension]) -> dict[SSAValue, Bounds] | Refusal:
        """Return the bounds of each dimension when the loops are nested in `order`.

        Each original bound is a constraint, and now bounds the innermost variable that occurs in
        it. The other bounds come from projecting out the inner variables.
        """
        if strided := next((x for x in self.dimensions if x.bounds.constant_step != 1), None):
            return Refusal(f"{strided.name} needs new bounds, which requires a step of 1")
        projector, ranges = Projector(self._constraints), dict[SSAValue, Bounds]()
        order, enforced = [x for x in order if x in self.dimensions], list[IndexExpr]()
        for position, each in enumerate(order):
            inner = [x.index for x in order[position + 1 :]]
            own = [c for c in self._constraints if each.index in c.terms and not _has(c, inner)]
            implied = self._implied(projector, each, inner) if inner else []
            kept = list(dict.fromkeys([*own, *implied]))
            for constraint in kept[::-1]:
                others = [c for c in kept if c is not constraint]
                sign = constraint.terms[each.index]
                has_others = any(c.terms[each.index] * sign > 0 for c in others)
                if has_others and projector.implies([*enforced, *others], constraint):
                    kept = others
            if isinstance(bounds := self._bounds(each, kept), Refusal):
                return bounds
            enforced += kept
            ranges[each.index] = bounds
            self._known.add_loop(each.index, bounds)
        return ranges

    def hull(self, each: Dimension) -> Bounds | Refusal:
        """Return a range that covers all values of one dimension, and depends on no other."""
        others = [x.index for x in self.dimensions if x is not each]
        kept = self._implied(Projector(self._constraints), each, others)
        if _has(IndexExpr.of(each.bounds.lower), others):
            if each.bounds.constant_step != 1:
                reason = "depends on an outer loop, which requires a step of 1"
                return Refusal(f"the lower bound of {each.name} {reason}")
            return self._bounds(each, kept)
        # Keep the loop's own lower bound, so that each tile starts at a value that the loop takes.
        lowers = [c for c in _constraints(each) if c.terms[each.index] > 0]
        return self._bounds(each, [*lowers, *(c for c in kept if c.terms[each.index] < 0)])

    def _implied(
        self, projector: Projector, each: Dimension, without: Sequence[SSAValue]
    ) -> list[IndexExpr]:
        """Return the constraints on `each` that remain after projecting out `without`.

        They need not be tight, so one that may overflow is loosened or dropped.
        """
        implied = [c for c in projector.without(without) if each.index in c.terms]
        for position, constraint in enumerate(implied):
            loosest = 0 if constraint.terms[each.index] > 0 else -1
            if not self._fits(each, constraint) and constraint.offset < loosest:
                implied[position] = constraint + (loosest - constraint.offset)
        return [constraint for constraint in implied if self._fits(each, constraint)]

    def _fits(self, each: Dimension, constraint: IndexExpr) -> bool:
        end = _end(each.index, constraint)
        dividends = [x.operands[0] for x in end.terms if isinstance(x, Compound)]
        is_as_written = constraint in _constraints(each)
        return is_as_written or all(
            self._known.fits(x, each.bounds.type) for x in (end, *dividends)
        )

    def _bounds(self, each: Dimension, constraints: Sequence[IndexExpr]) -> Bounds | Refusal:
        lowers = [_end(each.index, c) for c in constraints if c.terms[each.index] > 0]
        uppers = [_end(each.index, c) for c in constraints if c.terms[each.index] < 0]
        if not lowers or not uppers or not all(self._fits(each, c) for c in constraints):
            return Refusal(
                f"the new bounds of {each.name} may overflow, or the loop is empty",
                kind="undefined",
            )
        lower, upper = greatest(lowers).simplest(), least(uppers).simplest()
        return replace(each.bounds, lower=lower, upper=upper)


def _constraints(each: Dimension) -> list[IndexExpr]:
    lower, upper = IndexExpr.of(each.bounds.lower), IndexExpr.of(each.bounds.upper)
    return [
        *(IndexExpr.of(each.index) - option for option in lower.options("max")),
        *(option - each.index - 1 for option in upper.options("min")),
    ]


def _has(index: IndexExpr, values: Sequence[SSAValue]) -> bool:
    return not set(index.values()).isdisjoint(values)


def _end(index: SSAValue, constraint: IndexExpr) -> IndexExpr:
    """Return the inclusive lower bound, or exclusive upper bound, that a constraint gives."""
    factor = constraint.terms[index]
    rest = constraint - IndexExpr.of(index) * factor
    # Avoid `ceildiv`, which MLIR lowers wrongly for values at the limits of the type.
    return (rest * -1 + (factor - 1)) // factor if factor > 0 else rest // -factor + 1
