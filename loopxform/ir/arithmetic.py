"""Reads the ops that compute an index as expressions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from xdsl.dialects import affine, arith
from xdsl.ir import Operation, OpResult, SSAValue

from .affine_maps import applied_maps
from .expressions import Index, IndexExpr
from .integers import constant_of, is_integer, width_of

_RING_OPS = (arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.ShLIOp)
_DEPTH = 4
"""How many ops in a row `look_through` follows."""


def is_arithmetic(op: Operation) -> bool:
    if not isinstance(op, _RING_OPS):
        return isinstance(op, affine.ApplyOp)
    return is_integer(op.result)


def expression_of(op: Operation) -> IndexExpr | None:
    """What `op` computes from its operands, up to wrapping."""
    if not is_arithmetic(op):
        return None
    if isinstance(op, affine.ApplyOp):
        return applied_maps(op)[0].expressions()[0]
    a, b = map(IndexExpr.of, op.operands)
    if isinstance(op, arith.ShLIOp):
        shift = constant_of(op.rhs) or 0
        return a * (1 << shift) if 0 < shift < width_of(op.result.type) - 1 else None
    if isinstance(op, arith.AddiOp):
        return a + b
    return a - b if isinstance(op, arith.SubiOp) else a * b


def may_wrap(op: Operation) -> bool:
    """Whether the result of an arithmetic op, read as signed, may differ from its expression."""
    flags = op.properties.get("overflowFlags")
    if isinstance(flags, arith.IntegerOverflowAttr):
        return arith.IntegerOverflowFlag.NSW not in flags.data
    return not isinstance(op, affine.ApplyOp)


def predicate_of(op: arith.CmpiOp) -> str:
    return arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]


@dataclass(frozen=True)
class Extreme:
    kind: Literal["min", "max"]
    options: Sequence[Index]
    unsigned: bool = False


def extreme_of(op: Operation) -> Extreme | None:
    """`op` as a min or a max, which a select of the two values that it compares is too."""
    if op.name in ("affine.min", "affine.max"):
        options = [option.simplest() for option in applied_maps(op)[0].expressions()]
        return Extreme("min" if op.name == "affine.min" else "max", options)
    if len(op.results) != 1 or not is_integer(op.results[0]):
        return None
    if isinstance(op, arith.MinSIOp | arith.MinUIOp):
        return Extreme("min", op.operands[:], isinstance(op, arith.MinUIOp))
    if isinstance(op, arith.MaxSIOp | arith.MaxUIOp):
        return Extreme("max", op.operands[:], isinstance(op, arith.MaxUIOp))
    if not isinstance(op, arith.SelectOp) or not isinstance(test := op.cond.owner, arith.CmpiOp):
        return None
    if (predicate := predicate_of(test)) in ("eq", "ne") or {*test.operands} != {op.lhs, op.rhs}:
        return None
    takes_less = predicate.endswith(("lt", "le")) == (op.lhs is test.lhs)
    return Extreme("min" if takes_less else "max", (op.lhs, op.rhs), predicate.startswith("u"))


@dataclass(frozen=True)
class Reading:
    expression: IndexExpr
    may_wrap: bool
    """Whether the value is only known to equal the expression in the bits of its type."""


def look_through(index: Index) -> Reading:
    """`index`, with the arithmetic that defines its values written out."""
    wrapping: list[Operation] = []

    def write_out(value: SSAValue, depth: int) -> Index:
        op = value.op if isinstance(value, OpResult) and depth else None
        if op is None or (expression := expression_of(op)) is None or not expression.is_linear:
            return value
        if may_wrap(op):
            wrapping.append(op)
        return expression.substitute(lambda operand: write_out(operand, depth - 1))

    # What wraps cannot be written out inside a division or a min, so compounds stay as they are.
    sum = IndexExpr.of(index)
    parts = (
        IndexExpr.of(write_out(atom, _DEPTH) if isinstance(atom, SSAValue) else atom) * coefficient
        for atom, coefficient in sum.terms.items()
    )
    return Reading(IndexExpr.sum([sum.offset, *parts]), bool(wrapping))
