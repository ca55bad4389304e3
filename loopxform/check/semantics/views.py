"""Ops that make or inspect a view of a memref, without accessing its memory."""

from collections.abc import Iterator, Sequence
from itertools import combinations, zip_longest
from math import prod
from typing import TypeAlias, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    MemRefType,
)
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from ...ir.affine_maps import DYNAMIC
from ...ir.properties import properties_of
from ...ir.views import element_bytes, groups, kept_axes, static_part
from ..running.compiler import Compiler, Semantics
from ..running.memory import MemRef, OutOfBounds, declared_layout, row_major
from ..running.values import Undefined, Unsupported, Value, signed

POINTER = "memref.extract_aligned_pointer_as_index"
_Layout: TypeAlias = tuple[list[int], list[int], list[int]]


def mixed(static: Sequence[int], dynamic: Iterator[Value], marker: int = DYNAMIC) -> list[int]:
    """Return `static`, with each marker replaced by the next value of `dynamic`.

    The `or` raises `Undefined` if that value is poison.
    """
    return [(next(dynamic) or 0) if number == marker else number for number in static]


def layout_parts(op: Operation, operands: Sequence[Value]) -> _Layout:
    dynamic = iter(operands)
    offsets, sizes, strides = (
        mixed(static_part(op, x), dynamic) for x in ("offsets", "sizes", "strides")
    )
    return offsets, sizes, strides


def _subview(c: Compiler, op: Operation) -> None:
    kept, shape = kept_axes(op), cast(MemRefType, op.operands[0].type).get_shape()
    is_static = len(op.operands) == 1 and DYNAMIC_INDEX not in shape

    def compute(source: MemRef, *operands: Value) -> list[Value]:
        offsets, sizes, strides = layout_parts(op, operands)
        if any(size < 0 for size in sizes):
            raise Undefined("a subview has a negative size")
        start = source.offset + sum(o * s for o, s in zip(offsets, source.strides, strict=True))
        if all(sizes):
            c.machine.address(source, offsets)
            ends = [o + (n - 1) * s for o, n, s in zip(offsets, sizes, strides, strict=True)]
            try:
                c.machine.address(source, ends)
            except OutOfBounds:
                # xDSL's stencils take a subview that is too large for its source, and access only
                # a part of it. With a run-time size, it is the inputs that do not fit.
                if not (is_static and c.machine.state.inputs.may_leave_views):
                    raise
                c.machine.state.left_a_view = True
        steps = tuple(strides[axis] * source.strides[axis] for axis in kept)
        return [source.viewed(start, tuple(sizes[axis] for axis in kept), steps)]

    c.define(op, compute)


def _reinterpret_cast(c: Compiler, op: Operation) -> None:
    def compute(source: MemRef, *operands: Value) -> list[Value]:
        (offset,), sizes, strides = layout_parts(op, operands)
        return [source.viewed(source.base + offset, sizes, strides)]

    c.define(op, compute)


def _collapse_shape(c: Compiler, op: Operation) -> None:
    def compute(source: MemRef) -> list[Value]:
        sizes, strides = list[int](), list[int]()
        for group in groups(op):
            axes = [axis for axis in group if source.sizes[axis] != 1] or group
            shape = [source.sizes[axis] for axis in axes]
            stride = source.strides[axes[-1]]
            if all(shape) and [source.strides[x] for x in axes] != [
                stride * x for x in row_major(shape)
            ]:
                raise Unsupported("memref.collapse_shape of dimensions that are not contiguous")
            sizes.append(prod(shape))
            strides.append(stride)
        return [source.viewed(source.offset, tuple(sizes), tuple(strides))]

    c.define(op, compute)


def _expand_shape(c: Compiler, op: Operation) -> None:
    def compute(source: MemRef, *operands: Value) -> list[Value]:
        sizes, strides = mixed(static_part(op, "output_shape"), iter(operands)), list[int]()
        for group, size, stride in zip(groups(op), source.sizes, source.strides, strict=True):
            shape = [sizes[axis] for axis in group]
            if prod(shape) != size:
                raise Undefined("memref.expand_shape changes the number of elements")
            strides += (stride * x for x in row_major(shape))
        return [source.viewed(source.offset, tuple(sizes), tuple(strides or [1] * len(sizes)))]

    c.define(op, compute)


def _transpose(c: Compiler, op: Operation) -> None:
    permutation = cast(AffineMapAttr, properties_of(op)["permutation"]).data

    def compute(source: MemRef) -> list[Value]:
        sizes, strides = (permutation.eval(x, ()) for x in (source.sizes, source.strides))
        return [source.viewed(source.offset, sizes, strides)]

    c.define(op, compute)


def _distinct_objects(c: Compiler, op: Operation) -> None:
    def overlap(a: MemRef, b: MemRef) -> bool:
        if a.buffer is not b.buffer or a.ends[1] < b.ends[0] or b.ends[1] < a.ends[0]:
            return False
        # Going through both at once finds an overlap early, if the views start close together.
        in_a, in_b = set[int | None](), set[int | None]()
        for x, y in zip_longest(a.addresses(), b.addresses()):
            c.machine.spend(1)
            in_a.add(x)
            in_b.add(y)
            if x in in_b or y in in_a:
                return True
        return False

    def compute(*views: MemRef) -> list[Value]:
        if any(overlap(a, b) for a, b in combinations(views, 2)):
            raise Undefined("the operands of memref.distinct_objects overlap")
        return list(views)

    c.define(op, compute)


def dim(source: MemRef, axis: Value) -> list[Value]:
    if not 0 <= axis < len(source.sizes):
        raise Undefined(f"a memref has no dimension {axis}")
    return [source.sizes[axis]]


def _metadata(source: MemRef) -> list[Value]:
    return [
        source.viewed(source.base, (), ()),
        source.offset - source.base,
        *source.sizes,
        *source.strides,
    ]


def _pointer(c: Compiler, op: Operation) -> None:
    def compute(source: MemRef) -> list[Value]:
        size = element_bytes(source.buffer.element) or 8
        return [signed(c.machine.state.address_of(source.buffer) + size * source.base, 64)]

    c.define(op, compute)


def _rank(source: MemRef) -> list[Value]:
    return [len(source.sizes)]


def _has_layout(view: MemRef, type: MemRefType) -> bool:
    offset, strides = declared_layout(type) or (0, row_major(view.sizes))
    axes = zip(view.sizes, view.strides, strides, strict=True)
    has_strides = all(size == 1 or wanted in (None, stride) for size, stride, wanted in axes)
    return not all(view.sizes) or (has_strides and offset in (None, view.offset - view.base))


def _same_view(c: Compiler, op: Operation) -> None:
    type = op.results[0].type if op.results else None
    shape = type.get_shape() if isa(type, MemRefType) else None

    def compute(source: MemRef) -> list[Value]:
        fits = shape is None or (
            len(shape) == len(source.sizes)
            and all(n in (size, DYNAMIC_INDEX) for n, size in zip(shape, source.sizes, strict=True))
        )
        if not fits:
            raise Undefined("a memref is cast to a shape that it does not have")
        if isa(type, MemRefType) and not _has_layout(source, type):
            raise Undefined("a memref is cast to a layout that it does not have")
        return [source] * len(op.results)

    c.define(op, compute)


SEMANTICS: dict[str, Semantics] = {
    "memref.subview": _subview,
    "memref.reinterpret_cast": _reinterpret_cast,
    "memref.collapse_shape": _collapse_shape,
    "memref.expand_shape": _expand_shape,
    "memref.transpose": _transpose,
    "memref.distinct_objects": _distinct_objects,
    "memref.dim": lambda c, op: c.define(op, dim),
    POINTER: _pointer,
    "memref.rank": lambda c, op: c.define(op, _rank),
    "memref.extract_strided_metadata": lambda c, op: c.define(op, _metadata),
    **dict.fromkeys(
        ("memref.cast", "memref.memory_space_cast", "memref.assume_alignment"), _same_view
    ),
}
