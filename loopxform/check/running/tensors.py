"""Tensors. Each is a buffer that no op writes, so the code for memrefs can read it."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute

from .memory import Buffer, Cells, Layout, MemRef, Snapshot, row_major
from .values import Value, token


@dataclass(frozen=True, repr=False)
class Tensor(Snapshot):
    view: MemRef

    @staticmethod
    def of(view: MemRef) -> "Tensor":
        """Return the contents of a row-major buffer, which nothing may write afterwards."""
        return Tensor("tensor", view.layout, view.buffer.element, view.buffer.cells, view)


def new_buffer(element: Attribute, shape: Sequence[int], cells: Cells | None = None) -> MemRef:
    """Return the buffer for a new tensor. Without `cells`, the caller writes every element."""
    cells = repeated([None]) if cells is None else cells
    layout = Layout(0, tuple(shape), row_major(shape))
    return MemRef.of(Buffer(layout, element, cells, "heap", "tensor"))


def repeated(values: Sequence[Value]) -> Cells:
    return Cells(lambda offset: values[offset % len(values)], token(values))
