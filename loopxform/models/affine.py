"""Models of the affine dialect."""

from xdsl.dialects import affine

from ..affine_maps import bound_maps
from ..trip_count import Bounds
from .loop_like import Loop, LoopLikeModel, slots_of


class ForModel(LoopLikeModel[affine.ForOp]):
    def loop(self, op: affine.ForOp) -> Loop | None:
        body = op.regions[0].first_block
        if body is None or body.next_block or not isinstance(body.last_op, affine.YieldOp):
            return None
        lower, upper = bound_maps(op)
        lowers, uppers = lower.constants(), upper.constants()
        bounds = Bounds(max(lowers), min(uppers), op.step.value.data) if lowers and uppers else None
        operands = lower.used_operands() + upper.used_operands()
        return Loop(op, body.args[0], slots_of(op, body), bounds, operands)


LOOP_LIKE = {affine.ForOp: ForModel()}
