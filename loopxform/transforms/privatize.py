"""Gives each iteration its own copy of a scratch buffer. See `docs/passes/privatize.md`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, i64
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.utils.hints import isa

from ..analysis.bands import next_in_band
from ..analysis.carried_values import Invariants
from ..analysis.dependence import why_order_is_fixed
from ..analysis.memory.aliasing import Aliasing, decide
from ..analysis.memory.buffers import mark_of
from ..analysis.memory.effects import Effect, called_ops
from ..analysis.reductions import accumulation_of
from ..analysis.scratch import Scratch, carries_other_dependences, scratch_buffers
from ..ir.builder import Emitter
from ..ir.integers import INDEX
from ..ir.names import op_name
from ..ir.properties import properties_of
from ..ir.refusal import Refusal
from ..ir.symbols import callee_of
from ..ir.views import PROMISES, size_of, source_of, views_down_to
from ..models import Loop
from ..models.registry import as_loop
from ..rewriting.building import derived_name
from ..rewriting.cutting import why_not_cuttable
from ..rewriting.last_iteration import LastIteration
from ..rewriting.transform import Request, Transform


@dataclass(frozen=True)
class Plan:
    loop: Loop
    buffers: Sequence[Scratch]
    last: LastIteration | None
    """This is set if the last iteration has to leave its values in the original buffers."""


@dataclass(frozen=True, kw_only=True)
class Privatize(Transform[Plan]):
    verb = "privatized"
    skips_fallbacks = True

    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if loop.is_parallel:
            return Refusal("it is already parallel", is_obvious=True)
        if refusal := why_not_cuttable(loop) or why_order_is_fixed([loop.op]):
            return refusal
        if loop.ranges[0].max_count <= 1:
            return Refusal("it has at most one iteration", is_obvious=True)
        return decide(loop.op, self.noalias, partial(_plan, loop, request.is_chosen))

    def describe(self, plan: Plan) -> str:
        last = "; the last iteration runs after the loop, on the original memory"
        return f"privatized {_names(plan.buffers)}{last if plan.last else ''}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        def make_copies() -> None:
            for scratch in plan.buffers:
                sizes = _dynamic_sizes(edit, scratch.buffer.value)
                for home, effects in scratch.homes.items():
                    _use_a_copy(edit, scratch.buffer.value, sizes, home, effects)

        if plan.last:
            return [plan.last.split_off(edit, make_copies)]
        make_copies()
        return [plan.loop.op]

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        # The loop may have another scratch buffer once its inner loops are privatized.
        return ()


def _plan(loop: Loop, is_chosen: bool, aliasing: Aliasing) -> Plan | Refusal:
    if isinstance(buffers := scratch_buffers(loop, aliasing), Refusal):
        return buffers
    if not is_chosen and not _gains(loop, buffers):
        reason = f"it would stay sequential even with a private copy of {_names(buffers)}"
        return Refusal(f"{reason}; select the loop to privatize it anyway", kind="dependence")
    last = LastIteration.plan(loop) if any(x.is_read_later for x in buffers) else None
    return last if isinstance(last, Refusal) else Plan(loop, buffers, last)


def _gains(loop: Loop, buffers: Sequence[Scratch]) -> bool:
    """Return whether the loop could then be parallel, or start a perfect nest to be reordered."""
    is_perfect = not isinstance(next_in_band(loop), Refusal)
    if is_perfect and not any(loop.body in x.homes for x in buffers):
        return True
    invariants = Invariants([loop])
    if any(isinstance(accumulation_of(x), Refusal) for x in loop.slots if x not in invariants):
        return False
    return not carries_other_dependences(loop, buffers)


def _names(buffers: Sequence[Scratch]) -> str:
    names = dict.fromkeys(x.name for x in buffers)
    return ", ".join(names) if len(names) == len(buffers) <= 4 else f"{len(buffers)} buffers"


def _dynamic_sizes(edit: Emitter, buffer: SSAValue) -> list[SSAValue]:
    shape = cast(MemRefType, buffer.type).get_shape()
    return [
        edit.value(
            size_of(buffer, axis) or edit.compute(memref.DimOp, [buffer, edit.value(axis)], INDEX)
        )
        for axis, size in enumerate(shape)
        if size == DYNAMIC_INDEX
    ]


def _use_a_copy(
    edit: Emitter,
    buffer: SSAValue,
    sizes: Sequence[SSAValue],
    home: Block,
    effects: Sequence[Effect],
) -> None:
    """Allocate a copy of `buffer` for each execution of `home`, and send `effects` to it.

    The copy is on the heap. MLIR lowers a `memref.alloca` in a loop to code that grows the stack,
    and cannot lower a loop inside a `memref.alloca_scope` to branches.
    """
    assert home.first_op is not None
    assert home.last_op is not None
    accesses = dict.fromkeys((x.op, cast(SSAValue, x.memref)) for x in effects)
    allocation = memref.AllocOp(sizes, [], buffer.type, _alignment(accesses))
    copy = edit.before(home.first_op).insert(allocation).memref
    copy.name_hint = derived_name(buffer, "private")
    edit.before(home.last_op).insert(memref.DeallocOp.get(copy))
    new_views: dict[tuple[Block | None, SSAValue], SSAValue] = {}
    for op, old in accesses:
        new: SSAValue = copy
        for view in views_down_to(old)[1:]:
            maker = cast(Operation, view.owner)
            if op_name(maker) not in PROMISES and (op.parent, view) not in new_views:
                made = edit.before(op).copy(maker, {maker.operands[0]: new})
                new_views[op.parent, view] = made.results[0]
            new = new_views.get((op.parent, view), new)
        op.operands = [new if x is old else x for x in op.operands]
        edit.rewriter.notify_op_modified(op)
        _erase_unused_views(edit, old)


def _erase_unused_views(edit: Emitter, view: SSAValue) -> None:
    while view.first_use is None and (source := source_of(view)):
        if op_name(maker := cast(Operation, view.owner)) in PROMISES:
            return
        edit.rewriter.erase(maker)
        view = source


def _alignment(accesses: Iterable[tuple[Operation, SSAValue]]) -> IntegerAttr | None:
    """Return the largest alignment that the buffer, a view, an access or a callee promises."""
    found: list[Attribute | None] = []
    for op, used in accesses:
        ops = [op, *((op.name == "func.call" and called_ops(op)) or ())]
        callees = filter(None, (callee_of(x) for x in ops if x.name == "func.call"))
        found += (mark_of(x, "llvm.align") for f in callees for x in f.regions[0].block.args)
        ops += (x.op for x in views_down_to(used) if isinstance(x, OpResult))
        found += (properties_of(x).get("alignment") for x in ops)
    most = max((x.value.data for x in found if isa(x, IntegerAttr)), default=None)
    return IntegerAttr(most, i64) if most else None


def privatize(loop: Loop | Operation, *, noalias: bool = False) -> Loop:
    """Give each iteration its own copy of the buffers that it writes before it reads them.

    The iterations then no longer depend on each other through those buffers:

        for %i = 0 to %n {    becomes    for %i = 0 to %n {
          %t[] = %A[%i]                    %t_private = memref.alloc()
          %B[%i] = %t[]                    %t_private[] = %A[%i]
        }                                  %B[%i] = %t_private[]
                                           memref.dealloc %t_private
                                         }

    If a buffer may be read after the loop, the last iteration moves after the loop, and uses the
    original buffer.

    Args:
        loop: The loop to privatize. A copy is allocated in the innermost loop that can have it.
        noalias: Assume that memref arguments do not overlap.

    Returns:
        The loop whose iterations use the copies.

    Raises:
        Refused: The loop has no such buffer, or there is another obstacle.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop(Privatize(noalias=noalias)(loop)[0])
