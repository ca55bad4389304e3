"""The structured ops of linalg, on memrefs and tensors, if their indexing maps are known."""

from collections.abc import Callable, Sequence
from math import prod

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, IntegerAttr, MemRefType, TensorType
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation, PoolingOperation
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...ir.properties import properties_of
from ..running.compiler import Compiler
from ..running.memory import MemRef, as_strides
from ..running.tensors import Tensor
from ..running.values import OPERATORS, Undefined, Unsupported, Value, points
from .tensors import MOST_POINTS, define


def _maps(op: Operation) -> Sequence[AffineMap] | None:
    for name in ("indexing_maps", "linalg.memoized_indexing_maps"):
        if isa(maps := op.get_attr_or_prop(name), ArrayAttr[AffineMapAttr]):
            return [map.data for map in maps]
    if op_name(op) == "linalg.fill":
        rank = len(_shape(op.operands[-1].type))
        return [AffineMap(rank, 0, ()), AffineMap.identity(rank)]
    # The hidden body that xDSL gives a pooling op does not pool.
    if isinstance(op, LinalgStructuredOperation) and not isinstance(op, PoolingOperation):
        try:
            return [map.data for map in op.get_indexing_maps()]
        except (AssertionError, NotImplementedError, ValueError):
            # xDSL knows the maps of only some forms of each named op.
            return None
    return None


def _shape(type: Attribute) -> tuple[int, ...]:
    return type.get_shape() if isa(type, MemRefType | TensorType) else ()


def is_structured(op: Operation) -> bool:
    if not op_name(op).startswith("linalg.") or len(op.regions) != 1 or not op.regions[0].blocks:
        return False
    body, maps = op.regions[0].block, _maps(op)
    if maps is None or body.last_op is None or not len(maps) == len(op.operands) == len(body.args):
        return False
    shapes, yielded = list(map(_shape, op.operand_types)), body.last_op.operand_types
    if [len(map.results) for map in maps] != list(map(len, shapes)):
        return False
    # xDSL leaves the cast out of the hidden body of some named ops.
    has_casts = yielded == body.arg_types[len(body.args) - len(yielded) :]
    sizes = dict(_sizes(maps, shapes)).values()
    return has_casts and (not op.results or prod(max(x, 1) for x in sizes) <= MOST_POINTS)


def _sizes(maps: Sequence[AffineMap], shapes: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    """Return each loop that is by itself the subscript of an operand, with that size."""
    pairs = zip(maps, shapes, strict=True)
    subscripts = (x for map, shape in pairs for x in zip(map.results, shape, strict=True))
    return [(x.position, size) for x, size in subscripts if isinstance(x, AffineDimExpr)]


def _extents(maps: Sequence[AffineMap], views: Sequence[MemRef | None]) -> list[int]:
    sizes = _sizes(maps, [view.sizes if view else () for view in views])
    extents = dict(sizes)
    if len(extents) < len(set(sizes)):
        raise Undefined("the operands of a linalg op disagree on a size")
    if len(extents) < maps[0].num_dims:
        raise Unsupported("a linalg op has a loop whose size no operand gives")
    return [extents[position] for position in range(len(extents))]


def _addressing(
    each: AffineMap, view: MemRef, extents: Sequence[int]
) -> Callable[[Sequence[int]], int]:
    """Return a function from a point to its address in `view`. It is fast if the map is linear."""
    rows = [as_strides(AffineMap(each.num_dims, each.num_symbols, (x,))) for x in each.results]
    linear = [row for row in rows if row and min(row[1], default=0) >= 0]
    if len(linear) < len(rows) or not all(extents):
        return lambda point: view.address(each.eval(point, ()))
    # The subscripts only grow, so all points are in bounds if the first and the last are.
    start = view.address([offset for offset, _ in linear])
    view.address(each.eval([size - 1 for size in extents], ()))
    parts = list(zip(linear, view.strides, strict=True))
    steps = [sum(row[loop] * stride for (_, row), stride in parts) for loop in range(len(extents))]
    return lambda point: start + sum(map(OPERATORS.mul, point, steps))


def index(c: Compiler, op: Operation) -> None:
    """Emit nothing, as `structured` sets the result."""


def is_index(op: Operation) -> bool:
    parent = op.parent_op()
    return op_name(op) == "linalg.index" and parent is not None and is_structured(parent)


def structured(c: Compiler, op: Operation) -> None:
    machine, maps, terminator = c.machine, _maps(op) or (), op.regions[0].block.last_op
    assert terminator is not None
    body, r = c.region(op.regions[0], yields=terminator.operands[:]), c.registers
    inputs, overhead = len(op.operands) - len(terminator.operands), len(op.operands)
    is_shaped = [isa(type, MemRefType | TensorType) for type in op.operand_types]
    indices = [
        (c.register(x.results[0]), dim.value.data)
        for x in op.regions[0].ops
        if is_index(x) and isinstance(dim := properties_of(x)["dim"], IntegerAttr)
    ]

    def view_of(position: int, operand: Value) -> MemRef | None:
        if isinstance(operand, Tensor):
            return operand.view if position < inputs else machine.writable(operand)
        return operand if is_shaped[position] else None

    def compute(*operands: Value) -> list[Value]:
        views = [view_of(*x) for x in enumerate(operands)]
        extents, values = _extents(maps, views), list(operands)
        machine.expect(prod(extents) * (c.least_ops(op.regions[0]) + overhead))
        shaped = [(n, x, _addressing(maps[n], x, extents)) for n, x in enumerate(views) if x]
        # An output that the body ignores may be uninitialized, so it is not read.
        read = [x for x in shaped if op.regions[0].block.args[x[0]].first_use]
        written = [x for x in shaped if x[0] >= inputs]
        for point in points(list(map(range, extents))):
            machine.spend(overhead)
            for position, view, address in read:
                values[position] = machine.read(view, address(point))
            for register, loop in indices:
                r[register] = point[loop]
            for (_, view, address), result in zip(written, c.call(body, values), strict=True):
                machine.write(view, address(point), result)
        return [Tensor.of(view) for _, view, _ in written] if op.results else []

    define(c, op, compute)
