"""The access model: which cells of a memref an op reads or writes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic

from xdsl.ir import Operation, SSAValue

from ..ir.expressions import Index
from .loop_like import OpT


@dataclass(frozen=True)
class Access:
    op: Operation
    memref: SSAValue
    subscripts: tuple[Index, ...]
    """The first cell that is touched."""
    stored: SSAValue | None = None
    """None for a load, which gives the cells as its one result."""
    extent: tuple[int, ...] = ()
    """How many cells are touched along the last dimensions. Along the others it is one."""


class AccessModel(ABC, Generic[OpT]):
    @abstractmethod
    def access(self, op: OpT) -> Access | None:
        """None if this op is no plain access. A model promises that the op has no other effect."""
