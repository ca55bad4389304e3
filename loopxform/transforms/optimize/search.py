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
from ..interchange import Interchange
from ..jam import UnrollAndJam
from ..scalar_replace import ReplaceScalars
from ..tile import Tile
from ..transform import Request, Transform
from .jams import LEAST_GAIN, best_cycles, choose_jams, cycles
from .steps import Nest, Step

MOST_TRIALS, MOST_OPS = 24, 2000
TILE_SIZES, ROW_BYTES = (192, 96, 48, 24), 4096
"""Each jam factor divides the sizes. A row of a tile is long, for vectors and prefetching."""

_Move: TypeAlias = Callable[["_Trial"], bool]


@dataclass(frozen=True)
class Schedule:
    steps: Sequence[Step]
    needs_scalars: bool
    """Whether to replace scalars and hoist, after the steps."""
    gain: float
    """Estimated, and without the last two."""


@dataclass(frozen=True)
class Search:
    noalias: bool
    cache: int

    def schedule(self, nest: Nest) -> Schedule:
        leaves = leaves_of(nest.ops())
        before = sum(cycles(leaf, self.cache, {}) for leaf in leaves)
        with nest.trial() as copy:
            steps: list[Step] = []
            for moves in (
                self._scalar_moves,
                self._order_moves,
                self._split_moves,
                self._tile_moves,
            ):
                steps += self._improve(copy, moves)
            loops, reordered = copy.loops(), leaves_of(copy.ops())
            jams = choose_jams(reordered, self.cache, cache(self._may_jam))
            after = sum(cycles(leaf, self.cache, jams) for leaf in reordered)
        # From the last loop to the first, as a jam only moves the loops after its own.
        for position in sorted(map(loops.index, jams), reverse=True):
            steps.append(Step(self._jam(jams[loops[position]]), position))
        repeats = any(not x.moves(-1) for leaf in leaves for x in leaf.streams)
        return Schedule(steps, repeats or bool(steps), before / after if after else 1)

    def _jam(self, factor: int) -> UnrollAndJam:
        return UnrollAndJam(factor=factor, noalias=self.noalias)

    def _may_jam(self, loop: Operation, factor: int) -> bool:
        return not isinstance(self._jam(factor).plan_op(loop, Request()), Refusal)

    def _improve(self, nest: Nest, moves: Callable[[Leaf], Iterator[_Move]]) -> list[Step]:
        """Keep the first move for each leaf that is legal, and pays for all that it changes."""
        steps: list[Step] = []
        leaves, number, trials = leaves_of(nest.ops()), 0, 0
        while number < len(leaves):
            for move in moves(leaves[number]):
                if (trials := trials + 1) > MOST_TRIALS:
                    return steps
                if kept := self._try(nest, leaves, number, move):
                    steps += [step for step in kept if nest.apply(step)]
                    leaves = leaves_of(nest.ops())
                    break
            number += 1
        return steps

    def _try(self, nest: Nest, leaves: Sequence[Leaf], number: int, move: _Move) -> Sequence[Step]:
        position = nest.loops().index(leaves[number].levels[-1].loop.op)
        with nest.trial() as copy:
            trial = _Trial(copy, position, self.noalias)
            if not move(trial):
                return ()
            after = sum(map(self._best, leaves_of(copy.ops())))
        saved = sum(map(self._best, leaves)) - after
        return trial.steps if saved > self._best(leaves[number]) * (1 - 1 / LEAST_GAIN) else ()

    def _best(self, leaf: Leaf) -> float:
        return best_cycles(leaf, self.cache, range(len(leaf.levels)))

    def _scalar_moves(self, leaf: Leaf) -> Iterator[_Move]:
        """A variable in memory ties the trips of all loops together. In a slot, it may not."""
        levels = range(len(leaf.levels))
        if len(levels) > 1 and any(
            x.is_write and not any(map(x.moves, levels)) for x in leaf.streams
        ):
            yield lambda trial: trial.apply(ReplaceScalars(noalias=self.noalias), trial.around(1))

    def _order_moves(self, leaf: Leaf) -> Iterator[_Move]:
        """Each loop may become the innermost, while the others keep their order."""
        levels, enough = range(len(leaf.levels)), self._best(leaf) / LEAST_GAIN
        orders = ([*levels[:level], *levels[level + 1 :], level] for level in levels[:-1])
        offers = sorted((best_cycles(leaf, self.cache, x), len(x) - x[-1]) for x in orders)
        for depth in (depth for estimate, depth in offers if estimate < enough):
            interchange = Interchange(order=(*range(1, depth), 0), noalias=self.noalias)
            yield lambda trial, x=interchange, depth=depth: trial.apply_to_band(x, depth)

    def _split_moves(self, leaf: Leaf) -> Iterator[_Move]:
        """A statement that is not in a recurrence may vectorise in a loop of its own."""
        last = len(leaf.levels) - 1
        carried = [x.cell for x in leaf.recurrences if x.is_carried_by(last, last)]
        if carried and any(x.is_write and x not in carried for x in leaf.streams):
            yield lambda trial: trial.apply(Distribute(noalias=self.noalias), trial.around(0))

    def _tile_moves(self, leaf: Leaf) -> Iterator[_Move]:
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


class _Trial:
    """Applies steps to a copy of the nest, and keeps track of one leaf in it."""

    def __init__(self, nest: Nest, position: int, noalias: bool) -> None:
        self.steps: list[Step] = []
        self._nest, self._leaf, self._noalias = nest, nest.loops()[position], noalias

    def around(self, distance: int) -> Operation:
        op = self._leaf
        for _ in range(distance):
            op = op.parent_op() or op
        return op

    def apply(self, transform: Transform[Any], loop: Operation) -> bool:
        self.steps.append(Step(transform, self._nest.loops().index(loop)))
        return self._nest.apply(self.steps[-1])

    def apply_to_band(self, transform: Transform[Any], depth: int) -> bool:
        """To the `depth` innermost loops, after distributing those that hold more than the next."""
        for distance in range(1, depth):
            loop = loop_of(self.around(distance))
            if loop and isinstance(next_in_band(loop), Refusal):
                if not self.apply(Distribute(noalias=self._noalias), loop.op):
                    return False
                self._leaf = self._nest.copies.get(self._leaf, self._leaf)
        return self.apply(transform, self.around(depth - 1))
