"""Skews the loops of a band, which is a perfect nest. See `docs/passes/skew.md`."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from math import comb, isqrt
from typing import Annotated, NamedTuple

from xdsl.ir import Operation

from ..analysis.bands import Band, band_of, loops_for, next_in_band, starts_a_band
from ..analysis.dependence.schedules import Level
from ..ir.builder import Emitter
from ..ir.expressions import IndexExpr
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..models import Loop
from ..models.ranges import Ranges
from ..models.registry import as_loop
from ..rewriting.new_band import NewBand
from ..rewriting.options import Range, as_tuple
from ..rewriting.skewed_band import Factors, new_index, skewed_band
from ..rewriting.transform import Request, Transform

MOST_DEPTH = 4
"""The number of loops that are skewed by default: time, and three dimensions of space."""
MOST_FACTOR = 16
"""The largest factor tried for the nearest outer loop. Each loop further out allows 16x more."""


class Plan(NamedTuple):
    new_band: NewBand
    factors: Factors


@dataclass(frozen=True, kw_only=True)
class Skew(Transform[Plan]):
    verb = "skewed"
    skips_fallbacks = True

    factors: Annotated[int, Range()] | Sequence[Annotated[int, Range()]] | None = None
    """The multiples of the outer indices to add. By default, the smallest that work."""
    wavefront: bool = False
    """Make an outer loop that carries all dependences, so that the inner ones can be parallel."""
    depth: Annotated[int, Range(2)] | None = None
    """The number of loops to find factors for. By default, as many as possible, up to 4."""
    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def __post_init__(self) -> None:
        super().__post_init__()
        given = len(as_tuple(self.factors))
        if given and self.depth:
            raise ValueError("skew: options 'factors' and 'depth' cannot be given together")
        if given and not self.wavefront and given != comb(self._depth or 0, 2):
            wanted = "a value for each pair of loops (1, 3, 6, ... values)"
            raise ValueError(f"skew: option 'factors' must have {wanted}, but got {given} values")

    @property
    def _depth(self) -> int | None:
        """The number of loops that the options ask for, if they do."""
        if not (given := len(as_tuple(self.factors))):
            return self.depth
        return given + 1 if self.wavefront else isqrt(2 * given) + 1

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if not request.is_chosen and not starts_a_band(loop):
            return Refusal("it is not the outermost loop of its perfect nest", is_obvious=True)
        loops = loops_for(loop, self._depth or MOST_DEPTH)
        if (depth := _depth_of(loops)) < (needed := self._depth or 2):
            end = next_in_band(loops[-1])
            assert isinstance(end, Refusal)
            is_single = depth == 1 and not end.ops
            before = f"{needed} perfectly nested loops are needed, but "
            return end.explained(before, is_obvious=is_single)
        if self._depth:
            return self._plan_band(loops, self._depth)
        if _depth_of(loops := _without_point_loops(loops)) < 2:
            return Refusal("it is the only tile loop of its nest", is_obvious=True)
        refusals: list[Refusal] = []
        while _depth_of(loops) > 1 and not any(x.is_obvious for x in refusals):
            if not isinstance(plan := self._plan_band(loops, _depth_of(loops)), Refusal):
                return plan
            refusals.append(plan)
            loops = loops[:-1]
        return refusals[0]

    def _plan_band(self, loops: Sequence[Loop], depth: int) -> Plan | Refusal:
        if isinstance(band := band_of(loops), Refusal):
            return band
        factors = self._wave_factors(band, depth) if self.wavefront else self._factors(band, depth)
        if isinstance(factors, Refusal):
            return factors
        # A parallel loop may have more induction variables than were asked for.
        factors = [*factors, *([0] * k for k in range(depth, len(band.dimensions)))]
        for each, row in zip(band.dimensions, factors, strict=True):
            for outer, factor in zip(band.dimensions, row, strict=False):
                if factor and outer.bounds.type != each.bounds.type:
                    return Refusal(f"{outer.name} and {each.name} have different types")
        plan = partial(skewed_band, band, factors, self.wavefront)
        keeps_outermost = not self.wavefront and band.dimensions[0].bounds.constant_step == 1
        new_band = NewBand.within_range(band, plan, keeps_outermost)
        return new_band if isinstance(new_band, Refusal) else Plan(new_band, factors[:depth])

    def _factors(self, band: Band, depth: int) -> Factors | Refusal:
        """Return the given factors, which are always legal, or the smallest that allow tiling."""
        if given := as_tuple(self.factors):
            rows = [given[comb(k, 2) : comb(k + 1, 2)] for k in range(depth)]
            return rows if any(given) else Refusal("every factor is 0", is_obvious=True)
        tiles = [Level(x.index, x.loop.is_parallel, block=None) for x in band.dimensions[:depth]]
        if not band.why_illegal(tiles, self.noalias):
            return Refusal("the nest can already be tiled", is_obvious=True)

        def why_illegal(row: Sequence[int]) -> Refusal | None:
            return band.why_illegal([Level(new_index(band, row), block=None)], self.noalias)

        found: list[Sequence[int]] = [()]
        for outer in range(1, depth):
            if isinstance(row := _smallest(outer, why_illegal), Refusal):
                return row
            found.append(row)
        return _why_not_sequential(band) or found

    def _wave_factors(self, band: Band, depth: int) -> Factors | Refusal:
        """Return factors that skew only the innermost loop, so that it can become the wave loop."""
        any_order = [Level(index, is_parallel=True) for index in band.indices]
        as_it_is = [Level(band.indices[0]), *any_order]
        if self.factors is None and not band.why_illegal(as_it_is, self.noalias):
            return Refusal("the inner loops already carry no dependence", is_obvious=True)
        if refusal := _why_not_sequential(band):
            return refusal

        def why_illegal(row: Sequence[int]) -> Refusal | None:
            return band.why_illegal([Level(new_index(band, row)), *any_order], self.noalias)

        given = as_tuple(self.factors)
        row = (why_illegal(given) or given) if given else _smallest(depth - 1, why_illegal)
        return row if isinstance(row, Refusal) else [*([0] * k for k in range(depth - 1)), row]

    def describe(self, plan: Plan) -> str:
        rows = plan.factors[-1:] if self.wavefront else plan.factors
        factors = ",".join(str(factor) for row in rows for factor in row)
        result = " into a wavefront" if self.wavefront else ""
        return f"skewed{result} with factors={factors}{plan.new_band.remark}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        edit.reuse(*plan.new_band.band.loops[0].op.operands)
        return plan.new_band.apply(edit)

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        return (op for op in walk(made[0]) if op.regions)


def _depth_of(loops: Sequence[Loop]) -> int:
    return sum(len(loop.induction_variables) for loop in loops)


def _without_point_loops(loops: Sequence[Loop]) -> Sequence[Loop]:
    """Return the outer loops, leaving out those that run within a tile."""
    tiles = set[IndexExpr]()
    for position, loop in enumerate(loops):
        for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
            if tiles.intersection(Ranges(loop.op).exact(bounds.lower, bounds).options("max")):
                return loops[:position]
            if bounds.constant_step != 1:
                tiles.add(IndexExpr.of(index))
    return loops


def _why_not_sequential(band: Band) -> Refusal | None:
    if each := next((x for x in band.dimensions if x.loop.is_parallel), None):
        return Refusal(f"{each.name} is parallel; try parallel-to-for first", (each.loop.op,))
    return None


def _smallest(
    outer_loops: int, why_illegal: Callable[[Sequence[int]], Refusal | None]
) -> Sequence[int] | Refusal:
    """Start with large factors, and lower each as far as is legal, from the innermost loop out.

    Each dependence is a linear constraint on the factors, so bisection finds the least value.
    """
    row = [MOST_FACTOR ** (outer_loops - k) for k in range(outer_loops)]
    if refusal := why_illegal(row):
        return refusal

    def is_legal(position: int, factor: int) -> bool:
        return not why_illegal([*row[:position], factor, *row[position + 1 :]])

    for k in reversed(range(outer_loops)):
        # Most factors are 0, 1 or 2, and each question to the analysis is costly.
        most = next((x for x in range(3) if is_legal(k, x)), row[k])
        row[k] = bisect_left(range(most), True, min(3, most), key=partial(is_legal, k))
    return row


def skew(
    loop: Loop | Operation,
    *,
    factors: int | Sequence[int] | None = None,
    wavefront: bool = False,
    depth: int | None = None,
    noalias: bool = False,
) -> list[Loop]:
    """Add multiples of the outer indices to the inner ones in the perfect nest at `loop`.

    By default, the factors are the smallest with which the nest can be tiled. With a factor of 1:

        for %t = 0 to %m {                 becomes    for %t = 0 to %m {
          for %i = 1 to %n { f(%t, %i) }                for %i = %t + 1 to %t + %n {
        }                                                 f(%t, %i - %t)

    Args:
        loop: The outermost loop of the nest.
        factors: For the nest i, j, k, the values (a, b, c) give the indices i, j + a*i and
            k + b*i + c*j. With `wavefront`, (a, b) give the outer index a*i + b*j + k.
        wavefront: Replace the innermost loop with a new outermost loop that carries all
            dependences, so that the others can be parallelized. In a tiled nest, this applies to
            the loops over the tiles.
        depth: The number of loops to find factors for. By default, as many as possible, up to 4.
        noalias: Assume that memref arguments do not overlap.

    Returns:
        The new loops, outermost first.

    Raises:
        Refused: The nest is imperfect, needs no skewing, or cannot be helped by it, or a new index
            may overflow.
        ValueError: The number of factors fits no nest, or both `factors` and `depth` are given.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    transform = Skew(factors=factors, wavefront=wavefront, depth=depth, noalias=noalias)
    return list(map(as_loop, transform(loop)))
