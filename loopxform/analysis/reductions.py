"""Slots that only accumulate, by an op for which the order makes no difference."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from ..ir.affine_parallel import REDUCTIONS, Reduction, has_identities
from ..ir.integers import is_integer
from ..ir.names import name_of
from ..ir.properties import properties_of
from ..ir.refusal import Refusal
from ..models import Slot, loop_of

_BY_COMBINER = {x.combiner: x for x in REDUCTIONS if x.combiner}
FINITE_FLAGS = {FastMathFlag.NO_NANS, FastMathFlag.NO_INFS}


@dataclass(frozen=True)
class Accumulation:
    slot: Slot
    kind: Reduction
    ops: Sequence[Operation]
    """Those that add to it, in the loops inside too."""


def reduction_by(op: Operation) -> Reduction | None:
    """For an op that combines two scalars."""
    is_scalar = op.results and (is_integer(op.results[0]) or isa(op.results[0].type, AnyFloat))
    return _BY_COMBINER.get(type(op)) if is_scalar and has_identities(op.results[0].type) else None


def may_reassociate(op: Operation) -> bool:
    flags = properties_of(op).get("fastmath")
    return not isinstance(flags, arith.FastMathFlagsAttr) or FastMathFlag.REASSOC in flags.data


def promises_a_range(op: Operation) -> bool:
    """Return whether a flag makes the result of `op` poison if it overflows or is a NaN."""
    flags = properties_of(op).get("fastmath") or properties_of(op).get("overflowFlags")
    if isinstance(flags, arith.FastMathFlagsAttr):
        return not FINITE_FLAGS.isdisjoint(flags.data)
    return isinstance(flags, arith.IntegerOverflowAttr) and bool(flags.data)


def accumulation_of(slot: Slot) -> Accumulation | Refusal:
    name = name_of(slot.iter_arg, "an iter_arg")
    ops = _chain(slot)
    kinds = {reduction_by(op) for op in ops or ()}
    if not ops or len(kinds) > 1 or (kind := kinds.pop()) is None:
        return Refusal(
            f"{name} passes from trip to trip, and is no plain reduction", kind="carried-value"
        )
    for op in ops:
        if not may_reassociate(op):
            return Refusal(
                f"{name} is a reduction by {op.name} without fastmath<reassoc>",
                (op,),
                kind="carried-value",
            )
    return Accumulation(slot, kind, ops)


def _chain(slot: Slot) -> list[Operation] | None:
    """The ops from the iter_arg to the yield, if nothing else sees a value on the way."""
    value, ops = slot.iter_arg, list[Operation]()
    block = value.owner
    while (user := value.get_user_of_unique_use()) and user.parent is block:
        if value is slot.yielded:
            return ops
        inner = loop_of(user)
        continued = [x for x in inner.slots if x.init is value] if inner else []
        if continued and (more := _chain(continued[0])) is not None:
            value, ops = continued[0].result, ops + more
        elif reduction_by(user):
            value, ops = user.results[0], [*ops, user]
        else:
            break
    return None
