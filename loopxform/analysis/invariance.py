"""Finds the values defined in a nest that could be computed before it."""

from collections.abc import Container, Iterable

from xdsl.ir import Operation, OpResult, SSAValue

from ..ir.effects import is_effect_free, may_trap
from ..ir.expressions import IndexExpr
from ..ir.integers import constant_of
from ..ir.names import name_of, op_name
from ..ir.properties import properties_of
from ..ir.refusal import Refusal
from ..ir.traversal import free_values, is_defined_in
from ..models import Loop, loop_of
from ..models.loop_like import loop_name
from ..models.registry import loops_around
from .carried_values import Invariants
from .inner_loops import ops_ahead
from .memory.buffers import has_mark
from .memory.effects import own_effects

NOUNDEF = "llvm.noundef"
_KEEP_DEFINED = (
    *("affine.apply", "arith.addi", "arith.andi", "arith.cmpi", "arith.extsi", "arith.extui"),
    *("arith.index_cast", "arith.muli", "arith.ori", "arith.select", "arith.subi", "arith.xori"),
)
"""Ops that never create poison, unless they have overflow flags."""


class Hoisting:
    def __init__(self, invariants: Invariants) -> None:
        self.hoistable: list[Operation] = []
        self._invariants = invariants
        self._obstacles: dict[SSAValue, Refusal] = {}

    def enter(self, outer: Loop, inner: Loop) -> None:
        """Classify the values that `outer` defines before `inner` as hoistable or not."""
        for argument in outer.body.args:
            reason = f"depend on the outer {name_of(argument, 'loop')}"
            self._obstacles[argument] = Refusal(reason, (inner.op,))
        for op in ops_ahead(outer, inner):
            if obstacle := self._obstacle(op):
                self._obstacles.update(dict.fromkeys(op.results, obstacle))
            else:
                self.hoistable.append(op)

    def why_bounds_stay(self, loop: Loop) -> Refusal | None:
        """Return why the bounds of `loop` cannot be computed before the loops given to `enter`."""
        values = [*loop.bound_operands, *(x for bounds in loop.ranges for x in bounds.values())]
        if obstacle := self._first_obstacle(values):
            return obstacle.explained(f"the bounds of {loop_name(loop)} ")
        ends = (end for bounds in loop.ranges for end in (bounds.lower, bounds.upper))
        if any(isinstance(end, IndexExpr) and end.may_divide_by_zero for end in ends):
            return Refusal(
                f"the bounds of {loop_name(loop)} may divide by zero", (loop.op,), kind="undefined"
            )
        return None

    def _first_obstacle(self, values: Iterable[SSAValue]) -> Refusal | None:
        obstacles = (self._obstacles.get(self._invariants.resolve(value)) for value in values)
        return next(filter(None, obstacles), None)

    def _obstacle(self, op: Operation) -> Refusal | None:
        if obstacle := self._first_obstacle(free_values(op)):
            return obstacle
        if not is_effect_free(op):
            return Refusal(
                f"come from {op_name(op)}, which may have effects", (op,), kind="side-effect"
            )
        return (
            Refusal(f"come from {op_name(op)}, which may trap", (op,), kind="undefined")
            if may_trap(op)
            else None
        )


def invariant_ops(values: Iterable[SSAValue], loop: Operation) -> list[Operation] | None:
    """Return the ops in `loop` that compute `values`, in an order in which they can be hoisted.

    Return None if a value may differ between iterations, or is not safe to compute early.
    """
    ops: dict[Operation, None] = {}
    pending = [(value, False) for value in values]
    while pending:
        value, has_operands = pending.pop()
        if not is_defined_in(value, loop) or value.owner in ops:
            continue
        if not isinstance(value, OpResult) or not is_harmless(value.op):
            return None
        if has_operands:
            ops[value.op] = None
        else:
            pending += [(value, True), *((x, False) for x in reversed(value.op.operands))]
    return list(ops)


def is_harmless(op: Operation) -> bool:
    """Return whether `op` is pure, so it may run where the program would not have run it."""
    if op.regions or not is_effect_free(op) or may_trap(op):
        return False
    return not own_effects(op)


def may_be_poison(value: SSAValue, trusted: Container[SSAValue] = (), depth: int = 8) -> bool:
    if value in trusted or constant_of(value) is not None:
        return False
    if not isinstance(value, OpResult):
        loop = (owner := value.owner.parent_op()) and loop_of(owner)
        return not (loop and value in loop.induction_variables) and not has_mark(value, NOUNDEF)
    op = value.op
    flags = properties_of(op).get("overflowFlags")
    if not depth or op.name not in _KEEP_DEFINED or (flags and getattr(flags, "data", None)):
        return True
    return any(may_be_poison(operand, trusted, depth - 1) for operand in op.operands)


def values_in_reached_bounds(loop: Loop | Operation) -> set[SSAValue]:
    """Return the bounds and steps of `loop` and its enclosing loops.

    The program has branched on these values, so they are not poison.
    """
    op = loop.op if isinstance(loop, Loop) else loop
    reached = [*loops_around(op), *filter(None, [loop_of(op)])]
    return {value for each in reached for bounds in each.ranges for value in bounds.values()}
