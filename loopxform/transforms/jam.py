"""Unrolls an outer loop and fuses ("jams") the copies of its inner loops.

`analysis/stages.py` decides which inner loops are jammed, and `rewriting/jamming.py` emits them.
See `docs/passes/unroll-and-jam.md`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.ir import Operation, SSAValue

from ..analysis.reductions import Accumulation, accumulation_of
from ..analysis.stages import Stages
from ..ir.builder import Emitter
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..models import Loop, Slot
from ..models.registry import as_loop, is_loop
from ..rewriting.cutting import Cut, cut_whole_groups, why_not_cuttable
from ..rewriting.factors import WithFactor
from ..rewriting.jamming import Jamming, Values
from ..rewriting.regrouping import allow_any_order, combine, identity_for
from ..rewriting.transform import Request
from .reordering import Reordering
from .unroll import MOST_OPS, index_after


@dataclass(frozen=True)
class Plan:
    cut: Cut
    stages: Stages
    accumulations: Mapping[Slot, Accumulation]
    """The reductions for which each copy has its own accumulator. These are combined at the end."""


@dataclass(frozen=True, kw_only=True)
class UnrollAndJam(Reordering[Plan], WithFactor[Plan]):
    verb = "jammed"
    skips_fallbacks = True
    skips_copies = True

    factor: int = 4
    """How many iterations of the outer loop become one iteration."""
    noalias: bool = False
    """Assume that memref arguments do not overlap."""
    triangular: bool = False
    """Also jam inner loops whose bounds depend on the outer loop, over their common range."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if not any(map(is_loop, loop.body.ops)):
            return Refusal("it has no inner loop; use unroll instead", is_obvious=True)
        if refusal := why_not_cuttable(loop):
            return refusal
        if self.factor == 1 or loop.ranges[0].max_count < self.factor:
            reason = f"it has fewer than {max(self.factor, 2)} iterations"
            return Refusal(reason, is_obvious=self.factor == 1)
        if sum(1 for _ in islice(walk(loop.op), MOST_OPS)) * (self.factor + 1) > MOST_OPS:
            return Refusal(f"the result would have more than {MOST_OPS:,} ops", kind="limit")
        plan = self._plan(loop, stages := Stages(loop, "all" if self.triangular else "none"))
        # If a corner depends on the whole previous copy, no loop after that corner can be jammed.
        for corners in ("first", "none") if isinstance(plan, Refusal) and stages.triangular else ():
            is_new = (fewer := Stages(loop, corners)).jammed.keys() != stages.jammed.keys()
            if is_new and not isinstance(other := self._plan(loop, stages := fewer), Refusal):
                return other
        return plan

    def _plan(self, loop: Loop, stages: Stages) -> Plan | Refusal:
        if not stages.jammed:
            reason = "each inner loop is parallel, or has bounds that vary with this loop"
            if self.triangular:
                reason += "; triangular=true needs signed, linear bounds and an inner step of 1"
            elif Stages(loop, "all").jammed:
                reason += "; triangular=true allows these bounds"
            return Refusal(reason)
        if stages.size(self.factor) > MOST_OPS:
            return Refusal(f"the result would have more than {MOST_OPS:,} ops", kind="limit")
        accumulations: dict[Slot, Accumulation] = {}
        for slot in (slot for slot in loop.slots if not stages.passes_in_order(slot)):
            if isinstance(found := accumulation_of(slot), Refusal):
                return found
            accumulations[slot] = found
        if isinstance(cut := cut_whole_groups(loop, self.factor), Refusal):
            return cut
        return stages.why_illegal(self.factor, self.noalias) or Plan(cut, stages, accumulations)

    def describe(self, plan: Plan) -> str:
        remainder = ", with a remainder" if plan.cut.tail else ""
        corners = " over the common range" if plan.stages.triangular else ""
        return f"unrolled by {self.factor} and jammed{corners}{remainder}{plan.cut.remark}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        allow_any_order(edit, plan.accumulations.values(), updates_in=plan.cut.loop.op)

        def group(inside: Emitter, loop: Loop, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
            first, *carried = arguments
            copies: list[Values] = []
            for copy in range(self.factor):
                copies.append(
                    {loop.induction_variable: index_after(inside, edit, loop, first, copy)}
                )
                for slot, value in zip(loop.slots, carried, strict=True):
                    if copy and slot in plan.accumulations:
                        value = identity_for(inside, plan.accumulations[slot].combiner)
                    copies[-1][slot.iter_arg] = value
            in_order = [slot for slot in loop.slots if slot not in plan.accumulations]
            Jamming(plan.stages, copies).emit(inside, loop.body, in_order)
            yielded: list[SSAValue] = []
            for slot in loop.slots:
                *others, total = (values[slot.yielded] for values in copies)
                for part in others if slot in plan.accumulations else ():
                    total = combine(inside, plan.accumulations[slot].combiner, part, total)
                yielded.append(total)
            return yielded

        return plan.cut.apply(edit, group)

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        return (op for loop in made for op in walk(loop) if op.regions)


def unroll_and_jam(
    loop: Loop | Operation,
    *,
    factor: int = 4,
    noalias: bool = False,
    factor_from: str | None = None,
    triangular: bool = False,
) -> list[Loop]:
    """Unroll an outer loop, and fuse ("jam") the copies of its inner loops.

    With a factor of 2:

        for %i {                  becomes    for %i step 2 {
          a(%i)                                a(%i); a(%i + 1)
          for %j { b(%i, %j) }                 for %j { b(%i, %j); b(%i + 1, %j) }
        }                                    }

    Args:
        loop: The outer loop. The nest need not be perfect.
        factor: How many iterations of the outer loop become one iteration.
        noalias: Assume that memref arguments do not overlap.
        factor_from: The name of an attribute of the loop that holds the factor, instead of
            `factor`. A loop without it is declined, and the new loops do not have it.
        triangular: Also jam inner loops whose bounds depend on the outer loop, over the range that
            all copies have in common. Each copy runs its other iterations in loops of its own.

    Returns:
        The unrolled loop, followed by the remainder loop if there is one.

    Raises:
        Refused: A dependence would be reversed, or there is another obstacle.
        ValueError: The factor is not a positive integer.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    jam = UnrollAndJam(
        factor=factor, noalias=noalias, factor_from=factor_from, triangular=triangular
    )
    return list(map(as_loop, jam(loop)))
