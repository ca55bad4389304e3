"""Proposes to run several rows at once where each element of a row must wait for the previous one.

In an in-place stencil, a row also needs the row above, so the rows are staggered: a strip of rows
becomes a wavefront. Its innermost loop takes one element from each row, and these are independent,
so the processor overlaps their latencies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..skew import Skew
from ..tile import Tile
from ..unroll import Unroll
from .compound import CompoundMove, Situation
from .cost import OPS_PER_CYCLE, Estimate
from .innermost import Innermost
from .jams import LEAST_GAIN, cycles
from .nest import Nest
from .short_loops import assume_long
from .target import Target
from .threads import Threads

ROWS = 12
"""Enough to hide a division and several additions, and few enough for hardware prefetching."""
LEAST_COLUMNS = 12
"""The processor overlaps shorter rows by itself, and their waves would hold few elements."""
CYCLES_PER_WAVE = 6
"""The time to compute the bounds and the addresses of one wave."""


def propose_rows_in_flight(situation: Situation) -> Iterator[CompoundMove]:
    inner_loops, target = situation.inner_loops, situation.target
    if not (waiting := [x for x in inner_loops if _waits_in_both_directions(x)]):
        return
    before = {x.op: cycles(x, target, {}) for x in inner_loops}
    after = {x.op: _cycles_in_waves(x, target) for x in waiting}
    if chosen := [x for x in waiting if after[x.op] * LEAST_GAIN < before[x.op]]:
        positions = {op: k for k, op in enumerate(situation.nest.loops())}
        strips = [(positions[x.levels[-2].loop.op], x.levels[-2].trip_count > ROWS) for x in chosen]
        yield CompoundMove(
            partial(_make_waves, strips, situation),
            is_final=len(chosen) == len(inner_loops),
            cycles=sum((before | {x.op: after[x.op] for x in chosen}).values()),
        )


def _waits_in_both_directions(inner: Innermost) -> bool:
    """Return whether an element depends on others in its own row and in an adjacent row.

    Independent rows need no staggering, and unroll-and-jam does better for them.
    """
    if len(inner.levels) < 2 or inner.is_short:
        return False
    across = (
        zip(x.gap, x.element.strides[-2], strict=True) for x in inner.recurrences if x.element
    )
    return any(x.latency and any(x.gap) for x in inner.carried) and any(
        gap and stride for axes in across for gap, stride in axes
    )


def _cycles_in_waves(inner: Innermost, target: Target) -> float:
    """Estimate scalar code that uses the cache as before, with its latency shared by the rows."""
    rows, order = min(ROWS, inner.levels[-2].trip_count), range(len(inner.levels))
    overhead = round(OPS_PER_CYCLE * CYCLES_PER_WAVE / rows)
    free = replace(inner, recurrences=(), overwrites_invariant=True, work=inner.work + overhead)
    return max(Estimate(free, target, order).cycles, cycles(inner, target, {}) / rows)


def _make_waves(strips: Sequence[tuple[int, bool]], situation: Situation, nest: Nest) -> bool:
    """`strips` has the position of each loop over rows, and whether it has more than one strip."""
    noalias = situation.noalias
    for position, is_tiled in reversed(strips):
        assume_long(nest, nest.loops()[position + 1], LEAST_COLUMNS)
        if is_tiled and not nest.apply(Tile(sizes=ROWS, noalias=noalias), nest.loops()[position]):
            return False
        nest.followed[nest.loops()[position + is_tiled]] = True
        if is_tiled and position and situation.target.threads:
            # The strips of several time steps can run at once. This may copy the nest.
            Threads(nest, noalias).make_wavefront(nest.loops()[position].parent_op())
    for position in reversed([k for k, x in enumerate(nest.loops()) if x in nest.followed]):
        nest.followed.discard(rows := nest.loops()[position])
        if not nest.apply(Skew(wavefront=True, depth=2, noalias=noalias), rows):
            return False
        # If the row length is a constant, LLVM would vectorize the wave with gathers, which takes
        # twice as long. It does not do that to an unrolled loop.
        nest.apply(Unroll(factor=4), nest.loops()[position + 1])
    return True
