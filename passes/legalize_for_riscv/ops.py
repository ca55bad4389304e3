"""Rewrites the ops that xDSL's RISC-V lowering lacks, or gets wrong.

select %c, %a, %b    becomes    %b + (%a - %b) * %bit
if %c { x } else { y }          for 0 to %bit { x }; for %bit to 1 { y }
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import arith, scf, ub
from xdsl.dialects.builtin import AnyFloat, FloatAttr, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint
from xdsl.utils.hints import isa

from loopxform.analysis.invariance import is_harmless
from loopxform.driver.patterns import AimedPattern
from loopxform.ir.affine_parallel import is_ieee
from loopxform.ir.arithmetic import predicate_of
from loopxform.ir.builder import Emitter
from loopxform.ir.editing import body_ops, move_ops
from loopxform.ir.integers import INDEX, is_integer
from loopxform.ir.trip_count import Bounds
from loopxform.lowering.edit import Edit, why_results_must_stay
from loopxform.models.loop_builder import run_time_value
from loopxform.models.scf import build_for

_RIGHT_PREDICATES = ("eq", "ne", "slt")


@dataclass(frozen=True, kw_only=True)
class LegalizeOp(AimedPattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not _is_illegal(op) or not self.targets(op, rewriter).admits(op, or_within=True):
            return
        # From the inside out, as an arm whose branches have become selects can be one too.
        if holds_work(op):
            return
        if reason := _why_not(op):
            self.declined(op, f"not legalized: {reason}")
            return
        self.done(op, "legalized")
        with Edit(rewriter, op) as edit:
            edit.replace(op, _results(op, edit))


def holds_work(op: Operation) -> bool:
    """Whether an op in `op` is yet to be legalized."""
    return any(_is_illegal(x) and not _why_not(x) for x in op.walk() if x is not op)


def _is_illegal(op: Operation) -> bool:
    if isinstance(op, arith.CmpiOp):
        return predicate_of(op) not in _RIGHT_PREDICATES
    return isinstance(op, arith.SelectOp | scf.IfOp | ub.PoisonOp)


def _why_not(op: Operation) -> str | None:
    if isinstance(op, arith.CmpiOp) and predicate_of(op).startswith("u"):
        return "an unsigned comparison has no signed form for every width of index"
    types = [*op.result_types, *op.operand_types]
    if odd := next((x for x in types if not _has_zero(x)), None):
        return f"{odd} fits no register"
    return why_results_must_stay(op)


def _has_zero(type: Attribute) -> bool:
    return is_ieee(type) or is_integer(run_time_value(type))


def _results(op: Operation, edit: Emitter) -> Sequence[SSAValue]:
    if isinstance(op, scf.IfOp):
        return _if(op, edit)
    if isinstance(op, arith.SelectOp):
        return [_select(op, edit)]
    if isinstance(op, arith.CmpiOp):
        return [_comparison(op, edit)]
    return [_zero(op.results[0].type, edit)]


def _zero(type: Attribute, edit: Emitter) -> SSAValue:
    if isa(type, AnyFloat):
        return edit.compute(arith.ConstantOp, (), type, {"value": FloatAttr(0.0, type)})
    return edit.value(0, type)


def _bit(condition: SSAValue, edit: Emitter) -> SSAValue:
    """0 or 1. The cast of true is -1 in MLIR, and either in a register."""
    wide = edit.compute(arith.IndexCastOp, [condition], INDEX)
    return edit.compute(arith.AndIOp, [wide, edit.value(1)], INDEX)


def _comparison(op: arith.CmpiOp, edit: Emitter) -> SSAValue:
    predicate = predicate_of(op)
    a, b = (op.lhs, op.rhs) if predicate == "sge" else (op.rhs, op.lhs)
    less = edit.ints(a.type).compare("slt", a, b)
    return less if predicate == "sgt" else edit.compute(arith.XOrIOp, [less, edit.value(1, i1)], i1)


def _select(op: arith.SelectOp, edit: Emitter) -> SSAValue:
    bit, type = _bit(op.cond, edit), op.result.type
    if not is_integer(op.result):
        body = Block(arg_types=[INDEX, type])
        return build_for(edit, Bounds(0, bit, 1), [op.rhs], body, [op.lhs]).results[0]
    ints = edit.ints(type)
    part = ints.mul(ints.convert(bit, INDEX), ints.sub(op.lhs, op.rhs))
    return ints.value(ints.add(part, op.rhs))


def _if(op: scf.IfOp, edit: Emitter) -> Sequence[SSAValue]:
    arms = [region.block for region in op.regions if region.blocks]
    if op.results and all(is_harmless(x) for arm in arms for x in body_ops(arm)):
        move_ops(edit.rewriter, (x for arm in arms for x in body_ops(arm)), edit.point)
        pairs = zip(*(arm.last_op.operands for arm in arms if arm.last_op), strict=True)
        return [edit.value(edit.select(op.cond, a, b, a.type), a.type) for a, b in pairs]
    bit, results = _bit(op.cond, edit), [_zero(type, edit) for type in op.result_types]
    for region, bounds in (
        (op.false_region, Bounds(bit, 1, 1)),
        (op.true_region, Bounds(0, bit, 1)),
    ):
        if (arm := region.first_block) is None or arm.last_op is None:
            continue
        if not (ops := body_ops(arm)) and region is op.false_region:
            results = list(arm.last_op.operands)
            continue
        body = Block(arg_types=[INDEX, *op.result_types])
        move_ops(edit.rewriter, ops, InsertPoint.at_end(body))
        results = list(build_for(edit, bounds, results, body, arm.last_op.operands[:]).results)
    return results
