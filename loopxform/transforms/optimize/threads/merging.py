"""Gives a parallel loop enough iterations for all threads, and plain inner loops for LLVM."""

from itertools import takewhile
from math import prod

from ....analysis.bands import loops_of_band
from ....analysis.parallel_nesting import must_stay_parallel
from ....ir.traversal import walk
from ....models.registry import as_loop
from ...coalesce import Coalesce
from ...interchange import Interchange
from ...parallelize import Parallelize
from ...tile import Tile
from ..innermost import SHORT_TRIP_COUNT
from ..nest import Nest
from ..parallel_input import make_sequential
from .loops import is_independent, is_tile_loop
from .work import Work

ENOUGH_ITERATIONS = 16
"""A parallel loop with fewer iterations is merged with the next loop, to balance the threads."""
CHUNK_OPS, EXTENT = 1 << 15, 64
"""The work of a chunk, which dwarfs its divisions, and the trip count assumed for inner loops."""


def merge_while_short(nest: Nest, position: int, noalias: bool) -> None:
    """Merge inner loops into the parallel loop at `position` until it has enough iterations."""
    while (outer := as_loop(nest.loops()[position])).ranges[0].max_count < ENOUGH_ITERATIONS:
        _, *band = loops_of_band(outer)
        # The order of tile loops hardly matters to the cache, so any of them can come next.
        candidates = list(takewhile(is_tile_loop, band)) or band[:1]
        depth = next((k for k, x in enumerate(candidates) if is_independent(x, noalias)), None)
        if depth is None:
            return
        order = Interchange(order=[depth, *range(depth)], noalias=noalias) if depth else None
        chunk = _chunk_size(Work.of(candidates[depth]))
        with nest.part(outer.op).trial() as copy:
            is_merged = (
                (order is None or copy.apply(order, copy.loops()[1]))
                and copy.apply(Parallelize(noalias=noalias), copy.loops()[1])
                and copy.apply(Coalesce(depth=2, chunk=chunk), copy.loops()[0])
            )
        if not is_merged or not nest.replay(copy.steps, position) or chunk:
            return


def keep_one_dimension(nest: Nest, position: int) -> None:
    """Rewrite a light parallel loop with several dimensions, which OpenMP would not vectorize."""
    loop = as_loop(nest.loops()[position])
    chunk = _chunk_size(Work.of(loop))
    if len(loop.ranges) < 2 or not chunk or must_stay_parallel(loop.op):
        return
    # The last dimension stays a whole loop if LLVM can unroll it, or if the others are enough.
    last, rows = loop.ranges[-1].max_count, prod(x.min_count for x in loop.ranges[:-1])
    depth = len(loop.ranges) - (last <= SHORT_TRIP_COUNT or rows >= ENOUGH_ITERATIONS**2)
    size = chunk if depth == len(loop.ranges) else max(2, chunk // max(last, 1))
    if nest.apply(Coalesce(depth=depth, chunk=size) if depth > 1 else Tile(sizes=size), loop.op):
        make_sequential(nest, walk(as_loop(nest.loops()[position]).body))


def _chunk_size(work: Work) -> int | None:
    """Return a power of two, or None if one iteration has so much work that it needs no chunks."""
    iterations = CHUNK_OPS // max(work.per_iteration(EXTENT), 1)
    return 1 << iterations.bit_length() if iterations >= SHORT_TRIP_COUNT else None
