"""Which ops of a loop, counted or not, run as soon as it has a trip."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Operation

from ..ir.mlir_traits import is_isolated
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..models import loop_of
from ..models.registry import loop_model_of
from .memory.effects import may_not_return


@dataclass(frozen=True)
class Place:
    op: Operation
    runs_in_every_iteration: bool
    """False in the second region of a while loop, which the last trip does not reach."""
    after: Operation | None
    """An op ahead of it that may not return."""


def why_entry_is_unknown(op: Operation) -> Refusal | None:
    """A counted loop has a trip if its bounds say so, and a while loop always starts one."""
    model, loop = loop_model_of(op), loop_of(op)
    if model is None:
        return Refusal(f"{op_name(op)} has no loop model", is_obvious=True)
    if is_isolated(op):
        return Refusal(f"{op.name} is isolated from above")
    if loop is None and op.name != "scf.while":
        return Refusal(model.why_not_counted(op) or f"{op.name} is not a counted loop")
    if loop and not loop.ranges:
        return Refusal(f"the model of {op.name} gives no bounds")
    return None


def places_in(loop: Operation) -> Iterator[Place]:
    after: Operation | None = None
    for region in loop.regions:
        for op in region.block.ops:
            yield Place(op, region is loop.regions[0], after)
            if after is None and may_not_return(op):
                after = op
