"""Tries each compound move on a copy of a nest, and gives the nest the fastest schedule."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation

from .compound import CompoundMove, Proposer, Situation
from .cost import gains_from_scalars
from .finishing import Finish
from .innermost import innermost_loops
from .jams import LEAST_GAIN, total_cycles
from .nest import Nest
from .rows_in_flight import propose_rows_in_flight
from .search import Search
from .short_loops import version_on_sizes
from .splitting import propose_splitting
from .target import Target
from .time_tiling import tile_in_time

PROPOSERS: Sequence[Proposer] = (
    tile_in_time,
    propose_splitting,
    propose_rows_in_flight,
)
_COPIES_IN_FALLBACK = 4


@dataclass(frozen=True)
class _Outcome:
    copy: Nest
    """The record of the steps. The ops of the copy are gone."""
    finish: Finish | None
    cycles: float


def schedule(nest: Nest, noalias: bool, target: Target) -> None:
    """Transform `nest`, and record its estimated cycles and gain."""
    inner_loops = innermost_loops(nest.ops(), nest.block)
    situation, before = (
        Situation(nest, inner_loops, noalias, target),
        total_cycles(inner_loops, target),
    )
    moves = [move for propose in PROPOSERS for move in propose(situation)]
    plain = _try(CompoundMove(lambda _: True), situation)
    assert plain is not None
    best = plain
    for move in moves:
        outcome = _try(move, situation)
        if outcome and outcome.cycles < min(best.cycles, plain.cycles / LEAST_GAIN):
            best = outcome
    nest.refusal = best.copy.refusal or nest.refusal
    _carry_out(best, situation)
    nest.cycles, nest.gain = best.cycles, before / best.cycles if best.cycles else 1


def _try(move: CompoundMove, situation: Situation) -> _Outcome | None:
    with situation.nest.trial() as copy:
        if not move.apply(copy):
            situation.nest.refusal = situation.nest.refusal or copy.refusal
            return None
        if not move.is_final:
            finish = Search(copy, situation.noalias, situation.target).run()
            return _Outcome(copy, finish, move.cycles or finish.cycles)
        inner_loops = () if move.cycles else innermost_loops(copy.ops(), copy.block)
        return _Outcome(copy, None, move.cycles or total_cycles(inner_loops, situation.target))


def _carry_out(outcome: _Outcome, situation: Situation) -> None:
    nest, finish, steps = situation.nest, outcome.finish, outcome.copy.steps
    wants_scalars = any(map(gains_from_scalars, situation.inner_loops))
    fallback = version_on_sizes(nest, outcome.copy.least_counts)
    is_replayed = nest.replay(steps, 0)
    if finish and is_replayed:
        finish.jam(nest)
    if finish and (steps or finish.jams or wants_scalars):
        finish.clean_up(nest)
    if fallback:
        _finish_fallback(fallback, situation)


def _finish_fallback(loop: Operation, situation: Situation) -> None:
    """Give the version for short loops only the steps that keep its innermost loops innermost."""
    nest, branch = situation.nest, loop.parent_op()
    inner_loops = innermost_loops([loop], nest.block, with_fallbacks=True)
    wants_scalars = any(map(gains_from_scalars, inner_loops))
    # Jamming is sure to pay only where it overlaps recurrences.
    bound_by_latency = [x for x in inner_loops if x.carried]
    finish = Finish.plan(
        nest, bound_by_latency, set(), situation.noalias, situation.target, _COPIES_IN_FALLBACK
    )
    finish.jam(nest)
    if finish.jams or wants_scalars:
        finish.clean_up(nest, branch)
