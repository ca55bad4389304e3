"""Run-time values, and the ways in which a run can stop.

An integer is its bits read as signed, so true is -1. A float, or any other value without
semantics here, is a token: an int that hashes how the value was computed.
"""

import operator
import zlib
from typing import Any, NoReturn, Self, TypeAlias, cast

from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

Value: TypeAlias = Any

OPERATORS: Any = operator
"""Several of its functions have no type hints."""


class Stop(Exception):
    """The run goes no further."""


class Undefined(Stop):
    pass


class OutOfFuel(Stop):
    pass


class Unsupported(Stop):
    pass


class Aborted(Stop):
    """A `cf.assert` failed, which is a defined way to end."""


class _Poison:
    """Spreads through Python's operators, so that the common ops need not test for it."""

    def _spread(self, *_: object) -> Self:
        return self

    def __bool__(self) -> NoReturn:
        raise Undefined("control flow, an index or a divisor depends on poison")

    def __getattr__(self, name: str) -> NoReturn:
        raise Undefined("a poison memref is used")

    def __hash__(self) -> int:
        return 0x5EED

    def __repr__(self) -> str:
        return "poison"

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _spread
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _spread
    __floordiv__ = __mod__ = __lshift__ = __rshift__ = _spread
    __lt__ = __le__ = __gt__ = __ge__ = _spread
    __eq__ = __ne__ = _spread  # pyright: ignore[reportAssignmentType]


POISON: Value = _Poison()


def width_or_none(type: Attribute) -> int | None:
    if isa(type, IntegerType):
        return type.bitwidth
    return 64 if isinstance(type, IndexType) else None


def signed(number: Value, width: int) -> Value:
    half = 1 << (width - 1)
    return ((number + half) & (2 * half - 1)) - half


def key_of(*parts: object) -> int:
    """A number for a text that is the same in every process, as `hash` of a string is not."""
    return zlib.crc32(" ".join(map(str, parts)).encode())


def show(value: Value, type: Attribute) -> str:
    width = width_or_none(type)
    if value is POISON or (width and width > 1):
        return str(value)
    if width:
        return "true" if value else "false"
    return f"<{type} #{token(value) & 0xFFFFFFFF:08x}>"


def refines(new: Value, old: Value) -> bool:
    """Whether `new` may stand where `old` did. Anything may replace poison."""
    if old is POISON or new is POISON:
        return old is POISON
    if isinstance(old, tuple) and isinstance(new, tuple):
        olds, news = cast(tuple[Value, ...], old), cast(tuple[Value, ...], new)
        return len(olds) == len(news) and all(map(refines, news, olds))
    return bool(OPERATORS.eq(new, old))


def token(*parts: Value) -> int:
    """A deterministic function of `parts`. Through `repr`, as `hash` takes -1 and -2 for equal."""
    return zlib.crc32(repr(parts).encode()) << 30 ^ hash(parts)
