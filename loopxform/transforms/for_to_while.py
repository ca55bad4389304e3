"""Turns an `scf.for` into an `scf.while`. See `docs/passes/for-to-while.md`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import UnitAttr, i1
from xdsl.ir import Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from ..ir.builder import Emitter
from ..ir.editing import block_like
from ..ir.refusal import Refusal
from ..lowering.edit import why_results_must_stay
from ..models import Loop
from ..models.scf import POSITIVE_STEP, UNSIGNED
from ..rewriting.transform import Request, Transform

Overflow: TypeAlias = Literal["auto", "exact", "undefined"]


@dataclass(frozen=True)
class Plan:
    loop: Loop
    is_exact: bool


@dataclass(frozen=True, kw_only=True)
class ToWhile(Transform[Plan]):
    verb = "lowered"

    overflow: Overflow = "auto"
    """Which loops get a check for overflow of their increment."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if loop.is_parallel:
            return Refusal("scf.while cannot express a parallel loop; try parallel-to-for first")
        if loop.op.name == "affine.for":
            return Refusal("the pass lowers only scf.for; run affine-to-scf first")
        if loop.op.name != "scf.for":
            return Refusal(f"the pass lowers only scf.for, not {loop.op.name}")
        if refusal := why_results_must_stay(loop.op):
            return refusal
        return Plan(loop, needs_exact_form(loop, self.overflow))

    def describe(self, plan: Plan) -> str:
        if plan.is_exact:
            return "lowered in the exact form, with a check because the increment may overflow"
        return "lowered in the plain form, without an overflow check"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        made = lower_to_while(plan.loop, plan.is_exact, edit)
        increment = made.after_region.block.first_op
        if increment and plan.loop.ranges[0].constant_step is None:
            increment.attributes[POSITIVE_STEP] = UnitAttr()
        return [made]


def for_to_while(loop: Loop | Operation, *, overflow: Overflow = "auto") -> scf.WhileOp:
    """Turn an `scf.for` into an `scf.while`.

        for %i = %lb to %ub step %s {          while (%i = %lb) { condition(%i < %ub) } do {
          use(%i)                        ->      %next = %i + %s
        }                                        use(%i)
                                                 yield %next
                                               }

    To get branches, run `scf-to-cf` afterwards. xDSL's `convert-scf-to-cf` leaves `scf.while`.

    Args:
        loop: An `scf.for`.
        overflow: Which loops get a check for overflow of their increment. With "exact", all loops
            whose increment may overflow do. "auto" is the same, but assumes that run-time `index`
            values are at most 2^62. With "undefined", no loop does.

    Returns:
        The `scf.while`. It has no bounds, so it is returned as an op, not as a `Loop`.

    Raises:
        Refused: `loop` is not an `scf.for`, or an affine op needs its result to be a symbol.
        ValueError: `overflow` has a value that it cannot have.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    (made,) = ToWhile(overflow=overflow)(loop)
    assert isinstance(made, scf.WhileOp)
    return made


def needs_exact_form(loop: Loop, overflow: Overflow) -> bool:
    trust_index = overflow == "auto"
    return overflow != "undefined" and any(x.may_wrap(trust_index) for x in loop.ranges)


def lower_to_while(loop: Loop, exact: bool, edit: Emitter) -> scf.WhileOp:
    """Replace `loop` with an `scf.while`. With `exact`, it also ends if the increment overflows."""
    (bounds,), body, terminator = loop.ranges, loop.body, loop.body.last_op
    assert terminator is not None
    flag: list[SSAValue] = [edit.value(True, i1)] if exact else []
    inits = [edit.value(bounds.lower, bounds.type), *loop.inits, *flag]

    upper = edit.value(bounds.upper, bounds.type)
    before = block_like([*body.args, *flag])
    test = edit.at(InsertPoint.at_end(before))
    more = test.ints(bounds.type).less(before.args[0], upper, bounds.unsigned)
    if exact:
        before.args[-1].name_hint = "in_range"
        more = test.compute(arith.AndIOp, (test.value(more, i1), before.args[-1]), i1)
    forwarded = (test.value(more, i1), *before.args[: len(body.args)])
    test.insert(scf.ConditionOp.create(operands=forwarded))

    ints = edit.at(InsertPoint.at_start(body)).ints(bounds.type)
    following = ints.value(ints.add(loop.induction_variable, bounds.step))
    if exact:
        flag = [edit.value(ints.less(body.args[0], following, bounds.unsigned), i1)]
    terminator.operands = [following, *terminator.operands, *flag]
    edit.rewriter.notify_op_modified(terminator)

    after = edit.rewriter.move_region_contents_to_new_regions(loop.op.regions[0])
    while_op = scf.WhileOp.create(
        operands=inits,
        result_types=body.arg_types,
        attributes={k: v for k, v in loop.op.attributes.items() if k != UNSIGNED},
        regions=(Region(before), after),
    )
    edit.insert(while_op)
    edit.replace(loop.op, while_op.results[1:])
    return while_op
