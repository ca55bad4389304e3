"""Builds `memref.subview` ops, with the result types that MLIR's verifier expects.

`redirect` moves an access from one memref to another.
"""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, StridedLayoutAttr
from xdsl.ir import Operation, SSAValue

from ..ir.affine_maps import ACCESSES, DYNAMIC, set_results
from ..ir.builder import Emitter
from ..ir.expressions import IndexExpr
from ..ir.integers import Int, constant_of


def layout_of(type: MemRefType) -> tuple[list[int | None], int | None]:
    """Return the strides and the offset of a strided or an identity layout. None is dynamic."""
    if isinstance(type.layout, StridedLayoutAttr):
        return list(type.layout.get_strides()), type.layout.get_offset()
    strides: list[int | None] = [1]
    for size in reversed(type.get_shape()):
        strides.append(None if size == DYNAMIC_INDEX else _times(strides[-1], size))
    return strides[-2::-1], 0


def with_any_offset(type: MemRefType) -> MemRefType:
    layout = StridedLayoutAttr(layout_of(type)[0], None)
    return MemRefType(type.element_type, type.get_shape(), layout, type.memory_space)


def subview(
    edit: Emitter,
    source: SSAValue,
    offsets: Sequence[Int],
    sizes: Sequence[Int],
    steps: Sequence[int] | None = None,
    kept: Sequence[int] | None = None,
) -> SSAValue:
    """Insert a view of `source` that has the dimensions in `kept`, or by default all of them."""
    type, axes = cast(MemRefType, source.type), range(len(sizes)) if kept is None else kept
    (strides, offset), steps = layout_of(type), steps or [1] * len(sizes)
    static = [
        [DYNAMIC if (n := constant_of(x)) is None else n for x in y] for y in (offsets, sizes)
    ]
    for start, stride in zip(static[0], strides, strict=True):
        distance = _times(None if start == DYNAMIC else start, stride)
        offset = None if offset is None or distance is None else offset + distance
    result = MemRefType(
        type.element_type,
        [DYNAMIC_INDEX if static[1][k] == DYNAMIC else static[1][k] for k in axes],
        StridedLayoutAttr([_times(strides[k], steps[k]) for k in axes], offset),
        type.memory_space,
    )
    dynamic = [[edit.value(x) for x in y if constant_of(x) is None] for y in (offsets, sizes)]
    op = memref.SubviewOp(source, dynamic[0], dynamic[1], [], static[0], static[1], steps, result)
    return edit.insert(op).result


def redirect(
    edit: Emitter, op: Operation, old: SSAValue, new: SSAValue, subscripts: Sequence[IndexExpr]
) -> None:
    """Make `op`, in which subscripts follow the memref `old`, access `new` at `subscripts`."""
    operands = list(op.operands)
    position, rank = operands.index(old), cast(MemRefType, old.type).get_num_dims()
    edit.watch(op)
    if isinstance(op, ACCESSES):
        op.operands[position] = new
        set_results(op, subscripts)
    else:
        operands[position : position + 1 + rank] = [new, *map(edit.before(op).value, subscripts)]
        op.operands = operands
    edit.rewriter.notify_op_modified(op)


def _times(a: int | None, b: int | None) -> int | None:
    if a == 0 or b == 0:
        return 0
    return None if a is None or b is None else a * b
