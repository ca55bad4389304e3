"""Sparse memory, which stores only the elements that a run accesses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NoReturn

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, StridedLayoutAttr
from xdsl.ir import Attribute
from xdsl.ir.affine import AffineMap
from xdsl.utils.hints import isa

from .values import Undefined, Unsupported, Value, points, token


class Cells(dict[int, Value]):
    """The elements of a buffer, by offset. One that was never written is generated when read."""

    def __init__(self, initial: Callable[[int], Value], origin: int) -> None:
        """Two `Cells` with the same `origin` generate the same initial values."""
        self.initial, self.origin = initial, origin

    def __missing__(self, offset: int) -> Value:
        value = self[offset] = self.initial(offset)
        return value


class Freed(Cells):
    def __missing__(self, *_: object) -> NoReturn:
        raise Undefined("memory is used after it was freed")

    __setitem__ = __missing__


@dataclass(frozen=True)
class Layout:
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    def position(self, address: int) -> list[int] | None:
        """Return the indices of the element at `address`, or None if it is outside the view."""
        indices, rest = [0] * len(self.sizes), address - self.offset
        for axis in sorted(range(len(indices)), key=lambda axis: -self.strides[axis]):
            if self.strides[axis] > 0 and self.sizes[axis] != 1:
                indices[axis], rest = divmod(rest, self.strides[axis])
        is_inside = all(0 <= x < size for x, size in zip(indices, self.sizes, strict=True))
        return indices if is_inside and not rest else None


@dataclass(eq=False)
class Buffer:
    layout: Layout
    element: Attribute
    cells: Cells
    kind: Literal["heap", "stack", "argument", "global", "constant"]
    name: str | None = None
    """The name in both versions. An allocation gets one when it first escapes the program."""
    address: int | None = None
    """The address in bytes, which is chosen when the program first asks for it."""

    def free(self) -> None:
        self.cells = Freed(self.cells.initial, self.cells.origin)

    @property
    def is_freed(self) -> bool:
        return isinstance(self.cells, Freed)

    def cell_name(self, address: int) -> str:
        name, position = self.name or "an allocation", self.layout.position(address)
        return f"{name} at offset {address}" if position is None else f"{name}{position}"


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in reversed(range(1, len(shape))):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return tuple(strides)


def declared_layout(type: MemRefType) -> tuple[int | None, Sequence[int | None]] | None:
    """Return the offset and the strides, with None for dynamic ones, or None for row-major."""
    layout, rank = type.layout, type.get_num_dims()
    if isinstance(layout, StridedLayoutAttr):
        return layout.get_offset(), layout.get_strides()
    if layout.name == "none" or layout == AffineMapAttr(AffineMap.identity(rank)):
        return None
    if isinstance(layout, AffineMapAttr) and (strided := as_strides(layout.data)):
        return strided
    raise Unsupported(f"the checker does not know the layout of {type}")


def as_strides(map: AffineMap) -> tuple[int, list[int]] | None:
    is_linear = not any(word in str(map) for word in ("div", "mod"))
    if map.num_symbols or len(map.results) != 1 or not is_linear:
        return None
    axes = range(map.num_dims)
    (offset,) = map.eval([0] * map.num_dims, ())
    return offset, [map.eval([int(x == axis) for x in axes], ())[0] - offset for axis in axes]


def layout_of(type: Attribute, shape: tuple[int, ...], padding: int = 0) -> Layout:
    """Return a layout for `type`.

    `padding` is added to each dynamic stride and offset, which exposes code that assumes their
    values.
    """
    declared = declared_layout(type) if isa(type, MemRefType) else None
    if declared is None:
        return Layout(0, shape, row_major(shape))
    offset, strides = declared
    fixed = zip(shape, strides, strict=True)
    span = 1 + sum(max(size - 1, 0) * abs(stride or 0) for size, stride in fixed)
    chosen = list(strides)
    for axis in reversed(range(len(shape))):
        if strides[axis] is None:
            chosen[axis] = span + padding
            span = (span + padding) * max(shape[axis], 1)
    return Layout(padding if offset is None else offset, shape, tuple(x or 0 for x in chosen))


class OutOfBounds(Undefined):
    def __init__(self, view: "MemRef", axis: int, index: int) -> None:
        super().__init__(
            f"index {index} is out of bounds for a dimension of size {view.sizes[axis]}"
        )
        self.view, self.axis, self.index = view, axis, index


@dataclass(eq=False, slots=True, repr=False)
class MemRef:
    buffer: Buffer
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    base: int = 0
    """The part of `offset` that the program cannot see, if it is inside another argument.
    """
    whole: Layout | None = None
    """The layout of the allocation, argument or global that this is a view of, if it is a view."""

    def viewed(self, offset: int, sizes: Sequence[int], strides: Sequence[int]) -> "MemRef":
        whole = self.whole or self.layout
        return MemRef(self.buffer, offset, tuple(sizes), tuple(strides), self.base, whole)

    @staticmethod
    def of(buffer: Buffer, layout: Layout | None = None) -> "MemRef":
        layout = layout or buffer.layout
        return MemRef(buffer, layout.offset, layout.sizes, layout.strides)

    @property
    def layout(self) -> Layout:
        return Layout(self.offset, self.sizes, self.strides)

    def address(self, indices: Sequence[Value]) -> int:
        offset = self.offset
        for axis, index in enumerate(indices):
            if not 0 <= index < self.sizes[axis]:
                raise OutOfBounds(self, axis, index)
            offset += index * self.strides[axis]
        return offset

    def addresses(self) -> Iterator[int]:
        return map(self.address, points(list(map(range, self.sizes))))

    @property
    def ends(self) -> tuple[int, int]:
        """Return the offsets of the lowest element and of the highest."""
        spans = [max(n - 1, 0) * stride for n, stride in zip(self.sizes, self.strides, strict=True)]
        below, above = sum(x for x in spans if x < 0), sum(x for x in spans if x > 0)
        return self.offset + below, self.offset + above

    def __repr__(self) -> str:
        return f"{self.buffer.name} {self.layout}"


@dataclass(frozen=True, repr=False)
class Snapshot:
    """A view and its contents at the moment when it was returned or passed to external code."""

    name: str
    layout: Layout
    element: Attribute
    cells: Cells

    @cached_property
    def contents(self) -> int:
        """Return a hash of the layout and the contents, which ignores the buffer's identity."""
        cells = self.cells
        written = (token(*x) for x in cells.items() if repr(x[1]) != repr(cells.initial(x[0])))
        return token(self.layout, cells.origin, sum(written))

    def __repr__(self) -> str:
        return f"{self.name} {self.contents}"
