"""Proposes *moves*: transforms that may speed up an innermost loop, the most promising first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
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
from .target import Target

TILE_SIZES, ROW_BYTES = (192, 96, 48, 24), 4096
"""Every jam factor divides these sizes. Tile rows are long, to help vectors and prefetching."""


@dataclass(frozen=True)
class Move:
    transform: Transform[Any]
    depth: int
    """Which loop to transform: 1 is the innermost loop, 2 is the loop around it, and so on."""
    needs_band: bool = False
    is_judged: bool = True
    """False if the cost model cannot see the gain, so that the move is kept whenever it is legal.
    """
    least_counts: Mapping[int, int] = field(default_factory=dict[int, int])
    """For the loops at these depths, the trip counts below which the move may do harm."""


@dataclass(frozen=True)
class Moves:
    noalias: bool
    target: Target

    def cycles(self, inner: Innermost) -> float:
        return best_cycles(inner, self.target, range(len(inner.levels)))

    def unroll(self, inner: Innermost) -> Iterator[Move]:
        """Propose full unrolling. LLVM would unroll too late to keep elements in registers."""
        if len(inner.levels) > 1 and any(not x.moves(-1) or not x.moves(-2) for x in inner.streams):
            yield Move(Unroll(), 1, is_judged=False)

    def reorder(self, inner: Innermost) -> Iterator[Move]:
        """Propose making another loop the innermost, while the others keep their order."""
        levels, enough = range(len(inner.levels)), self.cycles(inner) / LEAST_GAIN
        orders = ([*levels[:level], *levels[level + 1 :], level] for level in levels[:-1])
        offers = sorted((best_cycles(inner, self.target, x), len(x) - x[-1]) for x in orders)
        for depth in (depth for estimate, depth in offers if estimate < enough):
            interchange = Interchange(order=(*range(1, depth), 0), noalias=self.noalias)
            lanes = self.target.vector_bytes // max(x.element_bytes for x in inner.streams)
            yield Move(interchange, depth, needs_band=True, least_counts={depth: max(4, lanes)})

    def split(self, inner: Innermost) -> Iterator[Move]:
        """Propose distribution, so that a statement outside a recurrence can be vectorized."""
        carried = {x.element for x in inner.carried}
        if carried and any(x.is_write and x not in carried for x in inner.streams):
            yield Move(Distribute(noalias=self.noalias), 1)

    def tile(self, inner: Innermost) -> Iterator[Move]:
        levels = range(len(inner.levels))
        for sizes in self._tile_sizes(inner):
            tiles = dict(zip(levels[-len(sizes) :], sizes, strict=True))
            if best_cycles(inner, self.target, levels, tiles) * LEAST_GAIN < self.cycles(inner):
                needed = [x if inner.levels[k].trip_count > x else 1 for k, x in tiles.items()]
                tile = Tile(sizes=needed, noalias=self.noalias)
                # A loop that is shorter than a square tile only pays for the tile's bounds.
                least_counts = {1: sizes[-1]} if len(sizes) == 2 else {}
                yield Move(tile, len(sizes), needs_band=True, least_counts=least_counts)

    def _tile_sizes(self, inner: Innermost) -> Iterator[tuple[int, ...]]:
        """Yield the largest sizes that fit the cache for three loops, then small squares for two.

        The squares are for strided accesses, as in a transpose.
        """
        levels, depth = range(len(inner.levels)), len(inner.levels)
        whole = Estimate(inner, self.target, levels)
        if depth >= 3 and whole.footprint(depth - 2) > self.target.cache:
            row = ROW_BYTES // max(stream.element_bytes for stream in inner.streams)
            for size in TILE_SIZES:
                sizes = (size, size, max(size, min(row, self.target.cache // (16 * size) // 8 * 8)))
                tiles = dict(zip(levels[-3:], sizes, strict=True))
                if (
                    Estimate(inner, self.target, levels, {}, tiles).footprint(depth)
                    <= self.target.cache
                ):
                    yield sizes
                    break
        is_transpose = depth >= 2 and inner.is_strided and not inner.carried
        if is_transpose and whole.footprint(depth - 2) > self.target.cache:
            yield TILE_SIZES[-1], TILE_SIZES[-1]

    def free_variables(self, inner: Innermost) -> Iterator[Move]:
        """Propose scalar replacement of a variable in memory, which makes all iterations dependent.

        Once it is an iter_arg of the inner loop, the outer loop may carry no dependence.
        """
        levels = range(len(inner.levels))
        stores = (stream for stream in inner.streams if stream.is_write)
        if len(levels) > 1 and any(not any(map(x.moves, levels)) for x in stores):
            yield Move(ReplaceScalars(noalias=self.noalias), 2, is_judged=False)
