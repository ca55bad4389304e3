"""Models of the scf dialect."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ..integers import constant_of
from ..trip_count import Bounds
from .loop_like import Loop, LoopLikeModel, slots_of
from .region_branch import Edge, RegionBranchModel, branch_edges, loop_edges

UNSIGNED = "unsignedCmp"


class ForModel(LoopLikeModel[scf.ForOp], RegionBranchModel[scf.ForOp]):
    def loop(self, op: scf.ForOp) -> Loop | None:
        body = op.regions[0].block
        if not isinstance(body.last_op, scf.YieldOp):
            return None
        lower, upper, step = op.operands[:3]
        bounds = Bounds(lower, upper, step, lower.type, UNSIGNED in op.attributes)
        return Loop(op, body.args[0], slots_of(op, body), bounds, (lower, upper, step))

    def edges(self, op: scf.ForOp) -> Sequence[Edge] | None:
        loop = self.loop(op)
        return loop_edges(loop) if loop else None


class WhileModel(LoopLikeModel[scf.WhileOp], RegionBranchModel[scf.WhileOp]):
    """Inits and yields feed the before region. The condition feeds the after region and results."""

    def loop(self, op: scf.WhileOp) -> None:
        return None

    def ties(self, op: scf.WhileOp) -> Iterable[tuple[SSAValue, SSAValue]]:
        return zip(op.after_region.block.args, op.results, strict=True)

    def edges(self, op: scf.WhileOp) -> Sequence[Edge] | None:
        before, after = op.regions
        condition, back = before.block.last_op, after.block.last_op
        if not isinstance(condition, scf.ConditionOp) or not isinstance(back, scf.YieldOp):
            return None
        edges = [Edge(op, before, before.block.args), Edge(back, before, before.block.args)]
        known = constant_of(condition.operands[0])
        if known != 0:
            edges.append(Edge(condition, after, after.block.args, first_operand=1))
        if not known:
            edges.append(Edge(condition, op, op.results, first_operand=1))
        return edges


class IfModel(RegionBranchModel[scf.IfOp]):
    def edges(self, op: scf.IfOp) -> Sequence[Edge] | None:
        known = constant_of(op.cond)
        entered = op.regions if known is None else [op.regions[0 if known else 1]]
        return branch_edges(op, entered, scf.YieldOp)


class IndexSwitchModel(RegionBranchModel[scf.IndexSwitchOp]):
    def edges(self, op: scf.IndexSwitchOp) -> Sequence[Edge] | None:
        known = constant_of(op.arg)
        cases = dict(zip(op.cases.get_values(), op.case_regions, strict=True))
        entered = op.regions if known is None else [cases.get(known, op.default_region)]
        return branch_edges(op, entered, scf.YieldOp)


class ExecuteRegionModel(RegionBranchModel[scf.ExecuteRegionOp]):
    def edges(self, op: scf.ExecuteRegionOp) -> Sequence[Edge] | None:
        return branch_edges(op, op.regions, scf.YieldOp)


MODELS: dict[type[Operation], object] = {
    scf.ForOp: ForModel(),
    scf.WhileOp: WhileModel(),
    scf.IfOp: IfModel(),
    scf.IndexSwitchOp: IndexSwitchModel(),
    scf.ExecuteRegionOp: ExecuteRegionModel(),
}
