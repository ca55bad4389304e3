"""Keeps a loop for threads in a nest whose only independent loop is the best one to vectorize.

The search makes that loop the innermost, where it has too little work for threads. So it is first
cut into *strips*, and the loop over the strips is moved to the outside:

    for %i { for %j {        becomes    for %j_tile step 256 { for %i { for %j = %j_tile to ... {
      %s[%j] += %A[%i, %j]                %s[%j] += %A[%i, %j]
"""

from ....analysis.bands import loops_of_band
from ....models import loop_of
from ....models.registry import as_loop
from ...interchange import Interchange
from ...tile import Tile
from ..innermost import Innermost, innermost_loops
from ..nest import Nest
from .loops import is_independent
from .work import LEAST_OPS, Work, plausible_extents

STRIP_BYTES = 2 << 10
"""Longer rows would suit the prefetcher better, but a matrix would have too few strips."""


def cut_into_strips(nest: Nest, noalias: bool) -> None:
    root = loop_of(nest.loops()[0])
    inner_loops = innermost_loops(nest.ops(), nest.block)
    if root is None or not inner_loops:
        return
    deepest, band = max(inner_loops, key=lambda x: len(x.levels)), list(loops_of_band(root))
    if len(deepest.levels) < 2 or deepest.levels[0].loop.op is not root.op:
        return
    depth = next((k for k in range(len(band)) if _is_contiguous(deepest, k)), None)
    # The search may halve the work, by keeping elements in registers.
    if depth is None or Work.of(root).total(plausible_extents([root.op])[-1]) < 2 * LEAST_OPS:
        return
    size = STRIP_BYTES // max(x.element_bytes for x in deepest.streams)
    others = (x for k, x in enumerate(band) if k != depth)
    if band[depth].ranges[0].max_count <= size or not is_independent(band[depth], noalias):
        return
    if any(is_independent(x, noalias) for x in others):
        return
    outwards = Interchange(order=[depth, *range(depth)], noalias=noalias) if depth else None
    with nest.trial() as copy:
        is_cut = copy.apply(Tile(sizes=size, noalias=noalias), copy.loops()[depth]) and (
            outwards is None or copy.apply(outwards, copy.loops()[0])
        )
        is_cut = is_cut and is_independent(as_loop(copy.loops()[0]), noalias)
    if is_cut:
        nest.replay(copy.steps, 0)


def _is_contiguous(inner: Innermost, level: int) -> bool:
    moving = [x for x in inner.streams if x.moves(level)]
    return bool(moving) and all(x.is_dense(level) for x in moving)
