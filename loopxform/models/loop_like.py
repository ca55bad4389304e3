"""The loop-like model: a loop's ranges, induction variables and slots."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeVar

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..ir.names import name_of
from ..ir.trip_count import Bounds

OpT = TypeVar("OpT", bound=Operation)


@dataclass(frozen=True)
class Slot:
    """A value that passes from trip to trip, in the four places where it appears."""

    init: SSAValue
    iter_arg: SSAValue
    yielded: SSAValue
    result: SSAValue


@dataclass(frozen=True)
class Loop:
    """A counted loop, which always ends. A snapshot: read it again after changing the op."""

    op: Operation
    induction_variable: BlockArgument
    """The first, if there are several."""
    slots: tuple[Slot, ...]
    bounds: Bounds | None = None
    """The range, if there is just one, and it is made of constants and IR values."""
    bound_operands: tuple[SSAValue, ...] = ()
    """The values that the bounds depend on."""
    _: KW_ONLY
    ranges: tuple[Bounds, ...] = ()
    """One per induction variable, in expressions if need be. `bounds` fills it in."""
    is_parallel: bool = False
    """Its trips may run in any order. It has no slots: its results are reductions."""

    def __post_init__(self) -> None:
        if self.bounds is not None:
            object.__setattr__(self, "ranges", (self.bounds,))

    @property
    def body(self) -> Block:
        return self.induction_variable.block

    @property
    def induction_variables(self) -> Sequence[BlockArgument]:
        first = self.induction_variable.index
        return self.body.args[first : first + max(len(self.ranges), 1)]

    @property
    def inits(self) -> list[SSAValue]:
        return [slot.init for slot in self.slots]

    @property
    def yielded(self) -> Sequence[SSAValue]:
        """What a trip gives to the slots, or to the reductions."""
        if self.is_parallel and self.body.last_op is not None:
            return self.body.last_op.operands[:]
        return [slot.yielded for slot in self.slots]


def loop_name(loop: Loop) -> str:
    return f"loop {name_of(loop.induction_variable, 'with an unnamed index')}"


class LoopLikeModel(ABC, Generic[OpT]):
    @abstractmethod
    def loop(self, op: OpT) -> Loop | None:
        """`op` as a counted loop, or None if it is not one that this model knows."""

    def why_not_counted(self, op: OpT) -> str | None:
        """Why `loop` gives None. None if that needs no remark, as for a while loop."""
        return f"the model of {op.name} does not read this one as a counted loop"

    def ties(self, op: OpT) -> Iterable[tuple[SSAValue, SSAValue]]:
        """Successor inputs that can only be removed together, whichever edges can be taken."""
        loop = self.loop(op)
        return ((slot.iter_arg, slot.result) for slot in loop.slots) if loop else ()


def slots_of(op: Operation, body: Block) -> tuple[Slot, ...]:
    """The slots of a loop whose last operands are its inits, as in scf and affine."""
    if not op.results:
        return ()
    assert body.last_op is not None
    inits = op.operands[len(op.operands) - len(op.results) :]
    return tuple(map(Slot, inits, body.args[1:], body.last_op.operands, op.results))
