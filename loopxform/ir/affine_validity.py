"""Decides which values are valid operands of affine ops. These are MLIR's rules, which xDSL lacks.

A *symbol* is fixed within its affine scope: it is defined at the top level of that scope or above
it, or by a pure op on symbols. A *dimension* is a symbol, the index of an affine loop, or an
`affine.apply` of dimensions.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, cast

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    DenseArrayBase,
    IntegerType,
    ShapedType,
)
from xdsl.ir import BlockArgument, Operation, OpResult, Region, SSAValue

from .affine_maps import ACCESSES, applied_maps
from .integers import INDEX, constant_of
from .mlir_traits import is_affine_scope, is_pure
from .names import op_name

_DIMENSION_ARITHMETIC = ("affine.apply", "affine.delinearize_index", "affine.linearize_index")
_TAKE_ANY_INDEX = (*_DIMENSION_ARITHMETIC[1:], "affine.min", "affine.max", "affine.yield")
_TRANSFERS = ("affine.dma_start", "affine.dma_wait", "affine.prefetch")

Needs: TypeAlias = bool | Sequence[SSAValue]
"""Whether a value is valid, or else the other values that must all be valid for it to be."""


def has_index_rules(op: Operation) -> bool:
    """Return whether `op` is an affine op whose indices must be valid dimensions or symbols."""
    name = op_name(op)
    return name.startswith("affine.") and name not in _TAKE_ANY_INDEX


def is_top_level(region: Region | None) -> bool:
    """Return whether `region` is directly in an affine scope, where every index is a symbol."""
    return region is not None and region.parent is not None and _is_scope(region.parent)


def _is_scope(op: Operation) -> bool:
    # An op without a parent counts as a scope, but a loop that is still being built must not.
    return not op.name.startswith(("affine.", "scf.")) and is_affine_scope(op)


def scope_of(op: Operation) -> Region | None:
    region = op.parent_region()
    while region is not None and not is_top_level(region):
        region = region.parent_region()
    return region


class AffineValidity:
    """Checks the operands of affine ops. It caches its answers, so make a new one after an edit.

    xDSL's parser records every index of a load or store as a symbol. So unless `as_written` is set,
    the symbols of an access whose map has no dimensions only need to be valid dimensions.
    """

    def __init__(self, *, as_written: bool = False) -> None:
        self._as_written = as_written
        self._scopes: dict[Region | None, ScopeValidity] = {}

    def at(self, op: Operation) -> "ScopeValidity":
        scope = scope_of(op)
        if scope not in self._scopes:
            self._scopes[scope] = ScopeValidity(scope)
        return self._scopes[scope]

    def fault(self, op: Operation) -> str | None:
        """Return why the operands of an affine op are invalid, or None if they are valid."""
        if not has_index_rules(op):
            return None
        scope = self.at(op)
        for position, (operand, as_symbol) in enumerate(self._roles(op)):
            if isinstance(op, affine.ApplyOp):
                if as_symbol and scope.is_dimension(operand) and not scope.is_symbol(operand):
                    return f"affine operand {position} is a dimension, used as a symbol"
            elif not (scope.is_symbol if as_symbol else scope.is_dimension)(operand):
                role = "symbol" if as_symbol else "dimension"
                return f"affine operand {position} is not a valid {role}"
        return None

    def _roles(self, op: Operation) -> Iterator[tuple[SSAValue, bool]]:
        if op_name(op) in _TRANSFERS:
            yield from ((index, False) for index in _prefetch_or_dma_indices(op))
        for applied in applied_maps(op):
            is_misfiled = isinstance(op, ACCESSES) and applied.map.num_dims == 0
            all_dimensions = is_misfiled and not self._as_written
            for position, operand in enumerate(applied.operands):
                yield operand, position >= applied.map.num_dims and not all_dimensions


def _prefetch_or_dma_indices(op: Operation) -> Iterator[SSAValue]:
    """Yield the operands of the op's maps. Those of each map come right after its memref."""
    position = 0
    for name in ("map", "src_map", "dst_map", "tag_map"):
        if isinstance(map := op.get_attr_or_prop(name), AffineMapAttr):
            start = position + 1
            position = start + map.data.num_dims + map.data.num_symbols
            yield from (x for x in op.operands[start:position] if x.type == INDEX)


class ScopeValidity:
    """The symbols and dimensions of the ops in one affine scope."""

    def __init__(self, scope: Region | None) -> None:
        self._symbols: dict[SSAValue, bool] = {}
        self._dimensions: dict[SSAValue, bool] = {}
        self._here_and_above: set[Region] = set()
        while scope is not None:
            self._here_and_above.add(scope)
            scope = scope.parent_region()

    def is_symbol(self, value: SSAValue) -> bool:
        return _all_reached(value, self.symbol_needs, self._symbols)

    def is_dimension(self, value: SSAValue) -> bool:
        return _all_reached(value, self._dimension_needs, self._dimensions)

    def symbol_needs(self, value: SSAValue) -> Needs:
        if value.type != INDEX:
            return False
        if value.owner.parent_region() in self._here_and_above:
            return True
        if not isinstance(value, OpResult):
            return False
        if op_name(value.op) in ("memref.dim", "tensor.dim"):
            return _size_needs(*value.op.operands)
        return value.op.operands[:] if is_pure(value.op) else False

    def _dimension_needs(self, value: SSAValue) -> Needs:
        if self.is_symbol(value):
            return True
        if isinstance(value, OpResult):
            return value.op.operands[:] if op_name(value.op) in _DIMENSION_ARITHMETIC else False
        if not isinstance(value, BlockArgument) or (owner := value.block.parent_op()) is None:
            return False
        return owner.name == "affine.parallel" or (owner.name == "affine.for" and value.index == 0)


def _size_needs(shaped: SSAValue, dimension: SSAValue) -> Needs:
    """A size is a symbol if its memref is at the top level, or was created with a symbolic size."""
    if is_top_level(shaped.owner.parent_region()):
        return True
    while isinstance(shaped, OpResult) and op_name(shaped.op) == "memref.cast":
        shaped = shaped.op.operands[0]
        if not isinstance(shaped.type, ShapedType):
            return False
    if not isinstance(shaped, OpResult) or not isinstance(shaped.type, ShapedType):
        return False
    shape, axis, sizes = shaped.type.get_shape(), constant_of(dimension), _dynamic_sizes(shaped.op)
    if sizes is None or axis is None or axis not in range(len(shape)):
        return False
    position = shape[:axis].count(DYNAMIC_INDEX)
    return shape[axis] != DYNAMIC_INDEX or sizes[position : position + 1]


def _dynamic_sizes(op: Operation) -> Sequence[SSAValue] | None:
    match op_name(op):
        case "memref.alloc":
            return op.operands[:]
        case "memref.view":
            return op.operands[2:]
        case "memref.subview":
            segments = cast(DenseArrayBase[IntegerType], op.properties["operandSegmentSizes"])
            return op.operands[1 + segments.get_values()[1] :]
        case _:
            return None


def _all_reached(
    start: SSAValue,
    rule: Callable[[SSAValue], Needs],
    known: dict[SSAValue, bool],
) -> bool:
    """Return whether `start` and all values that `rule` says it needs are valid.

    This uses a stack, because chains of values can be too long for recursion.
    """
    stack: list[tuple[SSAValue, Sequence[SSAValue] | None]] = [(start, None)]
    while stack:
        value, needed = stack.pop()
        if needed is not None:
            known[value] = all(known[other] for other in needed)
        elif value not in known:
            verdict = rule(value)
            known[value] = verdict is True
            if not isinstance(verdict, bool):
                stack += [(value, verdict), *((other, None) for other in verdict)]
    return known[start]
