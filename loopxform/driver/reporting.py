"""Sends remarks to stderr, or to `--verify-diagnostics` while it is collecting them."""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from xdsl.ir import Operation

_Collected: TypeAlias = list[tuple[Operation | None, str]]
_CURRENT: ContextVar[_Collected | None] = ContextVar("collected_remarks", default=None)


@contextmanager
def collecting_remarks() -> Generator[_Collected]:
    token = _CURRENT.set(collected := _Collected())
    try:
        yield collected
    finally:
        _CURRENT.reset(token)


def are_remarks_collected() -> bool:
    return _CURRENT.get() is not None


def emit_remark(subject: Operation | None, text: str) -> None:
    """Print or collect a remark. `subject` is the op that it is about, if that is known."""
    if (collected := _CURRENT.get()) is None:
        print(f"remark: {text}", file=sys.stderr)
    else:
        collected.append((subject, text))
