"""Reads affine maps together with their operands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.dialects import affine
from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, DenseArrayBase, IntegerType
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

from .expressions import Compound, Index, IndexExpr, Kind, combine
from .integers import INDEX_WIDTH, constant_of, wrap

ACCESSES = (affine.LoadOp, affine.StoreOp, affine.VectorLoadOp, affine.VectorStoreOp)
DYNAMIC = -(1 << 63)
_DIVISIONS = (AffineBinaryOpKind.Mod, AffineBinaryOpKind.FloorDiv, AffineBinaryOpKind.CeilDiv)
_KINDS: dict[AffineBinaryOpKind, Kind] = {
    AffineBinaryOpKind.Mul: "product",
    AffineBinaryOpKind.Mod: "mod",
    AffineBinaryOpKind.FloorDiv: "floordiv",
    AffineBinaryOpKind.CeilDiv: "ceildiv",
}
_AFFINE_KINDS = {ours: theirs for theirs, ours in _KINDS.items()}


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
    """An affine map with its operands: first the dimensions, then the symbols."""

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

    def expressions(self) -> list[IndexExpr]:
        return [IndexExpr.of(self._read(result)) for result in self.map.results]

    def _read(self, part: AffineExpr) -> Index:
        if isinstance(part, AffineDimExpr | AffineSymExpr):
            return self.operand(part)
        if isinstance(part, AffineConstantExpr):
            return part.value
        assert isinstance(part, AffineBinaryOpExpr)
        if part.kind is not AffineBinaryOpKind.Add:
            lhs, rhs = IndexExpr.of(self._read(part.lhs)), IndexExpr.of(self._read(part.rhs))
            return combine(_KINDS[part.kind], lhs, rhs)
        # A long sum is nested in its left operand. A loop reads it in linear time, without
        # recursion.
        addends: list[AffineExpr] = []
        while isinstance(part, AffineBinaryOpExpr) and part.kind is AffineBinaryOpKind.Add:
            addends.append(part.rhs)
            part = part.lhs
        return IndexExpr.sum(map(self._read, [part, *reversed(addends)]))

    def constants(self) -> tuple[int, ...] | None:
        """Return the results if they are all constant, and otherwise None."""
        if any(constant_of(operand) is None for operand in self.used_operands()):
            return None
        if may_divide_by_zero(self.map.results):
            return None
        values = [constant_of(operand) or 0 for operand in self.operands]
        results = self.map.eval(values[: self.map.num_dims], values[self.map.num_dims :])
        return tuple(wrap(result, INDEX_WIDTH) for result in results)


class MapBuilder:
    """Builds one map, giving each value one position."""

    def __init__(self) -> None:
        self._dimensions: dict[SSAValue, int] = {}
        self._symbols: dict[SSAValue, int] = {}

    def dimension(self, value: SSAValue) -> AffineExpr:
        return AffineDimExpr(self._dimensions.setdefault(value, len(self._dimensions)))

    def symbol(self, value: SSAValue) -> AffineExpr:
        return AffineSymExpr(self._symbols.setdefault(value, len(self._symbols)))

    def expression(self, index: IndexExpr, is_symbol: Callable[[SSAValue], bool]) -> AffineExpr:
        """Return `index`, which must not contain a min or a max, as an affine expression."""
        result = AffineExpr.constant(0)
        for atom, coefficient in index.terms.items():
            if isinstance(atom, SSAValue):
                term = self.symbol(atom) if is_symbol(atom) else self.dimension(atom)
            else:
                a, b = (self.expression(operand, is_symbol) for operand in atom.operands)
                term = AffineBinaryOpExpr(_AFFINE_KINDS[atom.kind], a, b)
            result += term * coefficient
        return result + index.offset

    def applied(self, results: Sequence[AffineExpr]) -> AppliedMap:
        map = AffineMap(len(self._dimensions), len(self._symbols), tuple(results))
        return AppliedMap(map, [*self._dimensions, *self._symbols])


def map_of(
    results: Iterable[IndexExpr], is_symbol: Callable[[SSAValue], bool] = lambda _: False
) -> AppliedMap:
    builder = MapBuilder()
    return builder.applied([builder.expression(result, is_symbol) for result in results])


def fits_a_map(index: IndexExpr) -> bool:
    """Return whether `index` is affine, and all its constants fit in 64 bits."""
    compounds = [atom for atom in index.atoms() if isinstance(atom, Compound)]
    sums = [index, *(operand for compound in compounds for operand in compound.operands)]
    numbers = (number for each in sums for number in (each.offset, *each.terms.values()))
    return index.is_affine and all(abs(number) < 1 << 63 for number in numbers)


def static_basis(op: Operation) -> tuple[int, ...]:
    """Return the basis of `affine.linearize_index` or its inverse. `DYNAMIC` marks an operand."""
    return tuple(cast(DenseArrayBase[IntegerType], op.properties["static_basis"]).get_values())


def inner_basis(op: Operation, indices: int) -> list[int | SSAValue]:
    """Return the sizes in the basis, except that of the outermost index, which is never needed."""
    static = static_basis(op)
    operands = iter(op.operands[len(op.operands) - static.count(DYNAMIC) :])
    sizes = [next(operands) if size == DYNAMIC else size for size in static]
    return sizes[len(sizes) - indices + 1 :]


def constraints_of(op: affine.IfOp) -> tuple[AppliedMap, tuple[bool, ...]]:
    return constraints_in(op.condition, op.args)


def constraints_in(
    condition: AffineSetAttr, operands: Sequence[SSAValue]
) -> tuple[AppliedMap, tuple[bool, ...]]:
    """Return the results that must not be negative, and for each whether it must be 0."""
    space = condition.data
    results = tuple(
        c.rhs - c.lhs if c.kind is AffineConstraintKind.le else c.lhs - c.rhs
        for c in space.constraints
    )
    equalities = tuple(c.kind is AffineConstraintKind.eq for c in space.constraints)
    return AppliedMap(AffineMap(space.num_dims, space.num_symbols, results), operands), equalities


def bound_maps(op: affine.ForOp) -> tuple[AppliedMap, AppliedMap]:
    """Return the maps whose max is the lower bound and whose min is the upper bound."""
    return (
        AppliedMap(op.lowerBoundMap.data, op.lowerBoundOperands),
        AppliedMap(op.upperBoundMap.data, op.upperBoundOperands),
    )


def applied_maps(op: Operation) -> Sequence[AppliedMap]:
    """Return the affine maps of `op`, with their operands."""
    if isinstance(op, affine.ForOp):
        return bound_maps(op)
    if isinstance(op, affine.IfOp):
        return [constraints_of(op)[0]]
    if op.name == "affine.parallel":
        lower, upper = _map(op, "lowerBoundsMap"), _map(op, "upperBoundsMap")
        split = lower.num_dims + lower.num_symbols
        end = split + upper.num_dims + upper.num_symbols
        return [AppliedMap(lower, op.operands[:split]), AppliedMap(upper, op.operands[split:end])]
    if isinstance(op, ACCESSES):
        return [AppliedMap(op.map.data, op.indices)]
    if op.name in ("affine.apply", "affine.min", "affine.max"):
        return [AppliedMap(_map(op, "map"), op.operands[:])]
    return ()


def _map(op: Operation, name: str) -> AffineMap:
    attribute = op.properties[name]
    assert isinstance(attribute, AffineMapAttr)
    return attribute.data


def set_results(op: Operation, results: Iterable[IndexExpr]) -> None:
    """Replace the map of an `affine.apply` or of an access.

    The new map has only dimensions, because xDSL prints accesses with symbols incorrectly.
    """
    (old,), new = applied_maps(op), map_of(results)
    op.operands = [*op.operands[: len(op.operands) - len(old.operands)], *new.operands]
    op.properties["map"] = AffineMapAttr(new.map)
