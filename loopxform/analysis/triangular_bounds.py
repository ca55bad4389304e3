"""New bounds for a band in which some depend on outer indices.

for %i = 0 to %n { for %j = 0 to %i + 1 }    is    for %j = 0 to %n { for %i = %j to %n }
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
    """The dimensions of a band that depend on another, or that another depends on."""

    def __init__(self, band: Band) -> None:
        self._band, self._known = band, Ranges(band.loops[0].op)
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
        """Each constraint bounds the innermost index in it, and projection gives the rest."""
        if strided := next((x for x in self.dimensions if x.bounds.constant_step != 1), None):
            return Refusal(f"{strided.name} needs new bounds, and its step is not 1")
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
        """A range that holds all values of one index, and depends on no other."""
        others = [x.index for x in self.dimensions if x is not each]
        kept = self._implied(Projector(self._constraints), each, others)
        if _has(IndexExpr.of(each.bounds.lower), others):
            if each.bounds.constant_step != 1:
                return Refusal(f"{each.name} starts at an outer index, and its step is not 1")
            return self._bounds(each, kept)
        # The tiles have to start where the loop does, to fall in step with it.
        lowers = [c for c in _constraints(each) if c.terms[each.index] > 0]
        return self._bounds(each, [*lowers, *(c for c in kept if c.terms[each.index] < 0)])

    def _implied(
        self, projector: Projector, each: Dimension, without: Sequence[SSAValue]
    ) -> list[IndexExpr]:
        """Nothing rests on these being tight, so one that may overflow is loosened."""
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
                f"the new bounds of {each.name} may overflow, or it never runs", kind="undefined"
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
    """The lower bound that a constraint gives, or the upper one, which is not included."""
    factor = constraint.terms[index]
    rest = constraint - IndexExpr.of(index) * factor
    # MLIR lowers `ceildiv` wrongly at the end of the type.
    return (rest * -1 + (factor - 1)) // factor if factor > 0 else rest // -factor + 1
