"""Float ops, in two modes.

Hashing detects every change in the order of operations, and IEEE arithmetic confirms that a
difference is real.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TypeAlias, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IntegerAttr
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...syntax.floats import from_bits, to_bytes
from ..running.compiler import Compiler
from ..running.keys import op_key
from ..running.rounding import rounding_of
from ..running.values import OPERATORS, POISON, Value, signed, token, width_or_none

_Function: TypeAlias = Callable[..., Value]
_Unary: TypeAlias = Callable[[Value], Value]
_COMMUTATIVE = ("arith.addf", "arith.mulf", "arith.maximumf", "arith.minimumf")


def _divide(a: float, b: float) -> float:
    if b:
        return a / b
    return a * math.copysign(math.inf, b)


def _extremum(pick: _Function, ignores_nan: bool) -> _Function:
    def function(a: float, b: float) -> float:
        if math.isnan(a) or math.isnan(b):
            return (b if math.isnan(a) else a) if ignores_nan else math.nan
        return pick(a, b, key=_signed_order)

    return function


def _signed_order(number: float) -> tuple[float, float]:
    return number, math.copysign(1, number)


def _fused(a: float, b: float, c: float) -> float:
    if not all(map(math.isfinite, (a, b, c, a * b))):
        return a * b + c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    # A fraction has no sign of zero.
    return float(exact) if exact else a * b + c


def _reciprocal_root(number: float) -> float:
    return _divide(1.0, math.sqrt(number))


def _to_whole(round: _Function) -> _Unary:
    return lambda x: math.copysign(round(x), x) if math.isfinite(x) else x


def _total(function: _Function) -> _Function:
    """Wrap `function` to return an infinity or a NaN, as C does, where Python raises."""

    def call(*operands: float) -> float:
        try:
            return function(*operands)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.nan

    return call


_EXACT: dict[str, _Function] = {
    "arith.addf": OPERATORS.add,
    "arith.subf": OPERATORS.sub,
    "arith.mulf": OPERATORS.mul,
    "arith.divf": _divide,
    "arith.remf": _total(math.fmod),
    "arith.negf": OPERATORS.neg,
    "arith.maximumf": _extremum(max, ignores_nan=False),
    "arith.minimumf": _extremum(min, ignores_nan=False),
    "arith.maxnumf": _extremum(max, ignores_nan=True),
    "arith.minnumf": _extremum(min, ignores_nan=True),
    "arith.extf": float,
    "arith.truncf": float,
    "arith.sitofp": float,
    "math.absf": abs,
    "math.copysign": math.copysign,
    "math.sqrt": _total(math.sqrt),
    "math.floor": _to_whole(math.floor),
    "math.ceil": _to_whole(math.ceil),
    "math.fma": _total(_fused),
    "vector.fma": _total(_fused),
}
APPROXIMATE: dict[str, _Function] = {
    "math.powf": _total(math.pow),
    "math.rsqrt": _total(_reciprocal_root),
    **{
        f"math.{name}": _total(getattr(math, name))
        for name in ("exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "erf")
    },
}
"""Math libraries differ in the last bit of these functions."""
_OTHERS = ("arith.cmpf", "arith.uitofp", "arith.fptosi", "arith.fptoui", "arith.bitcast")


def is_float_op(op: Operation, types: list[Attribute]) -> bool:
    """Return whether `op` is a known float op. `types` are its operand and result types."""
    floats = [type for type in types if isa(type, AnyFloat)]
    is_known = (name := op_name(op)) in _EXACT or name in APPROXIMATE or name in _OTHERS
    scalars = all(width_or_none(type) or isa(type, AnyFloat) for type in types)
    return is_known and scalars and bool(floats) and all(map(rounding_of, floats))


def float_op(c: Compiler, op: Operation) -> None:
    r, (*operands, result) = c.registers, c.registers_of([*op.operands, *op.results])
    function = _in_ieee(op, c.machine.unrounded) if c.machine.ieee else _hashed(op)

    def binary() -> None:
        x, y = r[operands[0]], r[operands[1]]
        r[result] = POISON if x is POISON or y is POISON else function(x, y)

    def other() -> None:
        values = [r[x] for x in operands]
        r[result] = POISON if any(x is POISON for x in values) else function(*values)

    c.emit(binary if len(operands) == 2 else other)


def _hashed(op: Operation) -> _Function:
    key, width = op_key(op), width_or_none(op.results[0].type)

    def small_integer(*operands: Value) -> Value:
        return signed(token(key, operands) % 8, width or 0)

    def commutative(x: Value, y: Value) -> Value:
        return hash((key, x + y, x ^ y))

    def of_floats(*operands: Value) -> Value:
        return hash((key, operands))

    if width:
        return small_integer
    if op_name(op) in _COMMUTATIVE:
        return commutative
    # `hash` is fast, but it gives the same result for the integers -1 and -2.
    return partial(token, key) if any(map(width_or_none, op.operand_types)) else of_floats


def _in_ieee(op: Operation, unrounded: bool) -> _Function:
    name, source, target = op_name(op), op.operands[0].type, op.results[0].type
    if name == "arith.cmpf":
        return _comparison(cast(IntegerAttr, op.properties["predicate"]).value.data)
    if name == "arith.bitcast":
        return _bitcast(source, target)
    if width := width_or_none(target):
        return _to_integer(width, is_unsigned=name == "arith.fptoui")
    round = float if unrounded and source == target else rounding_of(cast(AnyFloat, target))
    assert round is not None
    function = _from_unsigned(source) if name == "arith.uitofp" else (_EXACT | APPROXIMATE)[name]

    def rounded(*operands: Value) -> Value:
        return round(function(*operands))

    return rounded


def _to_integer(width: int, is_unsigned: bool) -> _Unary:
    least = 0 if is_unsigned else -(1 << (width - 1))
    fits = range(least, least + (1 << width))
    return lambda x: signed(int(x), width) if math.isfinite(x) and int(x) in fits else POISON


def _from_unsigned(source: Attribute) -> _Unary:
    mask = (1 << (width_or_none(source) or 0)) - 1
    return lambda x: float(x & mask)


def _comparison(predicate: int) -> _Function:
    name = arith.CMPF_COMPARISON_OPERATIONS[predicate]

    def compare(a: float, b: float) -> int:
        if math.isnan(a) or math.isnan(b):
            return -(name[0] == "u" or name == "true")
        holds = getattr(OPERATORS, name[1:], None)
        return -(holds(a, b) if holds else name in ("ord", "true"))

    return compare


def _bitcast(source: Attribute, target: Attribute) -> _Function:
    def function(value: Value) -> Value:
        if isa(source, AnyFloat):
            # An unrounded value may be too large for its type.
            round = (rounding_of(source) or float) if math.isfinite(value) else None
            value = int.from_bytes(to_bytes(round(value) if round else value, source), "little")
        if isa(target, AnyFloat):
            return from_bits(value % (1 << target.bitwidth), target)
        return signed(value, width_or_none(target) or 0)

    return function
