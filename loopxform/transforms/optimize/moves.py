"""The moves that the cost model proposes for a leaf, the most promising first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...rewriting.transform import Transform
from ..distribute import Distribute
from ..interchange import Interchange
from ..scalar_replace import ReplaceScalars
from ..tile import Tile
from ..unroll import Unroll
from .cost import Estimate
from .innermost import Innermost
from .jams import LEAST_GAIN, best_cycles

TILE_SIZES, ROW_BYTES = (192, 96, 48, 24), 4096
"""Each jam factor divides the sizes. A row of a tile is long, for vectors and prefetching."""


@dataclass(frozen=True)
class Move:
    transform: Transform[Any]
    depth: int
    """It is for the loop that has this many levels, the leaf included."""
    needs_band: bool = False
    is_judged: bool = True
    """False if the model cannot see what it gains."""


@dataclass(frozen=True)
class Moves:
    noalias: bool
    cache: int

    def cycles(self, leaf: Innermost) -> float:
        return best_cycles(leaf, self.cache, range(len(leaf.levels)))

    def unroll(self, leaf: Innermost) -> Iterator[Move]:
        """A compiler would unroll it too, but then could not keep cells in registers."""
        if len(leaf.levels) > 1 and any(not x.moves(-1) or not x.moves(-2) for x in leaf.streams):
            yield Move(Unroll(), 1, is_judged=False)

    def reorder(self, leaf: Innermost) -> Iterator[Move]:
        """Each loop may become the innermost, while the others keep their order."""
        levels, enough = range(len(leaf.levels)), self.cycles(leaf) / LEAST_GAIN
        orders = ([*levels[:level], *levels[level + 1 :], level] for level in levels[:-1])
        offers = sorted((best_cycles(leaf, self.cache, x), len(x) - x[-1]) for x in orders)
        for depth in (depth for estimate, depth in offers if estimate < enough):
            interchange = Interchange(order=(*range(1, depth), 0), noalias=self.noalias)
            yield Move(interchange, depth, needs_band=True)

    def split(self, leaf: Innermost) -> Iterator[Move]:
        """A statement that is not in a recurrence may vectorise in a loop of its own."""
        last = len(leaf.levels) - 1
        carried = {x.element for x in leaf.recurrences if x.is_carried_by(last, last)}
        if carried and any(x.is_write and x not in carried for x in leaf.streams):
            yield Move(Distribute(noalias=self.noalias), 1)

    def tile(self, leaf: Innermost) -> Iterator[Move]:
        levels = range(len(leaf.levels))
        for sizes in self._tile_sizes(leaf):
            tiles = dict(zip(levels[-len(sizes) :], sizes, strict=True))
            if best_cycles(leaf, self.cache, levels, tiles) * LEAST_GAIN < self.cycles(leaf):
                needed = [x if leaf.levels[k].trips > x else 1 for k, x in tiles.items()]
                yield Move(Tile(sizes=needed, noalias=self.noalias), len(sizes), needs_band=True)

    def _tile_sizes(self, leaf: Innermost) -> Iterator[tuple[int, ...]]:
        """The largest that fit for three loops, and small squares for two, as in a transpose."""
        levels, depth = range(len(leaf.levels)), len(leaf.levels)
        whole = Estimate(leaf, self.cache, levels)
        if depth >= 3 and whole.footprint(depth - 2) > self.cache:
            row = ROW_BYTES // max(stream.element_bytes for stream in leaf.streams)
            for size in TILE_SIZES:
                sizes = (size, size, max(size, min(row, self.cache // (16 * size) // 8 * 8)))
                tiles = dict(zip(levels[-3:], sizes, strict=True))
                if Estimate(leaf, self.cache, levels, {}, tiles).footprint(depth) <= self.cache:
                    yield sizes
                    break
        is_strided = any(x.moves(-1) and not x.is_dense(-1) for x in leaf.streams)
        is_free = not any(x.is_carried_by(depth - 1, depth - 1) for x in leaf.recurrences)
        if depth >= 2 and is_strided and is_free and whole.footprint(depth - 2) > self.cache:
            yield TILE_SIZES[-1], TILE_SIZES[-1]

    def free_variables(self, leaf: Innermost) -> Iterator[Move]:
        """A variable in memory ties the trips of all loops together. In a slot, it may not."""
        levels = range(len(leaf.levels))
        stores = (stream for stream in leaf.streams if stream.is_write)
        if len(levels) > 1 and any(not any(map(x.moves, levels)) for x in stores):
            yield Move(ReplaceScalars(noalias=self.noalias), 2, is_judged=False)
