"""Builds the run-time test that the loops of a nest have enough iterations."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue

from ...analysis.invariance import NOUNDEF, invariant_ops, may_be_poison, values_in_reached_bounds
from ...analysis.loop_entry import places_in
from ...ir.builder import Emitter
from ...ir.expressions import IndexExpr
from ...ir.integers import INDEX_WIDTH, Int, limits, width_of
from ...ir.names import counted
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...ir.trip_count import Bounds
from ...models import Loop, loop_of
from ...models.loop_like import loop_name
from ...models.ranges import Ranges


@dataclass(frozen=True)
class SizeTest:
    root: Operation
    least_counts: Sequence[tuple[Bounds, int]]
    """Each condition is evaluated only if those before it hold, so its bounds are not poison."""
    description: str

    @staticmethod
    def plan(root: Operation, counts: Sequence[int]) -> "SizeTest | Refusal":
        """`counts` has the least trip count for each induction variable in `root`, as printed."""
        dimensions = dimensions_in(root)
        if len(dimensions) < len(counts):
            has = counted(len(dimensions), "induction variable")
            return Refusal(f"min-trips has {len(counts)} numbers, but the nest has {has}")
        conditions, names = list[tuple[Bounds, int]](), list[str]()
        for (loop, axis), count in zip(dimensions, counts, strict=False):
            if isinstance(found := _conditions(root, loop, axis, count), Refusal):
                return found
            if found:
                conditions += [x for x in dict.fromkeys(found) if x not in conditions]
                name = loop_name(loop, loop.induction_variables[axis])
                names.append(f"{name} has at least {count} iterations")
        if not conditions:
            return Refusal("its loops are known to have enough iterations", is_obvious=True)
        return SizeTest(root, conditions, " and ".join(names))

    def emit(self, edit: Emitter) -> SSAValue:
        copies, holds = dict[SSAValue, SSAValue](), True
        values = [x for bounds, _ in self.least_counts for x in bounds.values()]
        for op in invariant_ops(values, self.root) or ():
            edit.copy(op, copies)
        for bounds, count in self.least_counts:
            outside = bounds.substitute(lambda x: copies.get(x, x))
            holds = edit.both(holds, _emit_at_least(edit, outside, count))
        return edit.value(holds, i1)


def dimensions_in(root: Operation) -> list[tuple[Loop, int]]:
    """Return each induction variable in `root`, as its loop and its position in that loop."""
    loops = filter(None, map(loop_of, walk(root)))
    return [(loop, axis) for loop in loops for axis in range(len(loop.ranges))]


def _conditions(
    root: Operation, loop: Loop, axis: int, count: int
) -> list[tuple[Bounds, int]] | Refusal:
    if count == 1:
        return []
    op, bounds, name = loop.op, loop.ranges[axis], loop_name(loop, loop.induction_variables[axis])
    if not bounds.constant_step or bounds.has_bad_step or not _is_invariant(bounds, root):
        return Refusal(f"the trip count of {name} cannot be computed before the nest", (op,))
    span = _least_span(bounds, count)
    if bounds.max_count < count:
        return Refusal(f"{name} never has {count} iterations", (op,))
    if bounds.min_count >= count or Ranges(op, bounds.unsigned).span(bounds).least >= span:
        return []
    trusted = values_in_reached_bounds(root)
    if not any(may_be_poison(x, trusted) for x in bounds.values()):
        return [(bounds, count)]
    if (around := _loops_that_lead_to(loop, root)) is None:
        reason = f"a bound of {name} may be poison if the nest does not reach that loop"
        advice = f"{NOUNDEF} on the function argument would rule that out"
        return Refusal(f"{reason}; {advice}", (op,), kind="undefined")
    return [*((x, 1) for x in around), (bounds, count)]


def _loops_that_lead_to(loop: Loop, root: Operation) -> list[Bounds] | None:
    """Return the bounds of the loops around `loop`, if it is reached whenever they all run."""
    around: list[Bounds] = []
    while loop.op is not root:
        outer = (parent := loop.op.parent_op()) and loop_of(parent)
        if not outer or not outer.ranges or not all(_is_invariant(x, root) for x in outer.ranges):
            return None
        if any(place.after for place in places_in(outer.op) if place.op is loop.op):
            return None
        around, loop = [*outer.ranges, *around], outer
    return around


def _is_invariant(bounds: Bounds, root: Operation) -> bool:
    may_trap = any(IndexExpr.of(end).may_divide_by_zero for end in (bounds.lower, bounds.upper))
    return not may_trap and invariant_ops(bounds.values(), root) is not None


def _least_span(bounds: Bounds, count: int) -> int:
    return (count - 1) * (bounds.constant_step or 1) + 1


def _emit_at_least(edit: Emitter, bounds: Bounds, count: int) -> Int:
    if count == 1:
        return bounds.emit_runs(edit)
    ints, width = edit.ints(bounds.type), width_of(bounds.type)
    span = ints.sub(ints.evaluate(bounds.upper), ints.evaluate(bounds.lower))
    too_short = _least_span(bounds, count) - 1
    if width >= INDEX_WIDTH and too_short <= limits(width)[1]:
        # Later passes can read this form. If the span overflows, either version is still correct.
        return ints.less(too_short, span)
    return edit.both(bounds.emit_runs(edit), ints.less(too_short, span, unsigned=True))
