"""Recognizes reductions: values that only accumulate, by an op for which order does not matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation, SSAValue, Use
from xdsl.utils.hints import isa

from ..ir.affine_parallel import REDUCTIONS, Reduction, has_identities
from ..ir.integers import is_integer
from ..ir.names import name_of
from ..ir.properties import properties_of
from ..ir.refusal import Refusal
from ..models import Slot, edges_of, loop_of

_BY_COMBINER = {x.combiner: x for x in REDUCTIONS if x.combiner}
_SUBTRACTIONS: dict[type[Operation], type[Operation]] = {
    arith.SubiOp: arith.AddiOp,
    arith.SubfOp: arith.AddfOp,
}
FINITE_FLAGS = {FastMathFlag.NO_NANS, FastMathFlag.NO_INFS}


@dataclass(frozen=True)
class Accumulation:
    slot: Slot
    kind: Reduction
    ops: Sequence[Operation]
    """The ops that add to the value, including those in inner loops and branches."""

    @property
    def combiner(self) -> Operation:
        """An op without operands, of the class and with the flags that combine partial results."""
        op = self.ops[0]
        kind = _SUBTRACTIONS.get(type(op), type(op))
        return kind.create(result_types=op.result_types, properties=dict(op.properties))


def reduction_by(op: Operation, partial: SSAValue | None = None) -> Reduction | None:
    """Return what `op` reduces by. Subtracting from the `partial` result is a kind of sum."""
    kind = type(op)
    if kind in _SUBTRACTIONS and op.operands[0] is partial:
        kind = _SUBTRACTIONS[kind]
    is_scalar = op.results and (is_integer(op.results[0]) or isa(op.results[0].type, AnyFloat))
    return _BY_COMBINER.get(kind) if is_scalar and has_identities(op.results[0].type) else None


def may_reassociate(op: Operation) -> bool:
    """Return whether the op gives the same result in any order, or its flags allow another."""
    flags = properties_of(op).get("fastmath")
    if not isinstance(flags, arith.FastMathFlagsAttr) or FastMathFlag.REASSOC in flags.data:
        return True
    # Between 0.0 and -0.0, `maxnumf` and `minnumf` may pick by the order of their operands.
    if isinstance(op, arith.MaxnumfOp | arith.MinnumfOp):
        return FastMathFlag.NO_SIGNED_ZEROS in flags.data
    return isinstance(op, arith.MaximumfOp | arith.MinimumfOp)


def promises_a_range(op: Operation) -> bool:
    """Return whether a flag makes the result of `op` poison if it overflows or is a NaN."""
    flags = properties_of(op).get("fastmath") or properties_of(op).get("overflowFlags")
    if isinstance(flags, arith.FastMathFlagsAttr):
        return not FINITE_FLAGS.isdisjoint(flags.data)
    return isinstance(flags, arith.IntegerOverflowAttr) and bool(flags.data)


def accumulation_of(slot: Slot) -> Accumulation | Refusal:
    """Return the loop-carried value as a reduction that may be reordered, or why it is none."""
    name, steps = name_of(slot.iter_arg, "an iter_arg"), _steps(slot) or {}
    kinds = set(steps.values())
    if len(kinds) != 1 or (kind := kinds.pop()) is None:
        reason = f"{name} is carried from one iteration to the next, and is not a reduction"
        return Refusal(reason, kind="carried-value")
    for op in steps:
        if not may_reassociate(op):
            reason = f"{name} is a reduction by {op.name} without fastmath<reassoc>"
            return Refusal(reason, (op,), kind="carried-value")
    return Accumulation(slot, kind, list(steps))


def _steps(slot: Slot) -> dict[Operation, Reduction | None] | None:
    """Follow the iter_arg to the yield, and return the ops on the way that combine it with a value.

    Each value on the way is a *partial result*. Nothing else may see one, no op may combine two,
    and wherever control flow merges values, all or none must be partial results.
    """
    partials, pending = {slot.iter_arg}, [slot.iter_arg]
    steps, merged = dict[Operation, Reduction | None](), list[SSAValue]()
    end = slot.iter_arg.owner.last_op if not isinstance(slot.iter_arg.owner, Operation) else None
    while pending:
        value = pending.pop()
        for use in value.uses:
            if (op := use.operation) is end:
                if value is not slot.yielded or op.operands[:].count(value) > 1:
                    return None
                continue
            if flows := list(_flows(use)):
                reached = [target for target, _ in flows]
                merged += (source for _, sources in flows for source in sources)
            elif op not in steps and (kind := reduction_by(op, value)):
                steps[op], reached = kind, [*op.results]
            else:
                return None
            pending += set(reached) - partials
            partials.update(reached)
    return steps if partials.issuperset([*merged, slot.yielded]) else None


def _flows(use: Use) -> Iterator[tuple[SSAValue, Sequence[SSAValue]]]:
    """Yield each value that `use` only passes its operand on to, with all that feed that value."""
    op, value = use.operation, use.operation.operands[use.index]
    owner = op if op.regions or op.next_op is not None else op.parent_op() or op
    if isinstance(op, arith.SelectOp):
        yield from [(op.result, op.operands[1:])] if use.index else ()
    elif loop := loop_of(owner):
        for slot in () if owner is op and value in loop.bound_operands else loop.slots:
            if value is (slot.init if owner is op else slot.yielded):
                yield from ((x, (slot.init, slot.yielded)) for x in (slot.iter_arg, slot.result))
    else:
        edges = edges_of(owner) or ()
        for edge in edges:
            if edge.point is op and 0 <= (k := use.index - edge.first_operand) < len(edge.inputs):
                pairs = (pair for x in edges for pair in zip(x.inputs, x.operands, strict=True))
                yield edge.inputs[k], [source for x, source in pairs if x is edge.inputs[k]]
