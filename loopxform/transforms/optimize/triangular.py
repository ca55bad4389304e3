"""Proposes to interchange imperfect nests that distribution cannot make perfect, as in solvers."""

from collections.abc import Iterator, Sequence
from functools import partial

from xdsl.ir import Operation

from ...analysis.bands import next_in_band
from ...ir.refusal import Refusal
from ..fuse import Fuse
from ..interchange import Interchange
from ..privatize import Privatize
from ..scalar_replace import ReplaceScalars
from .compound import CompoundMove, Situation
from .innermost import Innermost
from .nest import Nest
from .search import MOST_INNERMOST_LOOPS
from .target import Target


def by_columns(situation: Situation) -> Iterator[CompoundMove]:
    """Propose to turn dot products that walk down columns into updates of whole rows."""
    if len(situation.inner_loops) > MOST_INNERMOST_LOOPS:
        return
    offers = [x for x in situation.inner_loops if _gains(x, situation.target)]
    if any(isinstance(next_in_band(x.levels[-2].loop), Refusal) for x in offers):
        loops = situation.nest.loops()
        rows = {loops.index(x.levels[-2].loop.op): _has_variable(x) for x in offers}
        yield CompoundMove(partial(_apply, sorted(rows.items(), reverse=True), situation.noalias))


def _gains(inner: Innermost, target: Target) -> bool:
    """Return whether the loop sums up strided accesses, which the next loop out makes dense."""
    moving = [x for x in inner.streams if len(inner.levels) > 1 and x.moves(-2)]
    if not inner.carried or inner.is_short or not all(x.is_dense(-2) for x in moving):
        return False
    return any(x.moves(-1) for x in moving)


def _has_variable(inner: Innermost) -> bool:
    """Return whether all iterations of the next loop out accumulate in the same element."""
    return any(x.element and not x.element.moves(-2) for x in inner.carried)


def _apply(rows: Sequence[tuple[int, bool]], noalias: bool, nest: Nest) -> bool:
    """Interchange the loop at each position, from the last to the first."""
    for position, has_variable in rows:
        if has_variable:
            nest.apply(ReplaceScalars(noalias=noalias), nest.loops()[position])
    swap, around = Interchange(imperfect=True, noalias=noalias), list[Operation]()
    for position, _ in rows:
        parent = (loop := nest.loops()[position]).parent_op()
        if nest.apply(swap, loop) and parent and parent in nest.loops():
            around.append(parent)
    if not any(step.transform is swap for step in nest.steps):
        return False
    # The remaining steps allow the loop around the new nests to be jammed.
    for parent in dict.fromkeys(around):
        if any(has_variable for _, has_variable in rows):
            nest.apply(Privatize(noalias=noalias), parent)
        siblings = [x for x in nest.loops() if x.parent_op() is parent]
        nests = [x for x in siblings if len(nest.part(x).loops()) > 1]
        if around.count(parent) > 1 and nests:
            nest.apply(Fuse(noalias=noalias), nests[0])
    return True
