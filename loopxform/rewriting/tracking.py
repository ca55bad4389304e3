"""Follows a loop through rewrites.

A rewrite affects a loop in one of three ways. It may lower the loop, which gives its body to a new
op, and leaves it the same loop. It may copy the loop. Or it may replace the loop by new ones. The
first needs no record, and `Rewritten` records the other two.
"""

from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation

from ..ir.names import op_name
from ..models import Loop
from ..models.loop_like import loop_name
from ..models.registry import is_loop, loop_of

_T = TypeVar("_T")


class LoopIsGone(ValueError):
    """A transform has replaced this loop. Use the loops that the transform returned instead."""


class Rewritten(NamedTuple):
    old: Operation
    made: Sequence[Operation]
    """The loops that took the place of `old`."""
    copies: Sequence[tuple[Operation, Operation]]
    """Each op with regions that was copied, with its copy."""

    @property
    def successors(self) -> list[tuple[Operation, Operation]]:
        return [*self.copies, *((self.old, new) for new in self.made)]


class Handle(NamedTuple):
    """Refers to an op, and still does after that op has been lowered."""

    op: Operation
    body: Block | None

    @staticmethod
    def of(op: Operation) -> "Handle":
        return Handle(op, op.regions[0].first_block if is_loop(op) else None)

    @property
    def current(self) -> Operation | None:
        """The op as it is now, or None if it has been replaced or erased."""
        # A module has no parent to lose.
        if self.op.parent is not None or isinstance(self.op, ModuleOp):
            return self.op
        heir = self.body and self.body.parent_op()
        return heir if heir and heir.parent is not None and is_loop(heir) else None


class LoopMap(Generic[_T]):
    """A dictionary with ops as keys, in which a loop keeps its entry when it is lowered."""

    def __init__(self) -> None:
        self._entries: dict[Operation | Block | None, _T] = {}

    def get(self, op: Operation) -> _T | None:
        if (
            op not in self._entries
            and self._entries
            and (body := Handle.of(op).body) in self._entries
        ):
            self._entries[op] = self._entries[body]
        return self._entries.get(op)

    def __contains__(self, op: object) -> bool:
        return isinstance(op, Operation) and self.get(op) is not None

    def __setitem__(self, op: Operation, value: _T) -> None:
        self._entries[op] = self._entries[Handle.of(op).body or op] = value

    def discard(self, op: Operation) -> None:
        for key in Handle.of(op):
            self._entries.pop(key, None)

    def follow(self, pairs: Iterable[tuple[Operation, Operation]]) -> None:
        """Give the second op of each pair the entry of the first, if that has one."""
        for old, new in pairs:
            if (value := self.get(old)) is not None:
                self[new] = value


class LoopSet(LoopMap[bool]):
    def __init__(self, ops: Iterable[Operation] = ()) -> None:
        super().__init__()
        self.update(ops)

    def update(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            self[op] = True


def current_op(loop: Loop | Operation) -> Operation:
    """Return the op that a user's `Loop` or op now refers to, or raise `LoopIsGone`."""
    if not isinstance(cast(object, loop), Loop | Operation):
        raise TypeError(f"expected a Loop or an op, but got {type(loop).__name__}")
    handle = Handle(loop.op, loop.body) if isinstance(loop, Loop) else Handle(loop, None)
    if (op := handle.current) is not None and (op is handle.op or loop_of(op)):
        return op
    name = loop_name(loop) if isinstance(loop, Loop) else f"this {op_name(loop)}"
    raise LoopIsGone(f"{name} was replaced by a transform; use the loops that it returned")
