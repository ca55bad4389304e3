"""Decides whether elements are certain to be written: before a read, or by a loop's last iteration.

All the statements that a function here is given access one buffer, and their subscripts are known.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, cast

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Block, Operation, SSAValue

from ...ir.names import op_name
from ...ir.views import is_whole_buffer, mixed_parts, size_of
from ...models import Loop
from ...models.branches import BRANCHES
from ..memory.effects import Effect
from ..memory.elements import ANY_SIZE
from .conflicts import Conflicts, Statements
from .schedules import runs_before, same_iteration, shared_depth
from .solver import all_of
from .statements import Statement

if TYPE_CHECKING:
    from islpy import Map

_FILLS = ("linalg.copy", "linalg.fill", "memref.copy")
"""These ops write every element of their last operand, and read none of it."""


def first_exposed_read(
    conflicts: Conflicts, statements: Statements, block: Block
) -> Statement | None:
    """Return a read that may get a value which no write in this execution of `block` has stored."""
    solver, writes = conflicts.solver, list(filter(_is_exact_write, statements))
    alike: dict[str | None, list[Statement]] = {}
    for write in writes:
        alike.setdefault(write.elements, []).append(write)

    def written_before(read: Statement) -> Iterator[tuple[Map, tuple[Block, ...]]]:
        # In a long body, trying the likely writes first keeps the time linear.
        likely = _nearest_first(alike.get(read.elements, []), read)
        for write in chain(likely, _nearest_first(writes, read)):
            shared = shared_depth(write, read)
            arms = tuple(x for x in write.unread if not x.is_ancestor(read.effect.op))
            depth = max(_depth(write, x) for x in (block, *write.unread))
            before = runs_before(write.is_parallel[:shared], write.number < read.number)
            if before and depth <= shared and conflicts.are_comparable(write, read):
                condition = all_of([same_iteration(depth), before])
                pairs = solver.pairs(len(write.indices), len(read.indices), condition)
                yield pairs.reverse().apply_range(_elements(conflicts, write)), arms

    def is_written(read: Statement) -> bool:
        missing = _Missing(wanted := _within_buffer(conflicts, read))
        if missing.is_empty:
            return True
        # Subtraction can take minutes in a tiled nest, and one instance often settles the question.
        instance = wanted.sample().to_map()
        if all(instance.intersect(written).is_empty() for written, _ in written_before(read)):
            return False
        for written, arms in written_before(read):
            missing.remove(written, arms)
            if missing.is_empty:
                return True
        return False

    with solver.working():
        return next((x for x in statements if reads_memory(x.effect) and not is_written(x)), None)


def first_lasting_write(
    conflicts: Conflicts, statements: Statements, loop: Loop
) -> Statement | None:
    """Return a write in `loop` to an element that the last iteration may not write again."""
    solver, writes = conflicts.solver, [x for x in statements if x.effect.is_write]
    if odd := next((x for x in writes if not conflicts.are_comparable(x, writes[0])), None):
        return odd
    text, is_exact = conflicts.iterations(loop)
    with solver.working():
        last = solver.map(text).domain()
        # If the bounds are not known exactly, any iteration may be the last.
        if is_exact:
            last = last.subtract(last.apply(solver.pairs(1, 1, "y0 < x0")))

        def in_iterations(write: Statement, condition: str, elements: Map) -> Map:
            pairs = solver.pairs(1, len(write.indices), condition)
            return pairs.intersect_domain(last).apply_range(elements)

        alike: dict[tuple[str | None, tuple[Block, ...]], Statement] = {}
        for write in filter(_is_exact_write, writes):
            arms = tuple(x for x in write.unread if not x.is_ancestor(loop.body))
            if all(_depth(write, x) == 1 for x in arms):
                alike[write.elements, arms] = write
        for write in {x.elements: x for x in writes}.values():
            missing = _Missing(in_iterations(write, "y0 < x0", _within_buffer(conflicts, write)))
            same = (write.elements, ())
            for key in chain([same] if same in alike else [], alike):
                if missing.is_empty:
                    break
                other = alike[key]
                missing.remove(in_iterations(other, "y0 = x0", _elements(conflicts, other)), key[1])
            if not missing.is_empty:
                return write
    return None


class _Missing:
    """A map from instances to the elements that no write is known to cover yet."""

    def __init__(self, wanted: Map) -> None:
        self._wanted, self.is_empty = wanted, wanted.is_empty()
        self._in_arms: dict[tuple[Block | None, ...], Map] = {}

    def remove(self, written: Map, arms: tuple[Block, ...]) -> None:
        """Take off what is written if the nested blocks `arms` run, which they may not.

        That counts only once the other arm of each branch is known to write it too.
        """
        while arms:
            if not isinstance(branch := arms[-1].parent_op(), BRANCHES):
                return
            written = self._in_arms[arms] = self._in_arms.get(arms, written).union(written)
            other = next(x for x in branch.regions if x is not arms[-1].parent).first_block
            if (theirs := self._in_arms.get((*arms[:-1], other))) is None:
                return
            written, arms = written.intersect(theirs), arms[:-1]
        self._wanted = self._wanted.subtract(written)
        self.is_empty = self._wanted.is_empty()


def _nearest_first(writes: Statements, read: Statement) -> Iterator[Statement]:
    point = bisect_left(writes, read.number, key=lambda x: x.number)
    return (writes[k] for k in chain(reversed(range(point)), range(point, len(writes))))


def _depth(statement: Statement, block: Block) -> int:
    """Return how many of the statement's indices are fixed while `block` runs."""
    return sum(index.block.is_ancestor(block) for index in statement.indices)


def _is_filled(effect: Effect) -> bool:
    op = effect.op
    return op_name(op) in _FILLS and effect.memref is op.operands[-1] is not op.operands[0]


def reads_memory(effect: Effect) -> bool:
    return effect.may_read and not _is_filled(effect)


def _is_exact_write(statement: Statement) -> bool:
    """Return whether each instance writes all the elements that the statement lists for it."""
    effect = statement.effect
    if not effect.is_write or not statement.has_exact_subscripts:
        return False
    if effect.access and not effect.access.extent:
        return True
    return _has_no_gaps(cast(SSAValue, effect.memref)) and writes_every_element(effect)


def writes_every_element(effect: Effect) -> bool:
    """Return whether a write is certain to store to all of its vector or its box."""
    return bool(effect.access or _is_filled(effect) or (effect.box and effect.box.overwrites))


def _has_no_gaps(memref: SSAValue) -> bool:
    """Return whether the elements of `memref` are a whole box of known sizes in its buffer."""
    if is_whole_buffer(memref):
        return True
    op = cast(Operation, memref.owner)
    while op_name(op) == "memref.subview" and all(x.constant == 1 for x in mixed_parts(op)[2]):
        if is_whole_buffer(op.operands[0]):
            return all(size_of(memref, axis) for axis in range(_rank(memref)))
        op = cast(Operation, op.operands[0].owner)
    return False


def _elements(conflicts: Conflicts, statement: Statement) -> Map:
    return conflicts.solver.map(cast(str, statement.elements))


def _within_buffer(conflicts: Conflicts, statement: Statement) -> Map:
    """Return the elements that a statement may access, given that it stays in bounds."""
    aliasing, elements = conflicts.aliasing, _elements(conflicts, statement)
    buffer = aliasing.buffer(cast(SSAValue, statement.effect.memref))
    if statement.base != buffer.identity:
        return elements
    known, axes = aliasing.ranges(statement.effect.op), range(_rank(buffer.value))
    sizes = (known.exact(size_of(buffer.value, axis) or ANY_SIZE) for axis in axes)
    inside = all_of(f"0 <= y{k} < {statement.text(size, 'x')}" for k, size in enumerate(sizes))
    return elements.intersect(conflicts.solver.pairs(len(statement.indices), len(axes), inside))


def _rank(memref: SSAValue) -> int:
    return cast(MemRefType, memref.type).get_num_dims()
