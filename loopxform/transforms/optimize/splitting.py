"""Proposes to split off the one iteration whose store keeps a load in an innermost loop.

In the Floyd-Warshall algorithm, the store to `A[i, j]` changes the invariant `A[i, k]` only when
`j = k`. Once that iteration has its own loop, the load can be hoisted and the rest vectorized.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..hoist import Hoist
from ..split import Split
from .compound import CompoundMove, Situation
from .jams import LEAST_GAIN, cycles, total_cycles
from .nest import Nest
from .search import MOST_INNERMOST_LOOPS
from .short_loops import assume_long

LEAST_COUNT = 16
"""The parts of a shorter loop would be too short for vectors."""
_SPLIT = Split(dependences=True, max_parts=5)


def propose_splitting(situation: Situation) -> Iterator[CompoundMove]:
    inner_loops, target = situation.inner_loops, situation.target
    pinned = [x for x in inner_loops if x.overwrites_invariant and not x.is_short]
    if not pinned or len(inner_loops) > MOST_INNERMOST_LOOPS:
        return
    freed = {x.op: replace(x, overwrites_invariant=False) for x in pinned}
    chosen = [
        x for x in pinned if cycles(freed[x.op], target, {}) * LEAST_GAIN < cycles(x, target, {})
    ]
    if chosen:
        positions = [situation.nest.loops().index(x.op) for x in chosen]
        # The parts share one range, whereas the cost model would take each to be of full length.
        after = total_cycles([freed[x.op] if x in chosen else x for x in inner_loops], target)
        yield CompoundMove(
            partial(_split, positions, situation.noalias),
            is_final=len(chosen) == len(inner_loops),
            cycles=after,
        )


def _split(positions: Sequence[int], noalias: bool, nest: Nest) -> bool:
    loops = nest.loops()
    around = dict.fromkeys(loops[k].parent_op() for k in positions)
    for position in positions:
        assume_long(nest, loops[position], LEAST_COUNT)
    if not all(nest.apply(_SPLIT, loops[k]) for k in positions):
        return False
    # LLVM's run-time overlap check covers all iterations of the next loop out. So that loop is
    # split too, if one of its iterations stores to a row that all of them read.
    for loop in reversed(nest.loops()):
        if loop in around:
            nest.apply(_SPLIT, loop)
    hoisted = [nest.apply(Hoist(noalias=noalias), loop) for loop in nest.outermost_loops()]
    return any(hoisted)
