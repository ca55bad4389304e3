"""Affine expressions, and the affine ops that only compute indices."""

from functools import reduce

from xdsl.ir import Operation
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from ...ir.affine_maps import DYNAMIC, AppliedMap, applied_maps, inner_basis, static_basis
from ..running.compiler import Compiler, Semantics
from ..running.values import OPERATORS, POISON, Undefined, Value
from .arith import Binary, ceil_divide, emit_binary


def _by_positive(function: Binary) -> Binary:
    def divide(a: Value, b: Value) -> Value:
        if b <= 0:
            raise Undefined(f"an affine expression divides by {b}")
        return function(a, b)

    return divide


_FUNCTIONS: dict[AffineBinaryOpKind, Binary] = {
    AffineBinaryOpKind.Add: OPERATORS.add,
    AffineBinaryOpKind.Mul: OPERATORS.mul,
    AffineBinaryOpKind.Mod: _by_positive(OPERATORS.mod),
    AffineBinaryOpKind.FloorDiv: _by_positive(OPERATORS.floordiv),
    AffineBinaryOpKind.CeilDiv: _by_positive(ceil_divide),
}


def _emit(c: Compiler, kind: AffineBinaryOpKind, a: int, b: int) -> int:
    return emit_binary(c, _FUNCTIONS[kind], 64, a, b, c.constant(0))


def emit_operation(c: Compiler, symbol: str, a: int, b: int) -> int:
    """Emit the operation that an affine map writes as `symbol`, such as `+` or `mod`."""
    return _emit(c, next(kind for kind in _FUNCTIONS if kind.get_token() == symbol), a, b)


def evaluate(c: Compiler, applied: AppliedMap) -> list[int]:
    """Emit the steps for the results of a map, and return their registers."""

    def visit(part: AffineExpr) -> int:
        if isinstance(part, AffineDimExpr | AffineSymExpr):
            return c.register(applied.operand(part))
        if isinstance(part, AffineBinaryOpExpr):
            return _emit(c, part.kind, visit(part.lhs), visit(part.rhs))
        assert isinstance(part, AffineConstantExpr)
        return c.constant(part.value)

    return list(map(visit, applied.map.results))


def extremum(c: Compiler, pick: Binary, registers: list[int]) -> int:
    def function(a: Value, b: Value) -> Value:
        return POISON if a is POISON or b is POISON else pick(a, b)

    return reduce(lambda a, b: emit_binary(c, function, 64, a, b, c.constant(0)), registers)


def _copy_results(c: Compiler, op: Operation, sources: list[int]) -> None:
    for source, result in zip(sources, c.registers_of(op.results), strict=True):
        emit_binary(c, OPERATORS.and_, 64, source, source, result)


def _map_op(c: Compiler, op: Operation) -> None:
    results = evaluate(c, applied_maps(op)[0])
    _copy_results(c, op, [extremum(c, max if op.name == "affine.max" else min, results)])


def _basis(c: Compiler, op: Operation, indices: int) -> list[int]:
    return [
        c.constant(x) if isinstance(x, int) else c.register(x) for x in inner_basis(op, indices)
    ]


def _poison_unless_below(c: Compiler, value: int, index: int, size: int) -> int:
    """Return a register that holds `value` if `0 <= index < size`, and poison otherwise."""
    r, result = c.registers, c.constant(0)

    def step() -> None:
        is_known = r[index] is not POISON and r[size] is not POISON
        r[result] = r[value] if is_known and 0 <= r[index] < r[size] else POISON

    c.emit(step)
    return result


def _delinearize(c: Compiler, op: Operation) -> None:
    rest, indices = c.register(op.operands[0]), list[int]()
    for size in reversed(_basis(c, op, len(op.results))):
        indices.append(_emit(c, AffineBinaryOpKind.Mod, rest, size))
        rest = _emit(c, AffineBinaryOpKind.FloorDiv, rest, size)
    indices = [rest, *reversed(indices)]
    if len(static_basis(op)) == len(indices):
        outermost = _basis(c, op, len(indices) + 1)[0]
        indices = [_poison_unless_below(c, index, rest, outermost) for index in indices]
    _copy_results(c, op, indices)


def _linearize(c: Compiler, op: Operation) -> None:
    count = len(op.operands) - static_basis(op).count(DYNAMIC)
    linear, *inner = indices = c.registers_of(op.operands[:count])
    for index, size in zip(inner, _basis(c, op, count), strict=True):
        linear = emit_operation(c, "+", emit_operation(c, "*", linear, size), index)
    if str(op.properties.get("disjoint", "false")) != "false":
        sizes = _basis(c, op, len(static_basis(op)) + 1)
        for index, size in zip(reversed(indices), reversed(sizes), strict=False):
            linear = _poison_unless_below(c, linear, index, size)
    _copy_results(c, op, [linear])


SEMANTICS: dict[str, Semantics] = {
    "affine.apply": _map_op,
    "affine.min": _map_op,
    "affine.max": _map_op,
    "affine.delinearize_index": _delinearize,
    "affine.linearize_index": _linearize,
}
