"""Splits the last, partial step off a loop, or its first trip. See `docs/passes/peel.md`.

for %i = 0 to 10 step 4 { use(min(4, 10 - %i)) }    becomes    for %i = 0 to 8 step 4 { use(4) }
                                                               use(2)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from xdsl.ir import Operation

from ..ir.builder import Emitter
from ..ir.expressions import IndexExpr
from ..ir.refusal import Refusal
from ..models import Loop
from ..models.ranges import Ranges
from ..models.registry import as_loop
from ..rewriting.cutting import Cut, cut_first_iteration, cut_whole_groups, why_not_cuttable
from ..rewriting.folding import Folder
from ..rewriting.transform import Request, Transform


@dataclass(frozen=True, kw_only=True)
class Peel(Transform[Cut]):
    verb = "peeled"
    skips_copies = True

    at: Literal["back", "front"] = "back"

    def plan(self, loop: Loop, request: Request) -> Cut | Refusal:
        if refusal := why_not_cuttable(loop):
            return refusal
        (bounds,), step = loop.ranges, loop.ranges[0].constant_step
        if self.at == "back" and step and bounds.span_modulo(step) == 0:
            return Refusal("it has no partial step", is_obvious=True)
        if bounds.max_count <= 1:
            return Refusal("it has no more than one trip")
        return cut_first_iteration(loop) if self.at == "front" else cut_whole_groups(loop, 1)

    def describe(self, plan: Cut) -> str:
        text = "peeled the first trip" if self.at == "front" else "peeled the partial step"
        return text + plan.remark

    def rewrite(self, plan: Cut, edit: Emitter) -> Sequence[Operation]:
        def fold(part: Loop, is_head: bool) -> None:
            Folder(edit, part, self._facts(plan, part, is_head)).fold()

        return plan.apply(edit, prepare=fold)

    def _facts(self, cut: Cut, part: Loop, is_head: bool) -> list[IndexExpr]:
        """What is not negative on the trips of one part."""
        (bounds,), index = part.ranges, IndexExpr.of(part.induction_variable)
        known = Ranges(part.op, bounds.unsigned)
        lower, upper, step = (
            known.exact(x, bounds) for x in (bounds.lower, bounds.upper, bounds.step)
        )
        if self.at == "front" and is_head:
            return [lower - index]
        if self.at == "front":
            return [index - option - step for option in lower.options("max")]
        if is_head:
            return [option - index - step for option in upper.options("min")]
        if cut.tail and cut.tail_is_one_iteration:
            only = known.exact(cut.tail.lower, bounds)
            return [index - only, only - index]
        return [index + step - upper - 1]


def peel(loop: Loop | Operation, *, at: Literal["back", "front"] = "back") -> list[Loop]:
    """Returns the loop with the other trips, and then the loop for the partial step, if any."""
    return list(map(as_loop, Peel(at=at)(loop)))
