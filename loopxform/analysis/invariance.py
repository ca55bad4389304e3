"""Which of the values defined in a nest could be computed ahead of it."""

from collections.abc import Iterable

from xdsl.ir import Operation, SSAValue

from ..ir.editing import free_values
from ..ir.effects import is_effect_free, may_trap
from ..ir.expressions import IndexExpr
from ..ir.names import name_of, op_name
from ..models import Loop
from .nests import ops_ahead
from .refusals import Refusal, loop_name
from .slots import Invariants


class Hoisting:
    def __init__(self, invariants: Invariants) -> None:
        self.hoistable: list[Operation] = []
        self._invariants = invariants
        self._obstacles: dict[SSAValue, Refusal] = {}

    def enter(self, outer: Loop, inner: Loop) -> None:
        """Look at what `outer` defines ahead of `inner`."""
        for argument in outer.body.args:
            reason = f"depend on the outer {name_of(argument, 'loop')}"
            self._obstacles[argument] = Refusal(reason, (inner.op,))
        for op in ops_ahead(outer, inner):
            if obstacle := self._obstacle(op):
                self._obstacles.update(dict.fromkeys(op.results, obstacle))
            else:
                self.hoistable.append(op)

    def why_bounds_stay(self, loop: Loop) -> Refusal | None:
        """Why the bounds of `loop` cannot be computed ahead of the loops that were entered."""
        values = [*loop.bound_operands, *(x for bounds in loop.ranges for x in bounds.values())]
        if obstacle := self._first_obstacle(values):
            return obstacle.explained(f"the bounds of {loop_name(loop)} ")
        ends = (end for bounds in loop.ranges for end in (bounds.lower, bounds.upper))
        if any(isinstance(end, IndexExpr) and end.may_divide_by_zero for end in ends):
            return Refusal(f"the bounds of {loop_name(loop)} may divide by zero", (loop.op,))
        return None

    def _first_obstacle(self, values: Iterable[SSAValue]) -> Refusal | None:
        obstacles = (self._obstacles.get(self._invariants.resolve(value)) for value in values)
        return next(filter(None, obstacles), None)

    def _obstacle(self, op: Operation) -> Refusal | None:
        if obstacle := self._first_obstacle(free_values(op)):
            return obstacle
        if not is_effect_free(op):
            return Refusal(f"come from {op_name(op)}, which may have effects", (op,))
        return Refusal(f"come from {op_name(op)}, which may trap", (op,)) if may_trap(op) else None
