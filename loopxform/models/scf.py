"""Models of the scf dialect."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import scf
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from ..ir.builder import Emitter
from ..ir.editing import block_like
from ..ir.integers import constant_of
from ..ir.trip_count import Bounds
from .loop_builder import LoopBuilder
from .loop_like import Loop, LoopLikeModel, slots_of
from .ranges import Ranges
from .region_branch import Edge, RegionBranchModel, branch_edges, loop_edges
from .registry import register_model

UNSIGNED = "unsignedCmp"
POSITIVE_STEP = "positive_step"
"""An attribute on the increment of a while loop's counter, which says that its step is positive."""


def build_for(
    edit: Emitter,
    bounds: Bounds,
    inits: Sequence[SSAValue],
    body: Block,
    yielded: Sequence[SSAValue],
) -> Operation:
    operands = [edit.value(x, bounds.type) for x in (bounds.lower, bounds.upper, bounds.step)]
    edit.at(InsertPoint.at_end(body)).insert(scf.YieldOp.create(operands=yielded))
    op = scf.ForOp.create(
        operands=[*operands, *inits],
        result_types=[init.type for init in inits],
        attributes={UNSIGNED: UnitAttr()} if bounds.unsigned else {},
        regions=[Region(body)],
    )
    return edit.insert(op)


def build_while(
    edit: Emitter, inits: Sequence[SSAValue], flag: BlockArgument, yielded: Sequence[SSAValue]
) -> Operation:
    """Build an `scf.while` whose body is the block of `flag`. It runs while `flag` is true."""
    body = flag.block
    before = block_like(body.args)
    condition = scf.ConditionOp.create(operands=[before.args[flag.index], *before.args])
    edit.at(InsertPoint.at_end(before)).insert(condition)
    edit.at(InsertPoint.at_end(body)).insert(scf.YieldOp.create(operands=yielded))
    regions = (Region(before), Region(body))
    op = scf.WhileOp.create(operands=inits, result_types=body.arg_types, regions=regions)
    return edit.insert(op)


class ForModel(LoopLikeModel[scf.ForOp], RegionBranchModel[scf.ForOp], LoopBuilder):
    def loop(self, op: scf.ForOp) -> Loop | None:
        body = op.regions[0].block
        if not isinstance(body.last_op, scf.YieldOp):
            return None
        lower, upper, step = op.operands[:3]
        unsigned = UNSIGNED in op.attributes
        bounds = Bounds(lower, upper, step, lower.type, unsigned, known=Ranges(op))
        return Loop(op, body.args[0], slots_of(op, body), bounds, (lower, upper, step))

    def build(
        self,
        edit: Emitter,
        like: Loop,
        ranges: Sequence[Bounds],
        inits: Sequence[SSAValue],
        body: Block,
        yielded: Sequence[SSAValue],
    ) -> Operation:
        return build_for(edit, ranges[0], inits, body, yielded)

    def edges(self, op: scf.ForOp) -> Sequence[Edge] | None:
        loop = self.loop(op)
        return loop_edges(loop) if loop else None


class ParallelModel(LoopLikeModel[scf.ParallelOp], LoopBuilder):
    def loop(self, op: scf.ParallelOp) -> Loop | None:
        body, known = op.body.block, Ranges(op)
        if not body.args or not isinstance(body.last_op, scf.ReduceOp):
            return None
        triples = zip(op.lowerBound, op.upperBound, op.step, strict=True)
        ranges = tuple(Bounds(*triple, known=known) for triple in triples)
        operands = (*op.lowerBound, *op.upperBound, *op.step)
        return Loop(op, body.args[0], (), None, operands, ranges=ranges, is_parallel=True)

    def build(
        self,
        edit: Emitter,
        like: Loop,
        ranges: Sequence[Bounds],
        inits: Sequence[SSAValue],
        body: Block,
        yielded: Sequence[SSAValue],
    ) -> Operation:
        """Build an `scf.parallel` with the reductions of `like`, and by default its inits too."""
        assert isinstance(like.op, scf.ParallelOp)
        assert like.body.last_op is not None
        reduce = like.body.last_op.clone()
        reduce.operands = yielded
        edit.rewriter.insert(reduce, InsertPoint.at_end(body))
        lowers = [edit.value(bounds.lower) for bounds in ranges]
        uppers = [edit.value(bounds.upper) for bounds in ranges]
        steps = [edit.value(bounds.step) for bounds in ranges]
        inits = inits or like.op.initVals
        return edit.insert(scf.ParallelOp(lowers, uppers, steps, Region(body), inits))


class WhileModel(LoopLikeModel[scf.WhileOp], RegionBranchModel[scf.WhileOp]):
    """The control flow of `scf.while`.

    The inits and `scf.yield` feed the "before" region. `scf.condition` feeds the "after" region and
    the results.
    """

    def loop(self, op: scf.WhileOp) -> None:
        return None

    def why_not_counted(self, op: scf.WhileOp) -> None:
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


def register() -> None:
    register_model(scf.ForOp, ForModel())
    register_model(scf.ParallelOp, ParallelModel())
    register_model(scf.WhileOp, WhileModel())
    register_model(scf.IfOp, IfModel())
    register_model(scf.IndexSwitchOp, IndexSwitchModel())
    register_model(scf.ExecuteRegionOp, ExecuteRegionModel())
