"""Tiles a band, which is a perfect nest, or the time loop of a stencil.

`rewriting/tiled_band.py` and `rewriting/time_tiles.py` plan the new loops. See
`docs/passes/tile.md`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from xdsl.ir import Operation

from ..analysis.bands import (
    Band,
    band_of,
    loops_for,
    loops_of_band,
    next_in_band,
    previous_in_band,
    starts_a_band,
)
from ..analysis.dependence.schedules import Level
from ..analysis.memory.aliasing import decide
from ..ir.builder import Emitter
from ..ir.names import counted
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..models import Loop, loop_of
from ..models.registry import as_loop, is_loop
from ..rewriting.factors import WithFactor, factor_of
from ..rewriting.new_band import NewBand
from ..rewriting.options import as_tuple
from ..rewriting.tiled_band import tiled_band
from ..rewriting.time_tiles import TimeTiles
from ..rewriting.transform import Request
from .reordering import Reordering
from .skew import Skew

Plan: TypeAlias = NewBand | TimeTiles


@dataclass(frozen=True, kw_only=True)
class Tile(Reordering[Plan], WithFactor[Plan]):
    verb = "tiled"
    skips_fallbacks = True
    factor_option = "sizes"
    remedies = MappingProxyType({**Reordering.remedies, "skew": Skew})

    sizes: int | Sequence[int] = (32, 32)
    """The iterations per tile of each loop, outermost first. A size of 1 leaves a loop untiled."""
    noalias: bool = False
    """Assume that memref arguments do not overlap."""
    time: bool = False
    """Tile a time loop together with the nests in it, and skew the tiles as dependences require."""

    def read_factor(self, op: Operation) -> tuple[list[int], Sequence[Operation]]:
        """Read one size from each loop of the band. A loop without the attribute is not tiled."""
        loops = list(loops_of_band(loop)) if (loop := loop_of(op)) else []
        sizes = [factor_of(x.op, self.factor_from) for x in loops for _ in x.induction_variables]
        return [size or 1 for size in sizes] or [1], self.annotated(x.op for x in loops)

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if not request.is_chosen and not starts_a_band(loop):
            return Refusal("it is not the outermost loop of its perfect nest", is_obvious=True)
        if self.time:
            return decide(
                loop.op, self.noalias, partial(TimeTiles.plan, loop, as_tuple(self.sizes))
            )
        if isinstance(found := self._band(loop, request), Refusal):
            return found
        band, sizes = found
        tiled = [x for x, size in zip(band.dimensions, sizes, strict=True) if size > 1]
        new_band = NewBand.within_range(
            band, partial(tiled_band, band, sizes), keeps_outermost=True
        )
        if isinstance(new_band, Refusal) or len(tiled) == 1:
            return new_band
        levels = [Level(x.index, x.loop.is_parallel, block=None) for x in tiled]
        return band.why_illegal(levels, self.noalias) or new_band

    def _band(self, loop: Loop, request: Request) -> tuple[Band, list[int]] | Refusal:
        """Return the band from the first tiled loop to the last, and each dimension's size."""
        sizes: list[int] = list(as_tuple(self.sizes))
        while sizes and sizes[-1] == 1:
            sizes.pop()
        loops = loops_for(loop, len(sizes))
        if (depth := sum(len(x.induction_variables) for x in loops)) < len(sizes):
            end = next_in_band(loops[-1])
            assert isinstance(end, Refusal)
            if request.is_chosen or any(map(is_loop, walk(loops[-1].body))):
                return end.explained(f"{len(sizes)} perfectly nested loops are needed, but ")
        sizes = [*sizes, *[1] * depth][:depth]
        while loops and set(sizes[: len(loops[0].induction_variables)]) == {1}:
            sizes = sizes[len(loops.pop(0).induction_variables) :]
        if not loops:
            return Refusal("every tile size is 1", is_obvious=True)
        band = band_of(loops)
        return band if isinstance(band, Refusal) else (band, sizes)

    def describe(self, plan: Plan) -> str:
        if isinstance(plan, TimeTiles):
            return f"tiled {counted(len(plan.stencil.sweeps), 'sweep')} in time{plan.remark}"
        tiles = sum(axis.is_tile for _, axes in plan.levels for axis in axes)
        return f"tiled {counted(tiles, 'loop')}{plan.remark}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        return plan.apply(edit)

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        top = as_loop(made[0])
        while outer := previous_in_band(top):
            top = outer
        return (op for op in walk(top.op) if op.regions)


class Tiled(NamedTuple):
    """The loops that `tile` returns, each list outermost first."""

    tiles: list[Loop]
    """The loops that step from tile to tile."""
    points: list[Loop]
    """The loops within a tile, including any untiled loop that is between two tiled ones."""


def tile(
    loop: Loop | Operation,
    *,
    sizes: int | Sequence[int] = (32, 32),
    noalias: bool = False,
    factor_from: str | None = None,
    time: bool = False,
) -> Tiled:
    """Tile the perfect nest that starts at `loop`.

    With sizes of 32 and 32:

        for %i = 0 to %n {          becomes    for %i_tile = 0 to %n step 32 {
          for %j = 0 to 64 {...}                 for %j_tile = 0 to 64 step 32 {
        }                                          for %i = %i_tile to min(%i_tile + 32, %n) {
                                                     for %j = %j_tile to %j_tile + 32 {...}

    Args:
        loop: The outermost loop of the nest.
        sizes: The iterations per tile of each loop, outermost first. A loop whose size is 1 or is
            not given is not tiled.
        noalias: Assume that memref arguments do not overlap.
        factor_from: The name of an attribute that holds the size of each loop, instead of `sizes`.
            The outermost loop must have it, and the new loops do not.
        time: Treat `loop` as the time loop of a stencil, which may contain several nests. The first
            size counts time steps, and the others apply to the loops of each nest. `points` is then
            only the new time loop.

    Returns:
        The new loops, as the lists `tiles` and `points`.

    Raises:
        Refused: The nest is imperfect, a dependence would be reversed, or there is another
            obstacle.
        ValueError: A size is not a positive integer.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    transform = Tile(sizes=sizes, noalias=noalias, factor_from=factor_from, time=time)
    plan, made = transform.run(loop, Request())
    if isinstance(plan, TimeTiles):
        return Tiled(list(map(as_loop, made[:-1])), [as_loop(made[-1])])
    tiled = Tiled([], [])
    for (_, axes), op in zip(plan.levels, made, strict=True):
        (tiled.tiles if axes[0].is_tile else tiled.points).append(as_loop(op))
    return tiled
