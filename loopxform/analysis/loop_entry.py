"""Finds which ops of a for or while loop are certain to run once the loop is entered."""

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
    """It is False in the "after" region of a while loop, which the last iteration skips."""
    after: Operation | None
    """An earlier op in the loop that may not return, if there is one."""


def why_entry_is_unknown(op: Operation) -> Refusal | None:
    """Return a refusal if there is no way to test whether the loop runs at least once.

    For a counted loop, the bounds tell. A while loop always runs its "before" region.
    """
    model, loop = loop_model_of(op), loop_of(op)
    if model is None:
        return Refusal(f"{op_name(op)} is not a known loop op", is_obvious=True)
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
