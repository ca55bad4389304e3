"""The interface that tells where in the old nest an iteration of the merged loop is."""

from abc import ABC, abstractmethod
from collections.abc import Container

from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ...ir.builder import Emitter
from ...ir.effects import may_trap
from ...ir.integers import Int
from ...ir.traversal import is_defined_in
from .merged_slots import MergedSlots
from .plan import MergePlan


class Position(ABC):
    """Emits the conditions that say when each old loop starts, runs and ends.

    A `level` is the position of a loop in the band. New ops go at the end of the merged body.
    """

    def __init__(self, outside: Emitter, band: MergePlan, slots: MergedSlots) -> None:
        self.outside, self.band, self.slots = outside, band, slots
        self.inside = outside.at(InsertPoint.at_end(slots.body))
        self.replacements: dict[SSAValue, SSAValue] = {}
        """The new value for each old block argument and result that has been handled so far."""

    @abstractmethod
    def reached(self, level: int) -> Int:
        """Return whether this iteration runs the body of the loop at `level`."""

    @abstractmethod
    def enters(self, level: int) -> Int:
        """Return whether the loop at `level` starts in this iteration, even if it is empty."""

    @abstractmethod
    def leaves(self, level: int) -> Int:
        """Return whether the loop at `level` ends in this iteration."""

    @abstractmethod
    def repeats(self, op: Operation, level: int) -> bool:
        """Return whether a side-effect-free op before that loop should run in every iteration."""

    def is_safe_early(self, op: Operation) -> bool:
        """Return whether `op` is safe to run while the values defined in the band are poison."""
        root = self.band.loops[0].op
        shaped = (value for value in op.operands if isinstance(value.type, ShapedType))
        return not may_trap(op) and not any(
            is_defined_in(value, root) or self.slots.body.is_ancestor(value.owner)
            for value in shaped
        )

    def used_indices(self, needed: Container[SSAValue]) -> dict[SSAValue, SSAValue]:
        """Compute the old indices that have a use or are `needed`, unless they are iter_args."""
        return {}

    def advance(self) -> None:  # noqa: B027
        """Emit the ops that advance the position to the next iteration."""
