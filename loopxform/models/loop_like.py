"""The loop-like model: a loop's bounds, induction variable and carried values."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..trip_count import Bounds

OpT = TypeVar("OpT", bound=Operation)


@dataclass(frozen=True)
class Slot:
    """One carried value, in the four places where it appears."""

    init: SSAValue
    iter_arg: SSAValue
    yielded: SSAValue
    result: SSAValue


@dataclass(frozen=True)
class Loop:
    """A counted loop, which always ends. A snapshot: read it again after changing the op."""

    op: Operation
    induction_variable: BlockArgument
    slots: tuple[Slot, ...]
    bounds: Bounds | None = None
    """None if the op has to compute them, as from an affine map with operands."""
    bound_operands: tuple[SSAValue, ...] = ()
    """The values that the bounds depend on."""

    @property
    def body(self) -> Block:
        return self.induction_variable.block


class LoopLikeModel(ABC, Generic[OpT]):
    @abstractmethod
    def loop(self, op: OpT) -> Loop | None:
        """`op` as a counted loop, or None if it is not one that this model knows."""

    def ties(self, op: OpT) -> Iterable[tuple[SSAValue, SSAValue]]:
        """Successor inputs that can only be removed together, whichever edges can be taken."""
        loop = self.loop(op)
        return ((slot.iter_arg, slot.result) for slot in loop.slots) if loop else ()


def slots_of(op: Operation, body: Block) -> tuple[Slot, ...]:
    """The slots of a loop whose last operands are its inits, as in scf and affine."""
    assert body.last_op is not None
    inits = op.operands[len(op.operands) - len(op.results) :]
    return tuple(map(Slot, inits, body.args[1:], body.last_op.operands, op.results))
