"""The model of the DMA ops of memref and affine.

A transfer may happen at any time between its `dma_start` and its `dma_wait`, so both ops count as
making it. An op whose partner is not close to it in the same block has an unknown effect.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, cast

from xdsl.dialects.builtin import AffineMapAttr, MemRefType
from xdsl.ir import Operation, SSAValue

from ..ir.affine_maps import AppliedMap
from ..ir.expressions import IndexExpr
from ..ir.names import op_name
from ..ir.properties import properties_of
from ..ir.views import has_unit_stride, is_memref
from .access import AccessModel, Box

_MOST_OPS_BETWEEN = 256


class _Place(NamedTuple):
    memref: SSAValue
    subscripts: list[IndexExpr]


class DmaModel(AccessModel[Operation]):
    def boxes(self, op: Operation) -> Sequence[Box] | None:
        if (partner := _partner(op)) is None:
            return None
        (source, target, tag), counts = _places(op if _is_start(op) else partner)
        boxes = [_box(source, False, counts), _box(target, True, counts)]
        tag_box = Box(tag.memref, True, tag.subscripts, [1] * len(tag.subscripts))
        return [*filter(None, boxes), tag_box] if all(boxes) else None


def _is_start(op: Operation) -> bool:
    return op_name(op).endswith("start")


def _partner(op: Operation) -> Operation | None:
    """Return the `dma_wait` of a `dma_start`, or the other way round."""
    other, tag = op, _places(op)[0][-1]
    for _ in range(_MOST_OPS_BETWEEN):
        if (other := other.next_op if _is_start(op) else other.prev_op) is None:
            break
        if op_name(other).endswith((".dma_start", ".dma_wait")) and _places(other)[0][-1] == tag:
            return other if _is_start(other) != _is_start(op) else None
    return None


def _places(op: Operation) -> tuple[list[_Place], list[SSAValue]]:
    """Return each memref with its subscripts, and then the element count and any stride."""
    operands, places, counts = op.operands[:], list[_Place](), list[SSAValue]()
    starts = [k for k, operand in enumerate(operands) if is_memref(operand)]
    names = ("src_map", "dst_map", "tag_map")[-len(starts) :]
    for name, (start, end) in zip(names, pairwise([*starts, len(operands)]), strict=False):
        memref, *indices = operands[start:end]
        count = cast(MemRefType, memref.type).get_num_dims()
        subscripts = list(map(IndexExpr.of, indices[:count]))
        if op_name(op).startswith("affine."):
            affine_map = cast(AffineMapAttr, properties_of(op)[name]).data
            count = affine_map.num_dims + affine_map.num_symbols
            subscripts = AppliedMap(affine_map, indices[:count]).expressions()
        places.append(_Place(memref, subscripts))
        counts += indices[count:]
    return places, counts


def _box(place: _Place, is_write: bool, counts: Sequence[SSAValue]) -> Box | None:
    """A transfer runs through memory in a line, so it stays in a box only if it stays in a row."""
    type, (count, *stride) = cast(MemRefType, place.memref.type), counts
    *rows, column = place.subscripts or [IndexExpr.of(0)]
    end = (column + count).constant
    is_in_row = not rows or (end is not None and end <= type.get_shape()[-1])
    if is_in_row and not stride and has_unit_stride(type):
        return Box(place.memref, is_write, place.subscripts, [*[1] * len(rows), count])
    # The elements of a memref without a layout are all the memory between its first and its last.
    return Box(place.memref, is_write) if type.layout.name == "none" else None
