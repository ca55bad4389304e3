"""What reordering a reduction takes: its identity, its op, and no promise about the order."""

from collections.abc import Iterable
from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, FloatAttr
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation, SSAValue

from ..analysis.reductions import Accumulation, reduction_by
from ..ir.builder import Emitter
from ..ir.integers import limits, width_of

_EXCLUDING_VALUES = {FastMathFlag.NO_NANS, FastMathFlag.NO_INFS}


def allow_any_order(edit: Emitter, accumulations: Iterable[Accumulation]) -> None:
    """In another order, a partial result may overflow where none did."""
    for op in (op for each in accumulations for op in each.ops):
        if "overflowFlags" in op.properties:
            op.properties["overflowFlags"] = arith.IntegerOverflowAttr("none")
        flags = op.properties.get("fastmath")
        # The identity of a min or a max is an infinity, or a NaN.
        if isinstance(flags, arith.FastMathFlagsAttr) and op.name.startswith(
            ("arith.min", "arith.max")
        ):
            op.properties["fastmath"] = arith.FastMathFlagsAttr(set(flags.data) - _EXCLUDING_VALUES)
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
