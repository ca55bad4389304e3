"""Tiles the loops of a band, which is a perfect nest. See `docs/passes/tile.md`.

Each tiled loop becomes a *tile loop*, which steps from tile to tile, and a *point loop*, which runs
the iterations of one tile.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from xdsl.ir import Operation, SSAValue

from ..analysis.bands import (
    Band,
    Dimension,
    band_of,
    loops_for,
    loops_of_band,
    next_in_band,
    previous_in_band,
    starts_a_band,
)
from ..analysis.dependence.schedules import Level
from ..analysis.memory.aliasing import decide
from ..analysis.triangular_bounds import Triangle
from ..ir.builder import Emitter
from ..ir.expressions import Index, IndexExpr, greatest, least
from ..ir.iteration_space import IterationSpace, counter_type, exceeds_trip_limit
from ..ir.names import counted
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..ir.trip_count import Bounds
from ..models import Loop, loop_of
from ..models.loop_builder import run_time_value
from ..models.ranges import Ranges
from ..models.registry import as_loop, is_loop
from ..rewriting.building import derived_name
from ..rewriting.factors import WithFactor, factor_of
from ..rewriting.new_band import Axis, NewBand, Values
from ..rewriting.options import as_tuple
from ..rewriting.time_tiles import TimeTiles
from ..rewriting.transform import Request
from .reordering import Reordering
from .skew import Skew

Plan: TypeAlias = NewBand | TimeTiles


@dataclass(frozen=True, kw_only=True)
class Tile(Reordering[Plan], WithFactor[Plan]):
    verb = "tiled"
    skips_fallbacks = True
    factor_option = "sizes"
    remedies = MappingProxyType({**Reordering.remedies, "skew": Skew})

    sizes: int | Sequence[int] = (32, 32)
    """The iterations per tile of each loop, outermost first. A size of 1 leaves a loop untiled."""
    noalias: bool = False
    """Assume that memref arguments do not overlap."""
    time: bool = False
    """Tile a time loop together with the nests in it, and skew the tiles as dependences require."""

    def read_factor(self, op: Operation) -> tuple[list[int], Sequence[Operation]]:
        """Read one size from each loop of the band. A loop without the attribute is not tiled."""
        loops = list(loops_of_band(loop)) if (loop := loop_of(op)) else []
        sizes = [factor_of(x.op, self.factor_from) for x in loops for _ in x.induction_variables]
        return [size or 1 for size in sizes] or [1], self.annotated(x.op for x in loops)

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if not request.is_chosen and not starts_a_band(loop):
            return Refusal("it is not the outermost loop of its perfect nest", is_obvious=True)
        if self.time:
            return decide(
                loop.op, self.noalias, partial(TimeTiles.plan, loop, as_tuple(self.sizes))
            )
        if isinstance(found := self._band(loop, request), Refusal):
            return found
        band, sizes = found
        tiled = [x for x, size in zip(band.dimensions, sizes, strict=True) if size > 1]
        new_band = NewBand.within_range(
            band, partial(_tiled_band, band, sizes), keeps_outermost=True
        )
        if isinstance(new_band, Refusal) or len(tiled) == 1:
            return new_band
        levels = [Level(x.index, x.loop.is_parallel, block=None) for x in tiled]
        return band.why_illegal(levels, self.noalias) or new_band

    def _band(self, loop: Loop, request: Request) -> tuple[Band, list[int]] | Refusal:
        """Return the band from the first tiled loop to the last, and each dimension's size."""
        sizes: list[int] = list(as_tuple(self.sizes))
        while sizes and sizes[-1] == 1:
            sizes.pop()
        loops = loops_for(loop, len(sizes))
        if (depth := sum(len(x.induction_variables) for x in loops)) < len(sizes):
            end = next_in_band(loops[-1])
            assert isinstance(end, Refusal)
            if request.is_chosen or any(map(is_loop, walk(loops[-1].body))):
                return end.explained(f"{len(sizes)} perfectly nested loops are needed, but ")
        sizes = [*sizes, *[1] * depth][:depth]
        while loops and set(sizes[: len(loops[0].induction_variables)]) == {1}:
            sizes = sizes[len(loops.pop(0).induction_variables) :]
        if not loops:
            return Refusal("every tile size is 1", is_obvious=True)
        band = band_of(loops)
        return band if isinstance(band, Refusal) else (band, sizes)

    def describe(self, plan: Plan) -> str:
        if isinstance(plan, TimeTiles):
            return f"tiled {counted(len(plan.stencil.sweeps), 'sweep')} in time{plan.remark}"
        tiles = sum(axis.is_tile for _, axes in plan.levels for axis in axes)
        return f"tiled {counted(tiles, 'loop')}{plan.remark}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        return plan.apply(edit)

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        top = as_loop(made[0])
        while outer := previous_in_band(top):
            top = outer
        return (op for op in walk(top.op) if op.regions)


def _tiled_band(band: Band, sizes: Sequence[int], known: Ranges) -> NewBand | Refusal:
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


class Tiled(NamedTuple):
    """The loops that `tile` returns, each list outermost first."""

    tiles: list[Loop]
    """The loops that step from tile to tile."""
    points: list[Loop]
    """The loops within a tile, including any untiled loop that is between two tiled ones."""


def tile(
    loop: Loop | Operation,
    *,
    sizes: int | Sequence[int] = (32, 32),
    noalias: bool = False,
    factor_from: str | None = None,
    time: bool = False,
) -> Tiled:
    """Tile the perfect nest that starts at `loop`.

    With sizes of 32 and 32:

        for %i = 0 to %n {          becomes    for %i_tile = 0 to %n step 32 {
          for %j = 0 to 64 {...}                 for %j_tile = 0 to 64 step 32 {
        }                                          for %i = %i_tile to min(%i_tile + 32, %n) {
                                                     for %j = %j_tile to %j_tile + 32 {...}

    Args:
        loop: The outermost loop of the nest.
        sizes: The iterations per tile of each loop, outermost first. A loop whose size is 1 or is
            not given is not tiled.
        noalias: Assume that memref arguments do not overlap.
        factor_from: The name of an attribute that holds the size of each loop, instead of `sizes`.
            The outermost loop must have it, and the new loops do not.
        time: Treat `loop` as the time loop of a stencil, which may contain several nests. The first
            size counts time steps, and the others apply to the loops of each nest. `points` is then
            only the new time loop.

    Returns:
        The new loops, as the lists `tiles` and `points`.

    Raises:
        Refused: The nest is imperfect, a dependence would be reversed, or there is another
            obstacle.
        ValueError: A size is not a positive integer.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    transform = Tile(sizes=sizes, noalias=noalias, factor_from=factor_from, time=time)
    plan, made = transform.run(loop, Request())
    if isinstance(plan, TimeTiles):
        return Tiled(list(map(as_loop, made[:-1])), [as_loop(made[-1])])
    tiled = Tiled([], [])
    for (_, axes), op in zip(plan.levels, made, strict=True):
        (tiled.tiles if axes[0].is_tile else tiled.points).append(as_loop(op))
    return tiled
