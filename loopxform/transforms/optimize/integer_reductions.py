"""Proposes to interchange the imperfect triangular nest of a dynamic program over intervals.

Its innermost loop takes a maximum or a sum of integers down a column. That is no recurrence to the
cost model, as it may be computed in any order, but its strided access prevents vectors.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from ...analysis.bands import next_in_band
from ...ir.refusal import Refusal
from ..interchange import Interchange
from .compound import CompoundMove, Situation
from .innermost import Innermost
from .nest import Nest
from .search import MOST_INNERMOST_LOOPS


def reduce_along_rows(situation: Situation) -> Iterator[CompoundMove]:
    if len(situation.inner_loops) > MOST_INNERMOST_LOOPS:
        return
    if around := {x.levels[-2].loop.op for x in situation.inner_loops if _reduces_a_column(x)}:
        positions = [k for k, op in enumerate(situation.nest.loops()) if op in around]
        yield CompoundMove(partial(_interchange, positions, situation.noalias))


def _reduces_a_column(inner: Innermost) -> bool:
    if inner.carried or inner.is_short or len(inner.levels) - 2 not in inner.levels[-1].bounded_by:
        return False
    moving = [x for x in inner.streams if x.moves(-2)]
    return (
        all(x.is_dense(-2) for x in moving)
        and any(x.is_write and not x.moves(-1) for x in moving)
        and any(x.moves(-1) and not x.is_dense(-1) for x in moving)
        and isinstance(next_in_band(inner.levels[-2].loop), Refusal)
    )


def _interchange(positions: Sequence[int], noalias: bool, nest: Nest) -> bool:
    interchange = Interchange(imperfect=True, noalias=noalias)
    return all(nest.apply(interchange, nest.loops()[k]) for k in reversed(positions))
