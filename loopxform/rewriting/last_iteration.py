"""Splits the last iteration off a loop.

for %i = 0 to %n { f(%i) }    becomes    if %n > 0 { for %i = 0 to %n - 1 { f(%i) }; f(%n - 1) }
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from xdsl.ir import Operation, SSAValue

from ..analysis.builder_choice import builder_for
from ..ir.builder import Emitter
from ..ir.expressions import Index, IndexExpr, least
from ..ir.refusal import Refusal
from ..models import Loop
from ..models.loop_builder import run_time_value
from ..models.registry import as_loop
from .building import build_loop, move_body, why_body_must_stay
from .cutting import inline_iteration
from .guards import if_runs


@dataclass(frozen=True)
class LastIteration:
    loop: Loop
    index: Index | None
    """The last value of the induction variable, or None if no expression is sure to give it."""

    @staticmethod
    def plan(loop: Loop) -> "LastIteration | Refusal":
        """`why_not_cuttable` must have accepted `loop`."""
        (bounds,), index = loop.ranges, _last_index(loop)
        upper = run_time_value(bounds.type) if index is None else index
        if isinstance(refusal := builder_for(loop, [replace(bounds, upper=upper)]), Refusal):
            return refusal
        return why_body_must_stay(loop, upper) or LastIteration(loop, index)

    def split_off(self, edit: Emitter, change_loop: Callable[[], None]) -> Operation:
        """Return the new loop. `change_loop` edits its body, but not the last iteration."""
        loop, (bounds,), made = self.loop, self.loop.ranges, list[Operation]()
        edit.reuse(bounds.lower, bounds.upper, bounds.step)
        index = self._emit_index(edit) if self.index is None else self.index
        spare = as_loop(edit.copy(loop.op, {}))
        change_loop()

        def both_parts(inside: Emitter) -> Sequence[SSAValue]:
            shorter = replace(bounds, upper=index)
            made.append(build_loop(inside, loop, [shorter], loop.inits, move_body))
            return inline_iteration(inside, spare, index, made[0].results, "last")

        results = if_runs(edit, loop, both_parts)
        edit.rewriter.erase(spare.op)
        edit.replace(loop.op, results)
        return made[0]

    def _emit_index(self, edit: Emitter) -> SSAValue:
        (bounds,) = self.loop.ranges
        ints = edit.ints(bounds.type)
        count = bounds.emit_count(edit, bounds.emit_runs(edit), bounds.type)
        offset = ints.mul(ints.sub(count, 1), bounds.step)
        return ints.value(ints.add(ints.evaluate(bounds.lower), offset))


def _last_index(loop: Loop) -> Index | None:
    (bounds,), step = loop.ranges, loop.ranges[0].constant_step
    if bounds.unsigned or step is None:
        return None
    if step == 1:
        return least(x - 1 for x in IndexExpr.of(bounds.upper).options("min")).simplest()
    if len(spans := bounds.spans()) > 1 or not bounds.span_fits:
        return None
    ((upper, lower),) = spans
    return (lower + (upper - lower - 1) // step * step).simplest()
