"""Views of a memref: their layouts, and how their subscripts map to those of their source."""

from collections.abc import Sequence
from itertools import islice
from math import prod
from typing import cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    AnyFloat,
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    IntegerType,
    MemRefType,
    NoneAttr,
    ShapedType,
    StridedLayoutAttr,
)
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.utils.hints import isa

from .affine_maps import DYNAMIC
from .arithmetic import expression_of
from .expressions import Index, IndexExpr
from .integers import constant_of
from .names import op_name
from .properties import properties_of

_MOST_USES = 256
_DIMS = ("memref.dim", "tensor.dim")
DISTINCT_OBJECTS = "memref.distinct_objects"
PROMISES = ("memref.assume_alignment", DISTINCT_OBJECTS)
"""These views are their operand, with a promise about it."""
_SAME_SUBSCRIPTS = ("memref.cast", *PROMISES)
VIEWS = (
    *_SAME_SUBSCRIPTS,
    *("memref.collapse_shape", "memref.expand_shape", "memref.extract_strided_metadata"),
    *("memref.memory_space_cast", "memref.reinterpret_cast", "memref.subview"),
    *("memref.transpose", "memref.view", "vector.type_cast"),
)
REINTERPRETATIONS = ("memref.extract_strided_metadata", "memref.reinterpret_cast", "memref.view")


def element_bytes(type: Attribute) -> int | None:
    """Return the distance between adjacent elements, if it is the same on every target."""
    is_plain = isa(type, IntegerType | AnyFloat) and type.bitwidth in (8, 16, 32, 64)
    return cast(IntegerType, type).bitwidth // 8 if is_plain else None


def has_identity_layout(type: MemRefType) -> bool:
    if isinstance(type.layout, NoneAttr):
        return True
    return type.layout == AffineMapAttr(AffineMap.identity(type.get_num_dims()))


def is_memref(value: SSAValue) -> bool:
    return value.type.name in ("memref", "unranked_memref")


def source_of(view: SSAValue) -> SSAValue | None:
    """Return the memref that `view` is a view of, or None if it is not a view."""
    if not isinstance(view, OpResult) or op_name(view.op) not in VIEWS or not is_memref(view):
        return None
    return view.op.operands[view.index]


def views_down_to(memref: SSAValue) -> list[SSAValue]:
    """Return the buffer of `memref`, followed by each view on the way to `memref`."""
    views = [memref]
    while (source := source_of(views[-1])) is not None:
        views.append(source)
    return views[::-1]


def is_whole_buffer(memref: SSAValue) -> bool:
    """Return whether `memref` has all the elements of its buffer, with the same subscripts."""
    makers = (cast(Operation, view.owner) for view in views_down_to(memref)[1:])
    return all(op_name(op) in _SAME_SUBSCRIPTS for op in makers)


def source_subscripts(view: SSAValue, subscripts: Sequence[IndexExpr]) -> list[IndexExpr] | None:
    """Return the subscripts of the same element in the source of `view`, if they are affine."""
    source = source_of(view)
    if source is None or not isa(source.type, MemRefType) or not isa(view.type, MemRefType):
        return None
    op, shape = cast(Operation, view.owner), view.type.get_shape()
    match op_name(op):
        case name if name in _SAME_SUBSCRIPTS:
            return list(subscripts)
        case "memref.subview":
            return _of_subview(op, shape, subscripts)
        case "memref.transpose":
            axes = cast(AffineMapAttr, properties_of(op)["permutation"]).data.results
            positions = [cast(AffineDimExpr, axis).position for axis in axes]
            return [subscripts[positions.index(axis)] for axis in range(len(axes))]
        case "memref.expand_shape" if _are_static_within(groups(op), shape):
            return [
                IndexExpr.sum(subscripts[x] * prod(shape[x + 1 : group[-1] + 1]) for x in group)
                for group in groups(op)
            ]
        case "memref.collapse_shape" if subscripts:
            return _of_collapsed(groups(op), source.type.get_shape(), subscripts)
        case _:
            return None


def keeps_boxes(view: SSAValue) -> bool:
    """Return whether the corners of a box in `view` are the corners of a box in its source."""
    if not isinstance(view, OpResult) or op_name(view.op) == "memref.collapse_shape":
        return False
    is_subview = op_name(view.op) == "memref.subview"
    return not is_subview or all((x.constant or 0) > 0 for x in mixed_parts(view.op)[2])


def size_of(memref: SSAValue, axis: int) -> IndexExpr | None:
    """Return the size of a dimension, if its type or the op that made it gives that."""
    shape, op = cast(ShapedType, memref.type).get_shape(), memref.owner
    if shape[axis] != DYNAMIC_INDEX:
        return IndexExpr.of(shape[axis])
    name = op_name(op) if isinstance(op, Operation) else None
    if isinstance(op, Operation) and name in ("memref.alloc", "memref.alloca"):
        return IndexExpr.of(op.operands[shape[:axis].count(DYNAMIC_INDEX)])
    if isinstance(op, Operation) and name == "memref.subview":
        return mixed_parts(op)[1][kept[axis]] if len(kept := kept_axes(op)) == len(shape) else None
    return None


def same_size(value: OpResult) -> Index:
    """For a `dim` op, return one value that stands for all ops that ask for that size."""
    op = value.op
    if op.name not in _DIMS:
        return value
    shaped, axis = op.operands[0], constant_of(op.operands[1])
    if not isinstance(shaped.type, ShapedType) or axis not in range(shaped.type.get_num_dims()):
        return value
    return named_size(shaped, axis or 0) or value


def named_size(shaped: SSAValue, axis: int) -> Index | None:
    """Return `size_of`, or else the result of a `dim` op for that size, which may be anywhere."""
    users = (use.operation for use in islice(shaped.uses, _MOST_USES))
    dims = (x.results[0] for x in users if x.name in _DIMS and constant_of(x.operands[1]) == axis)
    return size_of(shaped, axis) or next(dims, None)


def has_unit_stride(type: MemRefType) -> bool:
    """Return whether the elements of a row are next to each other in memory."""
    if isinstance(type.layout, StridedLayoutAttr):
        return list(type.layout.get_strides())[-1:] in ([], [1])
    if isinstance(type.layout, AffineMapAttr):
        return type.layout.data == AffineMap.identity(type.get_num_dims())
    return True


def axes_with_unknown_strides(memref: SSAValue) -> list[int] | None:
    """Return them if elements never overlap while their subscripts on those axes stay the same."""
    if not isa(type := memref.type, MemRefType) or not isinstance(type.layout, StridedLayoutAttr):
        return None
    strides = type.layout.get_strides()
    shape = [1 if x is None else size for x, size in zip(strides, type.get_shape(), strict=True)]
    unknown = [axis for axis, stride in enumerate(strides) if stride is None]
    return unknown if unknown and _are_apart(strides, shape) else None


def static_part(op: Operation, name: str) -> Sequence[int]:
    return cast(DenseArrayBase[IntegerType], properties_of(op)[f"static_{name}"]).get_values()


def groups(op: Operation) -> list[list[int]]:
    reassociation = cast(ArrayAttr[ArrayAttr[IntegerAttr]], properties_of(op)["reassociation"])
    return [[axis.value.data for axis in group] for group in reassociation]


def kept_axes(subview: Operation) -> list[int]:
    """Return the dimensions of its source that a subview keeps. It may drop those of size 1.

    If there is a choice between adjacent dimensions, the strides in the result type decide.
    """
    source, result = subview.operands[0].type, cast(ShapedType, subview.results[0].type)
    sizes, steps = static_part(subview, "sizes"), static_part(subview, "strides")
    shape, kept = result.get_shape(), list[int]()
    for axis, size in enumerate(sizes):
        is_wanted = size != 1 or shape[len(kept) : len(kept) + 1] == (1,)
        if size == 1 and is_wanted and _ones(sizes[axis:]) > _ones(shape[len(kept) :]):
            stride, step = _stride(source, axis), steps[axis]
            stepped = None if stride is None or step == DYNAMIC else stride * step
            is_wanted = stepped == _stride(result, len(kept))
        if is_wanted:
            kept.append(axis)
    return kept


def _ones(sizes: Sequence[int]) -> int:
    """Return how many sizes at the start are 1."""
    return next((axis for axis, size in enumerate(sizes) if size != 1), len(sizes))


def _stride(type: object, axis: int) -> int | None:
    if not isa(type, MemRefType):
        return None
    if isinstance(type.layout, StridedLayoutAttr):
        return type.layout.get_strides()[axis]
    inner = type.get_shape()[axis + 1 :]
    return prod(inner) if has_identity_layout(type) and DYNAMIC_INDEX not in inner else None


def _of_subview(
    op: Operation, shape: Sequence[int], subscripts: Sequence[IndexExpr]
) -> list[IndexExpr] | None:
    element, _, strides = mixed_parts(op)
    if any(x.constant is None for x in strides) or len(kept := kept_axes(op)) != len(shape):
        return None
    sizes = static_part(op, "sizes")
    for axis, subscript in zip(kept, subscripts, strict=True):
        # Of two adjacent dimensions of size 1, either may be the one that is kept. That matters
        # for an access outside the view.
        is_ambiguous = list(sizes[axis : axis + 2]) == [1, 1] and len(kept) < len(sizes)
        if is_ambiguous and subscript.constant != 0:
            return None
        element[axis] += subscript * strides[axis]
    return element


def _are_static_within(groups: Sequence[Sequence[int]], shape: Sequence[int]) -> bool:
    """Whether all sizes but the outermost of each group are positive constants."""
    return all(shape[axis] > 0 for group in groups for axis in group[1:])


def _of_collapsed(
    groups: Sequence[Sequence[int]], shape: Sequence[int], subscripts: Sequence[IndexExpr]
) -> list[IndexExpr] | None:
    if not _are_static_within(groups, shape):
        return None
    element: list[IndexExpr] = []
    for group, subscript in zip(groups, subscripts, strict=True):
        # A leading dimension of size 1 may have any stride, so an access outside the view does not
        # carry into it.
        outermost = next((axis for axis in group if shape[axis] != 1), group[0])
        for axis in group:
            quotient = subscript // prod(shape[axis + 1 : group[-1] + 1])
            inner = quotient % shape[axis] if axis > outermost else IndexExpr.of(0)
            element.append(quotient if axis == outermost else inner)
    return element


def has_distinct_elements(memref: SSAValue) -> bool:
    """Return whether the layout shows that different subscripts are never the same element."""
    if not isa(memref.type, MemRefType):
        return False
    layout, shape = memref.type.layout, memref.type.get_shape()
    if isinstance(layout, StridedLayoutAttr):
        is_distinct = _are_apart(layout.get_strides(), shape)
    else:
        is_distinct = has_identity_layout(memref.type)
    while (source := source_of(memref)) is not None:
        if op_name(op := cast(Operation, memref.owner)) == "memref.reinterpret_cast":
            # MLIR checks its type against its static strides only, and uses the others as given.
            return is_distinct and _has_distinct_strides(op)
        memref = source
    return is_distinct


def _are_apart(strides: Sequence[int | None], shape: Sequence[int | None]) -> bool:
    axes = [(abs(x or 0), size) for x, size in zip(strides, shape, strict=True) if size != 1]
    span: float = 0
    for stride, size in sorted(axes, key=lambda axis: axis[0]):
        if stride <= span:
            return False
        span += float("inf") if size in (None, DYNAMIC_INDEX) else stride * ((size or 1) - 1)
    return True


def _has_distinct_strides(op: Operation) -> bool:
    """Return whether the operands of a `reinterpret_cast` keep its rows from overlapping."""
    _, sizes, strides = mixed_parts(op)
    if _are_apart([x.constant for x in strides], [x.constant for x in sizes]):
        return True
    if not strides[-1].constant:
        return False
    for outer, inner, size in zip(strides, strides[1:], sizes[1:], strict=False):
        product = outer.atom.owner if isinstance(outer.atom, SSAValue) else None
        spellings = [outer, expression_of(product) if isinstance(product, Operation) else None]
        if inner * size not in spellings and size * inner not in spellings:
            return False
    return True


def mixed_parts(op: Operation) -> list[list[IndexExpr]]:
    """Return the offsets, the sizes and the strides of a `subview` or a `reinterpret_cast`."""
    operands = iter(op.operands[1:])
    parts = (static_part(op, name) for name in ("offsets", "sizes", "strides"))
    return [[IndexExpr.of(next(operands) if x == DYNAMIC else x) for x in part] for part in parts]
