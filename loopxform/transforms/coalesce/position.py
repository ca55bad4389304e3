"""Where in the band a trip of the merged loop is: all that the layout has to ask."""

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
    """A level is a loop's place in the band. All ops go at the end of the merged body so far."""

    def __init__(self, outside: Emitter, band: MergePlan, slots: MergedSlots) -> None:
        self.outside, self.band, self.slots = outside, band, slots
        self.inside = outside.at(InsertPoint.at_end(slots.body))
        self.replacements: dict[SSAValue, SSAValue] = {}
        """What the old block arguments and results have become, as far as the layout has got."""

    @abstractmethod
    def reached(self, level: int) -> Int:
        """Whether this trip is in the body of that loop."""

    @abstractmethod
    def enters(self, level: int) -> Int:
        """Whether that loop, even if it is empty, starts on this trip."""

    @abstractmethod
    def leaves(self, level: int) -> Int:
        """Whether it ends on this trip."""

    @abstractmethod
    def repeats(self, op: Operation, level: int) -> bool:
        """Whether an effect-free op ahead of that loop is to run on every trip."""

    def is_safe_early(self, op: Operation) -> bool:
        """Whether `op` can run while the values from the band are still poison."""
        root = self.band.loops[0].op
        shaped = (value for value in op.operands if isinstance(value.type, ShapedType))
        return not may_trap(op) and not any(
            is_defined_in(value, root) or self.slots.body.is_ancestor(value.owner)
            for value in shaped
        )

    def used_indices(self, needed: Container[SSAValue]) -> dict[SSAValue, SSAValue]:
        """The induction variables that are no slots, if they have a use or are `needed`."""
        return {}

    def advance(self) -> None:  # noqa: B027
        """Prepare the following trip."""
