"""The structured ops of linalg on memrefs, if the op has its indexing maps as an attribute."""

from collections.abc import Sequence
from math import prod

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, TensorType
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ..running.compiler import Compiler
from ..running.memory import MemRef
from ..running.values import Undefined, Unsupported, Value, points


def _maps(op: Operation) -> Sequence[AffineMap] | None:
    for name in ("indexing_maps", "linalg.memoized_indexing_maps"):
        if isa(maps := op.get_attr_or_prop(name), ArrayAttr[AffineMapAttr]):
            return [map.data for map in maps]
    return None


def is_structured(op: Operation) -> bool:
    if not op_name(op).startswith("linalg.") or len(op.regions) != 1 or not op.regions[0].blocks:
        return False
    if any(isa(x, TensorType) for x in op.operand_types) or (maps := _maps(op)) is None:
        return False
    has_index = any(op_name(nested) == "linalg.index" for nested in op.walk())
    return len(maps) == len(op.operands) == len(op.regions[0].block.args) and not has_index


def _extents(maps: Sequence[AffineMap], operands: Sequence[Value]) -> list[int]:
    extents: dict[int, int] = {}
    for map, operand in zip(maps, operands, strict=True):
        for result, size in zip(map.results, operand.sizes if map.results else (), strict=True):
            if (
                isinstance(result, AffineDimExpr)
                and extents.setdefault(result.position, size) != size
            ):
                raise Undefined("the operands of a linalg op disagree on a size")
    if len(extents) < maps[0].num_dims:
        raise Unsupported("a linalg op has a loop whose size no operand gives")
    return [extents[position] for position in range(len(extents))]


def structured(c: Compiler, op: Operation) -> None:
    machine, maps, terminator = c.machine, _maps(op) or (), op.regions[0].block.last_op
    assert terminator is not None
    body = c.region(op.regions[0], yields=terminator.operands[:])
    is_memory = [type.name == "memref" for type in op.operand_types]

    def compute(*operands: Value) -> list[Value]:
        extents = _extents(maps, operands)
        machine.expect(prod(extents) * (c.least_ops(op.regions[0]) + 4 * len(operands)))
        for point in points(list(map(range, extents))):
            machine.spend(4 * len(operands))
            cells: list[tuple[MemRef, int]] = []
            values: list[Value] = []
            for each, operand, is_read in zip(maps, operands, is_memory, strict=True):
                if is_read:
                    cells.append((operand, operand.address(each.eval(point, ()))))
                values.append(machine.read(*cells[-1]) if is_read else operand)
            results = c.call(body, values)
            for cell, result in zip(cells[len(cells) - len(results) :], results, strict=True):
                machine.write(*cell, result)
        return []

    c.define(op, compute)
