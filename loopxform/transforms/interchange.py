"""Reorders the loops of a band, which is a perfect nest. See `docs/passes/interchange.md`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from xdsl.ir import Operation, SSAValue

from ..analysis.bands import Band, Dimension, band_of, loops_for, next_in_band, starts_a_band
from ..analysis.dependence.schedules import Level
from ..analysis.triangular_bounds import Triangle
from ..ir.builder import Emitter
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..ir.trip_count import Bounds
from ..models import Loop, loop_of
from ..models.ranges import Ranges
from ..models.registry import as_loop
from ..rewriting.imperfect_nest import ImperfectNest
from ..rewriting.new_band import Axis, NewBand
from ..rewriting.options import Position, as_tuple
from ..rewriting.transform import Request
from .reordering import Reordering

Plan = NewBand | ImperfectNest


@dataclass(frozen=True, kw_only=True)
class Interchange(Reordering[Plan]):
    verb = "interchanged"
    skips_fallbacks = True

    order: Position | Sequence[Position] = (1, 0)
    """The old position of each loop of the new nest, outermost first, counting from 0."""
    noalias: bool = False
    """Assume that memref arguments do not overlap."""
    imperfect: bool = False
    """Also swap two loops if the outer one has statements before or after the inner one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if sorted(order := as_tuple(self.order)) != list(range(len(order))):
            given = ",".join(map(str, order))
            wanted = f"each position from 0 to {len(order) - 1} once"
            raise ValueError(f"interchange: option 'order' must have {wanted}, but got {given}")

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        order: list[int] = list(as_tuple(self.order))
        if not request.is_chosen and not starts_a_band(loop):
            return Refusal("it is not the outermost loop of its perfect nest", is_obvious=True)
        if order == sorted(order):
            return Refusal("the loops are already in that order", is_obvious=True)
        loops = loops_for(loop, len(order))
        if sum(len(x.induction_variables) for x in loops) < len(order):
            if self.imperfect and order == [1, 0] and any(map(loop_of, loop.body.ops)):
                return ImperfectNest.plan(loop, self.noalias)
            end = next_in_band(loops[-1])
            assert isinstance(end, Refusal)
            return end.explained(f"{len(order)} perfectly nested loops are needed, but ")
        if isinstance(band := band_of(loops), Refusal):
            return band
        order += range(len(order), len(band.dimensions))
        dimensions = [band.dimensions[position] for position in order]
        plan = partial(_reordered_band, band, dimensions)
        if isinstance(new_band := NewBand.within_range(band, plan, order[0] == 0), Refusal):
            return new_band
        levels = [Level(x.index, x.loop.is_parallel) for x in dimensions]
        return band.why_illegal(levels, self.noalias) or new_band

    def describe(self, plan: Plan) -> str:
        return self.verb + plan.remark

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        return plan.apply(edit)

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        return {op for loop in made for op in walk(loop) if op.regions}


def _reordered_band(band: Band, order: Sequence[Dimension], known: Ranges) -> NewBand | Refusal:
    """New bounds are needed only if a loop moves outside of one that its bounds depend on."""
    indices, ranges = [each.index for each in order], dict[SSAValue, Bounds]()
    if not all(band.indices_in(x.bounds) <= {*indices[:k]} for k, x in enumerate(order)):
        triangle = Triangle(band, known)
        if isinstance(ranges := triangle.why_not_linear() or triangle.in_order(order), Refusal):
            return ranges
    axes = [Axis(x, x.index, ranges.get(x.index, x.bounds), x.index.name_hint) for x in order]
    return NewBand.plan(band, axes, keeps_order=False)


def interchange(
    loop: Loop | Operation,
    *,
    order: Sequence[int] = (1, 0),
    noalias: bool = False,
    imperfect: bool = False,
) -> list[Loop]:
    """Reorder the loops of the perfect nest that starts at `loop`.

    Bounds that depend on an outer induction variable are recomputed:

        for %i = 0 to %n {                   becomes    for %j = 0 to %n {
          for %j = 0 to %i + 1 { f(%i, %j) }              for %i = %j to %n { f(%i, %j) }
        }                                               }

    Args:
        loop: The outermost loop of the nest.
        order: The old position of each loop of the new nest, outermost first, counting from 0. For
            example, (2, 0, 1) turns the nest i, j, k into k, i, j.
        noalias: Assume that memref arguments do not overlap.
        imperfect: Also swap two loops if the outer one has statements before or after the inner
            one. Those run on the diagonal of a triangular nest, or else in loops of their own.

    Returns:
        The new loops, in the order in which they are printed.

    Raises:
        Refused: The nest is imperfect, a dependence would be reversed, or there is another
            obstacle.
        ValueError: `order` is not a permutation.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return list(map(as_loop, Interchange(order=order, noalias=noalias, imperfect=imperfect)(loop)))
