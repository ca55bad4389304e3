"""The access model: which elements of a memref an op reads or writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from xdsl.ir import Operation, SSAValue

from ..ir.expressions import Index
from .loop_like import OpT


@dataclass(frozen=True)
class Access:
    """Describes an op that is exactly one load or one store, of a scalar or a vector."""

    op: Operation
    memref: SSAValue
    subscripts: tuple[Index, ...]
    """The subscripts of the first element that is accessed."""
    stored: SSAValue | None = None
    """The value that a store writes. It is None for a load, whose one result is the value read."""
    extent: tuple[int, ...] = ()
    """For a vector, how many elements are accessed along each of the last dimensions."""


@dataclass(frozen=True)
class Box:
    """Says that an op may read or write some elements of a memref, within a rectangular range.

    For example, `Box(op.target, is_write=True)` covers the whole memref, and
    `Box(op.source, offsets=(row, 0), sizes=(1, 64))` covers a read of 64 elements of one row.
    """

    memref: SSAValue
    is_write: bool = False
    offsets: Sequence[Index] | None = None
    """The lowest subscript in each dimension. By default, it is 0."""
    sizes: Sequence[Index | None] | None = None
    """How many subscripts are covered in each dimension. None means all up to the end."""
    overwrites: bool = False
    """For a write: whether the op always writes every element in the range, as a copy does."""


class AccessModel(Generic[OpT]):
    """Tells the passes what an op does to memory. Override `access` or `boxes`.

    Either one promises that the op has no other effect, and that it returns.
    """

    def access(self, op: OpT) -> Access | None:
        """Return the one load or store that `op` is, or None if it is anything else."""
        return None

    def boxes(self, op: OpT) -> Sequence[Box] | None:
        """Return all that `op` may read or write, or None if that is not known.

        This is asked only if `access` returns None.
        """
        return None
