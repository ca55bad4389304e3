"""Reads affine maps together with their operands."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.dialects import affine
from xdsl.dialects.builtin import DenseArrayBase, IntegerType
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)

from .integers import INDEX_WIDTH, constant_of, wrap

DYNAMIC = -(1 << 63)
_DIVISIONS = (AffineBinaryOpKind.Mod, AffineBinaryOpKind.FloorDiv, AffineBinaryOpKind.CeilDiv)


def may_divide_by_zero(expressions: Iterable[AffineExpr]) -> bool:
    return any(
        isinstance(part, AffineBinaryOpExpr)
        and part.kind in _DIVISIONS
        and not (isinstance(part.rhs, AffineConstantExpr) and part.rhs.value > 0)
        for expression in expressions
        for part in expression.dfs()
    )


@dataclass(frozen=True)
class AppliedMap:
    """An affine map with the values of its dimensions, then of its symbols."""

    map: AffineMap
    operands: Sequence[SSAValue]

    def operand(self, leaf: AffineDimExpr | AffineSymExpr) -> SSAValue:
        offset = self.map.num_dims if isinstance(leaf, AffineSymExpr) else 0
        return self.operands[offset + leaf.position]

    def used_operands(self) -> tuple[SSAValue, ...]:
        return tuple(
            self.operand(part)
            for result in self.map.results
            for part in result.dfs()
            if isinstance(part, AffineDimExpr | AffineSymExpr)
        )

    def constants(self) -> tuple[int, ...] | None:
        """The results, if they are all constant."""
        if may_divide_by_zero(self.map.results):
            return None
        if any(constant_of(operand) is None for operand in self.used_operands()):
            return None
        values = [constant_of(operand) or 0 for operand in self.operands]
        results = self.map.eval(values[: self.map.num_dims], values[self.map.num_dims :])
        return tuple(wrap(result, INDEX_WIDTH) for result in results)


class MapBuilder:
    """Builds one map from pieces of others, giving each value one position."""

    def __init__(self) -> None:
        self._dimensions: dict[SSAValue, int] = {}
        self._symbols: dict[SSAValue, int] = {}

    def dimension(self, value: SSAValue) -> AffineExpr:
        return AffineDimExpr(self._dimensions.setdefault(value, len(self._dimensions)))

    def symbol(self, value: SSAValue) -> AffineExpr:
        return AffineSymExpr(self._symbols.setdefault(value, len(self._symbols)))

    def results_of(self, applied: AppliedMap, all_dimensions: bool = False) -> list[AffineExpr]:
        def adopt(part: AffineExpr) -> AffineExpr:
            if isinstance(part, AffineBinaryOpExpr):
                return AffineBinaryOpExpr(part.kind, adopt(part.lhs), adopt(part.rhs))
            if not isinstance(part, AffineDimExpr | AffineSymExpr):
                return part
            is_dimension = all_dimensions or isinstance(part, AffineDimExpr)
            return (self.dimension if is_dimension else self.symbol)(applied.operand(part))

        return [adopt(result) for result in applied.map.results]

    def difference(self, a: AffineExpr, b: AffineExpr) -> AffineExpr:
        """`a - b`, with like terms cancelled if both are linear."""
        result = a - b
        divides = any(
            isinstance(x, AffineBinaryOpExpr) and x.kind in _DIVISIONS for x in result.dfs()
        )
        if divides or not result.is_pure_affine():
            return result
        return result.simplify(len(self._dimensions), len(self._symbols))

    def applied(self, results: Sequence[AffineExpr]) -> AppliedMap:
        map = AffineMap(len(self._dimensions), len(self._symbols), tuple(results))
        return AppliedMap(map, [*self._dimensions, *self._symbols])

    def build(self, results: Sequence[AffineExpr]) -> AppliedMap:
        """The map, with only the operands that `results` use."""
        used = MapBuilder()
        return used.applied(used.results_of(self.applied(results)))


def static_basis(op: Operation) -> tuple[int, ...]:
    """The basis of `affine.linearize_index` or its inverse, with `DYNAMIC` for each operand."""
    return tuple(cast(DenseArrayBase[IntegerType], op.properties["static_basis"]).get_values())


def inner_basis(op: Operation, indices: int) -> list[int | SSAValue]:
    """The size of each of the `indices` but the outermost, which no computation needs."""
    static = static_basis(op)
    operands = iter(op.operands[len(op.operands) - static.count(DYNAMIC) :])
    sizes = [next(operands) if size == DYNAMIC else size for size in static]
    return sizes[len(sizes) - indices + 1 :]


def constraints_of(op: affine.IfOp) -> tuple[AppliedMap, tuple[bool, ...]]:
    """The condition as results that must not be negative, and per result whether it must be 0."""
    space = op.condition.data
    results = tuple(
        c.rhs - c.lhs if c.kind is AffineConstraintKind.le else c.lhs - c.rhs
        for c in space.constraints
    )
    equalities = tuple(c.kind is AffineConstraintKind.eq for c in space.constraints)
    return AppliedMap(AffineMap(space.num_dims, space.num_symbols, results), op.args), equalities


def bound_maps(op: affine.ForOp) -> tuple[AppliedMap, AppliedMap]:
    """The lower bound is the greatest result of the first, the upper the least of the second."""
    return (
        AppliedMap(op.lowerBoundMap.data, op.lowerBoundOperands),
        AppliedMap(op.upperBoundMap.data, op.upperBoundOperands),
    )
