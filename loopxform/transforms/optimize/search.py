"""Searches for a schedule: the cost model proposes moves, and each transform checks legality."""

from collections.abc import Callable, Iterator, Sequence

from xdsl.ir import Operation

from ...analysis.bands import next_in_band
from ...ir.refusal import Refusal
from ...models import loop_of
from ..distribute import Distribute
from .finishing import Finish
from .innermost import Innermost, innermost_loops
from .jams import LEAST_GAIN
from .moves import Move, Moves
from .nest import Application, Nest
from .short_loops import size_of
from .target import Target

MOST_INNERMOST_LOOPS = 8
"""No move is tried on a loop that contains more innermost loops, so that time stays linear."""


class Search:
    def __init__(self, nest: Nest, noalias: bool, target: Target) -> None:
        self._nest, self._noalias, self._target = nest, noalias, target
        self._moves = Moves(noalias, target)
        self._inner_loops = innermost_loops(nest.ops(), nest.block)

    def run(self) -> Finish:
        """Make the moves that pay off, and return the steps that should follow them."""
        moves = self._moves
        innermost = {inner.op for inner in self._inner_loops}
        while self._improve(moves.unroll, lambda inner: inner.is_short):
            pass
        # LLVM vectorizes around short and unrolled loops in ways that the cost model cannot
        # predict, so these loops get no further move, unless a recurrence keeps LLVM from that.
        unrolled = (x for x in self._inner_loops if x.op not in innermost and not x.carried)
        fixed = {x.op for x in (*unrolled, *(x for x in self._inner_loops if x.is_short))}
        for propose in (moves.reorder, moves.split, moves.tile, moves.free_variables):
            self._improve(propose, lambda inner: inner.op not in fixed and not inner.is_short)
        return Finish.plan(self._nest, self._inner_loops, fixed, self._noalias, self._target)

    def _improve(
        self, propose: Callable[[Innermost], Iterator[Move]], takes: Callable[[Innermost], bool]
    ) -> bool:
        """Make each innermost loop's first legal move that pays off. Return whether any did."""
        number, steps = 0, len(self._nest.steps)
        while number < len(self._inner_loops):
            inner = self._inner_loops[number]
            if inner.streams and takes(inner):
                any(self._make(move, inner) for move in propose(inner))
            number += 1
        return len(self._nest.steps) > steps

    def _make(self, move: Move, inner: Innermost) -> bool:
        nest, top = self._nest, inner.levels[-move.depth].loop.op
        inside = [k for k, each in enumerate(self._inner_loops) if top.is_ancestor(each.op)]
        span = slice(inside[0], inside[-1] + 1)
        if len(inside) > MOST_INNERMOST_LOOPS or not (
            steps := self._try(move, inner, self._inner_loops[span])
        ):
            return False
        for depth, count in move.least_counts.items():
            if size := size_of(inner.levels[-depth].loop, nest):
                nest.least_counts.setdefault(size, count)
        # Unrolling a short loop can turn the loop around it into an innermost loop.
        changed = nest.part(inner.levels[-2].loop.op if inner.is_short else top)
        kept = [
            x for x in self._inner_loops if not any(op.is_ancestor(x.op) for op in changed.ops())
        ]
        first = next(
            k for k, x in enumerate(self._inner_loops) if k == len(kept) or x is not kept[k]
        )
        nest.replay(steps, nest.loops().index(top))
        self._inner_loops = [
            *kept[:first],
            *innermost_loops(changed.ops(), nest.block),
            *kept[first:],
        ]
        return True

    def _try(
        self, move: Move, inner: Innermost, affected: Sequence[Innermost]
    ) -> Sequence[Application]:
        part = self._nest.part(inner.levels[-move.depth].loop.op)
        position = part.loops().index(inner.op)
        with part.trial() as copy:
            if not apply_move(move, copy, copy.loops()[position], self._noalias):
                self._nest.refusal = self._nest.refusal or copy.refusal
                return ()
            if not move.is_judged:
                return copy.steps
            after = sum(map(self._moves.cycles, innermost_loops(copy.ops(), self._nest.block)))
        saved = sum(map(self._moves.cycles, affected)) - after
        return copy.steps if saved > self._moves.cycles(inner) * (1 - 1 / LEAST_GAIN) else ()


def apply_move(move: Move, nest: Nest, inner: Operation, noalias: bool) -> bool:
    """Apply `move`. If it needs a perfect nest, first distribute the imperfect loops."""
    for distance in range(1, move.depth if move.needs_band else 0):
        loop = loop_of(_around(inner, distance))
        if loop and isinstance(next_in_band(loop), Refusal):
            nest.followed[inner] = True
            if not nest.apply(Distribute(noalias=noalias), loop.op):
                return False
            inner = next(op for op in reversed(nest.loops()) if op in nest.followed)
    return nest.apply(move.transform, _around(inner, move.depth - 1))


def _around(op: Operation, distance: int) -> Operation:
    for _ in range(distance):
        op = op.parent_op() or op
    return op
