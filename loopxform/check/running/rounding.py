"""Rounds Python's doubles to a float type."""

from collections.abc import Callable
from functools import cache
from math import copysign, inf, isfinite
from struct import Struct

from xdsl.dialects.builtin import AnyFloat

_FORMATS = {"f32": "f", "f16": "e"}


@cache
def rounding_of(type: AnyFloat) -> Callable[[float], float] | None:
    """Return a function that rounds to `type`, or None if doubles cannot emulate that type."""
    if type.name == "f64":
        return float
    if type.name == "bf16":
        return lambda number: type.round(number) if isfinite(number) else number
    if type.name not in _FORMATS:
        return None
    format = Struct(_FORMATS[type.name])

    def round(number: float) -> float:
        try:
            return format.unpack(format.pack(number))[0]
        except OverflowError:
            return copysign(inf, number)

    return round
