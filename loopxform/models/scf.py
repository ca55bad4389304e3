"""Models of the scf dialect."""

from xdsl.dialects import scf
from xdsl.ir import Operation

from ..trip_count import Bounds
from .loop_like import Loop, LoopLikeModel, slots_of

UNSIGNED = "unsignedCmp"


def is_unsigned(op: Operation) -> bool:
    return UNSIGNED in op.attributes


class ForModel(LoopLikeModel[scf.ForOp]):
    def loop(self, op: scf.ForOp) -> Loop | None:
        body = op.regions[0].block
        if not isinstance(body.last_op, scf.YieldOp):
            return None
        lower, upper, step = op.operands[:3]
        bounds = Bounds(lower, upper, step, lower.type, is_unsigned(op))
        return Loop(op, body.args[0], slots_of(op, body), bounds, (lower, upper, step))


LOOP_LIKE = {scf.ForOp: ForModel()}
