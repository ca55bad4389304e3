"""The part of a loop's model that builds new loops."""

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
    """Return a placeholder for a value that the rewrite will compute before the loop."""
    return Block(arg_types=[type]).args[0]


class LoopBuilder(ABC):
    """Lets transforms build loops of one op class. Add it to the bases of a `LoopLikeModel`."""

    is_affine: ClassVar[bool] = False
    """Whether the ops in such a loop need indices that are affine, and do not overflow."""

    def can_express(self, like: Loop, ranges: Sequence[Bounds]) -> bool:
        """Return whether a loop with these ranges can be built at the position of `like`."""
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
        """End `body` with a terminator that yields `yielded`, and insert a loop around it.

        `like` is the loop that the new one is derived from. `body` has one argument for each of
        `ranges`, and then one for each of `inits`. The caller copies the attributes.
        """

    def index(
        self, edit: Emitter, index: Index, type: Attribute, known: Known = by_definition
    ) -> Int:
        """Emit `index` in the form that the ops in such a loop need, such as an `affine.apply`."""
        return edit.ints(type).evaluate(index, known)

    def invariant(self, edit: Emitter, index: Index, type: Attribute) -> Index:
        """Prepare a loop-invariant `index` for use in the body. By default, compute it now."""
        return edit.ints(type).evaluate(index)

    def place_for_bounds(self, like: Loop) -> Operation:
        """Return the op before which new run-time bounds for `like` are computed."""
        return like.op
