"""Turns a counted `scf.while` into an `scf.for`. See `docs/passes/while-to-for.md`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects import scf
from xdsl.dialects.builtin import i1
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.memory.buffers import escapes
from ..analysis.memory.effects import may_not_return
from ..analysis.while_counter import Counter, counter_of
from ..ir.builder import Emitter
from ..ir.editing import block_like, inherit_attributes, move_ops, replace_values
from ..ir.integers import Int
from ..ir.names import name_of, op_name
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, walk
from ..models import Loop
from ..models.registry import as_loop
from ..models.scf import POSITIVE_STEP, build_for
from ..rewriting.building import derived_name, erase_if_unused, erase_unused
from ..rewriting.transform import Request, Transform
from .for_to_while import Overflow


@dataclass(frozen=True, kw_only=True)
class ToFor(Transform[Counter]):
    verb = "raised"

    overflow: Overflow = "auto"
    """What to assume about overflow of the counter, as in `for-to-while`."""
    positive_step: bool = False
    """Assume that every run-time step is positive."""

    def plan(self, loop: Loop, request: Request) -> Counter | Refusal:
        return Refusal("it is already a counted loop", is_obvious=True)

    def plan_op(self, op: Operation, request: Request) -> Counter | Refusal:
        if not isinstance(op, scf.WhileOp):
            return super().plan_op(op, request)
        if isinstance(counter := counter_of(op), Refusal):
            return counter
        name = name_of(counter.argument, "the counter")
        is_positive = self.positive_step or POSITIVE_STEP in counter.increment.attributes
        if counter.bounds.constant_step is None and not is_positive:
            return Refusal(
                f"the step of {name} may not be positive; positive-step=true assumes that it is",
                kind="undefined",
            )
        if self.overflow != "undefined" and counter.may_wrap(self.overflow == "auto"):
            return Refusal(
                f"{name} may wrap around; overflow=undefined assumes that it does not",
                kind="undefined",
            )
        if stop := next(filter(may_not_return, op.before_region.block.ops), None):
            return Refusal(
                f"{op_name(stop)} may not return, so the bounds cannot be used before it",
                (stop,),
                kind="side-effect",
            )
        for stack in (x for x in walk(op) if op_name(x) in ("memref.alloca", "llvm.alloca")):
            if escapes(stack.results[0]):
                return Refusal(
                    f"a {op_name(stack)} may be used after an scf.for would have freed it",
                    (stack,),
                    kind="side-effect",
                )
        return counter

    def describe(self, plan: Counter) -> str:
        if plan.in_range and plan.bounds.may_wrap(trust_index=True):
            return "raised; its last increment may wrap, so lower it with for-to-while or scf-to-cf"
        return self.verb

    def rewrite(self, plan: Counter, edit: Emitter) -> Sequence[Operation]:
        op, bounds = plan.op, plan.bounds
        before, after = op.before_region.block, op.after_region.block
        assert after.last_op is not None
        move_ops(edit.rewriter, plan.computation, edit.point)
        slots = [x for x in before.args if x not in (plan.argument, plan.in_range)]
        body = block_like([plan.argument, *slots])
        inside = edit.at(InsertPoint.at_end(body))
        index: SSAValue = body.args[0]
        if plan.counts_down:
            index.name_hint = derived_name(plan.argument, "flipped")
            index = inside.value(inside.ints(bounds.type).sub(-1, index), bounds.type)
        forwarded, unused = _test(inside, plan, index, dict(zip(slots, body.args[1:], strict=True)))
        replace_values(edit.rewriter, dict(zip(after.args, forwarded, strict=True)))
        following = after.last_op.operands[:]
        move_ops(edit.rewriter, body_ops(after), inside.point)

        inits, yielded = ([values[x.index] for x in slots] for values in (op.operands, following))
        new = build_for(edit, bounds, inits, body, yielded)
        inherit_attributes(new, op.attributes)
        last = edit.value(_last_value(edit, plan), bounds.type)
        ended = dict(zip(slots, new.results, strict=True))
        results, unused_after = _test(edit, plan, last, ended, holds=False)
        edit.replace(op, results)
        erase_unused(edit, [*unused, *following], new)
        for value in reversed(unused_after):
            erase_if_unused(edit, value.owner)
        return [new]


def _test(
    edit: Emitter,
    counter: Counter,
    index: SSAValue,
    slots: Mapping[BlockArgument, SSAValue],
    holds: bool = True,
) -> tuple[list[SSAValue], list[SSAValue]]:
    """Copy the "before" region. Return the values that it forwards, and all results of the copy."""
    before = counter.op.before_region.block
    assert before.last_op is not None
    outcome, *forwarded = before.last_op.operands
    values: dict[SSAValue, SSAValue] = {counter.argument: index, outcome: edit.value(holds, i1)}
    values.update(slots.items())
    copies = [edit.copy(op, values) for op in body_ops(before) if op is not outcome.owner]
    return [values.get(x, x) for x in forwarded], [x for op in copies for x in op.results]


def _last_value(edit: Emitter, counter: Counter) -> Int:
    """Return the counter's value when the condition fails. It wraps as in the while loop."""
    bounds, ints = counter.bounds, edit.ints(counter.bounds.type)
    runs, lower = bounds.emit_runs(edit), ints.evaluate(bounds.lower)
    if bounds.constant_step == 1:
        end = ints.evaluate(bounds.upper)
    else:
        end = ints.add(lower, ints.mul(bounds.emit_count(edit, runs, bounds.type), bounds.step))
    last = ints.select(runs, end, lower)
    return ints.sub(-1, last) if counter.counts_down else last


def while_to_for(
    loop: Operation, *, overflow: Overflow = "auto", positive_step: bool = False
) -> Loop:
    """Turn an `scf.while` that counts towards a bound into an `scf.for`.

        while (%i = %lb) {                  for %i = %lb to %ub step 2 {
          a; condition(%i < %ub)              a
        } do {                       ->       b
          b; yield %i + 2                   }
        }                                   a

    Args:
        loop: An `scf.while`.
        overflow: What to assume about overflow of the counter. "auto" assumes that run-time `index`
            values are at most 2^62, "exact" assumes nothing, and "undefined" assumes no overflow.
        positive_step: Assume that every run-time step is positive.

    Returns:
        The `scf.for`.

    Raises:
        Refused: The loop has no counter, the counter may overflow, or there is another obstacle.
        ValueError: An option has a value that it cannot have.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop(ToFor(overflow=overflow, positive_step=positive_step)(loop)[0])
