"""Models of the affine dialect."""

from collections.abc import Sequence
from typing import Literal

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DenseIntElementsAttr,
    IntegerAttr,
    TensorType,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from ..ir.affine_maps import applied_maps, bound_maps, constraints_of, fits_a_map, map_of
from ..ir.affine_parallel import bound_groups, steps_of
from ..ir.affine_validity import AffineValidity, is_top_level
from ..ir.builder import Emitter
from ..ir.expressions import Index, IndexExpr, greatest, least
from ..ir.integers import INDEX, Int, constant_of
from ..ir.intervals import Known, by_definition
from ..ir.traversal import is_defined_in
from ..ir.trip_count import Bounds
from .loop_builder import LoopBuilder
from .loop_like import Loop, LoopLikeModel, slots_of
from .ranges import Ranges
from .region_branch import Edge, RegionBranchModel, branch_edges, loop_edges
from .registry import register_by_name, register_model


def _options(bounds: Bounds, side: Literal["lower", "upper"]) -> Sequence[IndexExpr]:
    if side == "lower":
        return IndexExpr.of(bounds.lower).options("max")
    return IndexExpr.of(bounds.upper).options("min")


class _AffineBuilder(LoopBuilder):
    is_affine = True

    def can_express(self, like: Loop, ranges: Sequence[Bounds]) -> bool:
        scope = AffineValidity().at(like.op)

        def is_valid(value: SSAValue) -> bool:
            if value.owner.parent_region() is None:
                # This is a placeholder. The real value is a symbol if it is computed at the top
                # level.
                return is_top_level(self.place_for_bounds(like).parent_region())
            return scope.is_dimension(value)

        return all(
            bounds.type == INDEX
            and 0 < (bounds.constant_step or 0) < 1 << 63
            and all(map(fits_a_map, [*_options(bounds, "lower"), *_options(bounds, "upper")]))
            and all(map(is_valid, bounds.values()))
            for bounds in ranges
        )

    def index(
        self, edit: Emitter, index: Index, type: Attribute, known: Known = by_definition
    ) -> Int:
        index = IndexExpr.of(index).simplest()
        if not isinstance(index, IndexExpr) or not fits_a_map(index):
            return edit.ints(type).evaluate(index, known)
        if (index, INDEX) not in edit.evaluated:
            applied = map_of([index])
            properties: dict[str, Attribute] = {"map": AffineMapAttr(applied.map)}
            edit.evaluated[index, INDEX] = edit.compute(
                affine.ApplyOp, applied.operands, INDEX, properties
            )
        return edit.evaluated[index, INDEX]

    def invariant(self, edit: Emitter, index: Index, type: Attribute) -> Index:
        return index

    def place_for_bounds(self, like: Loop) -> Operation:
        """Go as far out as the bounds allow, because any value at the top level is a symbol."""
        ends = [IndexExpr.of(end) for bounds in like.ranges for end in (bounds.lower, bounds.upper)]
        values = [value for end in ends for value in end.values()]
        op = like.op
        while not is_top_level(op.parent_region()) and (parent := op.parent_op()):
            if any(end.may_divide_by_zero for end in ends) or not values:
                break
            if any(is_defined_in(value, parent) for value in values):
                break
            op = parent
        return op


class ForModel(LoopLikeModel[affine.ForOp], RegionBranchModel[affine.ForOp], _AffineBuilder):
    def loop(self, op: affine.ForOp) -> Loop | None:
        body, step = op.regions[0].first_block, op.step.value.data
        if body is None or body.next_block or not isinstance(body.last_op, affine.YieldOp):
            return None
        if step <= 0:
            return None
        lower, upper = bound_maps(op)
        operands = lower.used_operands() + upper.used_operands()
        is_constant = None not in map(constant_of, operands)
        if is_constant and (lowers := lower.constants()) and (uppers := upper.constants()):
            bounds = Bounds(max(lowers), min(uppers), step)
            return Loop(op, body.args[0], slots_of(op, body), bounds, operands)
        start, end = greatest(lower.expressions()), least(upper.expressions())
        ranges = (Bounds(start.simplest(), end.simplest(), step, known=Ranges(op)),)
        return Loop(op, body.args[0], slots_of(op, body), None, operands, ranges=ranges)

    def why_not_counted(self, op: affine.ForOp) -> str | None:
        return "the step is not positive"

    def build(
        self,
        edit: Emitter,
        like: Loop,
        ranges: Sequence[Bounds],
        inits: Sequence[SSAValue],
        body: Block,
        yielded: Sequence[SSAValue],
    ) -> Operation:
        (bounds,), is_symbol = ranges, AffineValidity().at(like.op).is_symbol
        lower = map_of(_options(bounds, "lower"), is_symbol)
        upper = map_of(_options(bounds, "upper"), is_symbol)
        edit.at(InsertPoint.at_end(body)).insert(affine.YieldOp.create(operands=yielded))
        op = affine.ForOp.from_region(
            lower.operands,
            upper.operands,
            inits,
            [init.type for init in inits],
            AffineMapAttr(lower.map),
            AffineMapAttr(upper.map),
            Region(body),
            bounds.constant_step or 0,
        )
        return edit.insert(op)

    def edges(self, op: affine.ForOp) -> Sequence[Edge] | None:
        loop = self.loop(op)
        return loop_edges(loop) if loop else None


def parallel_properties(
    at: Operation, ranges: Sequence[Bounds]
) -> tuple[list[SSAValue], dict[str, Attribute]]:
    """Return the operands and the properties of an `affine.parallel` with these ranges."""
    is_symbol = AffineValidity().at(at).is_symbol
    steps = ArrayAttr(IntegerAttr(bounds.constant_step or 0, i64) for bounds in ranges)
    properties: dict[str, Attribute] = {"steps": steps}
    operands: list[SSAValue] = []
    for side in ("lower", "upper"):
        groups = [_options(bounds, side) for bounds in ranges]
        applied = map_of((option for group in groups for option in group), is_symbol)
        operands += applied.operands
        properties[f"{side}BoundsMap"] = AffineMapAttr(applied.map)
        properties[f"{side}BoundsGroups"] = DenseIntElementsAttr.from_list(
            TensorType(i32, [len(groups)]), list(map(len, groups))
        )
    return operands, properties


class ParallelModel(LoopLikeModel[Operation], _AffineBuilder):
    def loop(self, op: Operation) -> Loop | None:
        body, steps = op.regions[0].block, steps_of(op)
        if not steps or min(steps) <= 0:
            return None
        lower, upper = applied_maps(op)
        starts = map(greatest, bound_groups(op, "lower", lower.expressions()))
        ends = map(least, bound_groups(op, "upper", upper.expressions()))
        ranges = tuple(
            Bounds(start.simplest(), end.simplest(), step, known=Ranges(op))
            for start, end, step in zip(starts, ends, steps, strict=True)
        )
        operands = lower.used_operands() + upper.used_operands()
        return Loop(op, body.args[0], (), None, operands, ranges=ranges, is_parallel=True)

    def why_not_counted(self, op: Operation) -> str | None:
        return "a step is not positive" if steps_of(op) else "it has no dimension"

    def build(
        self,
        edit: Emitter,
        like: Loop,
        ranges: Sequence[Bounds],
        inits: Sequence[SSAValue],
        body: Block,
        yielded: Sequence[SSAValue],
    ) -> Operation:
        """Build an `affine.parallel` that has the same reductions as `like`."""
        operands, properties = parallel_properties(like.op, ranges)
        edit.at(InsertPoint.at_end(body)).insert(affine.YieldOp.create(operands=yielded))
        op = type(like.op).create(
            operands=operands,
            result_types=like.op.result_types,
            properties=like.op.properties | properties,
            regions=[Region(body)],
        )
        return edit.insert(op)


class IfModel(RegionBranchModel[affine.IfOp]):
    def edges(self, op: affine.IfOp) -> Sequence[Edge] | None:
        constraints, equalities = constraints_of(op)
        entered = op.regions
        if (values := constraints.constants()) is not None:
            holds = all(x == 0 if eq else x >= 0 for x, eq in zip(values, equalities, strict=True))
            entered = [op.regions[0 if holds else 1]]
        return branch_edges(op, entered, affine.YieldOp)


AFFINE = ForModel()


def register() -> None:
    register_model(affine.ForOp, AFFINE)
    register_model(affine.IfOp, IfModel())
    register_by_name("affine.parallel", ParallelModel())
