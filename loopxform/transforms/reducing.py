"""What reordering a reduction takes: its identity, its op, and no promise about the order."""

from collections.abc import Iterable
from typing import cast

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import AnyFloat, FloatAttr
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Block, Operation, SSAValue

from ..analysis.reductions import Accumulation, reduction_by
from ..ir.builder import Emitter
from ..ir.integers import limits, width_of


def allow_any_order(edit: Emitter, accumulations: Iterable[Accumulation]) -> None:
    """In another order, a partial result may overflow where none did."""
    for op in (op for each in accumulations for op in each.ops):
        if "overflowFlags" in op.properties:
            op.properties["overflowFlags"] = arith.IntegerOverflowAttr("none")
        if isinstance(flags := op.properties.get("fastmath"), arith.FastMathFlagsAttr):
            kept = set(flags.data) - _flags_against_identity(op)
            op.properties["fastmath"] = arith.FastMathFlagsAttr(kept)
        edit.rewriter.notify_op_modified(op)


def identity_for(edit: Emitter, combiner: Operation) -> SSAValue:
    """The value that changes nothing, not even the sign of a zero."""
    kind, type = reduction_by(combiner), combiner.results[0].type
    assert kind is not None
    if isinstance(kind.identity, str):
        return edit.value(limits(width_of(type))[kind.identity == "greatest"], type)
    if isinstance(kind.identity, int):
        return edit.value(kind.identity, type)
    number = -0.0 if kind.name == "addf" else kind.identity
    value = FloatAttr(number, cast(AnyFloat, type))
    return edit.compute(arith.ConstantOp, (), type, {"value": value})


def combine(edit: Emitter, combiner: Operation, a: SSAValue, b: SSAValue) -> SSAValue:
    return edit.compute(type(combiner), (a, b), a.type, dict(combiner.properties))


def combiners_of(op: Operation) -> list[Operation | None]:
    """Per reduction that takes an init, as those of `scf.parallel` do: its op, if that is known."""
    end = op.body.block.last_op if isinstance(op, scf.ParallelOp) else None
    return [_combiner(region.block) for region in end.regions] if end else []


def _combiner(block: Block) -> Operation | None:
    op, end = block.first_op, block.last_op
    if op is None or end is None or op.next_op is not end or not reduction_by(op):
        return None
    is_plain = {*op.operands} == {*block.args} and end.operands[0].owner is op
    return op if is_plain and not _flags_against_identity(op) else None


def _flags_against_identity(op: Operation) -> set[FastMathFlag]:
    """The identity of a min or a max is an infinity, or a NaN."""
    flags = op.properties.get("fastmath")
    if not isinstance(flags, arith.FastMathFlagsAttr) or op.name in ("arith.addf", "arith.mulf"):
        return set()
    return {FastMathFlag.NO_NANS, FastMathFlag.NO_INFS}.intersection(flags.data)
