"""Run-time values, and the ways in which a run can stop.

An integer is its bits read as signed, so true is -1. A vector is the tuple of its lanes. A float is
a Python float in a run with IEEE arithmetic. Otherwise it is a *token*: an int that hashes how the
value was computed. Values of types that the checker does not know are tokens too.
"""

import operator
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from math import prod
from typing import Any, NoReturn, Self, TypeAlias, cast

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, VectorType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

Value: TypeAlias = Any

_MOST_LANES = 1024

OPERATORS: Any = operator
"""The `operator` module, typed as `Any` because several of its functions have no type hints."""


class Stop(Exception):
    """Ends a run early."""


class Undefined(Stop):
    """The program has undefined behaviour."""


class OutOfFuel(Stop):
    """The run has executed as many ops as it may."""


class Endless(OutOfFuel):
    """The run has come back to a state that it was in before."""


class Unsupported(Stop):
    """The run reached something that the checker cannot execute."""


class Aborted(Stop):
    """A `cf.assert` failed or a call did not return, which are defined ways to end."""


class _Poison:
    """Poison propagates through Python's operators, so the common ops need not test for it."""

    def _spread(self, *_: object) -> Self:
        return self

    def __bool__(self) -> NoReturn:
        raise Undefined("control flow, an index or a divisor depends on poison")

    def __getattr__(self, name: str) -> NoReturn:
        raise Undefined("a poison memref or tensor is used")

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


def trip_count(numbers: range) -> int:
    """Return `len(numbers)`, even if that does not fit in 64 bits."""
    return max(0, -((numbers.start - numbers.stop) // numbers.step))


def points(ranges: Sequence[range]) -> Iterator[tuple[int, ...]]:
    """Yield what `itertools.product` does, without first storing each range, which may be huge."""
    if not ranges:
        yield ()
    elif all(ranges):
        for outer in points(ranges[:-1]):
            for number in ranges[-1]:
                yield (*outer, number)


def lane_count(type: Attribute) -> int | None:
    """Return the number of lanes of a vector that is small enough to store, or else None."""
    if not isa(type, VectorType) or any(type.get_scalable_dims()):
        return None
    return lanes if (lanes := prod(type.get_shape())) <= _MOST_LANES else None


def holds_floats(type: Attribute) -> bool:
    return isa(getattr(type, "element_type", type), AnyFloat)


def poison_of(type: Attribute) -> Value:
    return POISON if (lanes := lane_count(type)) is None else (POISON,) * lanes


def show(value: Value, type: Attribute) -> str:
    width = width_or_none(type)
    if value is POISON or isinstance(value, float) or (width and width > 1):
        bits = getattr(value, "bits", None) if isinstance(value, float) else None
        return str(value) if bits is None else f"0x{bits:X}"
    if width:
        return "true" if value else "false"
    if isinstance(value, tuple) and isa(type, VectorType) and type.element_count() <= 16:
        lanes = cast(tuple[Value, ...], value)
        return f"[{', '.join(show(lane, type.element_type) for lane in lanes)}]"
    return f"<{type} #{token(value) & 0xFFFFFFFF:08x}>"


def token(*parts: Value) -> int:
    """Return a hash that depends only on `parts`, and is the same in every process."""
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest())
