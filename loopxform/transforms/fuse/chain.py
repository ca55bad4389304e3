"""Finds the loops to fuse, and decides where the ops between them go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Operation

from ...analysis.dependence import why_order_is_fixed
from ...analysis.dependence.conflicts import Conflicts
from ...analysis.dependence.schedules import Level
from ...analysis.dependence.statements import Statement
from ...analysis.memory.aliasing import Aliasing
from ...analysis.memory.effects import effects_of
from ...ir.names import op_name
from ...ir.refusal import Refusal
from ...ir.traversal import free_values
from ...ir.trip_count import Bounds
from ...lowering.edit import why_results_must_stay
from ...models import Loop, LoopBuilder, loop_of
from ...models.loop_like import loop_name
from ...models.ranges import Ranges
from ...rewriting.building import attributes_of
from ...rewriting.transform import Request

MOST_LOOPS, _MOST_OPS, _MOST_PASSED = 16, 256, 8
"""Limits on the loops fused at once, the ops searched for them, and the other loops skipped."""


@dataclass
class Plan:
    builder: LoopBuilder
    loops: list[Loop]
    before: list[Operation] = field(default_factory=list[Operation])
    """The ops between the loops that move before the fused loop. The others end up after it."""
    after: list[Operation] = field(default_factory=list[Operation])
    end: Refusal | None = None


def following(op: Operation) -> Iterator[Operation]:
    loops = 0
    for _ in range(_MOST_OPS):
        if op.next_op is None or loops > MOST_LOOPS + _MOST_PASSED:
            return
        yield (op := op.next_op)
        loops += bool(op.regions)


def partners_of(loop: Loop, request: Request, any_range: bool = False) -> list[Loop]:
    """Return the following loops that are candidates for fusion with `loop`.

    If the user selected `loop`, these are the selected loops that follow it. If none follows, they
    are the next loop with the same range or, with `any_range`, all the following loops.
    """
    known = Ranges(loop.op)
    others = [x for op in following(loop.op) if op not in request.settled and (x := loop_of(op))]
    ours = (loop.op.name, exact_ranges(loop.ranges, known))
    alike = [x for x in others if any_range or (x.op.name, exact_ranges(x.ranges, known)) == ours]
    if request.is_chosen and any(x.op in request.chosen for x in others):
        alike = [x for x in alike if x.op in request.chosen]
    elif request.is_chosen and not any_range:
        alike = alike[:1]
    return alike[: MOST_LOOPS - 1]


def exact_ranges(ranges: Sequence[Bounds], known: Ranges) -> list[object]:
    """Return a description that is equal for ranges which are known to be the same."""
    return [
        (x.type, x.unsigned, *(known.exact(end, x) for end in (x.lower, x.upper, x.step)))
        for x in ranges
    ]


def grow(
    plan: Plan, partners: Sequence[Loop], request: Request, aliasing: Aliasing
) -> Plan | Refusal:
    """Add `partners`, which have the same range, to `plan` until one cannot be fused."""
    first, loops = plan.loops[0], {loop.op: loop for loop in (*plan.loops, *partners)}
    conflicts = Conflicts(list(loops), aliasing)

    def fused(statement: Statement) -> list[Level]:
        return [Level(x, first.is_parallel) for x in loops[statement.root].induction_variables]

    for partner in partners:
        placed = why_unlike(first, partner, request) or place_ops_between(plan, partner, aliasing)
        if not isinstance(placed, Refusal):
            earlier = [loop.op for loop in plan.loops]
            placed = conflicts.why_illegal(fused, earlier, [partner.op]) or placed
        if isinstance(placed, Refusal):
            plan.end = placed
            return plan if len(plan.loops) > 1 else placed
        plan.before, plan.after = placed
        plan.loops.append(partner)
    return plan


def _ops_between(first: Operation, last: Operation) -> list[Operation]:
    ops: list[Operation] = []
    while first.next_op is not None and first.next_op is not last:
        ops.append(first := first.next_op)
    return ops


def why_unlike(first: Loop, partner: Loop, request: Request) -> Refusal | None:
    if first.is_parallel and (first.op.results or partner.op.results):
        return Refusal("one of the parallel loops has reductions", (partner.op,))
    if attributes_of(first, request.tag) != attributes_of(partner, request.tag):
        return Refusal(f"{loop_name(partner)} has different attributes", (partner.op,))
    return why_results_must_stay(first.op) or why_results_must_stay(partner.op)


def place_ops_between(
    plan: Plan, partner: Loop, aliasing: Aliasing
) -> tuple[list[Operation], list[Operation]] | Refusal:
    """Split the ops between the loops into those that go before the fused loop and those after.

    An op goes before it if possible. Refuse if `partner` depends on an op that has to go after it.
    """
    before, after = plan.before.copy(), plan.after.copy()
    between = _ops_between(plan.loops[-1].op, partner.op)
    if refusal := why_order_is_fixed([plan.loops[-1].op, *between, partner.op]):
        return refusal

    def obstacle(op: Operation, earlier: Sequence[Operation]) -> Operation | None:
        owners, ours = {value.owner for value in free_values(op)}, list(effects_of(op))
        for other in earlier:
            pairs = ((a, b) for a in ours for b in effects_of(other) if a.is_write or b.is_write)
            if other in owners or any(aliasing.may_overlap(*pair) for pair in pairs):
                return other
        return None

    loops = [loop.op for loop in plan.loops]
    for op in between:
        (after if obstacle(op, [*loops, *after]) else before).append(op)
    if any(value.owner in loops for value in free_values(partner.op)):
        return Refusal(
            f"{loop_name(partner)} uses a result of an earlier loop", kind="carried-value"
        )
    if stuck := obstacle(partner.op, after):
        return Refusal(
            f"{op_name(stuck)} depends on an earlier loop, and the next loop depends on it",
            (stuck,),
            kind="dependence",
        )
    return before, after
