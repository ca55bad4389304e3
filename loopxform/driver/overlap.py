"""Records where a pass declined only because arguments may overlap, so a command can warn."""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..ir.traversal import enclosing_symbol

_MOST_SEARCHES = 16


class HeldBack:
    """The ops that `noalias=true` would have let a pass change."""

    def __init__(self) -> None:
        self._functions: dict[Operation, tuple[StringAttr | None, str]] = {}
        self._searches = 0

    def __bool__(self) -> bool:
        return bool(self._functions)

    def add(self, op: Operation, advice: str = "if they never do, use --noalias") -> None:
        name = op.get_attr_or_prop("sym_name") or enclosing_symbol(op).get_attr_or_prop("sym_name")
        self._functions[op] = name if isinstance(name, StringAttr) else None, advice

    def discard(self, op: Operation) -> None:
        self._functions.pop(op, None)

    def allows_search(self) -> bool:
        """Return whether a pass should repeat its work with `noalias` to see if that would help.

        This is expensive, so it stops after one finding or after a fixed number of attempts.
        """
        self._searches += 1
        return not self and self._searches <= _MOST_SEARCHES

    def warning(self) -> str:
        first, advice = next(iter(self._functions.values()))
        where = f" in {SymbolRefAttr(first)}" if first else ""
        return f"a loop{where} was declined because arguments may overlap; {advice}"


_CURRENT: ContextVar[HeldBack | None] = ContextVar("held_back", default=None)


@contextmanager
def watching_overlap(held: HeldBack | None) -> Generator[None]:
    token = _CURRENT.set(held)
    try:
        yield
    finally:
        _CURRENT.reset(token)


@contextmanager
def warning_once(owner: ModulePass) -> Generator[None]:
    """Print the warning for a pass, unless it has done so before, or a command is going to."""
    if _CURRENT in copy_context() or "_has_warned" in vars(owner):
        yield
        return
    with watching_overlap(held := HeldBack()):
        yield
    if held:
        vars(owner)["_has_warned"] = True
        print(f"warning: {owner.name}: {held.warning()}", file=sys.stderr)


def held_back() -> HeldBack | None:
    """Return the current record, or None outside `watching_overlap`."""
    return _CURRENT.get()
