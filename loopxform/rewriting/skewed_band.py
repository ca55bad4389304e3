"""Computes the loops of a skewed band, and checks that none of their new arithmetic overflows.

The *position* of a loop is its induction variable or, if it has a step such as 4, the number of the
iteration. Each new index is the position of its loop plus multiples of the outer positions.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from xdsl.ir import SSAValue

from ..analysis.bands import Band, Dimension
from ..analysis.triangular_bounds import Triangle
from ..ir.expressions import IndexExpr, greatest, least
from ..ir.integers import limits, width_of
from ..ir.intervals import never_overflows
from ..ir.refusal import Refusal
from ..ir.trip_count import Bounds
from ..models.loop_builder import run_time_value
from ..models.ranges import Ranges
from .new_band import Axis, NewBand

Factors: TypeAlias = Sequence[Sequence[int]]
"""For each dimension of a band, a factor for each dimension around it."""


def new_index(band: Band, factors: Sequence[int]) -> IndexExpr:
    """Return the new index of the dimension that has these factors, in terms of the old indices."""
    return IndexExpr.sum(
        _position(each) * n for each, n in zip(band.dimensions, [*factors, 1], strict=False)
    )


def _is_counted(each: Dimension) -> bool:
    return (each.bounds.constant_step or 0) > 1 and IndexExpr.of(each.bounds.lower).is_linear


def _position(each: Dimension) -> IndexExpr:
    index, bounds = IndexExpr.of(each.index), each.bounds
    return (index - bounds.lower) // (bounds.constant_step or 1) if _is_counted(each) else index


def skewed_band(band: Band, factors: Factors, is_wave: bool, known: Ranges) -> NewBand | Refusal:
    """Return the skewed nest. With `is_wave`, its innermost loop then becomes the outermost."""
    axes, positions, old = list[Axis](), list[IndexExpr](), dict[SSAValue, IndexExpr]()
    for each, row in zip(band.dimensions, factors, strict=True):
        bounds, index = each.bounds, run_time_value(each.bounds.type)
        index.name_hint = each.index.name_hint
        lowers, uppers = (
            [end.substitute(lambda x: old.get(x, x)) for end in ends] for ends in _ends(bounds)
        )
        # Skewed loops are signed, so that other transforms can read their bounds.
        signed = (*lowers, *uppers, bounds.step) if bounds.unsigned else ()
        if any(known.reachable(x).least < 0 for x in signed):
            return _may_overflow(each)
        if not is_wave:
            _assume_no_underflow([*lowers, *uppers], band, each, known)
        shift = IndexExpr.sum(x * n for x, n in zip(positions, row, strict=True))
        positions.append(IndexExpr.of(index) - shift)
        old[each.index] = positions[-1]
        if _is_counted(each):
            old[each.index] = lowers[0] + positions[-1] * bounds.step
            uppers = [(x - lowers[0] + bounds.step - 1) // bounds.step for x in uppers]
            lowers, bounds = [IndexExpr.of(0)], replace(bounds, step=1)
        lower, upper = greatest(x + shift for x in lowers), least(x + shift for x in uppers)
        bounds = replace(bounds, lower=lower.simplest(), upper=upper.simplest(), unsigned=False)
        axes.append(Axis(each, index, bounds, index.name_hint, old=old[each.index]))
        if not _bounds_fit(bounds, known):
            return _may_overflow(each)
        known.add_loop(index, bounds)
    if isinstance(found := _as_wave(band, axes, known) if is_wave else axes, Refusal):
        return found
    for axis in found:
        if not _bounds_fit(axis.bounds, known):
            return _may_overflow(axis.of)
        if not never_overflows(old[axis.of.index], axis.bounds.type, known.reachable):
            return _may_overflow(axis.of)
    return NewBand.plan(band, found, keeps_order=not is_wave)


def _as_wave(band: Band, axes: Sequence[Axis], known: Ranges) -> list[Axis] | Refusal:
    dimensions = [replace(x.of, index=x.index, bounds=x.bounds, unskewed=None) for x in axes]
    *inner, wave = dimensions
    triangle = Triangle(replace(band, dimensions=dimensions), known)
    ranges = triangle.why_not_linear() or triangle.in_order([wave, *inner])
    if isinstance(ranges, Refusal):
        return ranges
    moved = [replace(axes[-1], name="wave", keeps_attributes=False), *axes[:-1]]
    return [replace(x, bounds=ranges.get(x.index, x.bounds)) for x in moved]


def _ends(bounds: Bounds) -> tuple[Sequence[IndexExpr], Sequence[IndexExpr]]:
    return IndexExpr.of(bounds.lower).options("max"), IndexExpr.of(bounds.upper).options("min")


def _assume_no_underflow(
    ends: Sequence[IndexExpr], band: Band, each: Dimension, known: Ranges
) -> None:
    """Assume that a bound such as `%n - 1` does not overflow, as the old loop computed it too."""
    if not band.indices_in(each.bounds):
        known.assume(x - limits(width_of(each.bounds.type))[0] for x in ends if x.offset < 0)


def _bounds_fit(bounds: Bounds, known: Ranges) -> bool:
    """Return whether the bounds fit their type, and so does the increment after the last index."""
    lowers, uppers = _ends(bounds)
    highest = min(known.reachable(x).most for x in uppers) - 1 + known.reachable(bounds.step).most
    return highest <= bounds.largest_step and all(
        never_overflows(x, bounds.type, known.reachable) for x in (*lowers, *uppers)
    )


def _may_overflow(each: Dimension) -> Refusal:
    reason = f"the skewed index of {each.name} may overflow {each.bounds.type}"
    return Refusal(reason, (each.loop.op,), kind="undefined")
