"""Fuses consecutive loops. See `docs/passes/fuse.md`.

chain.py     finds the loops to fuse, and places the ops between them
delays.py    for `shift`: finds by how much each loop must be delayed
shifted.py   for `shift`: builds the fused loop and its ends
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, TypeAlias

from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint

from ...analysis.builder_choice import builder_for
from ...analysis.memory.aliasing import decide
from ...ir.builder import Emitter
from ...ir.editing import block_like, move_ops
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...models import Loop, loop_of
from ...models.registry import as_loop
from ...rewriting.building import close_loop, move_body
from ...rewriting.tracking import current_op
from ...rewriting.transform import Refused, Request, Transform
from .chain import MOST_LOOPS, Plan, following, grow, partners_of
from .delays import DelaySearch, why_not_shiftable
from .shifted import Shifted

Ends: TypeAlias = Literal["peel", "guard"]


@dataclass(frozen=True, kw_only=True)
class Fuse(Transform[Plan]):
    verb = "fused"
    skips_fallbacks = True

    noalias: bool = False
    """Assume that memref arguments do not overlap."""
    shift: bool = False
    """Also fuse loops whose ranges differ, and delay a later loop if a dependence needs that."""
    ends: Ends = "peel"
    """With `shift`, whether iterations outside the common range get their own loops, or guards."""
    inner: bool = True
    """Also fuse the loops inside a fused loop."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ends != "peel" and not self.shift:
            raise ValueError("fuse: option 'ends' needs shift=true")

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if isinstance(builder := builder_for(loop, loop.ranges), Refusal):
            return builder
        fixed = why_not_shiftable(loop) if self.shift else None
        shifts = self.shift and not fixed
        if not (partners := partners_of(loop, request, any_range=shifts)):
            reason = "no loop with the same bounds and step follows it"
            if self.shift:
                reason = f"{reason}, and {fixed.reason}" if fixed else "no loop follows it"
            return Refusal(reason, is_obvious=not any(map(loop_of, following(loop.op))))
        if shifts:
            search = DelaySearch([loop, *partners], request, self.ends == "guard", self.inner)
            return decide(loop.op, self.noalias, search.plan)
        return decide(
            loop.op, self.noalias, lambda x: grow(Plan(builder, [loop]), partners, request, x)
        )

    def describe(self, plan: Plan) -> str:
        text = f"fused {len(plan.loops)} loops{plan.remark if isinstance(plan, Shifted) else ''}"
        return f"{text}; the next was not fused: {plan.end.reason}" if plan.end else text

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        return made if self.inner else [x for op in made for x in walk(op) if x.regions]

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        for loop in plan.loops[1:]:
            edit.watch(loop.op)
        move_ops(edit.rewriter, plan.before, edit.point)
        if isinstance(plan, Shifted):
            return plan.apply(edit)
        first, slots = plan.loops[0], [slot for loop in plan.loops for slot in loop.slots]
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


def fuse(
    first: Loop | Operation,
    second: Loop | Operation | None = None,
    *more: Loop | Operation,
    noalias: bool = False,
    shift: bool = False,
    ends: Ends = "peel",
    inner: bool = True,
) -> Loop:
    """Fuse loops of one block that have the same range or, with `shift`, any ranges.

    The ops between the loops move before or after the fused loop:

        for %i = 0 to %n { a(%i) }    becomes    for %i = 0 to %n { a(%i); b(%i) }
        for %j = 0 to %n { b(%j) }

    With `shift`, if `b(%j)` reads what `a(%j + 1)` writes:

        for %i = 0 to 9 { a(%i) }     becomes    for %i = 0 to 1 { a(%i) }
        for %j = 0 to 8 { b(%j) }                for %i = 1 to 9 { a(%i); b(%i - 1) }

    Args:
        first: The earlier loop.
        second: The later loop. By default, it is the next loop with the same bounds and step.
            With `shift`, the default is every following loop that can be fused.
        more: Further loops to fuse. Either all the given loops are fused, or none.
        noalias: Assume that memref arguments do not overlap.
        shift: Also fuse loops whose ranges differ, and delay a later loop by the least number of
            iterations that its dependences allow.
        ends: With `shift`, where the iterations outside the common range run: "peel" gives them
            loops of their own, and "guard" keeps them in the fused loop, under conditions.
        inner: If false, a pass leaves the loops inside a fused loop apart, and `shift` fuses only
            the first dimension of parallel loops.

    Returns:
        The fused loop. The loops of its ends, if it has any, are directly before and after it.

    Raises:
        Refused: The loops differ, a dependence would be reversed, or there is another obstacle.
        LoopIsGone: An earlier transform has replaced one of the loops.
        ValueError: `ends` is "guard" without `shift`.
    """
    op, partners = current_op(first), [current_op(x) for x in (second, *more) if x is not None]
    if not set(partners) <= set(following(op)):
        reason = "the second loop must come after the first in the same block, and close to it"
        raise Refused(reason, partners)
    transform = Fuse(noalias=noalias, shift=shift, ends=ends, inner=inner)
    request = Request(chosen=partners)
    plan = transform.plan_op(op, request) if more else None
    if isinstance(plan, Plan) and len(plan.loops) <= len(set(partners)):
        refusal = plan.end or Refusal(f"the loops differ in range, or are over {MOST_LOOPS}")
        raise Refused(refusal.reason, refusal.ops or partners, refusal)
    return as_loop(transform.run(op, request)[1][0])
