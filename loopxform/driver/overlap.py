"""Records where a pass declined only because arguments may overlap, so a command can warn."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from ..ir.traversal import enclosing_symbol

_MOST_SEARCHES = 16


class HeldBack:
    """The ops that `noalias=true` would have let a pass change."""

    def __init__(self) -> None:
        self._functions: dict[Operation, StringAttr | None] = {}
        self._searches = 0

    def __bool__(self) -> bool:
        return bool(self._functions)

    def add(self, op: Operation) -> None:
        name = op.get_attr_or_prop("sym_name") or enclosing_symbol(op).get_attr_or_prop("sym_name")
        self._functions[op] = name if isinstance(name, StringAttr) else None

    def discard(self, op: Operation) -> None:
        self._functions.pop(op, None)

    def allows_search(self) -> bool:
        """Return whether a pass should repeat its work with `noalias` to see if that would help.

        This is expensive, so it stops after one finding or after a fixed number of attempts.
        """
        self._searches += 1
        return not self and self._searches <= _MOST_SEARCHES

    def warning(self) -> str:
        first = next(iter(self._functions.values()))
        where = f" in {SymbolRefAttr(first)}" if first else ""
        advice = "if they never do, use --noalias"
        return f"a loop{where} was declined because arguments may overlap; {advice}"


_CURRENT: ContextVar[HeldBack | None] = ContextVar("held_back", default=None)


@contextmanager
def watching_overlap(held: HeldBack | None) -> Generator[None]:
    token = _CURRENT.set(held)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def held_back() -> HeldBack | None:
    """Return the current record, or None outside `watching_overlap`."""
    return _CURRENT.get()
