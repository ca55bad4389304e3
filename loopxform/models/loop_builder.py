"""The write side of a loop's model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..ir.builder import Emitter
from ..ir.expressions import Index
from ..ir.integers import INDEX, Int
from ..ir.intervals import Known, by_definition
from ..ir.trip_count import Bounds
from .loop_like import Loop


def run_time_value(type: Attribute = INDEX) -> SSAValue:
    """Stands in a plan for a value that the rewrite will compute, ahead of the loop."""
    return Block(arg_types=[type]).args[0]


class LoopBuilder(ABC):
    """Lets transforms make loops of one op class. Add it to the bases of a `LoopLikeModel`."""

    is_affine: ClassVar[bool] = False
    """Whether the ops in such a loop need indices that are affine, and do not overflow."""

    def can_express(self, like: Loop, ranges: Sequence[Bounds]) -> bool:
        """Whether an op that stands where `like` does can have these ranges."""
        return True

    @abstractmethod
    def build(
        self,
        edit: Emitter,
        like: Loop,
        ranges: Sequence[Bounds],
        inits: Sequence[SSAValue],
        body: Block,
        yielded: Sequence[SSAValue],
    ) -> Operation:
        """End `body` with a terminator that gives `yielded`, and insert a loop around it.

        `body` has an argument per range, then one per init. The caller copies the attributes.
        """

    def index(
        self, edit: Emitter, index: Index, type: Attribute, known: Known = by_definition
    ) -> Int:
        """Compute `index` as the ops in such a loop need it."""
        return edit.ints(type).evaluate(index, known)

    def invariant(self, edit: Emitter, index: Index, type: Attribute) -> Index:
        """`index` for use in a loop's body, where it would be a waste to compute it again."""
        return edit.ints(type).evaluate(index)

    def place_for_bounds(self, like: Loop) -> Operation:
        """The op ahead of which run-time bounds are computed from those of `like`."""
        return like.op
