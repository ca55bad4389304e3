"""Memory that costs only what is touched."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NoReturn

from xdsl.ir import Attribute

from .values import Undefined, Value, refines, token


class Cells(dict[int, Value]):
    """The elements of a buffer by offset. One that was never written is made up when read."""

    def __init__(self, initial: Callable[[int], Value]) -> None:
        self.initial = initial

    def __missing__(self, offset: int) -> Value:
        value = self[offset] = self.initial(offset)
        return value


class Freed(Cells):
    def __missing__(self, *_: object) -> NoReturn:
        raise Undefined("memory is used after its lifetime")

    __setitem__ = __missing__


@dataclass(eq=False)
class Buffer:
    shape: tuple[int, ...]
    element: Attribute
    cells: Cells

    def free(self) -> None:
        self.cells = Freed(self.cells.initial)

    def position(self, offset: int) -> list[int]:
        return [
            offset // stride % (size or 1)
            for size, stride in zip(self.shape, row_major(self.shape), strict=True)
        ]


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in reversed(range(1, len(shape))):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return tuple(strides)


class OutOfBounds(Undefined):
    def __init__(self, view: "MemRef", axis: int, index: int) -> None:
        super().__init__(f"index {index} is out of bounds for a dimension of {view.sizes[axis]}")
        self.view, self.axis, self.index = view, axis, index


@dataclass(eq=False, slots=True)
class MemRef:
    buffer: Buffer
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def whole(buffer: Buffer) -> "MemRef":
        return MemRef(buffer, 0, buffer.shape, row_major(buffer.shape))

    def address(self, indices: Sequence[Value]) -> int:
        offset = self.offset
        for axis, index in enumerate(indices):
            if not 0 <= index < self.sizes[axis]:
                raise OutOfBounds(self, axis, index)
            offset += index * self.strides[axis]
        return offset

    def addresses(self) -> Iterator[int]:
        return map(self.address, product(*map(range, self.sizes)))

    def snapshot(self) -> int:
        """A token for the view and what was written to its buffer, but not for which buffer."""
        cells = self.buffer.cells
        written = sum(token(*x) for x in cells.items() if not refines(x[1], cells.initial(x[0])))
        return token(self.offset, self.sizes, self.strides, cells.initial(0), written)
