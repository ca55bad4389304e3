"""Proposes to move accumulators to memory, so that their loop can leave the innermost place."""

from collections.abc import Iterator

from xdsl.ir import Operation

from ...models.registry import loops_around
from ..demote import Demote
from ..scalar_replace import ReplaceScalars
from .compound import CompoundMove, Situation
from .innermost import Innermost
from .nest import Nest


def demote_accumulators(situation: Situation) -> Iterator[CompoundMove]:
    loops = situation.nest.loops()
    roots = set(situation.nest.outermost_loops())
    inner_loops = (x for x in situation.inner_loops if x.op not in roots and _is_slowed(x))
    if not (wanted := [x for x in inner_loops if x.levels[-1].loop.slots or _has_variable(x)]):
        return

    def move(nest: Nest) -> bool:
        is_changed = False
        for inner in wanted:
            position = loops.index(_outermost_carrier(inner.op, roots))
            if _has_variable(inner):
                parent = inner.levels[-2].loop.op
                nest.apply(
                    ReplaceScalars(noalias=situation.noalias), nest.loops()[loops.index(parent)]
                )
            is_changed |= nest.apply(Demote(noalias=situation.noalias), nest.loops()[position])
        return is_changed

    yield CompoundMove(move)


def _is_slowed(inner: Innermost) -> bool:
    """Return whether a recurrence or a strided access keeps the loop from being vectorized."""
    return bool(inner.carried) or inner.is_strided


def _has_variable(inner: Innermost) -> bool:
    """Return whether the accumulator is one element for the whole nest."""
    levels, elements = range(len(inner.levels)), (x.element for x in inner.carried)
    return len(levels) > 1 and any(x and not any(map(x.moves, levels)) for x in elements)


def _outermost_carrier(loop: Operation, roots: set[Operation]) -> Operation:
    """Return the outermost loop through whose iter_args the accumulator passes."""
    for outer in reversed(loops_around(loop)):
        if outer.op in roots or not outer.slots:
            break
        loop = outer.op
    return loop
