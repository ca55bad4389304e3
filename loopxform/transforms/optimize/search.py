"""Looks for a schedule. The model proposes moves, and the transforms say which are legal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from xdsl.ir import Operation

from ...analysis.bands import next_in_band
from ...analysis.cost import Estimate
from ...analysis.leaves import Leaf, leaves_of
from ...analysis.refusals import Refusal
from ...models import loop_of
from ..distribute import Distribute
from ..hoist import Hoist
from ..interchange import Interchange
from ..jam import UnrollAndJam
from ..scalar_replace import ReplaceScalars
from ..tile import Tile
from ..transform import Request, Transform
from .jams import LEAST_GAIN, best_cycles, choose_jams, cycles
from .steps import Nest, Step

MOST_TRIALS = 24
TILE_SIZES, ROW_BYTES = (192, 96, 48, 24), 4096
"""Each jam factor divides the sizes. A row of a tile is long, for vectors and prefetching."""

_Move: TypeAlias = Callable[["_Trial"], bool]


@dataclass(frozen=True)
class Search:
    noalias: bool
    cache: int

    def optimize(self, nest: Nest) -> float:
        """Returns the estimated gain, without that of the scalars."""
        leaves = leaves_of(nest.ops())
        before = sum(cycles(leaf, self.cache, {}) for leaf in leaves)
        for moves in (self._reorder, self._split, self._tile, self._free_variables):
            leaves = self._improve(nest, leaves, moves)
        jams = choose_jams(leaves, self.cache, cache(self._may_jam))
        after = sum(cycles(leaf, self.cache, jams) for leaf in leaves)
        # From the inside out, as a jam replaces the loops in its own.
        for loop in reversed(nest.loops()):
            if loop in jams:
                nest.apply(self._jam(jams[loop]), loop)
        if nest.steps or any(not x.moves(-1) for leaf in leaves for x in leaf.streams):
            for transform in (ReplaceScalars(noalias=self.noalias), Hoist(noalias=self.noalias)):
                for loop in nest.outermost_loops():
                    nest.apply(transform, loop)
        return before / after if after else 1

    def _jam(self, factor: int) -> UnrollAndJam:
        return UnrollAndJam(factor=factor, noalias=self.noalias)

    def _may_jam(self, loop: Operation, factor: int) -> bool:
        return not isinstance(self._jam(factor).plan_op(loop, Request()), Refusal)

    def _improve(
        self, nest: Nest, leaves: Sequence[Leaf], moves: Callable[[Leaf], Iterator[_Move]]
    ) -> Sequence[Leaf]:
        """Make the first move for each leaf that is legal, and pays for all that it changes."""
        number, trials = 0, 0
        while number < len(leaves) and trials < MOST_TRIALS:
            for move in moves(leaves[number]):
                trials += 1
                if steps := self._try(nest, leaves, leaves[number], move):
                    nest.replay(steps)
                    leaves = leaves_of(nest.ops())
                    break
            number += 1
        return leaves

    def _try(self, nest: Nest, leaves: Sequence[Leaf], leaf: Leaf, move: _Move) -> Sequence[Step]:
        position = nest.loops().index(leaf.levels[-1].loop.op)
        with nest.trial() as copy:
            if not move(_Trial(copy, copy.loops()[position], self.noalias)):
                return ()
            if isinstance(copy.steps[0].transform, ReplaceScalars):
                # It is done in the end anyway, and the model cannot follow a value through memory.
                return copy.steps
            saved = sum(map(self._best, leaves)) - sum(map(self._best, leaves_of(copy.ops())))
        return copy.steps if saved > self._best(leaf) * (1 - 1 / LEAST_GAIN) else ()

    def _best(self, leaf: Leaf) -> float:
        return best_cycles(leaf, self.cache, range(len(leaf.levels)))

    def _free_variables(self, leaf: Leaf) -> Iterator[_Move]:
        """A variable in memory ties the trips of all loops together. In a slot, it may not."""
        levels = range(len(leaf.levels))
        if len(levels) > 1 and any(
            x.is_write and not any(map(x.moves, levels)) for x in leaf.streams
        ):
            yield lambda trial: trial.apply(ReplaceScalars(noalias=self.noalias), 1)

    def _reorder(self, leaf: Leaf) -> Iterator[_Move]:
        """Each loop may become the innermost, while the others keep their order."""
        levels, enough = range(len(leaf.levels)), self._best(leaf) / LEAST_GAIN
        orders = ([*levels[:level], *levels[level + 1 :], level] for level in levels[:-1])
        offers = sorted((best_cycles(leaf, self.cache, x), len(x) - x[-1]) for x in orders)
        for depth in (depth for estimate, depth in offers if estimate < enough):
            interchange = Interchange(order=(*range(1, depth), 0), noalias=self.noalias)
            yield lambda trial, x=interchange, depth=depth: trial.apply_to_band(x, depth)

    def _split(self, leaf: Leaf) -> Iterator[_Move]:
        """A statement that is not in a recurrence may vectorise in a loop of its own."""
        last = len(leaf.levels) - 1
        carried = [x.cell for x in leaf.recurrences if x.is_carried_by(last, last)]
        if carried and any(x.is_write and x not in carried for x in leaf.streams):
            yield lambda trial: trial.apply(Distribute(noalias=self.noalias), 0)

    def _tile(self, leaf: Leaf) -> Iterator[_Move]:
        """For the three innermost loops, with the largest tiles that fit the cache."""
        levels = range(len(leaf.levels))
        if len(levels) < 3 or not leaf.streams:
            return
        row = ROW_BYTES // max(stream.element_bytes for stream in leaf.streams)
        for size in TILE_SIZES:
            sizes = (size, size, max(size, min(row, self.cache // (16 * size) // 8 * 8)))
            tiles = dict(zip(levels[-3:], sizes, strict=True))
            if Estimate(leaf, self.cache, levels, {}, tiles).footprint(len(levels)) <= self.cache:
                if best_cycles(leaf, self.cache, levels, tiles) * LEAST_GAIN < self._best(leaf):
                    needed = [x if leaf.levels[k].trips > x else 1 for k, x in tiles.items()]
                    tile = Tile(sizes=needed, noalias=self.noalias)
                    yield lambda trial, tile=tile: trial.apply_to_band(tile, 3)
                return


@dataclass
class _Trial:
    """A copy of the nest, and the leaf that a move is for."""

    nest: Nest
    leaf: Operation
    noalias: bool

    def _around(self, distance: int) -> Operation:
        op = self.leaf
        for _ in range(distance):
            op = op.parent_op() or op
        return op

    def apply(self, transform: Transform[Any], distance: int) -> bool:
        """To the loop that is so far out from the leaf."""
        return self.nest.apply(transform, self._around(distance))

    def apply_to_band(self, transform: Transform[Any], depth: int) -> bool:
        """To the `depth` innermost loops, after distributing those that hold more than the next."""
        for distance in range(1, depth):
            loop = loop_of(self._around(distance))
            if loop and isinstance(next_in_band(loop), Refusal):
                if not self.apply(Distribute(noalias=self.noalias), distance):
                    return False
                self.leaf = self.nest.copies.get(self.leaf, self.leaf)
        return self.apply(transform, depth - 1)
