"""Plans the loops of a tiled band.

Each tiled loop becomes a *tile loop*, which steps from tile to tile, and a *point loop*, which runs
the iterations of one tile.
"""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import SSAValue

from ..analysis.bands import Band, Dimension
from ..analysis.triangular_bounds import Triangle
from ..ir.builder import Emitter
from ..ir.expressions import Index, IndexExpr, greatest, least
from ..ir.iteration_space import IterationSpace, counter_type, exceeds_trip_limit
from ..ir.refusal import Refusal
from ..ir.trip_count import Bounds
from ..models.loop_builder import run_time_value
from ..models.ranges import Ranges
from .building import derived_name
from .new_band import Axis, NewBand, Values


def tiled_band(band: Band, sizes: Sequence[int], known: Ranges) -> NewBand | Refusal:
    tiled = [k for k, size in enumerate(sizes) if size > 1]
    triangle = Triangle(band, known)
    tiles: list[Axis] = []
    points = [Axis(x, x.index, x.bounds, x.index.name_hint) for x in band.dimensions]
    for k in tiled:
        each = band.dimensions[k]
        hull = _window(band, each, tiles, known) or _hull(each, triangle)
        split = hull if isinstance(hull, Refusal) else _split(each, sizes[k], hull, known)
        if isinstance(split, Refusal):
            return split
        known.add_loop(split[0].index, split[0].bounds)
        tiles.append(split[0])
        points[k] = split[1]
    axes = [*points[: tiled[0]], *tiles, *points[tiled[0] :]]
    return NewBand.plan(band, axes, keeps_order=len(tiled) == 1)


def _hull(each: Dimension, triangle: Triangle) -> Bounds | Refusal:
    """Return the range that the tile loop must cover, over all iterations of the outer loops."""
    if not triangle.is_dependent(each):
        return each.bounds
    return triangle.why_not_linear() or triangle.hull(each)


def _window(band: Band, each: Dimension, outer: Sequence[Axis], known: Ranges) -> Bounds | None:
    """Return the range that the tile loop must cover within the current tiles of the outer loops.

    This applies only if both bounds depend on outer loops, as in a sliding window, where most tiles
    of `_hull` would be empty. Otherwise, return None.
    """
    tiles: dict[SSAValue, Axis] = {axis.of.index: axis for axis in outer if not axis.prepare}
    lowers = IndexExpr.of(each.bounds.lower).options("max")
    uppers = IndexExpr.of(each.bounds.upper).options("min")
    moves = [any(x in tiles for end in ends for x in end.values()) for ends in (lowers, uppers)]
    is_plain = each.bounds.constant_step == 1 and not each.bounds.unsigned
    is_known = band.indices_in(each.bounds) <= tiles.keys()
    if not (all(moves) and is_plain and is_known and all(x.is_linear for x in (*lowers, *uppers))):
        return None

    def extreme(end: IndexExpr, sign: int) -> IndexExpr:
        def corner(value: SSAValue) -> Index:
            if (tile := tiles.get(value)) is None:
                return value
            is_far = end.terms[value] * sign > 0
            return IndexExpr.of(tile.index) + (IndexExpr.of(tile.bounds.step) - 1 if is_far else 0)

        return end.substitute(corner)

    lowers, uppers = [extreme(x, -1) for x in lowers], [extreme(x, 1) for x in uppers]
    if not all(known.fits(end, each.bounds.type) for end in (*lowers, *uppers)):
        return None
    return replace(each.bounds, lower=greatest(lowers).simplest(), upper=least(uppers).simplest())


def _split(each: Dimension, size: int, hull: Bounds, known: Ranges) -> tuple[Axis, Axis] | Refusal:
    """Return the axis of the tile loop and the axis of the point loop."""
    bounds = each.bounds
    size = max(1, min(size, hull.max_count))
    length = size * (bounds.constant_step or 0)
    lowest, highest = known.reachable_in(replace(hull, step=length or 1))
    fits = length and all(known.fits(x, bounds.type) for x in (length, highest + length))
    if not fits or (bounds.unsigned and lowest < 0):
        if hull is not bounds or exceeds_trip_limit([bounds]):
            return Refusal(
                f"the end of a tile of {each.name} may overflow", (each.loop.op,), kind="undefined"
            )
        return _split_by_counting(each, size)
    start = run_time_value(bounds.type)
    lower, upper = IndexExpr.of(start), IndexExpr.of(start) + length
    if hull.lower != bounds.lower:
        lower = greatest([lower, bounds.lower])
    left_over = bounds.span_modulo(length) if hull is bounds else None
    if left_over is None or 0 < left_over <= length - (bounds.constant_step or 0):
        upper = least([upper, bounds.upper])
    return (
        Axis(each, start, replace(hull, step=length), derived_name(each.index, "tile")),
        Axis(
            each,
            each.index,
            replace(bounds, lower=lower.simplest(), upper=upper),
            each.index.name_hint,
        ),
    )


def _split_by_counting(each: Dimension, size: int) -> tuple[Axis, Axis]:
    """Split with a tile loop that counts 0, 1, 2, ..., for when `start + size` may overflow."""
    bounds, type = each.bounds, counter_type([each.bounds])
    size = min(size, 1 << 62)
    number, tiles = run_time_value(type), run_time_value(type)
    start, end = run_time_value(bounds.type), run_time_value(bounds.type)

    def count_tiles(edit: Emitter, values: Values) -> None:
        ints = edit.ints(type)
        trips = IterationSpace.emit(edit, [bounds.substitute(lambda x: values.get(x, x))]).total
        rounded_up = ints.add(ints.div(ints.sub(trips, 1), size), 1)
        values[tiles] = ints.value(ints.select(ints.less(0, trips), rounded_up, 0))

    def find_ends(edit: Emitter, values: Values) -> None:
        ints, counter = edit.ints(bounds.type), edit.ints(type)
        whole = bounds.substitute(lambda x: values.get(x, x))
        length = ints.mul(whole.step, size)
        offset = ints.mul(ints.convert(values[number], type), length)
        values[start] = ints.value(ints.add(ints.evaluate(whole.lower), offset))
        has_next = counter.less(counter.add(values[number], 1), values[tiles])
        following = ints.add(values[start], length)
        values[end] = ints.value(ints.select(has_next, following, ints.evaluate(whole.upper)))

    name = each.index.name_hint
    return (
        Axis(
            each, number, Bounds(0, tiles, 1, type), derived_name(each.index, "tile"), count_tiles
        ),
        Axis(each, each.index, replace(bounds, lower=start, upper=end), name, find_ends),
    )
