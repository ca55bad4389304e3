"""What each float op computes before its result is rounded, as IEEE 754 and C define it.

Python raises an exception where they give an infinity or a NaN.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

from ..running.values import OPERATORS, POISON, Value

Function: TypeAlias = Callable[..., Value]
Unary: TypeAlias = Callable[[Value], Value]


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _extremum(pick: Function, ignores_nan: bool) -> Function:
    def function(a: float, b: float) -> float:
        if math.isnan(a) or math.isnan(b):
            return (b if math.isnan(a) else a) if ignores_nan else math.nan
        return pick(a, b, key=_signed_order)

    return function


def _signed_order(number: float) -> tuple[float, float]:
    return number, math.copysign(1, number)


_minimum, _maximum = _extremum(min, ignores_nan=False), _extremum(max, ignores_nan=False)


def _clamp(x: float, least: float, most: float) -> Value:
    return POISON if least > most else _maximum(_minimum(x, most), least)


def _fused(a: float, b: float, c: float) -> float | Fraction:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        # The product is finite, even if it is too large for a double.
        return c
    # A fraction has no sign of zero.
    return Fraction(a) * Fraction(b) + Fraction(c) or a * b + c


def _to_whole(round: Function) -> Unary:
    return lambda x: math.copysign(round(x), x) if math.isfinite(x) else x


def _half_away(x: float) -> int:
    return math.floor(abs(Fraction(x)) + Fraction(1, 2))


def _total(function: Function, is_odd: bool = False) -> Function:
    def call(*operands: float) -> float:
        try:
            return function(*operands)
        except OverflowError:
            return math.copysign(math.inf, operands[0]) if is_odd else math.inf
        except ValueError:
            return math.nan

    return call


def _with_poles(function: Function, poles: dict[float, float]) -> Unary:
    total = _total(function)
    return lambda x: poles[x] if x in poles else total(x)


def _power(base: float, exponent: float) -> float:
    """`exponent` may be an integer, whose lowest bit counts even if no double can hold it."""
    if base < 0 and math.isfinite(base) and math.isfinite(exponent) and exponent % 1:
        return math.nan
    size = math.inf if not base and exponent < 0 else _total(math.pow)(abs(base), exponent)
    return math.copysign(size, base) if math.isfinite(exponent) and exponent % 2 == 1 else size


_square_root = _total(math.sqrt)


def _reciprocal_root(number: float) -> float:
    return _divide(1.0, _square_root(number))


IN_DOUBLES: dict[str, Function] = {
    "arith.addf": OPERATORS.add,
    "arith.subf": OPERATORS.sub,
    "arith.mulf": OPERATORS.mul,
    "arith.divf": _divide,
    "arith.remf": _total(math.fmod),
    "arith.negf": OPERATORS.neg,
    "arith.maximumf": _maximum,
    "arith.minimumf": _minimum,
    "arith.maxnumf": _extremum(max, ignores_nan=True),
    "arith.minnumf": _extremum(min, ignores_nan=True),
    "arith.extf": float,
    "arith.truncf": float,
    "math.absf": abs,
    "math.copysign": math.copysign,
    "math.sqrt": _square_root,
    "math.floor": _to_whole(math.floor),
    "math.ceil": _to_whole(math.ceil),
    "math.trunc": _to_whole(math.trunc),
    "math.round": _to_whole(_half_away),
    "math.roundeven": _to_whole(round),
}
"""For these, to round to a double and then to a narrower type is the same as to round once."""
EXACT: dict[str, Function] = {
    "arith.sitofp": int,
    "math.clampf": _clamp,
    "math.fma": _fused,
    "vector.fma": _fused,
}
"""These return the exact result, which must be rounded only once."""
_PLAIN = "acos acosh asin asinh atan atan2 cbrt cos cosh erf erfc exp exp2 expm1 sin tan tanh"
APPROXIMATE: dict[str, Function] = {
    **{f"math.{name}": _total(getattr(math, name)) for name in _PLAIN.split()},
    **{
        f"math.{x}": _with_poles(getattr(math, x), {0: -math.inf}) for x in ("log", "log2", "log10")
    },
    "math.log1p": _with_poles(math.log1p, {-1: -math.inf}),
    "math.atanh": _with_poles(math.atanh, {-1: -math.inf, 1: math.inf}),
    "math.sinh": _total(math.sinh, is_odd=True),
    "math.powf": _power,
    "math.fpowi": _power,
    "math.rsqrt": _reciprocal_root,
}
"""Math libraries differ in the last bit of these functions."""
