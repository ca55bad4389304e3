"""Adapts loops to xDSL's register allocator, which neither adds moves nor spills."""

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.dialects import arith, scf
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from loopxform.analysis.invariance import is_harmless
from loopxform.driver.patterns import AimedPattern
from loopxform.ir.affine_parallel import is_ieee
from loopxform.ir.builder import Emitter
from loopxform.ir.integers import is_integer
from loopxform.ir.names import counted, op_name
from loopxform.models import Loop, Slot, loop_of
from loopxform.models.registry import as_loop
from loopxform.rewriting.building import erase_unused

from .ops import arithmetic_obstacle, awaits_legalization

_MOST_RECOMPUTED = 64
# The regions of other ops may allow only certain ops, as those of `vector.mask` do.
_HOLD_ANY_OP = (
    *("affine.for", "affine.if", "affine.parallel", "memref.alloca_scope", "scf.execute_region"),
    *("scf.for", "scf.forall", "scf.if", "scf.index_switch", "scf.parallel", "scf.while"),
)


@dataclass(frozen=True, kw_only=True)
class SinkConstants(AimedPattern):
    """Moves constants next to their uses, as each occupies a register until its last use."""

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        owners = (operand.owner for operand in op.operands)
        far = [x for x in owners if isinstance(x, arith.ConstantOp) and _can_come_closer(x, op)]
        if not far or not self.targets(op, rewriter).admits(op, or_within=True):
            return
        for constant in dict.fromkeys(far):
            near = rewriter.insert(constant.clone(), InsertPoint.before(op)).result
            op.operands = [near if x is constant.result else x for x in op.operands]
            if constant.result.first_use is None:
                rewriter.erase(constant)
        rewriter.notify_op_modified(op)


def _can_come_closer(constant: Operation, user: Operation) -> bool:
    owner = user.parent_op()
    has_room = owner is constant.parent_op() or (
        owner is not None and op_name(owner) in _HOLD_ANY_OP
    )
    return has_room and not _is_next_to(constant, user)


def _is_next_to(constant: Operation, user: Operation) -> bool:
    before = user.prev_op
    while isinstance(before, arith.ConstantOp) and before is not constant:
        before = before.prev_op
    return before is constant


@dataclass(frozen=True, kw_only=True)
class CopyYields(AimedPattern):
    """Makes each yielded value safe to share a register with its iter_arg.

    xDSL gives the two one register. That is only correct if the yielded value is computed in the
    body after the last use of the iter_arg, so this recomputes or copies it at the end of the body.
    """

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        loop = loop_of(op) if isinstance(op, scf.ForOp) else None
        if not loop or not self.targets(op, rewriter).admits(op, or_within=True):
            return
        if any(map(awaits_legalization, loop.body.ops)) or not (clashing := _clashing(loop)):
            return
        if reason := next(filter(None, (arithmetic_obstacle(x.init.type) for x in clashing)), None):
            self.declined(op, f"not legalized: a yielded value needs a copy, but {reason}")
            return
        self.done(op, f"moved {counted(len(clashing), 'yielded value')} to the end of the body")
        end = loop.body.last_op
        assert end is not None
        with Emitter(rewriter, op) as outside:
            edit = outside.before(end)
            _yield(loop, {x: _recomputed(x.yielded, loop, edit) for x in clashing}, edit)
            clashing = _clashing(loop := as_loop(op))
            # Read all values before writing any, as the loop may swap two of its iter_args.
            held = [_copy(x.yielded, edit) if _is_alias(x.yielded) else x.yielded for x in clashing]
            _yield(loop, {x: _copy(y, edit) for x, y in zip(clashing, held, strict=True)}, edit)


def _yield(loop: Loop, values: Mapping[Slot, SSAValue], edit: Emitter) -> None:
    assert loop.body.last_op is not None
    loop.body.last_op.operands = [values.get(slot, slot.yielded) for slot in loop.slots]
    edit.rewriter.notify_op_modified(loop.body.last_op)
    erase_unused(edit, (slot.yielded for slot in values), loop.op)


def _recomputed(value: SSAValue, loop: Loop, edit: Emitter) -> SSAValue:
    """Repeat a short computation at the end of the body.

    This frees a register that would otherwise hold its result throughout the body.
    """
    budget = iter(range(_MOST_RECOMPUTED))

    def again(value: SSAValue) -> SSAValue:
        op = value.owner
        if not isinstance(op, Operation) or op.parent is not loop.body or not is_harmless(op):
            return value
        if len(op.results) > 1 or next(budget, None) is None:
            return value
        return edit.copy(op, {x: again(x) for x in dict.fromkeys(op.operands)}).results[0]

    return again(value)


def _clashing(loop: Loop) -> list[Slot]:
    order = {op: position for position, op in enumerate(loop.body.ops)}
    slots = (slot for slot in loop.slots if is_integer(slot.init) or is_ieee(slot.init.type))
    return [slot for slot in slots if _clashes(slot, loop, order)]


def _is_alias(value: SSAValue) -> bool:
    """Return whether `value` may share the register of another value, as a cast does."""
    return not isinstance(value, OpResult) or isinstance(value.op, arith.IndexCastOp)


def _last_use(value: SSAValue, order: dict[Operation, int]) -> int:
    users = [use.operation for use in value.uses]
    aliases = (user.results[0] for user in users if isinstance(user, arith.IndexCastOp))
    positions = (_position(user, order) for user in users)
    return max([-1, *positions, *(_last_use(x, order) for x in aliases)])


def _position(op: Operation, order: dict[Operation, int]) -> int:
    """Return the position in the loop's body of `op`, or of the op that holds it."""
    while op not in order:
        parent = op.parent_op()
        assert parent is not None
        op = parent
    return order[op]


def _clashes(slot: Slot, loop: Loop, order: dict[Operation, int]) -> bool:
    if slot.yielded is slot.iter_arg:
        return False
    owner = slot.yielded.owner
    if _is_alias(slot.yielded) or owner not in order or loop.yielded.count(slot.yielded) > 1:
        return True
    assert isinstance(owner, Operation)
    return _last_use(slot.iter_arg, order) > order[owner] - bool(owner.regions)


def _copy(value: SSAValue, edit: Emitter) -> SSAValue:
    if is_integer(value):
        flags = {"overflowFlags": arith.IntegerOverflowAttr("none")}
        return edit.compute(arith.AddiOp, [value, edit.value(0, value.type)], value.type, {**flags})
    for _ in range(2):
        value = edit.insert(arith.NegfOp(value)).result
    return value
