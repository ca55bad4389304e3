"""The model of `scf.forall`. It is registered by name, because xDSL has no class for the op."""

from collections.abc import Sequence

from xdsl.dialects.builtin import DenseArrayBase, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from ..ir.affine_maps import DYNAMIC
from ..ir.builder import Emitter
from ..ir.expressions import Index, IndexExpr
from ..ir.forall import BOUNDS, forall_bounds, is_mapped, split_indices
from ..ir.integers import INDEX_WIDTH, Int, wrap
from ..ir.trip_count import Bounds
from .loop_builder import LoopBuilder
from .loop_like import Loop, LoopLikeModel
from .ranges import Ranges
from .registry import register_by_name


class ForallModel(LoopLikeModel[Operation], LoopBuilder):
    def loop(self, op: Operation) -> Loop | None:
        body, known = op.regions[0].block, Ranges(op)
        if op.results or not body.args:
            return None
        ranges = tuple(Bounds(*x, known=known) for x in zip(*forall_bounds(op), strict=True))
        return Loop(op, body.args[0], (), None, (*op.operands,), ranges=ranges, is_parallel=True)

    def why_not_counted(self, op: Operation) -> str | None:
        return "it has shared outputs" if op.results else "it has no dimension"

    def can_express(self, like: Loop, ranges: Sequence[Bounds]) -> bool:
        return not is_mapped(like.op) or len(ranges) == len(like.ranges)

    def build(
        self,
        edit: Emitter,
        like: Loop,
        ranges: Sequence[Bounds],
        inits: Sequence[SSAValue],
        body: Block,
        yielded: Sequence[SSAValue],
    ) -> Operation:
        assert like.body.last_op is not None
        edit.rewriter.insert(like.body.last_op.clone(), InsertPoint.at_end(body))
        sides = zip(*((bounds.lower, bounds.upper, bounds.step) for bounds in ranges), strict=True)
        parts = [split_indices([_entry(edit, index) for index in side]) for side in sides]
        sizes = DenseArrayBase.from_list(i32, [*(len(dynamic) for dynamic, _ in parts), 0])
        statics: dict[str, Attribute] = dict(zip(BOUNDS, (x for _, x in parts), strict=True))
        op = type(like.op).create(
            operands=[operand for dynamic, _ in parts for operand in dynamic],
            properties=like.op.properties | statics | {"operandSegmentSizes": sizes},
            regions=[Region(body)],
        )
        return edit.insert(op)


def _entry(edit: Emitter, index: Index) -> Int:
    """Return `index` as a constant if possible. The number `DYNAMIC` is reserved for operands."""
    number = IndexExpr.of(index).constant
    if number is None or wrap(number, INDEX_WIDTH) == DYNAMIC:
        return edit.value(index)
    return wrap(number, INDEX_WIDTH)


def register() -> None:
    register_by_name("scf.forall", ForallModel())
