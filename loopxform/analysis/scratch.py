"""Finds *scratch* buffers, which each iteration of a loop writes before it reads them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.hints import isa

from ..ir.names import name_of, op_name
from ..ir.refusal import Refusal
from ..ir.traversal import ancestors, is_defined_in
from ..ir.views import source_of
from ..models import Loop, loop_of
from ..models.branches import BRANCHES
from .dependence.conflicts import Conflicts, Statements
from .dependence.overwriting import first_exposed_read, first_lasting_write
from .dependence.statements import Statement
from .memory.aliasing import Aliasing
from .memory.buffers import Buffer
from .memory.effects import Effect, own_effects
from .memory.elements import leaves_its_memref


@dataclass(frozen=True)
class Scratch:
    buffer: Buffer
    homes: Mapping[Block, Sequence[Effect]]
    """The innermost blocks that can each have their own copy, with the accesses in them."""
    is_read_later: bool
    """If this is set, the last iteration writes every element that an earlier one does."""

    @property
    def name(self) -> str:
        return _name(self.buffer)


def scratch_buffers(loop: Loop, aliasing: Aliasing) -> list[Scratch] | Refusal:
    """Return the scratch buffers on which `loop` carries a dependence, or why there are none."""
    conflicts = Conflicts([loop.op], aliasing)
    groups: dict[object, list[Statement]] = {}
    for x in (x for x in conflicts.statements if x.effect.memref):
        groups.setdefault(conflicts.aliasing.buffer(_memref(x)).identity, []).append(x)
    found: list[Scratch | Refusal] = []
    for group in groups.values():
        buffer = conflicts.aliasing.buffer(_memref(group[0]))
        is_shared = buffer.kind == "global" or not is_defined_in(buffer.value, loop.op)
        if is_shared and carry_a_dependence(conflicts, group):
            found.append(_as_scratch(loop, conflicts, buffer, group))
    if not found:
        return Refusal("its iterations do not reuse any memory that they write", is_obvious=True)
    return [x for x in found if isinstance(x, Scratch)] or cast(Refusal, found[0])


def carries_other_dependences(loop: Loop, buffers: Sequence[Scratch]) -> bool:
    """Return whether other memory would keep `loop` sequential, even if no arguments overlap."""
    conflicts = Conflicts([loop.op], Aliasing(True, loop.op))
    copied, buffer = {x.buffer.identity for x in buffers}, conflicts.aliasing.buffer
    rest = [x for x in conflicts.statements if buffer(_memref(x)).identity not in copied]
    return carry_a_dependence(conflicts, rest)


def carry_a_dependence(conflicts: Conflicts, statements: Statements) -> bool:
    return any(conflicts.classes(statements, statements, 1, is_carried=True))


def _as_scratch(
    loop: Loop, conflicts: Conflicts, buffer: Buffer, group: Statements
) -> Scratch | Refusal:
    if refusal := _why_not_copyable(buffer) or why_not_followed(conflicts.aliasing, group):
        return refusal
    if read := first_exposed_read(conflicts, group, loop.body):
        reason = f"{read.effect} may get a value that the same iteration has not written"
        return Refusal(reason, (read.effect.op,), kind="dependence")
    if refusal := _why_shared(conflicts, buffer, group):
        return refusal
    is_read_later = may_be_read_later(buffer, loop.op, conflicts.aliasing)
    if is_read_later and (write := first_lasting_write(conflicts, group, loop)):
        reason = "may be read after the loop, and the last iteration may not overwrite"
        return Refusal(
            f"{_name(buffer)} {reason} every element that the earlier ones write",
            (write.effect.op,),
            kind="dependence",
        )
    return Scratch(buffer, dict(_homes(conflicts, group, loop.body)), is_read_later)


def _why_not_copyable(buffer: Buffer) -> Refusal | None:
    if not isa(type := buffer.value.type, MemRefType):
        return Refusal(f"{_name(buffer)} has no rank, so a copy cannot be allocated")
    if not isinstance(type.memory_space, NoneAttr):
        return Refusal(f"{_name(buffer)} is not in the default memory space")
    if not isinstance(type.layout, NoneAttr):
        return Refusal(f"{_name(buffer)} has a layout, which a copy would not have")
    return None


def why_not_followed(aliasing: Aliasing, group: Statements) -> Refusal | None:
    """Return why an access cannot be sent to a copy of the buffer, by changing its operand."""
    for x in group:
        effect, op = x.effect, x.effect.op
        if not (effect.access or effect.box) or effect.memref not in op.operands:
            name = _name(aliasing.buffer(_memref(x)))
            return Refusal(f"{op_name(op)} cannot use a copy of {name}", (op,), kind="side-effect")
        found = aliasing.elements(effect)
        if source_of(found.memref):
            return Refusal(f"{effect} goes through a view that cannot be followed", (op,))
        known = aliasing.ranges(op)
        if not x.elements or leaves_its_memref(found.memref, found.first, found.last, known, 0):
            return Refusal(f"{effect} may be out of bounds", (op,), kind="undefined")
    return None


def _why_shared(conflicts: Conflicts, buffer: Buffer, group: Statements) -> Refusal | None:
    """Return why the loop, or another thread, may also reach the buffer in another way."""
    if buffer.is_private:
        return None
    aliasing = conflicts.aliasing
    ours = {aliasing.buffer(_memref(x)): x for x in group}
    for other in conflicts.statements:
        op = other.effect.op
        if other.effect.may_synchronize:
            reason = f"{op_name(op)} may let another thread read {_name(buffer)}"
            return Refusal(reason, (op,), kind="side-effect")
        if aliasing.buffer(_memref(other)) not in ours and any(
            aliasing.may_share(_memref(x), _memref(other)) for x in ours.values()
        ):
            reason = f"{other.effect} may access the memory of {_name(buffer)}"
            return Refusal(reason, (op,), kind="dependence")
    return None


def _homes(
    conflicts: Conflicts, group: Statements, block: Block
) -> Iterator[tuple[Block, Sequence[Effect]]]:
    """Go into the loops and branches of `block` if no value passes from one to another."""
    inner: dict[Block | None, list[Statement]] = {}
    for x in group:
        inner.setdefault(_block_below(block, x.effect.op), []).append(x)
    parts = [(x, members) for x, members in inner.items() if x is not None]
    if None in inner or any(first_exposed_read(conflicts, members, x) for x, members in parts):
        yield block, [x.effect for x in group]
        return
    for x, members in parts:
        yield from _homes(conflicts, members, x)


def _block_below(block: Block, op: Operation) -> Block | None:
    """Return the block around `op` that belongs to a loop or a branch directly in `block`."""
    for parent, child in ancestors(op):
        if parent.parent is block and (loop_of(parent) or isinstance(parent, BRANCHES)):
            # A copy is freed before the terminator, so that must not use it.
            return child.parent if child.next_op else None
    return None


def may_be_read_later(buffer: Buffer, loop: Operation, aliasing: Aliasing) -> bool:
    """Return whether a read outside `loop` may get a value that `loop` has written."""
    if not buffer.is_private:
        return True
    path = [*(parent for parent, _ in ancestors(loop)), loop]
    on_path = {op.parent: op for op in path}
    # A read is harmless if a write covers it, and the loop cannot run between the two. So the
    # other users are grouped by their block, and by whether they come before the loop in it.
    runs: dict[tuple[Block, bool], set[Operation]] = {}
    readers: set[tuple[Block, bool]] = set()
    for effect in effects_on(buffer.value):
        if loop.is_ancestor(effect.op) or op_name(effect.op) == "memref.dealloc":
            continue
        if effect.op in path:
            return True
        root = next(child for _, child in ancestors(effect.op) if child not in path)
        beside = on_path.get(root.parent)
        key = cast(Block, root.parent), beside is not None and root.is_before_in_block(beside)
        runs.setdefault(key, set()).add(root)
        readers.update([key] if effect.may_read else [])
    for (block, is_before), roots in runs.items():
        if (block, is_before) not in readers or (is_before and _runs_once(block, buffer.value)):
            continue
        conflicts = Conflicts([op for op in block.ops if op in roots], aliasing)
        group = [x for x in conflicts.statements if _is_of(buffer, x.effect)]
        if why_not_followed(conflicts.aliasing, group) or first_exposed_read(
            conflicts, group, block
        ):
            return True
    return False


def effects_on(memref: SSAValue) -> Iterator[Effect]:
    for op in dict.fromkeys(use.operation for use in memref.uses):
        yield from (x for x in own_effects(op) if x.memref is memref)
        for view in (x for x in op.results if source_of(x) is memref):
            yield from effects_on(view)


def _is_of(buffer: Buffer, effect: Effect) -> bool:
    is_access = effect.memref is not None and op_name(effect.op) != "memref.dealloc"
    return is_access and Buffer.of(cast(SSAValue, effect.memref)).value is buffer.value


def _runs_once(block: Block, allocation: SSAValue) -> bool:
    """Return whether `block` runs at most once for each time that the buffer is allocated."""
    while block is not cast(Operation, allocation.owner).parent:
        if not isinstance(branch := block.parent_op(), BRANCHES) or branch.parent is None:
            return False
        block = branch.parent
    return True


def _memref(statement: Statement) -> SSAValue:
    return cast(SSAValue, statement.effect.memref)


def _name(buffer: Buffer) -> str:
    return name_of(buffer.value, "an unnamed buffer")
