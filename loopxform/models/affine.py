"""Models of the affine dialect."""

from collections.abc import Sequence

from xdsl.dialects import affine
from xdsl.ir import Operation

from ..affine_maps import bound_maps, constraints_of
from ..trip_count import Bounds
from .loop_like import Loop, LoopLikeModel, slots_of
from .region_branch import Edge, RegionBranchModel, branch_edges, loop_edges


class ForModel(LoopLikeModel[affine.ForOp], RegionBranchModel[affine.ForOp]):
    def loop(self, op: affine.ForOp) -> Loop | None:
        body = op.regions[0].first_block
        if body is None or body.next_block or not isinstance(body.last_op, affine.YieldOp):
            return None
        if op.step.value.data <= 0:
            return None
        lower, upper = bound_maps(op)
        lowers, uppers = lower.constants(), upper.constants()
        bounds = Bounds(max(lowers), min(uppers), op.step.value.data) if lowers and uppers else None
        operands = lower.used_operands() + upper.used_operands()
        return Loop(op, body.args[0], slots_of(op, body), bounds, operands)

    def edges(self, op: affine.ForOp) -> Sequence[Edge] | None:
        loop = self.loop(op)
        return loop_edges(loop) if loop else None


class IfModel(RegionBranchModel[affine.IfOp]):
    def edges(self, op: affine.IfOp) -> Sequence[Edge] | None:
        constraints, equalities = constraints_of(op)
        entered = op.regions
        if (values := constraints.constants()) is not None:
            holds = all(x == 0 if eq else x >= 0 for x, eq in zip(values, equalities, strict=True))
            entered = [op.regions[0 if holds else 1]]
        return branch_edges(op, entered, affine.YieldOp)


MODELS: dict[type[Operation], object] = {affine.ForOp: ForModel(), affine.IfOp: IfModel()}
