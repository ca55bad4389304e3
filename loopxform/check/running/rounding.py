"""Rounds numbers to a float type. The result is a Python float, which holds it exactly."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from math import ceil, copysign, floor, inf, isfinite, ldexp
from struct import Struct

from xdsl.dialects.builtin import AnyFloat

NEAREST_EVEN, DOWNWARD, UPWARD, TOWARD_ZERO, NEAREST_AWAY = range(5)
"""The rounding modes, numbered as in MLIR."""

_FORMATS = {"f64": (53, 1023), "f32": (24, 127), "f16": (11, 15), "bf16": (8, 127)}
"""The bits of precision and the greatest exponent of each type."""
_PACKINGS = {"f32": "f", "f16": "e"}


def round_once(type: AnyFloat, mode: int, number: float | Fraction) -> float:
    """Round an exact number, which may be an integer or a fraction that no double can hold."""
    if not number or (isinstance(number, float) and not isfinite(number)):
        return float(number)
    precision, greatest = _FORMATS[type.name]
    size, sign = abs(Fraction(number)), -1 if number < 0 else 1
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    last_place = max(exponent, 1 - greatest) - precision + 1
    units = size / Fraction(2) ** last_place
    if mode in (NEAREST_EVEN, NEAREST_AWAY):
        whole = round(units) if mode == NEAREST_EVEN else floor(units + Fraction(1, 2))
    elif mode == (UPWARD if sign > 0 else DOWNWARD):
        whole = ceil(units)
    elif exponent > greatest:
        whole, last_place = 2**precision - 1, greatest - precision + 1
    else:
        whole = floor(units)
    overflows = whole.bit_length() + last_place > greatest + 1
    return copysign(inf if overflows else ldexp(whole, last_place), sign)


def least_normal(type: AnyFloat) -> float:
    return ldexp(1, 1 - _FORMATS[type.name][1])


@cache
def rounding_of(type: AnyFloat) -> Callable[[float], float] | None:
    """Return a fast function that rounds a double to `type`, or None if the type is not known."""
    if type.name == "f64":
        return float
    if type.name not in _PACKINGS:
        return partial(round_once, type, NEAREST_EVEN) if type.name in _FORMATS else None
    format = Struct(_PACKINGS[type.name])

    def round(number: float) -> float:
        try:
            return format.unpack(format.pack(number))[0]
        except OverflowError:
            return copysign(inf, number)

    return round
