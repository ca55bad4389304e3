"""Proposes to make the inside of parallel loops sequential, so that it can be reordered.

The outermost parallel loops stay parallel. They may be tiled, so that the iterations of one tile
can share data, while the tiles still run in any order.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from xdsl.ir import Operation

from ...analysis.memory.effects import effects_of
from ...analysis.parallel_nesting import is_parallel, must_stay_parallel
from ...ir.traversal import walk
from ...ir.trip_count import Bounds
from ...models import Loop, loop_of
from ...models.branches import is_in_fallback
from ...models.ranges import Ranges
from ...models.registry import as_loop
from ..parallel_to_for import ParallelToFor
from ..tile import Tile
from .compound import CompoundMove, Situation
from .innermost import innermost_loops
from .jams import total_cycles
from .nest import Nest, outermost
from .target import Target

TILES_OF_ROWS, TILES_OF_COLUMNS = (48, 32, 24, 16, 8, 4), (512, 256, 128, 64)
"""Tile sizes for a loop that will be jammed, and for one that will be vectorized."""
LEAST_TILES = 4
"""A loop with a constant trip count keeps at least this many parallel iterations."""


def parallel_loops(nest: Nest) -> list[Loop]:
    loops = filter(None, map(loop_of, nest.loops()))
    return [x for x in loops if x.is_parallel and not is_in_fallback(x.op)]


def make_sequential(nest: Nest, ops: Iterable[Operation]) -> None:
    """Make the parallel loops among `ops` sequential, except those that must stay parallel."""
    for op in reversed([x for x in ops if is_parallel(x) and not must_stay_parallel(x)]):
        nest.apply(ParallelToFor(), op)


def sequential_cycles(nest: Nest, target: Target) -> float:
    """Estimate the cycles of `nest` on one core. The cost model reads only sequential loops."""
    with nest.trial() as copy:
        make_sequential(copy, [x.op for x in parallel_loops(copy)])
        return total_cycles(innermost_loops(copy.ops(), copy.block), target)


def open_parallel_loops(situation: Situation) -> Iterator[CompoundMove]:
    loops = _outermost(situation.nest)
    # The dimension to tile is counted from the innermost one of each parallel loop.
    for depth in (0, 2, 3, 1) if loops else ():
        if not depth or any(_tile_for(x, depth) for x in loops):
            yield CompoundMove(partial(_open, depth))


def _outermost(nest: Nest) -> list[Loop]:
    return list(map(as_loop, outermost(x.op for x in parallel_loops(nest))))


def _tile_for(loop: Loop, depth: int) -> Tile | None:
    """Return a tiling of dimension `depth`, counted from the last, or None if it cannot help."""
    is_innermost = len(loop.ranges) == 1 and not _inside(loop.op)
    if not 0 < depth <= len(loop.ranges) or is_innermost or loop.op.results:
        return None
    if must_stay_parallel(loop.op):
        return None
    size = _size_for(
        loop.ranges[-depth], TILES_OF_ROWS if _selects_rows(loop, -depth) else TILES_OF_COLUMNS
    )
    return Tile(sizes=[*[1] * (len(loop.ranges) - depth), size]) if size else None


def _selects_rows(loop: Loop, axis: int) -> bool:
    """Return whether this index occurs in a subscript other than the last one of an access."""
    accesses = filter(None, (x.access for x in effects_of(loop.op)))
    return any(
        loop.induction_variables[axis] in Ranges(access.op).exact(subscript).values()
        for access in accesses
        for subscript in access.subscripts[:-1]
    )


def _size_for(bounds: Bounds, sizes: Sequence[int]) -> int | None:
    fitting = [x for x in sizes if x * LEAST_TILES <= bounds.max_count]
    return min(fitting[:3], key=lambda size: (bounds.count or 0) % size > 0, default=None)


def _inside(op: Operation) -> list[Operation]:
    return [x for x in walk(op) if x is not op and loop_of(x)]


def _open(depth: int, nest: Nest) -> bool:
    for loop in reversed(_outermost(nest)):
        position = nest.loops().index(loop.op)
        if tile := _tile_for(loop, depth):
            nest.apply(tile, loop.op)
        make_sequential(nest, _inside(nest.loops()[position]))
    return bool(nest.steps)
