"""Integer arithmetic, exact at each bit width."""

from collections.abc import Callable
from typing import TypeAlias

from xdsl.dialects import arith
from xdsl.ir import Operation

from ...ir.names import op_name
from ..running.compiler import Compiler, Semantics
from ..running.values import OPERATORS, POISON, Undefined, Value, poison_of, signed, width_or_none

Binary: TypeAlias = Callable[[Value, Value], Value]


def _truncated(a: Value, b: Value) -> Value:
    quotient = a // b
    return quotient + 1 if a is not POISON and quotient < 0 and a % b else quotient


def ceil_divide(a: Value, b: Value) -> Value:
    return -(-a // b)


def _remainder(a: Value, b: Value) -> Value:
    return a - _truncated(a, b) * b


_WRAPPING: dict[str, Binary] = {
    "addi": OPERATORS.add,
    "subi": OPERATORS.sub,
    "muli": OPERATORS.mul,
    "andi": OPERATORS.and_,
    "ori": OPERATORS.or_,
    "xori": OPERATORS.xor,
}
_DIVISIONS: dict[str, Binary] = {
    "divsi": _truncated,
    "divui": OPERATORS.floordiv,
    "ceildivsi": ceil_divide,
    "ceildivui": ceil_divide,
    "floordivsi": OPERATORS.floordiv,
    "remsi": _remainder,
    "remui": OPERATORS.mod,
}
_SHIFTS: dict[str, Binary] = {
    "shli": OPERATORS.lshift,
    "shrsi": OPERATORS.rshift,
    "shrui": OPERATORS.rshift,
}
_EXTREMA: dict[str, Binary] = {"minsi": min, "minui": min, "maxsi": max, "maxui": max}
_COMPARISONS = {name: getattr(OPERATORS, name[-2:]) for name in arith.CMPI_COMPARISON_OPERATIONS}


def _function(name: str, width: int) -> Binary:
    """Return the function that computes the op's result, before it is wrapped to `width` bits."""
    if name in _WRAPPING:
        return _WRAPPING[name]
    mask = (1 << width) - 1 if name.endswith("ui") else -1
    least = -(1 << (width - 1))
    exact = (_DIVISIONS | _SHIFTS | _EXTREMA)[name]

    def divide(a: Value, b: Value) -> Value:
        if b == 0:
            raise Undefined("division by zero")
        if b == -1 and mask == -1 and a == least:
            raise Undefined("a signed division overflows")
        return exact(a & mask, b & mask)

    def compute(a: Value, b: Value) -> Value:
        if a is POISON or b is POISON or (name in _SHIFTS and not 0 <= b < width):
            return POISON
        return exact(a & mask, b & mask)

    return divide if name in _DIVISIONS else compute


def _flags(op: Operation) -> set[str]:
    """Return the flags of `op` that make its result poison if they are violated."""
    overflow = str(op.get_attr_or_prop("overflowFlags"))
    units = (name for name in ("isExact", "nonNeg") if op.get_attr_or_prop(name) is not None)
    return {*(name for name in ("nsw", "nuw") if name in overflow), *units}


def _with_flags(name: str, flags: set[str], width: int) -> Binary:
    function, mask = _function(name, width), (1 << width) - 1

    def checked(a: Value, b: Value) -> Value:
        result = function(a, b)
        if result is POISON or ("nsw" in flags and result != signed(result, width)):
            return POISON
        if "nuw" in flags and not 0 <= function(a & mask, b & mask) <= mask:
            return POISON
        if (
            "isExact" in flags
            and signed(result << b if name in _SHIFTS else result * b, width) != a
        ):
            return POISON
        return result

    return checked if flags else function


def emit_binary(c: Compiler, function: Binary, width: int, a: int, b: int, result: int) -> int:
    r, half, mask = c.registers, 1 << (width - 1), (1 << width) - 1

    def step() -> None:
        r[result] = ((function(r[a], r[b]) + half) & mask) - half

    c.emit(step)
    return result


def _width(op: Operation) -> int:
    return width_or_none(op.operands[0].type) or 0


def _binary(c: Compiler, op: Operation) -> None:
    function = _with_flags(op_name(op).removeprefix("arith."), _flags(op), _width(op))
    emit_binary(c, function, _width(op), *c.registers_of([*op.operands, *op.results]))


def _compare(c: Compiler, op: Operation) -> None:
    assert isinstance(op, arith.CmpiOp)
    name = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
    holds, mask = _COMPARISONS[name], (1 << _width(op)) - 1 if name[0] == "u" else -1
    r, (a, b, result) = c.registers, c.registers_of([*op.operands, *op.results])

    def step() -> None:
        r[result] = -holds(r[a] & mask, r[b] & mask)

    c.emit(step)


def select(c: Compiler, op: Operation) -> None:
    r, (condition, a, b, result) = c.registers, c.registers_of([*op.operands, *op.results])

    poison = poison_of(op.results[0].type)

    def step() -> None:
        r[result] = poison if r[condition] is POISON else r[a] if r[condition] else r[b]

    c.emit(step)


def _cast(c: Compiler, op: Operation) -> None:
    width, flags = width_or_none(op.results[0].type) or 0, _flags(op)
    bits = (1 << _width(op)) - 1

    def checked(value: Value, mask: Value) -> Value:
        is_broken = value is POISON or (
            ("nsw" in flags and value != signed(value, width))
            or ("nuw" in flags and (value & bits) >> width)
            or ("nonNeg" in flags and value < 0)
        )
        return POISON if is_broken else value & mask

    source, result = c.registers_of([*op.operands, *op.results])
    mask = c.constant(bits if op_name(op).endswith("ui") else -1)
    emit_binary(c, checked if flags else OPERATORS.and_, width, source, mask, result)


def _extended(c: Compiler, op: Operation) -> None:
    width = _width(op)
    mask = -1 if op.name == "arith.mulsi_extended" else (1 << width) - 1
    combine: Binary = OPERATORS.add if op.name == "arith.addui_extended" else OPERATORS.mul
    high_width = width_or_none(op.results[1].type) or 0

    def compute(a: Value, b: Value) -> list[Value]:
        full = combine(a & mask, b & mask)
        return [signed(full, width), signed(full >> width, high_width)]

    c.define(op, compute)


_CASTS = ("extsi", "extui", "trunci", "index_cast", "index_castui", "bitcast")
ON_INTEGERS: dict[str, Semantics] = {
    f"arith.{name}": semantics
    for names, semantics in (
        ([*_WRAPPING, *_DIVISIONS, *_SHIFTS, *_EXTREMA], _binary),
        (_CASTS, _cast),
        (["cmpi"], _compare),
        (["addui_extended", "mulsi_extended", "mului_extended"], _extended),
    )
    for name in names
}
"""The semantics on scalar integers. `vectors.py` applies them to each lane of a vector."""
