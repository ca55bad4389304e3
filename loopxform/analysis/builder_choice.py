"""Chooses the kind of op that a new loop is built as."""

from collections.abc import Sequence

from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..ir.trip_count import Bounds
from ..lowering.affine import why_not_lowerable
from ..lowering.from_zero import CountingFromZero
from ..lowering.leaving_affine import LeavingAffine
from ..models import Loop, LoopBuilder
from ..models.registry import builder_of


def own_builder(loop: Loop) -> LoopBuilder | Refusal:
    if not loop.ranges:
        return Refusal(f"the model of {loop.op.name} gives no bounds")
    missing = f"the model of {loop.op.name} cannot build loops: it is not a LoopBuilder"
    return builder_of(loop.op) or Refusal(missing)


def builder_for(
    like: Loop, ranges: Sequence[Bounds], *, affine_indices: bool = True
) -> LoopBuilder | Refusal:
    """Return a builder for a loop over `ranges` that replaces `like`, or a refusal.

    The new loop is the same kind of op if possible. An affine loop otherwise becomes an scf loop.
    Pass `affine_indices=False` if the old indices are not an affine function of the new ones.
    """
    if isinstance(own := own_builder(like), Refusal):
        return own
    if (affine_indices or not own.is_affine) and own.can_express(like, ranges):
        return own
    if not own.is_affine and CountingFromZero(own).can_express(like, ranges):
        return CountingFromZero(own)
    if not own.is_affine or not LeavingAffine(own).can_express(like, ranges):
        return Refusal(f"{like.op.name} cannot have the bounds that the new loop needs")
    context = "the new loop cannot be affine, but "
    if refusal := why_not_lowerable(walk(like.op), context):
        return refusal
    return LeavingAffine(own)


def leaves_affine(builder: LoopBuilder) -> bool:
    return isinstance(builder, LeavingAffine)
