"""Lets iterations use several copies of a buffer in turn. See `docs/passes/multi-buffer.md`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, cast

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.rewriter import InsertPoint

from ..analysis.refilling import Refilling, Uses
from ..ir.builder import Emitter
from ..ir.editing import inherit_attributes
from ..ir.integers import Int
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.views import mixed_parts
from ..models import Loop
from ..models.registry import as_loop
from ..rewriting.options import Range
from ..rewriting.subviews import with_any_offset
from ..rewriting.transform import Request, Transform
from ..rewriting.turns import MOST_COPIES, current_copy, emit_turn, type_of_copies, why_no_turns


@dataclass(frozen=True)
class Plan:
    loop: Loop
    buffers: Sequence[tuple[Uses, bool]]
    """Each buffer, with whether the original has to stay for the ops outside the loop."""
    left: Sequence[Refusal]
    """Why each of the other buffers that the iterations share stays as it is."""


@dataclass(frozen=True, kw_only=True)
class MultiBuffer(Transform[Plan]):
    verb = "multi-buffered"
    skips_fallbacks = True

    factor: Annotated[int, Range(1, MOST_COPIES)] = 2
    """How many copies each buffer gets."""

    def admits_buffer(self, buffer: SSAValue) -> bool:
        return True

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if self.factor == 1:
            return Refusal("the factor is 1", is_obvious=True)
        if refusal := why_no_turns(loop):
            return refusal
        refilling, buffers, left = Refilling(loop), list[tuple[Uses, bool]](), list[Refusal]()
        for uses in refilling.reused():
            if not self.admits_buffer(uses.buffer) or _is_multi_buffered(uses):
                continue
            if not request.is_chosen and refilling.is_refilled_further_in(uses):
                continue
            if refusal := refilling.why_not_refilled(uses):
                left.append(refusal)
            else:
                buffers.append((uses, refilling.is_used_outside(uses)))
        if buffers:
            return Plan(loop, buffers, left)
        reason = "there is no allocation that its iterations write, read and reuse"
        return left[0] if left else Refusal(reason, is_obvious=True)

    def describe(self, plan: Plan) -> str:
        names = [uses.name for uses, _ in plan.buffers]
        shown = ", ".join(names) if len(names) <= 4 else f"{len(names)} buffers"
        left = "".join(f"; skipped another buffer, because {x.reason}" for x in plan.left[:1])
        return f"made {self.factor} copies of {shown}{left}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        top = edit.before(cast(Operation, plan.loop.body.first_op))
        # The first op may be a view that is replaced, so all the new views are made before that.
        turn = emit_turn(top, plan.loop, self.factor)
        views = [self._current_copy(top, plan.loop, turn, *each) for each in plan.buffers]
        for (uses, stays), view in zip(plan.buffers, views, strict=True):
            _redirect(edit, plan.loop, uses, view)
            if not stays:
                _retire(edit, uses.buffer, view.op.operands[0])
        return [plan.loop.op]

    def _current_copy(
        self, top: Emitter, loop: Loop, turn: Int, uses: Uses, stays: bool
    ) -> OpResult:
        """Allocate the copies, and return a view of the one that the iteration uses."""
        old, type = cast(IRDLOperation, uses.buffer.owner), cast(MemRefType, uses.buffer.type)
        kind, result = memref.AllocOp if stays else old.__class__, type_of_copies(type, self.factor)
        new = kind.build(operands=[old.operands[:], []], result_types=[result])
        new.properties = {**old.properties, **new.properties}
        inherit_attributes(new, old.attributes)
        copies = top.at(InsertPoint.before(loop.op if stays else old)).insert(new).results[0]
        new.location, copies.name_hint = old.location, uses.buffer.name_hint
        if stays:
            top.at(InsertPoint.after(loop.op)).insert(memref.DeallocOp.get(copies))
        return current_copy(top, copies, turn)


def _is_multi_buffered(uses: Uses) -> bool:
    """Return whether every use of the buffer selects a copy by a remainder, as `emit_turn` does."""

    def selects_a_copy(op: Operation) -> bool:
        if op_name(op) != "memref.subview" or not (offsets := mixed_parts(op)[0]):
            return False
        maker = turn.op if isinstance(turn := offsets[0].atom, OpResult) else None
        maker = maker.lhs.owner if isinstance(maker, arith.DivSIOp) else maker
        takes_one = mixed_parts(op)[1][0].constant == 1
        return isinstance(maker, arith.RemSIOp | arith.RemUIOp) and takes_one

    return all(
        selects_a_copy(use.operation) for use in uses.buffer.uses if _is_needed(use.operation)
    )


def _is_needed(user: Operation) -> bool:
    return op_name(user) != "memref.dealloc"


def _redirect(edit: Emitter, loop: Loop, uses: Uses, current: OpResult) -> None:
    """Make the loop use `current` in place of the buffer, and rebuild the views on top of it."""
    new: dict[SSAValue, SSAValue] = {uses.buffer: current}
    views, last = [cast(OpResult, x) for x in uses.views], current.op
    for view in views:
        old, is_inside = view.op, loop.op.is_ancestor(view.op)
        made = old.create(
            operands=[new.get(x, x) for x in old.operands],
            result_types=[with_any_offset(cast(MemRefType, view.type))],
            properties=dict(old.properties),
            attributes=dict(old.attributes),
            location=old.location,
        )
        edit.rewriter.insert(
            made, InsertPoint.before(old) if is_inside else InsertPoint.after(last)
        )
        new[view], last = made.results[0], last if is_inside else made
        new[view].name_hint = view.name_hint
    for op in uses.ops:
        op.operands = [new.get(x, x) for x in op.operands]
        # A copy other than the first may be less aligned than the allocation.
        op.properties.pop("alignment", None)
        op.attributes.pop("alignment", None)
        edit.rewriter.notify_op_modified(op)
    for view in reversed(views):
        if view.first_use is None:
            edit.rewriter.erase(view.op)


def _retire(edit: Emitter, old: SSAValue, new: SSAValue) -> None:
    """Erase a memref that only unused views and deallocations still use, and free `new` there."""
    for op in dict.fromkeys([use.operation for use in old.uses]):
        if _is_needed(op):
            _retire(edit, op.results[0], new)
        else:
            op.operands = [new]
            edit.rewriter.notify_op_modified(op)
    edit.rewriter.erase(cast(Operation, old.owner))


def multi_buffer(loop: Loop | Operation, *, factor: int = 2) -> Loop:
    """Give each buffer that an iteration fills before it reads several copies, to use in turn.

    An iteration can then fill its copy while earlier iterations still read theirs:

        %t = alloc<16>          becomes    %t = alloc<2x16>
        for %i = 0 to %n {                 for %i = 0 to %n {
          copy %A[%i] to %t                  %t_current = subview %t[%i mod 2]
          read %t                            copy %A[%i] to %t_current
        }                                    read %t_current
                                           }

    Args:
        loop: The loop whose iterations take turns. The buffers are allocated before it.
        factor: How many copies each buffer gets.

    Returns:
        The same loop.

    Raises:
        Refused: An iteration may read what an earlier one left in the buffer, or there is another
            obstacle.
        ValueError: `factor` is not an integer from 1 to 1024.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop(MultiBuffer(factor=factor)(loop)[0])
