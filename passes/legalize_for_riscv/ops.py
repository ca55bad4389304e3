"""Rewrites the ops that xDSL's RISC-V lowering lacks, or gets wrong.

select %c, %a, %b    becomes    %b + (%a - %b) * %bit
if %c { x } else { y }          for 0 to %bit { x }; for %bit to 1 { y }
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import arith, scf, ub
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerType, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint
from xdsl.utils.hints import isa

from loopxform.analysis.invariance import is_harmless
from loopxform.driver.patterns import AimedPattern
from loopxform.ir.affine_parallel import is_ieee
from loopxform.ir.arithmetic import predicate_of
from loopxform.ir.builder import Emitter
from loopxform.ir.editing import move_ops
from loopxform.ir.integers import INDEX, is_integer
from loopxform.ir.names import op_name
from loopxform.ir.traversal import body_ops
from loopxform.ir.trip_count import Bounds
from loopxform.lowering.edit import Edit
from loopxform.models.scf import build_for

_RIGHT_PREDICATES = ("eq", "ne", "slt")


@dataclass(frozen=True, kw_only=True)
class LegalizeOp(AimedPattern):
    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not _is_illegal(op) or not self.targets(op, rewriter).admits(op, or_within=True):
            return
        if reason := _obstacle(op):
            self.declined(op, f"not legalized: {reason}")
            return
        # Rewrite nested branches together with this one, so a deep nest is examined only once.
        branches = [x for x in op.walk() if isinstance(x, scf.IfOp) and not _obstacle(x)]
        speculated = _only_computing(branches)
        for each in branches or [op]:
            self.done(each, "legalized")
            with _emitter(rewriter, each) as edit:
                results = _as_selects(each, edit) if each in speculated else _results(each, edit)
                edit.replace(each, results)


def _emitter(rewriter: PatternRewriter, op: Operation) -> Emitter:
    """Return an `Edit`, which repairs affine ops, only if an affine op uses a result of `op`.

    Pure ops stay pure in these rewrites, so no other op can become invalid.
    """
    users = (use.operation for result in op.results for use in result.uses)
    if any(op_name(user).startswith("affine.") for user in users):
        return Edit(rewriter, op, is_shallow=True)
    return Emitter(rewriter, op)


def awaits_legalization(op: Operation) -> bool:
    return _is_illegal(op) and not _obstacle(op)


def arithmetic_obstacle(type: Attribute) -> str | None:
    """Return why arith cannot make a zero or a copy of this type in a register, if it cannot."""
    if isinstance(type, IntegerType) and type != IntegerType(type.bitwidth):
        return f"arith computes only on signless integers, and not on {type}"
    fits = type.bitwidth > 0 if isinstance(type, IntegerType) else type == INDEX or is_ieee(type)
    return None if fits else f"{type} does not fit in a register"


def _is_illegal(op: Operation) -> bool:
    if isinstance(op, arith.CmpiOp):
        return predicate_of(op) not in _RIGHT_PREDICATES
    return isinstance(op, arith.SelectOp | scf.IfOp | ub.PoisonOp)


def _obstacle(op: Operation) -> str | None:
    if isinstance(op, arith.CmpiOp) and predicate_of(op).startswith("u"):
        return "an unsigned comparison cannot be made signed without knowing the width of index"
    reasons = map(arithmetic_obstacle, [*op.result_types, *op.operand_types])
    return next(filter(None, reasons), None)


def _arms(op: Operation) -> list[Block]:
    return [region.block for region in op.regions if region.blocks]


def _only_computing(branches: Sequence[Operation]) -> set[Operation]:
    """Return the branches whose arms may both run. `branches` lists outer ones first."""
    found: set[Operation] = set()
    for branch in reversed(branches):
        ops = (op for arm in _arms(branch) for op in body_ops(arm))
        if branch.results and all(op in found or is_harmless(op) for op in ops):
            found.add(branch)
    return found


def _results(op: Operation, edit: Emitter) -> Sequence[SSAValue]:
    if isinstance(op, scf.IfOp):
        return _as_loops(op, edit)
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
    """Return `condition` as an index that is 0 or 1. The mask is needed because the cast of true is
    -1 in MLIR, and may be 1 or -1 in a register.
    """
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


def _as_selects(branch: Operation, edit: Emitter) -> Sequence[SSAValue]:
    arms, condition = _arms(branch), branch.operands[0]
    move_ops(edit.rewriter, (op for arm in arms for op in body_ops(arm)), edit.point)
    pairs = zip(*(arm.last_op.operands for arm in arms if arm.last_op), strict=True)
    return [edit.value(edit.select(condition, a, b, a.type), a.type) for a, b in pairs]


def _as_loops(op: scf.IfOp, edit: Emitter) -> Sequence[SSAValue]:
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
