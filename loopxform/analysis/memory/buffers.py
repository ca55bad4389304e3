"""Decides which memrefs may share memory. A *buffer* is a memref that is not a view of another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, cast

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, MemRefType, NoneAttr
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from ...ir.names import op_name
from ...ir.symbols import is_constant_global
from ...ir.views import DISTINCT_OBJECTS, REINTERPRETATIONS, is_memref, source_of
from ...models.registry import access_of, edges_of
from .effects import ALLOCATIONS, SHAPE_QUERIES, accesses_only_operands

_MOST_USES = 256
"""An allocation with more uses counts as escaping, so that the question takes constant time."""


@dataclass(frozen=True)
class Buffer:
    value: SSAValue
    distinctions: frozenset[tuple[Operation, int]]
    """The results of `memref.distinct_objects` that lie between the view and the buffer."""
    is_reinterpreted: bool = False
    """Whether the view has sizes of its own, with which it may reach outside the buffer's."""

    @staticmethod
    def of(memref: SSAValue) -> "Buffer":
        distinctions: set[tuple[Operation, int]] = set()
        is_reinterpreted = False
        while (source := source_of(memref)) is not None:
            if op_name((result := cast(OpResult, memref)).op) == DISTINCT_OBJECTS:
                distinctions.add((result.op, result.index))
            is_reinterpreted |= op_name(result.op) in REINTERPRETATIONS
            memref = source
        return Buffer(memref, frozenset(distinctions), is_reinterpreted)

    def across(self, loops: Sequence[Operation]) -> "Buffer":
        """Return the buffer without the distinctions that each iteration of `loops` makes anew."""
        lasting = (x for x in self.distinctions if not any(op.is_ancestor(x[0]) for op in loops))
        return Buffer(self.value, frozenset(lasting), self.is_reinterpreted)

    @cached_property
    def kind(self) -> Literal["allocation", "global", "argument", "unknown"]:
        if isinstance(self.value, OpResult):
            name = op_name(self.value.op)
            if name in ALLOCATIONS:
                return "allocation"
            return "global" if name == "memref.get_global" else "unknown"
        block = cast(BlockArgument, self.value).block
        owner = block.parent_op()
        # An argument of a closure, which has no name, may be a buffer of the function around it.
        is_function = owner is not None and all(
            owner.get_attr_or_prop(name) is not None for name in ("function_type", "sym_name")
        )
        return "argument" if is_function and block.prev_block is None else "unknown"

    @cached_property
    def identity(self) -> object:
        """An object that is equal for two buffers that are known to be the same."""
        if self.kind == "global":
            return cast(Operation, self.value.owner).get_attr_or_prop("name")
        return self.value

    @cached_property
    def is_private(self) -> bool:
        """Whether the function allocates the buffer, and only accesses it, in one thread."""
        # Memory of another space may be shared by the threads of a kernel.
        is_plain = isinstance(cast(MemRefType, self.value.type).memory_space, NoneAttr)
        return self.kind == "allocation" and is_plain and not escapes(self.value)

    @cached_property
    def is_constant(self) -> bool:
        return isinstance(self.value, OpResult) and is_constant_global(self.value.op)

    def is_declared_apart(self, other: "Buffer") -> bool:
        ours = dict(self.distinctions)
        return any(ours.get(op, index) != index for op, index in other.distinctions)

    def may_share(self, other: "Buffer", noalias: bool) -> bool:
        """With `noalias`, an argument overlaps no other argument, and no global."""
        if self.is_declared_apart(other):
            return False
        if self.identity == other.identity:
            return True
        kinds = {self.kind, other.kind}
        if "unknown" in kinds:
            return not self.is_private and not other.is_private
        if "allocation" in kinds or kinds == {"global"}:
            return False
        return not (noalias or self._is_marked_noalias or other._is_marked_noalias)

    @cached_property
    def _is_marked_noalias(self) -> bool:
        return has_mark(self.value, "llvm.noalias")


def has_mark(value: SSAValue, name: str) -> bool:
    """Whether `value` is an argument of a function, with this attribute."""
    return mark_of(value, name) is not None


def mark_of(value: SSAValue, name: str) -> Attribute | None:
    if not isinstance(value, BlockArgument) or value.block.prev_block is not None:
        return None
    owner = value.block.parent_op()
    marks = cast(ArrayAttr[DictionaryAttr] | None, owner and owner.get_attr_or_prop("arg_attrs"))
    return marks.data[value.index].data.get(name) if marks and value.index < len(marks) else None


def escapes(memref: SSAValue) -> bool:
    """Whether `memref` goes anywhere but to views, and to ops that only read or write it."""
    pending, budget = [memref], _MOST_USES

    @cache
    def is_sequential(op: Operation) -> bool:
        return edges_of(op) is not None

    while pending:
        value = pending.pop()
        for use in value.uses:
            op, budget = use.operation, budget - 1
            if budget < 0 or _may_run_in_other_threads(op, memref, is_sequential):
                return True
            if views := [result for result in op.results if source_of(result) is value]:
                pending += views
            elif access := access_of(op):
                if access.stored is value:
                    return True
            elif op_name(op) not in SHAPE_QUERIES and (
                not accesses_only_operands(op) or any(map(is_memref, op.results))
            ):
                return True
    return False


def _may_run_in_other_threads(
    user: Operation, memref: SSAValue, is_sequential: Callable[[Operation], bool]
) -> bool:
    home = memref.owner.parent_region()
    while user.parent_region() is not home and (parent := user.parent_op()):
        if not is_sequential(parent):
            return True
        user = parent
    return False
