"""Copies what an iteration uses to local buffers. See `docs/passes/generate-copies.md`.

planning.py       which buffers can be copied, and which parts of them
emitting.py       the copies
indices.py        the arithmetic for offsets and sizes
redirecting.py    the accesses to the local buffers
local_memory.py   memory spaces and sizes in bytes
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint
from xdsl.utils.hints import isa

from ...analysis.bands import previous_in_band
from ...analysis.footprints.accesses import takes_whole_operands
from ...analysis.footprints.iteration import Iteration
from ...analysis.footprints.tile_loops import tile_loops_in
from ...analysis.memory.aliasing import Aliasing, decide
from ...analysis.memory.effects import Effect, effects_of
from ...ir.builder import Emitter
from ...ir.editing import move_ops
from ...ir.names import name_of, op_name
from ...ir.refusal import Refusal
from ...ir.traversal import ancestors, walk
from ...ir.views import views_down_to
from ...models import Loop
from ...models.registry import as_loop, is_loop
from ...rewriting.building import derived_name
from ...rewriting.options import Range, as_tuple
from ...rewriting.transform import Request, Transform
from ...rewriting.turns import MOST_COPIES, current_copy, emit_turn, type_of_copies, why_no_turns
from .emitting import CopyOp, emit_copies
from .local_memory import bytes_of, is_same_space, memory_space_of
from .planning import UNBOUNDED, LocalBuffer, Planner
from .redirecting import redirect

MOST_BYTES = 1 << 30
"""The capacity of the local memory if `max_bytes` is not given."""


@dataclass(frozen=True)
class Plan:
    iteration: Iteration
    buffers: Sequence[LocalBuffer]
    """They are in the order of their first accesses."""
    left: Sequence[Refusal]
    """Why each of the other buffers stays where it is."""


@dataclass(frozen=True, kw_only=True)
class GenerateCopies(Transform[Plan]):
    verb = "copied"
    skips_fallbacks = True

    memory_space: int | str | Attribute | None = None
    """The memory space of the local buffers: a number, a name, or an attribute."""
    max_bytes: int | None = None
    """The capacity of the local memory."""
    multi_buffer_factor: Annotated[int, Range(1, MOST_COPIES)] = 1
    """Allocate each local buffer this many times, for the iterations to use in turn."""
    buffers: str | Sequence[str] | None = None
    """Copy only the buffers with these names."""
    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def __post_init__(self) -> None:
        super().__post_init__()
        memory_space_of(self.memory_space)

    def transfer_steps(self) -> Sequence[CopyOp]:
        return [memref.CopyOp]

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        may_go_in = False
        if not request.is_chosen:
            if not _is_worthwhile(loop.op):
                return Refusal("an iteration accesses single elements", is_obvious=True)
            tile_loops = tile_loops_in(loop.op)
            if any(op is not loop.op and loop.op.is_ancestor(op) for op in tile_loops):
                return Refusal("there is a tile loop inside it", is_obvious=True)
            inner = (op for op in walk(loop.body) if is_loop(op))
            may_go_in = loop.op not in tile_loops and any(map(_is_worthwhile, inner))
        return decide(loop.op, self.noalias, partial(self._plan, loop, may_go_in))

    def _plan(self, loop: Loop, may_go_in: bool, aliasing: Aliasing) -> Plan | Refusal:
        planner = Planner(iteration := Iteration(loop, aliasing))
        buffers, left = list[LocalBuffer](), list[Refusal]()
        for effects in planner.groups.values():
            buffer = aliasing.buffer(cast(SSAValue, effects[0].memref)).value
            if not self._is_local(cast(SSAValue, effects[0].memref)) and self._is_wanted(effects):
                if not isinstance(found := planner.local_buffers(effects), Refusal):
                    buffers += found
                    continue
                left.append(found.explained(f"{name_of(buffer, 'an unnamed buffer')}: "))
                if found is UNBOUNDED and may_go_in:
                    return left[-1]
        if not buffers:
            named = f" that is named {' or '.join(as_tuple(self.buffers))}" if self.buffers else ""
            return left[0] if left else Refusal(f"it has no buffer to copy{named}", (), not named)
        plan = Plan(iteration, sorted(buffers, key=lambda x: x.start), left)
        return self._why_too_large(plan) or plan

    def _bytes_in_use(self, iteration: Iteration) -> int:
        """Return the size of the buffers of constant size that the loop has in the local memory."""
        used = {x.memref for x in effects_of(iteration.loop.op) if x.memref}
        buffers = {iteration.aliasing.buffer(x).value for x in used if self._is_local(x)}
        return sum(bytes_of(x.type) or 0 for x in buffers)

    def _is_local(self, memref: SSAValue) -> bool:
        space = memory_space_of(self.memory_space)
        theirs = cast(MemRefType, memref.type).memory_space
        return not isinstance(space, NoneAttr) and is_same_space(space, theirs)

    def _is_wanted(self, effects: Sequence[Effect]) -> bool:
        if self.buffers:
            views = (x for each in effects for x in views_down_to(cast(SSAValue, each.memref)))
            names = {name.removeprefix("%") for name in as_tuple(self.buffers)}
            return any(view.name_hint in names for view in views)
        # A buffer at either end of a copy is where the program wants it already.
        return not any(_is_transfer(x.op) for x in effects)

    def _why_too_large(self, plan: Plan) -> Refusal | None:
        if (size := self._bytes(plan)) is None:
            reason = "the size of an element is not known, so max-bytes cannot be checked"
            return Refusal(reason, kind="limit") if self.max_bytes else None
        factor, most = self._factor(plan), self.max_bytes or MOST_BYTES
        taken = self._bytes_in_use(plan.iteration)
        if size * factor + taken <= most:
            return None
        reason = f"the local buffers need {f'{factor} x ' * (factor > 1)}{size:,} bytes"
        others = f", and {taken:,} are in use" if taken else ""
        return Refusal(f"{reason}{others}, but max-bytes is {most:,}", kind="limit")

    def _factor(self, plan: Plan) -> int:
        return 1 if why_no_turns(plan.iteration.loop) else self.multi_buffer_factor

    def _bytes(self, plan: Plan) -> int | None:
        sizes = [bytes_of(self._type(x)) for x in plan.buffers]
        return None if None in sizes else sum(filter(None, sizes))

    def _type(self, local: LocalBuffer) -> MemRefType:
        element = cast(MemRefType, local.source.type).element_type
        return MemRefType(
            element, local.window.shape, NoneAttr(), memory_space_of(self.memory_space)
        )

    def describe(self, plan: Plan) -> str:
        names = list(dict.fromkeys(name_of(x.source, "an unnamed buffer") for x in plan.buffers))
        shown = ", ".join(names) if len(names) <= 4 else f"{len(names)} buffers"
        times = f"{factor} x " if (factor := self._factor(plan)) > 1 else ""
        size = f"{times}{size:,} bytes of " if (size := self._bytes(plan)) else ""
        left = "".join(f"; did not copy {x.reason}" for x in plan.left[:4])
        return f"copied {shown} to {size}local memory{left}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        iteration, moved = plan.iteration, set[Operation]()
        for each in plan.buffers:
            needed = [x for x in iteration.ops_to_move(each.values(), each.start) if x not in moved]
            move_ops(edit.rewriter, needed, InsertPoint.before(iteration.ops[each.start]))
            moved.update(needed)
        buffers = list(zip(plan.buffers, self._allocate(plan, edit), strict=True))
        emit_copies(edit, iteration, buffers, self.transfer_steps())
        redirect(edit, iteration, [(each.window, local) for each, local in buffers])
        return [iteration.loop.op]

    def _allocate(self, plan: Plan, edit: Emitter) -> list[SSAValue]:
        """Allocate the buffers around the nest, but inside its innermost parallel loop."""
        loop = plan.iteration.loop
        while not loop.is_parallel and (outer := previous_in_band(loop)) and not outer.is_parallel:
            loop = outer
        before, after = InsertPoint.before(loop.op), InsertPoint.after(loop.op)
        if loop.is_parallel:
            before, after = (
                InsertPoint.at_start(loop.body),
                InsertPoint.before(plan.iteration.ops[-1]),
            )
        buffers, factor = list[SSAValue](), self._factor(plan)
        for each in plan.buffers:
            type = type_of_copies(self._type(each), factor) if factor > 1 else self._type(each)
            buffers.append(edit.at(before).insert(memref.AllocOp([], [], type)).memref)
            buffers[-1].name_hint = derived_name(each.source, "local")
            edit.at(after).insert(memref.DeallocOp.get(buffers[-1]))
        if factor == 1:
            return buffers
        top = edit.at(InsertPoint.before(cast(Operation, plan.iteration.loop.body.first_op)))
        turn = emit_turn(top, plan.iteration.loop, factor)
        return [current_copy(top, x, turn) for x in buffers]

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        # The local buffers of two loops in one nest would need the memory at the same time.
        return [*(op for op, _ in ancestors(made[0])), *filter(is_loop, walk(made[0]))]


def _is_worthwhile(loop: Operation) -> bool:
    """Return whether an iteration of `loop` may access a range of elements with one op."""
    if any(op is not loop and is_loop(op) for op in walk(loop) if op.regions):
        return True
    return any(takes_whole_operands(x.op) and not _is_transfer(x.op) for x in effects_of(loop))


def _is_transfer(op: Operation) -> bool:
    """Return whether `op` is a `memref.copy`, or seems to copy from one memory space to another."""
    types = [x.type for x in op.operands if isa(x.type, MemRefType)]
    if op_name(op) == "memref.copy" or len(types) != 2:
        return op_name(op) == "memref.copy"
    return takes_whole_operands(op) and not is_same_space(*(x.memory_space for x in types))


@dataclass(frozen=True, kw_only=True)
class GenerateCustomCopies(GenerateCopies):
    """Has the options that only Python can give."""

    copy: CopyOp | None = None
    wait: CopyOp | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, given in (("copy", self.copy), ("wait", self.wait)):
            if given is not None and not callable(cast(object, given)):
                raise ValueError(f"option '{name}' must be a function, but got {given!r}")

    def transfer_steps(self) -> Sequence[CopyOp]:
        return [self.copy or memref.CopyOp, *filter(None, [self.wait])]


def generate_copies(
    loop: Loop | Operation,
    *,
    memory_space: int | str | Attribute | None = None,
    max_bytes: int | None = None,
    multi_buffer_factor: int = 1,
    buffers: str | Sequence[str] | None = None,
    noalias: bool = False,
    copy: CopyOp | None = None,
    wait: CopyOp | None = None,
) -> Loop:
    """Copy the part of each buffer that one iteration uses to a local buffer, and back if written.

    A partial tile copies only the elements that exist:

        for %t = 0 to %n step 16 {       becomes    %A_local = alloc<16>
          %end = min(%t + 16, %n)                   for %t = 0 to %n step 16 {
          for %i = %t to %end {                       %end = min(%t + 16, %n)
            %A[%i] *= 2                               copy %A[%t : %end] to %A_local
          }                                           for %i = %t to %end {
        }                                               %A_local[%i - %t] *= 2
                                                      }
                                                      copy %A_local to %A[%t : %end]
                                                    }

    Args:
        loop: The loop in whose body the copies are made, usually the innermost tile loop.
        memory_space: The memory space of the local buffers: a number, a name, or an attribute.
        max_bytes: The capacity of the local memory.
        multi_buffer_factor: Allocate each local buffer this many times, for the iterations to use
            in turn, as after `multi_buffer`.
        buffers: Copy only the buffers with these names.
        noalias: Assume that memref arguments do not overlap.
        copy: A function that is given a source and a target memref of the same shape, and returns
            the op or ops to insert in place of a `memref.copy`.
        wait: A function like `copy`, which returns the op or ops that wait for an asynchronous
            transfer. They come after the op that starts it, and before the data is used.

    Returns:
        The same loop.

    Raises:
        Refused: No buffer can be copied, or the local buffers would not fit.
        ValueError: An option has an invalid value.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    transform = GenerateCustomCopies(
        memory_space=memory_space,
        max_bytes=max_bytes,
        multi_buffer_factor=multi_buffer_factor,
        buffers=buffers,
        noalias=noalias,
        copy=copy,
        wait=wait,
    )
    return as_loop(transform(loop)[0])
