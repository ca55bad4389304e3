"""Splits a partial last iteration, or the first one, off a loop. See `docs/passes/peel.md`."""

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
    skips_fallbacks = True
    skips_copies = True

    at: Literal["back", "front"] = "back"

    def plan(self, loop: Loop, request: Request) -> Cut | Refusal:
        if refusal := why_not_cuttable(loop):
            return refusal
        (bounds,), step = loop.ranges, loop.ranges[0].constant_step
        if self.at == "back" and step and bounds.span_modulo(step) == 0:
            return Refusal(
                "its step divides its range, so there is no partial iteration", is_obvious=True
            )
        if bounds.max_count <= 1:
            return Refusal("it has at most one iteration")
        return cut_first_iteration(loop) if self.at == "front" else cut_whole_groups(loop, 1)

    def describe(self, plan: Cut) -> str:
        which = "first" if self.at == "front" else "partial last"
        return f"peeled the {which} iteration{plan.remark}"

    def rewrite(self, plan: Cut, edit: Emitter) -> Sequence[Operation]:
        def fold(part: Loop, is_head: bool) -> None:
            Folder(edit, part, self._facts(plan, part, is_head)).fold()

        return plan.apply(edit, prepare=fold)

    def _facts(self, cut: Cut, part: Loop, is_head: bool) -> list[IndexExpr]:
        """Return expressions that are not negative in any iteration of `part`."""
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
    """Split the last or the first iteration off a loop, and simplify both parts.

    The last iteration is split off only when it is partial, that is, when less than a whole step is
    left before the upper bound. Each min, max and condition that the split decides is folded:

        for %i = 0 to 10 step 4 {    becomes    for %i = 0 to 8 step 4 { use(4) }
          use(min(4, 10 - %i))                  use(2)
        }

    Args:
        loop: The loop to peel.
        at: "back" peels the partial last iteration, and "front" peels the first iteration.

    Returns:
        The main loop, followed by the loop for the partial iteration if that needs one.

    Raises:
        Refused: There is nothing to peel, the loop is parallel, or there is another obstacle.
        ValueError: `at` is neither "back" nor "front".
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return list(map(as_loop, Peel(at=at)(loop)))
