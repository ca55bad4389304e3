"""Computes affine expressions with arith ops."""

from collections.abc import Sequence

from xdsl.ir import BlockArgument, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from .affine_maps import AppliedMap
from .builder import IntBuilder
from .integers import Int, constant_of
from .models import loop_of


def expand(ints: IntBuilder, applied: AppliedMap) -> list[Int]:
    return [_expand(ints, applied, result)[0] for result in applied.map.results]


def least(ints: IntBuilder, values: Sequence[Int]) -> Int:
    # None of xDSL's back ends has `minsi` or `maxsi`.
    result, *others = values
    for other in others:
        result = ints.select(ints.less(other, result), other, result)
    return result


def greatest(ints: IntBuilder, values: Sequence[Int]) -> Int:
    result, *others = values
    for other in others:
        result = ints.select(ints.less(result, other), other, result)
    return result


def divide(ints: IntBuilder, kind: AffineBinaryOpKind, a: Int, b: Int, natural: bool) -> Int:
    """`mod`, `floordiv` or `ceildiv` by a positive `b`. `natural` says that `a` is not negative."""
    remainder = ints.rem(a, b)
    if kind is AffineBinaryOpKind.CeilDiv:
        quotient = ints.div(a, b)
        return ints.select(ints.less(0, remainder), ints.add(quotient, 1), quotient)
    # `divsi` rounds towards zero, which is one too high exactly if the remainder is negative.
    too_high = False if natural else ints.less(remainder, 0)
    if kind is AffineBinaryOpKind.Mod:
        return ints.select(too_high, ints.add(remainder, b), remainder)
    quotient = ints.div(a, b)
    return ints.select(too_high, ints.sub(quotient, 1), quotient)


def _expand(ints: IntBuilder, applied: AppliedMap, expression: AffineExpr) -> tuple[Int, bool]:
    """The value, and whether it is known not to be negative."""
    if isinstance(expression, AffineConstantExpr):
        return expression.value, expression.value >= 0
    if isinstance(expression, AffineDimExpr | AffineSymExpr):
        operand = applied.operand(expression)
        return operand, _counts_up_from_zero_or_more(operand)
    assert isinstance(expression, AffineBinaryOpExpr)
    a, a_is_natural = _expand(ints, applied, expression.lhs)
    b, b_is_natural = _expand(ints, applied, expression.rhs)
    match expression.kind:
        case AffineBinaryOpKind.Add:
            return ints.add(a, b), a_is_natural and b_is_natural
        case AffineBinaryOpKind.Mul:
            return ints.mul(a, b), a_is_natural and b_is_natural
        case kind:
            natural = a_is_natural or kind is AffineBinaryOpKind.Mod
            return divide(ints, kind, a, b, a_is_natural), natural


def _counts_up_from_zero_or_more(value: SSAValue) -> bool:
    owner = value.block.parent_op() if isinstance(value, BlockArgument) else None
    loop = loop_of(owner) if owner else None
    if loop is None or value is not loop.induction_variable or loop.bounds is None:
        return False
    lower = constant_of(loop.bounds.lower)
    return lower is not None and lower >= 0 and not loop.bounds.unsigned
