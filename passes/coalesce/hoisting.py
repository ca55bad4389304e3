"""Which of the values defined in a nest could be computed ahead of it."""

from xdsl.ir import Operation, SSAValue

from loopxform.editing import free_values
from loopxform.effects import is_effect_free, may_trap
from loopxform.models import Loop
from loopxform.names import name_of, op_name

from .slots import Invariants


class Hoisting:
    def __init__(self, invariants: Invariants) -> None:
        self.hoistable: list[Operation] = []
        self._invariants = invariants
        self._obstacles: dict[SSAValue, str] = {}

    def enter(self, outer: Loop, inner: Loop) -> None:
        """Look at what `outer` defines ahead of `inner`."""
        for argument in outer.body.args:
            self._obstacles[argument] = f"depend on the outer {name_of(argument, 'loop')}"
        for op in outer.body.ops:
            if op is inner.op:
                break
            if obstacle := self._obstacle(op):
                self._obstacles.update(dict.fromkeys(op.results, obstacle))
            else:
                self.hoistable.append(op)

    def obstacle_to_bounds(self, loop: Loop) -> str | None:
        obstacles = (self._obstacles.get(self._invariants.resolve(x)) for x in loop.bound_operands)
        return next(filter(None, obstacles), None)

    def _obstacle(self, op: Operation) -> str | None:
        for value in free_values(op):
            if obstacle := self._obstacles.get(self._invariants.resolve(value)):
                return obstacle
        if not is_effect_free(op):
            return f"come from {op_name(op)}, which may have effects"
        return f"come from {op_name(op)}, which may trap" if may_trap(op) else None
