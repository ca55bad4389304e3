"""`for-to-while`: see `docs/for-to-while.md`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from loopxform.driver import PatternPass
from loopxform.edit import Edit, why_results_must_stay
from loopxform.editing import block_like, replace_op
from loopxform.models import Loop, loop_of
from loopxform.models.scf import UNSIGNED
from loopxform.remarks import Remarks

__all__ = ["ForToWhile", "ForToWhilePass"]

Overflow: TypeAlias = Literal["auto", "exact", "undefined"]


def needs_exact_form(loop: Loop, overflow: Overflow) -> bool:
    assert loop.bounds is not None
    return overflow != "undefined" and loop.bounds.may_wrap(trust_index=overflow == "auto")


def lower_to_while(loop: Loop, exact: bool, rewriter: PatternRewriter) -> scf.WhileOp:
    """The exact form also carries an i1: whether the last increment stayed in range."""
    bounds, body, terminator = loop.bounds, loop.body, loop.body.last_op
    assert bounds is not None
    assert terminator is not None
    with Edit(rewriter, loop.op) as emitter:
        flag: list[SSAValue] = [emitter.value(True, i1)] if exact else []
        inits = [emitter.value(bounds.lower, bounds.type), *(s.init for s in loop.slots), *flag]

        before = block_like([*body.args, *flag])
        test = emitter.at(InsertPoint.at_end(before))
        more = test.ints(bounds.type).less(before.args[0], bounds.upper, bounds.unsigned)
        if exact:
            before.args[-1].name_hint = "in_range"
            more = test.compute(arith.AndIOp, (test.value(more, i1), before.args[-1]), i1)
        forwarded = (test.value(more, i1), *before.args[: len(body.args)])
        test.insert(scf.ConditionOp.create(operands=forwarded))

        ints = emitter.at(InsertPoint.at_start(body)).ints(bounds.type)
        following = ints.value(ints.add(loop.induction_variable, bounds.step))
        if exact:
            flag = [emitter.value(ints.less(body.args[0], following, bounds.unsigned), i1)]
        terminator.operands = [following, *terminator.operands, *flag]
        rewriter.notify_op_modified(terminator)

        after = rewriter.move_region_contents_to_new_regions(loop.op.regions[0])
        while_op = scf.WhileOp.create(
            operands=inits,
            result_types=body.arg_types,
            attributes={k: v for k, v in loop.op.attributes.items() if k != UNSIGNED},
            regions=(Region(before), after),
        )
        emitter.insert(while_op)
        replace_op(rewriter, loop.op, while_op.results[1:])
    return while_op


@dataclass(frozen=True, kw_only=True)
class ForToWhile(RewritePattern):
    """Turns an `scf.for` into an `scf.while`."""

    overflow: Overflow = "auto"
    remarks: Remarks | None = None

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not op.regions:
            return
        if isinstance(op, affine.ForOp) and self.remarks:
            self.remarks.declined(op, "left alone: affine-to-scf makes an scf.for of it")
        if not isinstance(op, scf.ForOp) or (loop := loop_of(op)) is None:
            return
        if reason := why_results_must_stay(op):
            if self.remarks:
                self.remarks.declined(op, f"not lowered: {reason}")
            return
        exact = needs_exact_form(loop, self.overflow)
        if self.remarks:
            form = "exact form, as the increment may wrap" if exact else "plain form"
            self.remarks.done(op, f"lowered in the {form}")
        lower_to_while(loop, exact, rewriter)


@dataclass(frozen=True, kw_only=True)
class ForToWhilePass(PatternPass):
    """Turns every `scf.for` into an `scf.while`."""

    name = "for-to-while"

    overflow: Overflow = "auto"
    """Which loops get the exact form, which is right even if the increment wraps."""

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [ForToWhile(overflow=self.overflow, remarks=remarks)]
