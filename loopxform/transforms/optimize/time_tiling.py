"""Proposes to tile a stencil in time, so that its grid leaves the cache once in many steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from math import prod

from xdsl.ir import Operation

from ...analysis.memory.effects import effects_of
from ...analysis.memory.rotation import period_of
from ...analysis.sweeps import depth_of_nest
from ...ir.traversal import body_ops, is_defined_in, walk
from ...models import Loop, loop_of
from ...models.branches import is_in_fallback
from ...models.ranges import Ranges
from ...models.registry import as_loop
from ...rewriting.time_tiles import TimeTiles
from ...rewriting.transform import Request
from ..parallel_to_for import ParallelToFor
from ..tile import Tile
from ..unroll import Unroll
from ..version import Version
from ..version.size_test import dimensions_in
from .compound import CompoundMove, Situation
from .cost import BYTES_PER_CYCLE_FROM_MEMORY
from .innermost import ASSUMED_TRIP_COUNT, Innermost, innermost_loops
from .jams import total_cycles
from .nest import Nest
from .target import Target

STEPS, MOST_PERIOD, MOST_CANDIDATES = 32, 4, 3
"""The time steps of a tile, the most that are unrolled, and the most loops tried in one nest."""
ROW_BYTES = (16 << 10, 8 << 10, 4 << 10)
"""The lengths that a row of a tile may have. Long rows help vectors and prefetching."""
ROW_BYTES_FOR_THREADS = (2 << 10,)
"""A wavefront over a grid of two dimensions is only as wide as there are tiles in a row."""
ASSUMED_POINTS = 1 << 24
"""The size of a grid with run-time bounds. Tiling costs little if it is in fact much smaller."""
LEAST_REUSE = 8
"""Rows are shortened until one time step moves a tile by at most this fraction of its height."""
LEAST_CACHES = 8
"""A grid of three dimensions must be this many times the cache. Tiles slow its short loops down."""


def tile_in_time(situation: Situation) -> Iterator[CompoundMove]:
    loops = enumerate(map(loop_of, situation.nest.loops()))
    candidates = ((k, x) for k, x in loops if x and _may_count_time(x))
    for _, (position, loop) in zip(range(MOST_CANDIDATES), candidates, strict=False):
        if (grid := _Grid.of(loop, situation)) and (sizes := grid.tile_sizes()):
            others = [x for x in situation.inner_loops if not loop.op.is_ancestor(x.op)]
            # The usual estimate is scaled, since it looks at one sweep at a time.
            cycles = total_cycles(others, situation.target) + grid.cycles / grid.gain(sizes)
            tile = Tile(sizes=sizes, time=True, noalias=situation.noalias)
            apply = partial(_apply, tile, grid.least_rows, position)
            yield CompoundMove(apply, is_final=True, cycles=cycles)
            return


def _may_count_time(loop: Loop) -> bool:
    """Return whether each iteration of `loop` seems to run over the same elements."""
    if loop.is_parallel or not any(map(loop_of, body_ops(loop.body))) or is_in_fallback(loop.op):
        return False
    time = loop.induction_variable
    for access in (x.access for x in effects_of(loop.op) if x.access and time.first_use):
        subscripts = list(map(Ranges(access.op).exact, access.subscripts))
        if any(time in x.terms for x in subscripts):
            others = (x for each in subscripts for x in each.values() if x is not time)
            if access.stored or any(is_defined_in(x, loop.op) for x in others):
                return False
    return period_of(loop) <= MOST_PERIOD


def _apply(tile: Tile, least_rows: int, position: int, nest: Nest) -> bool:
    if least_rows > 1:
        time = as_loop(nest.loops()[position])
        sweep = max(filter(None, map(loop_of, time.body.ops)), key=depth_of_nest)
        before = [loop.op for loop, _ in dimensions_in(time.op)].index(sweep.op)
        nest.apply(Version(min_trips=[*[1] * (before + 1), least_rows]), time.op)
    return nest.apply(tile, _prepare(nest, position))


def _prepare(nest: Nest, position: int) -> Operation:
    """Unroll short loops over the neighbours, and time steps that swap buffers. Return the loop."""
    time = as_loop(nest.loops()[position])
    while short := [x for x in innermost_loops([time.op], nest.block) if _is_in_a_sweep(x, time)]:
        if not all(nest.apply(Unroll(), x.op) for x in short):
            break
    if (period := period_of(as_loop(time.op))) > 1:
        nest.apply(Unroll(factor=period), time.op)
    return nest.loops()[position]


def _is_in_a_sweep(inner: Innermost, time: Loop) -> bool:
    return inner.is_short and inner.op.parent is not time.body and inner.op is not time.op


@dataclass(frozen=True)
class _Grid:
    """What the sizes of a tile depend on. A *step* is one iteration of the unrolled time loop."""

    target: Target
    extents: Sequence[float]
    are_known: Sequence[bool]
    moves: Sequence[int]
    """How far one step moves a tile in each dimension."""
    most_steps: int
    sweeps: Sequence[Innermost]
    """The innermost loops of the nests that cover the whole grid."""
    cycles: float
    """The estimate for the time loop without tiles."""

    @staticmethod
    def of(loop: Loop, situation: Situation) -> "_Grid | None":
        period = period_of(loop)
        with situation.nest.part(loop.op).trial() as copy:
            time = as_loop(_prepare(copy, 0))
            rank = max((depth_of_nest(x) for x in map(loop_of, time.body.ops) if x), default=0)
            probe = Tile(sizes=[2] * (rank + 1), time=True, noalias=situation.noalias)
            plan = probe.plan_op(time.op, Request(is_explained=False))
            if not isinstance(plan, TimeTiles):
                return None
            bounds = time.ranges[0]
            moves = [x.factor * (bounds.constant_step or 1) for x in plan.slants.values()]
            # The cost model reads only sequential loops.
            for each in reversed([x for x in map(loop_of, walk(time.op)) if x and x.is_parallel]):
                copy.apply(ParallelToFor(), each.op)
            inner_loops = innermost_loops([time.op], situation.nest.block)
            sweeps = [x for x in inner_loops if _depth_in(x, time) == rank]
            # Without neighbours, interchange or fusion gives the same reuse with simpler code.
            leans = any(x.factor or any(x.delays) for x in plan.slants.values())
            if not leans or not sweeps or not all(x.is_streaming for x in sweeps):
                return None
            counts = [x.trip_count for x in sweeps[0].levels[-rank:]]
            are_known = [x != ASSUMED_TRIP_COUNT for x in counts]
            assumed = ASSUMED_POINTS ** (1 / rank)
            extents = [x if x != ASSUMED_TRIP_COUNT else assumed for x in counts]
            steps = min(STEPS // period, bounds.max_count)
            cycles = total_cycles(inner_loops, situation.target)
            return _Grid(situation.target, extents, are_known, moves, steps, sweeps, cycles)

    @property
    def _point_bytes(self) -> int:
        """The bytes of all arrays at one point. An array like `A[t mod 2]` counts twice."""
        rank, found = len(self.extents), dict[object, int]()
        for stream in (x for sweep in self.sweeps for x in sweep.arrays if x.moves(-1)):
            found[stream.buffer] = stream.element_bytes * (1 + stream.moves(-rank - 1))
        return sum(found.values())

    @property
    def _least_points(self) -> float:
        """The size above which the grid gains from tiles."""
        times = LEAST_CACHES if len(self.extents) > 2 else 1
        return times * self._cache / self._point_bytes

    @property
    def _cache(self) -> int:
        """A tile of one dimension can be small enough for the first-level cache."""
        return (
            self.target.cache
            if self.extents[1:]
            else min(self.target.first_cache, self.target.cache)
        )

    @property
    def least_rows(self) -> int:
        """The trip count to test the second loop of a sweep for at run time, or 1 for no test."""
        if len(self.extents) < 3 or self.are_known[1]:
            return 1
        known = prod(compress(self.extents, self.are_known))
        return int((self._least_points / known) ** (1 / self.are_known.count(False)))

    def tile_sizes(self) -> list[int] | None:
        """Return sizes at which a step of a tile fills half the cache, unless the grid is small."""
        if prod(self.extents) <= self._least_points:
            return None
        (*outer, last), points = self.extents, self._cache / 2 / self._point_bytes
        sizes = [_in_vectors(points)]
        element = max(x.element_bytes for x in self.sweeps[0].arrays)
        lengths = ROW_BYTES_FOR_THREADS if self.target.threads and len(outer) == 1 else ROW_BYTES
        for row in (x // element for x in lengths if outer):
            row = min(row, _in_vectors(points / 2))
            rows = points / min(row, last)
            # The loop around the rows is kept long, as LLVM tests for overlap each time it starts.
            height = max(2, round((rows / (4 if outer[1:] else 1)) ** (1 / len(outer))))
            sizes = [
                *[height] * (len(outer) - 1),
                max(2, int(rows / height ** len(outer[1:]))),
                row,
            ]
            if height >= LEAST_REUSE * self.moves[0]:
                break
        parts = zip(sizes, self.extents, self.are_known, strict=True)
        sizes = [1 if is_known and extent <= size else size for size, extent, is_known in parts]
        return [max(1, self.most_steps), *sizes] if max(sizes) > 1 else None

    def gain(self, sizes: Sequence[int]) -> float:
        """Return the speedup from loading each point once per tile, and not once per sweep."""
        endless = replace(self.target, first_cache=1 << 62, cache=1 << 62)
        work = sum(
            total_cycles([x], endless) / x.runs / prod(level.trip_count for level in x.levels)
            for x in self.sweeps
        )
        before = sum(x.element_bytes for sweep in self.sweeps for x in sweep.arrays if x.moves(-1))
        entering = sum(x / size for x, size in zip(self.moves, sizes[1:], strict=True) if size > 1)
        after = min(before, self._point_bytes * (1 / sizes[0] + entering))
        cycles = [work + x / BYTES_PER_CYCLE_FROM_MEMORY for x in (before, after)]
        return cycles[0] / cycles[1]


def _depth_in(inner: Innermost, time: Loop) -> int | None:
    return next((k for k, x in enumerate(reversed(inner.levels)) if x.loop.op is time.op), None)


def _in_vectors(points: float) -> int:
    """Round down to a multiple of what LLVM's unrolled vector loop may take at once."""
    return max(64, int(points) // 64 * 64)
