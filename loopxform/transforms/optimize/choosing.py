"""Tries each compound move on a copy of a nest, and gives the nest the fastest schedule."""

from collections.abc import Sequence

from .compound import CompoundMove, Proposer, Situation
from .innermost import innermost_loops
from .jams import LEAST_GAIN, total_cycles
from .nest import Nest
from .search import Search
from .target import Target

PROPOSERS: Sequence[Proposer] = ()


def schedule(nest: Nest, noalias: bool, target: Target) -> None:
    """Transform `nest`, and record its estimated cycles and gain."""
    inner_loops = innermost_loops(nest.ops(), nest.block)
    situation, before = (
        Situation(nest, inner_loops, noalias, target),
        total_cycles(inner_loops, target),
    )
    moves = [move for propose in PROPOSERS for move in propose(situation)]
    tried = [copy for move in moves if (copy := _try(move, situation))]
    if not tried:
        Search(nest, noalias, target).run()
    else:
        with nest.trial() as plain:
            Search(plain, noalias, target).run()
        best = min(tried, key=lambda copy: copy.cycles)
        best = best if best.cycles * LEAST_GAIN < plain.cycles else plain
        nest.replay(best.steps, 0)
        nest.cycles, nest.refusal = best.cycles, nest.refusal or best.refusal
    nest.gain = before / nest.cycles if nest.cycles else 1


def _try(move: CompoundMove, situation: Situation) -> Nest | None:
    """Return the record of the move's steps and cycles, or None if it was declined."""
    with situation.nest.trial() as copy:
        if not move.apply(copy):
            situation.nest.refusal = situation.nest.refusal or copy.refusal
            return None
        if not move.is_final:
            Search(copy, situation.noalias, situation.target).run()
        elif move.cycles is None:
            copy.cycles = total_cycles(innermost_loops(copy.ops(), copy.block), situation.target)
        copy.cycles = move.cycles or copy.cycles
    return copy
