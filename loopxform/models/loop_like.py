"""The model of a loop: its ranges, its induction variables and its loop-carried values."""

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
    """One loop-carried value: its init, its iter_arg, the value yielded for it, and its result."""

    init: SSAValue
    iter_arg: SSAValue
    yielded: SSAValue
    result: SSAValue


@dataclass(frozen=True)
class Loop:
    """A loop with bounds and a step, which always terminates.

    This is a snapshot of the op. After changing the op, get a new one with `loop_of`.
    """

    op: Operation
    induction_variable: BlockArgument
    """The induction variable, or the first one if the loop has several dimensions."""
    slots: tuple[Slot, ...]
    """The loop-carried values."""
    bounds: Bounds | None = None
    """The range of a one-dimensional loop whose bounds are constants or IR values, or else None."""
    bound_operands: tuple[SSAValue, ...] = ()
    """The values that the bounds depend on."""
    _: KW_ONLY
    ranges: tuple[Bounds, ...] = ()
    """The range of each induction variable. If `bounds` is given, this is set from it."""
    is_parallel: bool = False
    """Whether the iterations may run in any order. The results are then reductions, not `slots`."""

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
        """The values that one iteration passes to the iter_args, or to the reductions."""
        if self.is_parallel and self.body.last_op is not None:
            return self.body.last_op.operands[:]
        return [slot.yielded for slot in self.slots]


def loop_name(loop: Loop, index: BlockArgument | None = None) -> str:
    """Name `loop` in a message, by its first induction variable unless `index` is another."""
    index = index or loop.induction_variable
    return f"loop {name_of(index)}" if index.name_hint else "an unnamed loop"


class LoopLikeModel(ABC, Generic[OpT]):
    """Tells the passes how to read an op as a loop. Register it with `register_model`."""

    @abstractmethod
    def loop(self, op: OpT) -> Loop | None:
        """Return `op` as a counted loop, or None if this model cannot read it as one."""

    def why_not_counted(self, op: OpT) -> str | None:
        """Return the reason why `loop` returns None, or None if no remark is needed."""
        return f"the model of {op.name} does not describe this op as a counted loop"

    def ties(self, op: OpT) -> Iterable[tuple[SSAValue, SSAValue]]:
        """Return the pairs of block arguments and results that can only be removed together.

        A pair is tied even if no value can flow between the two, as in a loop that runs once.
        """
        loop = self.loop(op)
        return ((slot.iter_arg, slot.result) for slot in loop.slots) if loop else ()


def slots_of(op: Operation, body: Block) -> tuple[Slot, ...]:
    """Return the loop-carried values of a loop whose last operands are its inits, as in scf."""
    if not op.results:
        return ()
    assert body.last_op is not None
    inits = op.operands[len(op.operands) - len(op.results) :]
    return tuple(map(Slot, inits, body.args[1:], body.last_op.operands, op.results))
