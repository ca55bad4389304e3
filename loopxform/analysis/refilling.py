"""Finds the allocations that each iteration of a loop fills before it reads them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.utils.hints import isa

from ..ir.names import name_of, op_name
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, is_defined_in, walk
from ..ir.views import has_identity_layout, is_memref, source_of, views_down_to
from ..models import Loop
from ..models.registry import loops_around
from .dependence.conflicts import Conflicts, Statements
from .dependence.overwriting import first_exposed_read, reads_memory
from .memory.aliasing import Aliasing
from .memory.buffers import Buffer
from .memory.effects import SHAPE_QUERIES, Effect, effects_of, own_effects
from .scratch import carry_a_dependence, may_be_read_later, why_not_followed


@dataclass
class Uses:
    """The uses of one allocation in a loop."""

    buffer: SSAValue
    ops: list[Operation] = field(default_factory=list[Operation])
    """The ops that have the buffer, or a view of it, as an operand, in the order of the text."""
    effects: list[Effect] = field(default_factory=list[Effect])

    @property
    def name(self) -> str:
        return name_of(self.buffer, "an unnamed buffer")

    @property
    def views(self) -> list[SSAValue]:
        """The views that the ops use, in or before the loop. Each comes after its source."""
        values = (x for op in self.ops for x in (*op.operands, *op.results))
        chains = map(views_down_to, filter(is_memref, values))
        return list(dict.fromkeys(x for y in chains if y[0] is self.buffer for x in y[1:]))


class Refilling:
    """Answers questions about the allocations that `loop` uses, until the IR changes."""

    def __init__(self, loop: Loop) -> None:
        self._loop, self._aliasing = loop, Aliasing(False, loop.op)
        self._inner: dict[Operation, Refilling] = {}
        found: dict[SSAValue, Uses] = {}
        for op in walk(loop.op):
            for buffer in dict.fromkeys(map(self._aliasing.buffer, filter(is_memref, op.operands))):
                if buffer.kind == "allocation" and not is_defined_in(buffer.value, loop.op):
                    uses = found.setdefault(buffer.value, Uses(buffer.value))
                    uses.ops.append(op)
                    uses.effects += (x for x in own_effects(op) if self._owner(x) is buffer.value)
        self._updated = {
            buffer: uses
            for buffer, uses in found.items()
            if any(x.is_write for x in uses.effects) and any(map(reads_memory, uses.effects))
        }

    def reused(self) -> list[Uses]:
        """Return the buffers that the loop reads and writes, and its iterations share."""
        conflicts, groups = self._statements([self._loop.op])
        return [x for key, x in self._updated.items() if carry_a_dependence(conflicts, groups[key])]

    def why_not_refilled(self, uses: Uses) -> Refusal | None:
        """Return why an iteration could not use any other memory in place of the buffer."""
        if refusal := _why_not_replaceable(uses) or self._why_shared(uses):
            return refusal
        conflicts, groups = self._in_one_iteration
        if refusal := why_not_followed(conflicts.aliasing, groups[uses.buffer]):
            return refusal.explained(after=_advice(uses))
        if read := first_exposed_read(conflicts, groups[uses.buffer], self._loop.body):
            reason = f"{read.effect} may get a value that the same iteration has not written"
            return Refusal(reason + _advice(uses), (read.effect.op,), kind="dependence")
        if self.is_used_outside(uses) and may_be_read_later(
            Buffer.of(uses.buffer), self._loop.op, self._aliasing
        ):
            how = " or under another name" * (not Buffer.of(uses.buffer).is_private)
            return Refusal(f"{uses.name} may be read after the loop{how}", kind="dependence")
        return None

    def is_refilled_further_in(self, uses: Uses) -> bool:
        """Return whether one inner loop has all the accesses, and refills the buffer as well."""
        for loop in reversed(loops_around(uses.effects[0].op)):
            if loop.op is self._loop.op:
                break
            is_sequential = not loop.is_parallel and len(loop.ranges) == 1
            has_turns = is_sequential and loop.ranges[0].max_count > 1
            if has_turns and loop.op.is_ancestor(uses.effects[-1].op):
                if loop.op not in self._inner:
                    self._inner[loop.op] = Refilling(loop)
                if uses.buffer in self._inner[loop.op].refilled:
                    return True
        return False

    @cached_property
    def refilled(self) -> set[SSAValue]:
        return {x.buffer for x in self.reused() if not self.why_not_refilled(x)}

    def is_used_outside(self, uses: Uses) -> bool:
        """Return whether an op outside the loop needs the buffer, other than to free it."""
        return any(self._users_outside(uses.buffer))

    def _users_outside(self, memref: SSAValue) -> Iterator[bool]:
        for op in (use.operation for use in memref.uses):
            if self._loop.op is not op and self._loop.op.is_ancestor(op):
                continue
            if len(op.results) == 1 and source_of(op.results[0]) is memref:
                yield from self._users_outside(op.results[0])
            else:
                yield op_name(op) != "memref.dealloc" or source_of(memref) is not None

    def _why_shared(self, uses: Uses) -> Refusal | None:
        """Memory of another space may be shared by the threads of a kernel."""
        is_plain = isinstance(cast(MemRefType, uses.buffer.type).memory_space, NoneAttr)
        if is_plain or (op := self._barrier) is None:
            return None
        reason = f"{op_name(op)} may let another thread access {uses.name}"
        return Refusal(f"{reason}, which has a memory space", (op,), kind="side-effect")

    @cached_property
    def _barrier(self) -> Operation | None:
        effects = effects_of(self._loop.op)
        return next((x.op for x in effects if x.memref is None or x.may_synchronize), None)

    @cached_property
    def _in_one_iteration(self) -> tuple[Conflicts, dict[SSAValue | None, Statements]]:
        # With the ops of the body as roots, what the body computes is a parameter. So the origin
        # of a tile need not be affine.
        return self._statements(body_ops(self._loop.body))

    def _statements(
        self, roots: Sequence[Operation]
    ) -> tuple[Conflicts, dict[SSAValue | None, Statements]]:
        def effects(root: Operation) -> Iterator[Effect]:
            return (x for x in effects_of(root) if self._owner(x) in self._updated)

        conflicts = Conflicts(roots if self._updated else (), self._aliasing, effects)
        groups: dict[SSAValue | None, Statements] = {}
        for x in conflicts.statements:
            cast(list[object], groups.setdefault(self._owner(x.effect), [])).append(x)
        return conflicts, groups

    def _owner(self, effect: Effect) -> SSAValue | None:
        return effect.memref and self._aliasing.buffer(effect.memref).value


def _why_not_replaceable(uses: Uses) -> Refusal | None:
    """Return why the ops cannot be given a view at a run-time offset in place of the buffer."""
    if not has_identity_layout(cast(MemRefType, uses.buffer.type)):
        return Refusal(f"{uses.name} has a layout")
    for op in (cast(OpResult, view).op for view in uses.views):
        if not _keeps_strides(op):
            return Refusal(f"{uses.name} is used through {op_name(op)}", (op,))
    effects = {x.op: x for x in uses.effects}
    for op in uses.ops:
        if op_name(op) in SHAPE_QUERIES or _keeps_strides(op):
            continue
        effect = effects.get(op)
        is_described = effect and (effect.access or effect.box) and not effect.may_synchronize
        may_keep_it = op.name == "func.call" or any(map(is_memref, op.results))
        if not is_described or may_keep_it:
            return Refusal(f"{uses.name} is passed to {op_name(op)}", (op,), kind="side-effect")
    return None


def _keeps_strides(op: Operation) -> bool:
    """Return whether `op` is a view whose strides stay the same if its source gets an offset."""
    types = [x.type for x in (*op.operands[:1], *op.results) if isa(x.type, MemRefType)]
    if op_name(op) in ("memref.collapse_shape", "memref.expand_shape"):
        return all(size > 1 for x in types for size in x.get_shape())
    is_strided = all(has_identity_layout(x) or x.layout.name == "strided" for x in types)
    return op_name(op) in ("memref.subview", "memref.cast") and len(types) == 2 and is_strided


def _advice(uses: Uses) -> str:
    for effect in uses.effects:
        name = op_name(effect.op)
        is_foreign = not name.startswith(("affine.", "linalg.", "memref.", "vector."))
        if is_foreign and effect.box and effect.box.is_write and not effect.box.overwrites:
            return f"; if {name} writes every element of its Box, set overwrites=True in its model"
    if any(x.box and x.is_write and sum(map(is_memref, x.op.operands)) == 2 for x in uses.effects):
        return "; if generate-copies made this buffer, give that pass multi-buffer-factor instead"
    return ""
