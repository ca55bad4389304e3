"""Looks for a schedule. The model proposes moves, and the transforms say which are legal."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from xdsl.ir import Operation

from ...analysis.bands import next_in_band
from ...ir.refusal import Refusal
from ...models import loop_of
from ...rewriting.transform import Request
from ..distribute import Distribute
from ..hoist import Hoist
from ..jam import UnrollAndJam
from ..scalar_replace import ReplaceScalars
from .cost import gains_from_scalars
from .innermost import Innermost, innermost_loops
from .jams import LEAST_GAIN, choose_jams, cycles
from .moves import Move, Moves
from .nest import Application, Nest

MOST_INNERMOST_LOOPS = 8
"""A move that would take apart a loop with more is not tried, so that time stays linear."""


class Search:
    def __init__(self, nest: Nest, noalias: bool, cache: int) -> None:
        self._nest, self._noalias, self._cache = nest, noalias, cache
        self._moves = Moves(noalias, cache)
        self._leaves = innermost_loops(nest.ops(), nest.block)

    def run(self) -> None:
        nest, moves = self._nest, self._moves
        before = sum(cycles(leaf, self._cache, {}) for leaf in self._leaves)
        wants_scalars = any(map(gains_from_scalars, self._leaves))
        innermost = {leaf.op for leaf in self._leaves}
        while self._improve(moves.unroll, lambda leaf: leaf.is_short):
            pass
        # The compiler makes vectors of these in ways that the model does not know.
        fixed = {x.op for x in self._leaves if x.is_short or x.op not in innermost}
        for propose in (moves.reorder, moves.split, moves.tile, moves.free_variables):
            self._improve(propose, lambda leaf: leaf.op not in fixed and not leaf.is_short)
        jams = choose_jams(self._leaves, fixed, self._cache, cache(self._may_jam))
        after = sum(cycles(leaf, self._cache, jams) for leaf in self._leaves)
        # From the inside out, as a jam replaces the loops in its own.
        for loop in reversed(nest.loops()):
            if loop in jams:
                nest.apply(self._jam(jams[loop]), loop)
        if nest.steps or wants_scalars:
            for transform in (ReplaceScalars(noalias=self._noalias), Hoist(noalias=self._noalias)):
                for loop in nest.outermost_loops():
                    nest.apply(transform, loop)
        nest.gain = before / after if after else 1

    def _jam(self, factor: int) -> UnrollAndJam:
        return UnrollAndJam(factor=factor, noalias=self._noalias)

    def _may_jam(self, loop: Operation, factor: int) -> bool:
        return not isinstance(self._jam(factor).plan_op(loop, Request()), Refusal)

    def _improve(
        self, propose: Callable[[Innermost], Iterator[Move]], takes: Callable[[Innermost], bool]
    ) -> bool:
        """Make the first move for each leaf that is legal, and pays for all that it changes."""
        number, steps = 0, len(self._nest.steps)
        while number < len(self._leaves):
            leaf = self._leaves[number]
            if leaf.streams and takes(leaf):
                any(self._make(move, leaf) for move in propose(leaf))
            number += 1
        return len(self._nest.steps) > steps

    def _make(self, move: Move, leaf: Innermost) -> bool:
        nest, top = self._nest, leaf.levels[-move.depth].loop.op
        inside = [k for k, each in enumerate(self._leaves) if top.is_ancestor(each.op)]
        span = slice(inside[0], inside[-1] + 1)
        if len(inside) > MOST_INNERMOST_LOOPS or not (
            steps := self._try(move, leaf, self._leaves[span])
        ):
            return False
        # What held only the leaf may be a leaf itself afterwards.
        changed = nest.part(leaf.levels[-2].loop.op if leaf.is_short else top)
        kept = [x for x in self._leaves if not any(op.is_ancestor(x.op) for op in changed.ops())]
        first = next(k for k, x in enumerate(self._leaves) if k == len(kept) or x is not kept[k])
        nest.replay(steps, nest.loops().index(top))
        self._leaves = [*kept[:first], *innermost_loops(changed.ops(), nest.block), *kept[first:]]
        return True

    def _try(
        self, move: Move, leaf: Innermost, affected: Sequence[Innermost]
    ) -> Sequence[Application]:
        part = self._nest.part(leaf.levels[-move.depth].loop.op)
        position = part.loops().index(leaf.op)
        with part.trial() as copy:
            if not self._apply(move, copy, copy.loops()[position]):
                self._nest.refusal = self._nest.refusal or copy.refusal
                return ()
            if not move.is_judged:
                return copy.steps
            after = sum(map(self._moves.cycles, innermost_loops(copy.ops(), self._nest.block)))
        saved = sum(map(self._moves.cycles, affected)) - after
        return copy.steps if saved > self._moves.cycles(leaf) * (1 - 1 / LEAST_GAIN) else ()

    def _apply(self, move: Move, nest: Nest, leaf: Operation) -> bool:
        """For a band, the loops that hold more than the next one are distributed first."""
        for distance in range(1, move.depth if move.needs_band else 0):
            loop = loop_of(_around(leaf, distance))
            if loop and isinstance(next_in_band(loop), Refusal):
                nest.followed[leaf] = True
                if not nest.apply(Distribute(noalias=self._noalias), loop.op):
                    return False
                leaf = next(op for op in reversed(nest.loops()) if op in nest.followed)
        return nest.apply(move.transform, _around(leaf, move.depth - 1))


def _around(op: Operation, distance: int) -> Operation:
    for _ in range(distance):
        op = op.parent_op() or op
    return op
