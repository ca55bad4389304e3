"""Float ops, in two modes.

Hashing detects every change in the order of operations, and IEEE arithmetic confirms that a
difference is real.
"""

import math
from functools import partial
from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IntegerAttr, f64
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...ir.properties import properties_of
from ...syntax.floats import from_bits, to_bytes
from ..running.compiler import Compiler
from ..running.keys import op_key
from ..running.rounding import NEAREST_EVEN, least_normal, round_once, rounding_of
from ..running.values import OPERATORS, POISON, Value, signed, token, width_or_none
from .float_functions import APPROXIMATE, EXACT, IN_DOUBLES, Function, Unary

_COMMUTATIVE = ("arith.addf", "arith.mulf", "arith.maximumf", "arith.minimumf")
_TESTS = {"math.isnan": math.isnan, "math.isinf": math.isinf, "math.isfinite": math.isfinite}
_OTHERS = (
    *("arith.cmpf", "arith.uitofp", "arith.fptosi", "arith.fptoui", "arith.bitcast"),
    "math.isnormal",
)
NAMES = frozenset([*IN_DOUBLES, *EXACT, *APPROXIMATE, *_TESTS, *_OTHERS])


def is_float_op(op: Operation, types: list[Attribute]) -> bool:
    """Return whether `op` is a known float op. `types` are its operand and result types."""
    floats = [type for type in types if isa(type, AnyFloat)]
    scalars = all(width_or_none(type) or isa(type, AnyFloat) for type in types)
    return op_name(op) in NAMES and scalars and bool(floats) and all(map(rounding_of, floats))


def float_op(c: Compiler, op: Operation) -> None:
    r, (*operands, result) = c.registers, c.registers_of([*op.operands, *op.results])
    function = _with_flags(op, _in_ieee(op, c.machine.unrounded)) if c.machine.ieee else _hashed(op)

    def binary() -> None:
        x, y = r[operands[0]], r[operands[1]]
        r[result] = POISON if x is POISON or y is POISON else function(x, y)

    def other() -> None:
        values = [r[x] for x in operands]
        r[result] = POISON if any(x is POISON for x in values) else function(*values)

    c.emit(binary if len(operands) == 2 else other)


def _hashed(op: Operation) -> Function:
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


def _in_ieee(op: Operation, unrounded: bool) -> Function:
    name, source, target = op_name(op), op.operands[0].type, op.results[0].type
    if name == "arith.cmpf":
        return _comparison(cast(IntegerAttr, op.properties["predicate"]).value.data)
    if name == "arith.bitcast":
        return _bitcast(source, target)
    if name.startswith("math.is"):
        return _classification(name, cast(AnyFloat, source))
    if width := width_or_none(target):
        return _to_integer(width, is_unsigned=name == "arith.fptoui")
    type = f64 if unrounded and source == target else cast(AnyFloat, target)
    given = properties_of(op).get("roundingmode")
    mode = given.value.data if isinstance(given, IntegerAttr) else NEAREST_EVEN
    if mode == NEAREST_EVEN and (in_doubles := IN_DOUBLES.get(name) or APPROXIMATE.get(name)):
        round = rounding_of(type) or float
        return lambda *operands: round(in_doubles(*operands))
    exact = _from_unsigned(source) if name == "arith.uitofp" else (IN_DOUBLES | EXACT)[name]

    def rounded(*operands: Value) -> Value:
        number = exact(*operands)
        return POISON if number is POISON else round_once(type, mode, number)

    return rounded


def _with_flags(op: Operation, function: Function) -> Function:
    """Make the result poison if it or an operand is a value that a `fastmath` flag rules out."""
    flags = str(op.get_attr_or_prop("fastmath"))
    tests = {"nnan": math.isnan, "ninf": math.isinf}
    ruled_out = [test for flag, test in tests.items() if flag in flags or "<fast>" in flags]

    def checked(*operands: Value) -> Value:
        result = function(*operands)
        floats = [x for x in (*operands, result) if isinstance(x, float)]
        return POISON if any(test(x) for test in ruled_out for x in floats) else result

    return checked if ruled_out else function


def _to_integer(width: int, is_unsigned: bool) -> Unary:
    least = 0 if is_unsigned else -(1 << (width - 1))
    fits = range(least, least + (1 << width))
    return lambda x: signed(int(x), width) if math.isfinite(x) and int(x) in fits else POISON


def _from_unsigned(source: Attribute) -> Unary:
    mask = (1 << (width_or_none(source) or 0)) - 1
    return lambda x: x & mask


def _classification(name: str, type: AnyFloat) -> Unary:
    if test := _TESTS.get(name):
        return lambda x: -test(x)
    return lambda x: -int(least_normal(type) <= abs(x) < math.inf)


def _comparison(predicate: int) -> Function:
    name = arith.CMPF_COMPARISON_OPERATIONS[predicate]

    def compare(a: float, b: float) -> int:
        if math.isnan(a) or math.isnan(b):
            return -(name[0] == "u" or name == "true")
        holds = getattr(OPERATORS, name[1:], None)
        return -(holds(a, b) if holds else name in ("ord", "true"))

    return compare


def _bitcast(source: Attribute, target: Attribute) -> Function:
    def function(value: Value) -> Value:
        if isa(source, AnyFloat):
            # An unrounded value may be too large for its type.
            round = (rounding_of(source) or float) if math.isfinite(value) else None
            value = int.from_bytes(to_bytes(round(value) if round else value, source), "little")
        if isa(target, AnyFloat):
            return from_bits(value % (1 << target.bitwidth), target)
        return signed(value, width_or_none(target) or 0)

    return function
