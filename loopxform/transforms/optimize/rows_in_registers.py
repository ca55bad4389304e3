"""Proposes to keep a short row of sums in registers, as in a convolution over small images.

Such a row is too short for a vector loop. Once the loop over it is the innermost and is unrolled,
each element becomes an iter_arg, and LLVM packs those into vectors.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import prod

from ..interchange import Interchange
from ..jam import UnrollAndJam
from ..unroll import Unroll
from .compound import CompoundMove, Situation
from .cost import OPS_PER_CYCLE, Estimate
from .finishing import keep_in_registers
from .innermost import SHORT_TRIP_COUNT, Innermost
from .jams import MOST_JAMMED_OPS, total_cycles
from .moves import Move
from .nest import Nest
from .search import MOST_INNERMOST_LOOPS, apply_move
from .target import Target

SHORTEST_ROW = 4


def keep_rows_in_registers(situation: Situation) -> Iterator[CompoundMove]:
    target, inner_loops = situation.target, situation.inner_loops
    if not 0 < len(inner_loops) <= MOST_INNERMOST_LOOPS:
        return
    inner = max(inner_loops, key=lambda x: total_cycles([x], target))
    if row := _Row.of(inner, target):
        loops, jams = situation.nest.loops(), row.jams()
        factors = {loops.index(inner.levels[k].loop.op): factor for k, factor in jams.items()}
        depth = len(inner.levels) - row.level
        apply = partial(_apply, loops.index(inner.op), depth, factors, situation.noalias)
        others = total_cycles([x for x in inner_loops if x is not inner], target)
        yield CompoundMove(apply, is_final=True, cycles=others + row.cycles(jams))


@dataclass(frozen=True)
class _Row:
    inner: Innermost
    target: Target
    level: int
    """The loop over the row. The loops inside it add to one element."""
    length: int
    vectors: int
    """The registers that hold the row. What is left of it goes into ever narrower vectors."""

    @staticmethod
    def of(inner: Innermost, target: Target) -> "_Row | None":
        stores = [x for x in inner.streams if x.is_write]
        if len(stores) != 1 or [x.element for x in inner.carried] != stores:
            return None
        level = max(filter(stores[0].moves, range(len(inner.levels))), default=-1)
        if level < 0 or not all(x.is_dense(level) for x in inner.streams if x.moves(level)):
            return None
        length = inner.levels[level].loop.ranges[0].count or 0
        lanes = max(1, target.vector_bytes // max(x.element_bytes for x in inner.streams))
        vectors = length // lanes + (length % lanes).bit_count()
        terms = prod(x.trip_count for x in inner.levels[level + 1 :])
        fits = 8 * vectors <= 3 * target.registers and length * inner.size <= MOST_JAMMED_OPS
        is_worthwhile = length >= SHORTEST_ROW and terms > SHORT_TRIP_COUNT
        return _Row(inner, target, level, length, vectors) if fits and is_worthwhile else None

    def jams(self) -> dict[int, int]:
        """Return the factor for the nearest loop whose iterations all load the same rows."""
        stored = next(x for x in self.inner.streams if x.is_write)
        rows = [
            x for x in self.inner.streams if x.moves(self.level) and x.strides != stored.strides
        ]
        most = min(
            3 * self.target.registers // 4 // self.vectors,
            2 * MOST_JAMMED_OPS // (self.length * self.inner.size),
        )
        for level in reversed(range(self.level)):
            factor = max(
                x for x in (1, 2, 4) if x <= min(most, self.inner.levels[level].trip_count)
            )
            if factor > 1 and stored.moves(level) and not any(x.moves(level) for x in rows):
                return {level: factor}
        return {}

    def cycles(self, jams: dict[int, int]) -> float:
        inner, rows = self.inner, prod(jams.values())
        moving = [x for x in inner.streams if x.moves(-1)]
        loads = sum(self.vectors if x.moves(self.level) else rows for x in moving)
        issue = (loads + inner.work * rows * self.vectors + 1) / OPS_PER_CYCLE
        iterations = prod(x.trip_count for x in inner.levels) / (rows * self.length)
        order, copies = range(len(inner.levels)), {**jams, self.level: self.length}
        misses = Estimate(inner, self.target, order, copies).miss_cycles
        return inner.runs * (iterations * max(issue, inner.carried[0].latency) + misses)


def _apply(position: int, depth: int, jams: dict[int, int], noalias: bool, nest: Nest) -> bool:
    interchange = Interchange(order=(*range(1, depth), 0), noalias=noalias)
    move = Move(interchange, depth, needs_band=True)
    if not apply_move(move, nest, nest.loops()[position], noalias):
        return False
    if not nest.apply(Unroll(), nest.loops()[nest.steps[-1].position + depth - 1]):
        return False
    for place, factor in jams.items():
        nest.apply(UnrollAndJam(factor=factor, noalias=noalias), nest.loops()[place])
    steps = len(nest.steps)
    keep_in_registers(nest, noalias)
    return len(nest.steps) > steps
