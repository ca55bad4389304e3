"""Tries each compound move on a copy of a nest, and gives the nest the fastest schedule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.ir import Operation

from .accumulators import demote_accumulators
from .compound import CompoundMove, Proposer, Situation
from .cost import gains_from_scalars
from .finishing import Finish, keep_in_registers
from .halos import fold_halos
from .innermost import innermost_loops
from .integer_reductions import reduce_along_rows
from .jams import LEAST_GAIN, total_cycles
from .nest import Nest
from .parallel_input import open_parallel_loops, parallel_loops, sequential_cycles
from .rows_in_flight import propose_rows_in_flight
from .rows_in_registers import keep_rows_in_registers
from .search import Search
from .short_loops import version_on_sizes
from .splitting import propose_splitting
from .target import Target
from .threads import cut_into_strips
from .time_tiling import tile_in_time
from .triangular import by_columns

PROPOSERS: Sequence[Proposer] = (
    tile_in_time,
    reduce_along_rows,
    propose_splitting,
    propose_rows_in_flight,
    by_columns,
    keep_rows_in_registers,
)
PREPARATIONS: Sequence[Proposer] = (open_parallel_loops, demote_accumulators)
"""These propose moves that only enable others, so the search starts again after each move."""
_COPIES_IN_FALLBACK = 4


@dataclass(frozen=True)
class _Outcome:
    copy: Nest
    """The record of the steps. The ops of the copy are gone."""
    finish: Finish | None
    cycles: float


def schedule(nest: Nest, noalias: bool, target: Target) -> None:
    """Transform `nest`, and record its estimated cycles and gain."""
    if target.threads:
        cut_into_strips(nest, noalias)
    situation = Situation.of(nest, noalias, target)
    best = _best(situation, PREPARATIONS)
    before = _cycles_as_it_is(situation)
    nest.refusal = best.copy.refusal or nest.refusal
    _carry_out(best, situation)
    nest.cycles, nest.gain = best.cycles, before / best.cycles if best.cycles else 1


def _cycles_as_it_is(situation: Situation) -> float:
    if parallel_loops(situation.nest):
        return sequential_cycles(situation.nest, situation.target)
    return total_cycles(situation.inner_loops, situation.target)


def _best(situation: Situation, preparations: Sequence[Proposer]) -> _Outcome:
    """Return the best schedule. A more complex one must be clearly faster than a simpler one."""
    # The search estimates only sequential innermost loops, so the parallel ones are added here.
    unseen = _cycles_as_it_is(situation) - total_cycles(situation.inner_loops, situation.target)
    moves = [
        CompoundMove(lambda _: True),
        *(x for propose in PROPOSERS for x in propose(situation)),
    ]
    plain, *others = filter(None, (_try(move, situation) for move in moves))
    best = replace(plain, cycles=plain.cycles + unseen)
    candidates = [min(others, key=lambda x: x.cycles, default=None)]
    for number, propose in enumerate(preparations, 1):
        candidates += (_prepare(x, situation, preparations[number:]) for x in propose(situation))
    for outcome in filter(None, candidates):
        if outcome.cycles * LEAST_GAIN < best.cycles:
            best = outcome
    return best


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


def _prepare(
    move: CompoundMove, situation: Situation, further: Sequence[Proposer]
) -> _Outcome | None:
    with situation.nest.trial() as copy:
        if not move.apply(copy):
            return None
        best = _best(Situation.of(copy, situation.noalias, situation.target), further)
    best.copy.steps[:0] = copy.steps
    return best


def _carry_out(outcome: _Outcome, situation: Situation) -> None:
    nest, finish, steps = situation.nest, outcome.finish, outcome.copy.steps
    wants_scalars = any(map(gains_from_scalars, situation.inner_loops))
    if steps or (finish and finish.jams):
        fold_halos(nest)
    fallback = version_on_sizes(nest, outcome.copy.least_counts)
    is_replayed = nest.replay(steps, 0)
    if finish and is_replayed:
        finish.jam(nest)
    if finish and (steps or finish.jams or wants_scalars):
        keep_in_registers(nest, situation.noalias)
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
        keep_in_registers(nest, situation.noalias, branch)
