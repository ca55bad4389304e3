"""Fuses consecutive loops that have the same range. See `docs/passes/fuse.md`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint

from ..analysis.builder_choice import builder_for
from ..analysis.dependence import why_order_is_fixed
from ..analysis.dependence.conflicts import Conflicts
from ..analysis.dependence.schedules import Level
from ..analysis.dependence.statements import Statement
from ..analysis.memory.aliasing import Aliasing, decide
from ..analysis.memory.effects import effects_of
from ..ir.builder import Emitter
from ..ir.editing import block_like, move_ops
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import free_values
from ..lowering.edit import why_results_must_stay
from ..models import Loop, LoopBuilder, loop_of
from ..models.loop_like import loop_name
from ..models.ranges import Ranges
from ..models.registry import as_loop
from ..rewriting.building import attributes_of, close_loop, move_body
from ..rewriting.tracking import current_op
from ..rewriting.transform import Refused, Request, Transform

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


@dataclass(frozen=True, kw_only=True)
class Fuse(Transform[Plan]):
    verb = "fused"
    skips_fallbacks = True

    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if isinstance(builder := builder_for(loop, loop.ranges), Refusal):
            return builder
        if not (partners := _partners(loop, request)):
            follows = any(map(loop_of, _following(loop.op)))
            return Refusal(
                "no loop with the same bounds and step follows it", is_obvious=not follows
            )
        return decide(
            loop.op, self.noalias, lambda x: _grow(Plan(builder, [loop]), partners, request, x)
        )

    def describe(self, plan: Plan) -> str:
        text = f"fused {len(plan.loops)} loops"
        return f"{text}; the next was not fused: {plan.end.reason}" if plan.end else text

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        first, slots = plan.loops[0], [slot for loop in plan.loops for slot in loop.slots]
        for loop in plan.loops[1:]:
            edit.watch(loop.op)
        move_ops(edit.rewriter, plan.before, edit.point)
        body = block_like([*first.induction_variables, *(slot.iter_arg for slot in slots)])
        inside, arguments = edit.at(InsertPoint.at_end(body)), iter(body.args)
        indices = list(islice(arguments, len(first.ranges)))
        yielded = [
            value
            for loop in plan.loops
            for value in move_body(inside, loop, [*indices, *islice(arguments, len(loop.slots))])
        ]
        inits = [slot.init for slot in slots]
        fused = close_loop(edit, plan.builder, first, first.ranges, inits, body, yielded)
        results = iter(fused.results)
        for loop in plan.loops:
            edit.replace(loop.op, list(islice(results, len(loop.slots))))
        return [fused]


def _following(op: Operation) -> Iterator[Operation]:
    loops = 0
    for _ in range(_MOST_OPS):
        if op.next_op is None or loops > MOST_LOOPS + _MOST_PASSED:
            return
        yield (op := op.next_op)
        loops += bool(op.regions)


def _partners(loop: Loop, request: Request) -> list[Loop]:
    """Return the following loops with the same range, which are the candidates for fusion.

    If the user selected `loop`, these are the selected loops that follow it, or else only the next.
    """

    def range_of(each: Loop) -> list[object]:
        parts: list[object] = [each.op.name]
        for bounds in each.ranges:
            ends = (bounds.lower, bounds.upper, bounds.step)
            parts += (bounds.type, bounds.unsigned, *(known.exact(x, bounds) for x in ends))
        return parts

    known = Ranges(loop.op)
    others = [x for op in _following(loop.op) if op not in request.settled and (x := loop_of(op))]
    alike = [x for x in others if range_of(x) == range_of(loop)]
    if request.is_chosen:
        is_aimed = any(x.op in request.chosen for x in others)
        alike = [x for x in alike if x.op in request.chosen] if is_aimed else alike[:1]
    return alike[: MOST_LOOPS - 1]


def _grow(
    plan: Plan, partners: Sequence[Loop], request: Request, aliasing: Aliasing
) -> Plan | Refusal:
    first, loops = plan.loops[0], {loop.op: loop for loop in (*plan.loops, *partners)}
    conflicts = Conflicts(list(loops), aliasing)

    def fused(statement: Statement) -> list[Level]:
        return [Level(x, first.is_parallel) for x in loops[statement.root].induction_variables]

    for partner in partners:
        between = _between(plan.loops[-1].op, partner.op)
        refusal = _why_unlike(first, partner, request)
        refusal = refusal or why_order_is_fixed([plan.loops[-1].op, *between, partner.op])
        placed = refusal or _place_ops_between(plan, between, partner, aliasing)
        if not isinstance(placed, Refusal):
            earlier = [loop.op for loop in plan.loops]
            placed = conflicts.why_illegal(fused, earlier, [partner.op]) or placed
        if isinstance(placed, Refusal):
            plan.end = placed
            return plan if len(plan.loops) > 1 else placed
        plan.before, plan.after = placed
        plan.loops.append(partner)
    return plan


def _between(first: Operation, last: Operation) -> list[Operation]:
    ops: list[Operation] = []
    while first.next_op is not None and first.next_op is not last:
        ops.append(first := first.next_op)
    return ops


def _why_unlike(first: Loop, partner: Loop, request: Request) -> Refusal | None:
    if first.is_parallel and (first.op.results or partner.op.results):
        return Refusal("one of the parallel loops has reductions", (partner.op,))
    if attributes_of(first, request.tag) != attributes_of(partner, request.tag):
        return Refusal(f"{loop_name(partner)} has different attributes", (partner.op,))
    return why_results_must_stay(first.op) or why_results_must_stay(partner.op)


def _place_ops_between(
    plan: Plan, between: Sequence[Operation], partner: Loop, aliasing: Aliasing
) -> tuple[list[Operation], list[Operation]] | Refusal:
    """Split the ops between the loops into those that go before the fused loop and those after.

    An op goes before it if possible. Refuse if `partner` depends on an op that has to go after it.
    """
    before, after = plan.before.copy(), plan.after.copy()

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


def fuse(
    first: Loop | Operation, second: Loop | Operation | None = None, *, noalias: bool = False
) -> Loop:
    """Fuse two loops of one block that have the same bounds and step.

    The ops between the loops move before or after the fused loop:

        for %i = 0 to %n { a(%i) }    becomes    for %i = 0 to %n { a(%i); b(%i) }
        for %j = 0 to %n { b(%j) }

    Args:
        first: The earlier loop.
        second: The later loop. By default, it is the next loop with the same bounds and step.
        noalias: Assume that memref arguments do not overlap.

    Returns:
        The fused loop.

    Raises:
        Refused: The loops differ, a dependence would be reversed, or there is another obstacle.
        LoopIsGone: An earlier transform has replaced one of the loops.
    """
    op, partners = current_op(first), [] if second is None else [current_op(second)]
    if partners and partners[0] not in _following(op):
        reason = "the second loop must come after the first in the same block, and close to it"
        raise Refused(reason, partners)
    return as_loop(Fuse(noalias=noalias).run(op, Request(chosen=partners))[1][0])
