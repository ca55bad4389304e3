"""Proposes to interchange triangular nests that distribution cannot make perfect, as in solvers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from xdsl.ir import Operation

from ...analysis.bands import next_in_band
from ...analysis.memory.effects import effects_of
from ...ir.refusal import Refusal
from ...models.registry import access_of, as_loop
from ...rewriting.transform import Request
from ..demote import Demote, Home
from ..fuse import Fuse
from ..interchange import Interchange
from ..privatize import Privatize
from ..scalar_replace import ReplaceScalars
from .compound import CompoundMove, Situation
from .innermost import Innermost
from .nest import Nest
from .search import MOST_INNERMOST_LOOPS
from .short_loops import size_of

_SHORTEST_ROW = 8
"""A shorter loop does not repay being made the innermost, as that may take a temporary array."""


def by_columns(situation: Situation) -> Iterator[CompoundMove]:
    """Propose to turn dot products that walk down columns into updates of whole rows."""
    if len(situation.inner_loops) > MOST_INNERMOST_LOOPS:
        return
    offers = [x for x in situation.inner_loops if _walks_down_a_triangle(x)]
    if any(isinstance(next_in_band(x.levels[-2].loop), Refusal) for x in offers):
        loops = situation.nest.loops()
        positions = sorted({loops.index(x.levels[-2].loop.op) for x in offers}, reverse=True)
        yield CompoundMove(partial(_interchange, positions, situation.noalias))


def _walks_down_a_triangle(inner: Innermost) -> bool:
    """Return whether the loop accumulates accesses that would be dense in the next loop out."""
    if not inner.carried or inner.is_short or not inner.levels[-1].bounded_by:
        return False
    moving = [x for x in inner.streams if x.moves(-2)]
    return all(x.is_dense(-2) for x in moving) and any(x.moves(-1) for x in moving)


def _interchange(positions: Sequence[int], noalias: bool, nest: Nest) -> bool:
    """Interchange the loops at these positions, which go from the last to the first."""
    for position in positions:
        if _writes_a_variable(loop := nest.loops()[position], in_inner_loop=True):
            nest.apply(ReplaceScalars(noalias=noalias), loop)
    # An accumulator that can live in its result needs no array. This move is proposed again then.
    plans = (Demote(noalias=noalias).plan_op(x, Request(is_explained=False)) for x in nest.loops())
    if any(not isinstance(x, Refusal) and _has_subscripts(x.homes.values()) for x in plans):
        return False
    parents: list[Operation | None] = []
    for position in positions:
        loop = nest.loops()[position]
        parent, size = loop.parent_op(), size_of(as_loop(loop), nest)
        if nest.apply(Interchange(imperfect=True, noalias=noalias), loop):
            parents.append(parent)
            nest.least_counts |= {size: _SHORTEST_ROW} if size else {}
    for parent in (x for x in nest.loops() if x in parents):
        _prepare_to_jam(nest, parent, parents.count(parent), noalias)
    return bool(parents)


def _prepare_to_jam(nest: Nest, loop: Operation, new_nests: int, noalias: bool) -> None:
    """Remove what would keep the iterations of the loop around the new nests in their order."""
    if _writes_a_variable(loop):
        nest.apply(Privatize(noalias=noalias), loop)
    nests = [x for x in nest.loops() if x.parent_op() is loop and len(nest.part(x).loops()) > 1]
    if new_nests > 1 and nests:
        nest.apply(Fuse(noalias=noalias), nests[0])


def _writes_a_variable(loop: Operation, in_inner_loop: bool = False) -> bool:
    stores = (x for x in effects_of(loop) if x.is_write and x.access and not x.access.subscripts)
    return any(not in_inner_loop or x.op.parent_op() is not loop for x in stores)


def _has_subscripts(homes: Iterable[Home]) -> bool:
    return any((access := access_of(home.store)) and access.subscripts for home in homes)
