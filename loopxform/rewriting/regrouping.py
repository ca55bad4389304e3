"""Helps to reorder a reduction: emits its identity and its op, and drops flags on its range."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import AnyFloat, FloatAttr
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Block, Operation, SSAValue

from ..analysis.memory.aliasing import Aliasing
from ..analysis.memory.effects import effects_of
from ..analysis.reductions import (
    FINITE_FLAGS,
    Accumulation,
    may_reassociate,
    promises_a_range,
    reduction_by,
)
from ..analysis.updates import update_by
from ..ir.affine_parallel import Reduction, has_identities, reductions_of
from ..ir.builder import Emitter
from ..ir.integers import constant_of, limits, width_of, wrap
from ..ir.properties import move_properties_out_of_attributes
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..models import Loop
from ..models.loop_like import loop_name

_ROUNDING = ("addf", "mulf")
_NOT_IDEMPOTENT = (*_ROUNDING, "addi", "muli", "xori")


def allow_any_order(
    edit: Emitter, accumulations: Iterable[Accumulation], updates_in: Operation | None = None
) -> None:
    """Drop the flags that promise something of partial results, as a new order has other ones.

    With `updates_in`, also drop them from the reductions that this op keeps in memory.
    """
    ops = [op for each in accumulations for op in each.ops]
    if updates_in and any(map(promises_a_range, walk(updates_in))):
        aliasing = Aliasing(True, updates_in)
        updates = (update_by(effect, aliasing) for effect in effects_of(updates_in))
        ops += (update.op for update in filter(None, updates))
    _drop_promises(edit, ops)


def allow_any_grouping(edit: Emitter, parallel: Operation) -> None:
    _drop_promises(edit, filter(None, combiners_of(parallel)))


def _drop_promises(edit: Emitter, ops: Iterable[Operation]) -> None:
    for op in ops:
        move_properties_out_of_attributes(op)
        if "overflowFlags" in op.properties:
            op.properties["overflowFlags"] = arith.IntegerOverflowAttr("none")
        if isinstance(flags := op.properties.get("fastmath"), arith.FastMathFlagsAttr):
            kept = set(flags.data) - FINITE_FLAGS
            op.properties["fastmath"] = arith.FastMathFlagsAttr(kept)
        edit.rewriter.notify_op_modified(op)


def identity_for(edit: Emitter, combiner: Operation) -> SSAValue:
    """Emit the value that `combiner` leaves any other unchanged with, even in the sign of zero."""
    kind, type = reduction_by(combiner), combiner.results[0].type
    assert kind is not None
    if isinstance(kind.identity, str):
        return edit.value(limits(width_of(type))[kind.identity == "greatest"], type)
    if isinstance(kind.identity, int):
        return edit.value(kind.identity, type)
    value = FloatAttr(_exact_identity(kind), cast(AnyFloat, type))
    return edit.compute(arith.ConstantOp, (), type, {"value": value})


def combine(edit: Emitter, combiner: Operation, a: SSAValue, b: SSAValue) -> SSAValue:
    return edit.compute(type(combiner), (a, b), a.type, dict(combiner.properties))


def combiners_of(op: Operation) -> list[Operation | None]:
    """Return the op that each reduction of an `scf.parallel` combines with, where that is known."""
    end = op.body.block.last_op if isinstance(op, scf.ParallelOp) else None
    return [_combiner(region.block) for region in end.regions] if end else []


def why_reductions_do_not_nest(outer: Loop, inner: Loop) -> Refusal | None:
    """Return why `outer` cannot reduce the values of `inner` directly, instead of its results."""
    name, at_fault = loop_name(inner), (inner.op,)
    if list(outer.yielded) != list(inner.op.results):
        return Refusal(
            f"{loop_name(outer)} does not reduce exactly the results of {name}", at_fault
        )
    for ours, theirs in zip(_reducers(outer), _reducers(inner), strict=True):
        if ours is None or theirs is None or ours.kind != theirs.kind:
            return Refusal(f"{name} and {loop_name(outer)} may reduce with different ops", at_fault)
        if ours.kind.name in _ROUNDING and not (ours.may_regroup and theirs.may_regroup):
            reason = f"merging would regroup {ours.kind.name}, which needs fastmath<reassoc>"
            return Refusal(reason, at_fault, kind="carried-value")
        if not theirs.starts_neutral(ours):
            reason = f"a reduction of {name} does not start from its identity value"
            return Refusal(reason, at_fault, kind="carried-value")
    return None


def why_not_in_parts(loop: Loop, part: str) -> Refusal | None:
    """Return why a parallel loop cannot reduce parts of its range first, and then their results."""
    for reducer, type in zip(_reducers(loop), loop.op.result_types, strict=True):
        if reducer is None or not has_identities(type):
            reason = f"a reduction has no known identity value for {part} to start from"
            return Refusal(reason, kind="carried-value")
        if reducer.kind.name in _ROUNDING and not reducer.may_regroup:
            reason = f"{part} would regroup {reducer.kind.name}, which needs fastmath<reassoc>"
            return Refusal(reason, kind="carried-value")
    return None


@dataclass(frozen=True)
class _Reducer:
    kind: Reduction
    init: SSAValue | None = None
    """None if the loop starts from the identity by itself."""
    may_regroup: bool = False

    def starts_neutral(self, outer: "_Reducer") -> bool:
        if self.init is None or outer.init is None:
            return True
        if self.init is outer.init and self.kind.name not in _NOT_IDEMPOTENT:
            return True
        identity = self.kind.identity
        if isinstance(identity, float):
            # Adding +0.0 changes a sum of -0.0, which one that starts from +0.0 never is.
            ours, theirs = (repr(_float_of(x)) for x in (self.init, outer.init))
            return ours == repr(_exact_identity(self.kind)) or ours == theirs == repr(identity)
        width = width_of(self.init.type)
        number = limits(width)[identity == "greatest"] if isinstance(identity, str) else identity
        start = constant_of(self.init)
        return start is not None and wrap(start, width) == wrap(number, width)


def _reducers(loop: Loop) -> list[_Reducer | None]:
    if not isinstance(loop.op, scf.ParallelOp):
        kinds = reductions_of(loop.op) if "reductions" in loop.op.properties else None
        unknown = [None] * len(loop.op.results)
        return [_Reducer(kind) if kind and kind.combiner else None for kind in kinds or unknown]
    return [
        _Reducer(kind, init, may_reassociate(op)) if op and (kind := reduction_by(op)) else None
        for op, init in zip(combiners_of(loop.op), loop.op.initVals, strict=True)
    ]


def _float_of(value: SSAValue) -> float | None:
    attribute = value.owner.value if isinstance(value.owner, arith.ConstantOp) else None
    return attribute.value.data if isinstance(attribute, FloatAttr) else None


def _exact_identity(kind: Reduction) -> float:
    return -0.0 if kind.name == "addf" else float(kind.identity)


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
    return FINITE_FLAGS.intersection(flags.data)
