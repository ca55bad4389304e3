"""Decides how much of a nest can become one loop. Nothing here changes the IR."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from typing import TypeGuard

from xdsl.dialects import affine, scf
from xdsl.ir import Operation, SSAValue

from loopxform.affine_lowering import why_not_lowerable
from loopxform.affine_maps import may_divide_by_zero
from loopxform.affine_validity import applied_maps
from loopxform.editing import body_ops, free_values
from loopxform.effects import is_effect_free, may_trap
from loopxform.models import Loop, loop_of
from loopxform.remarks import name_of, op_name
from loopxform.trip_count import exceeds_trip_limit

from .slots import Invariants, Wiring


@dataclass(frozen=True)
class Band:
    """Two or more loops that can be merged, outermost first."""

    loops: tuple[Loop, ...]
    wiring: Wiring
    hoisted: tuple[Operation, ...]
    """Ops between the loops that can run once, ahead of the band, in this order."""
    beyond_depth: tuple[Loop, ...]
    """The loops that only the `depth` option keeps out."""
    end: str | None
    """Why the band goes no deeper, if there is a deeper loop."""
    leaves_affine: bool
    """Whether the loops are affine, but the merged one cannot be: its maps would be semi-affine."""


@dataclass(frozen=True)
class Refusal:
    reason: str


def is_for(op: Operation) -> TypeGuard[scf.ForOp | affine.ForOp]:
    return isinstance(op, scf.ForOp | affine.ForOp)


def find_band(
    outermost: Loop, depth: int | None, settled: Container[Operation]
) -> Band | Refusal | None:
    """The band that starts at `outermost`. None if it holds no loop, and so is no nest."""
    nest = list(_nest(outermost))
    if len(nest) == 1:
        reason = _why_no_inner_loop(outermost)
        return Refusal(reason) if reason else None
    invariants = Invariants(nest)
    nest = [_with_resolved_bounds(loop, invariants) for loop in nest]
    hoisting = _Hoisting(invariants)
    length, end = 1, _why_bad_step(outermost)
    while end is None and length < len(nest):
        outer, inner = nest[length - 1 : length + 1]
        hoisting.enter(outer, inner)
        end = _why_not_nested(outer, inner) or hoisting.why_not_available(inner)
        if depth == 1 or inner.op in settled:
            end = f"depth={depth}"
        length += end is None
    if length == 1:
        return Refusal(end or "")
    end = end or _why_no_inner_loop(nest[-1])
    loops, beyond_depth = nest[:length][:depth], nest[:length][depth or length :]
    if beyond_depth:
        end = f"depth={depth}"

    wiring = Wiring(loops, invariants)
    if reason := wiring.left_over():
        return Refusal(f"the nest carries a value: {reason}")
    bounds = [loop.bounds for loop in loops if loop.bounds]
    leaves_affine = len(bounds) < len(loops)
    if leaves_affine and (reason := why_not_lowerable(outermost.op)):
        return Refusal(f"the band would have to leave the affine dialect, but {reason}")
    if exceeds_trip_limit(bounds):
        return Refusal("the merged loop would run 2^63 times or more")
    bodies = {loop.body for loop in loops[:-1]}
    hoisted = tuple(op for op in hoisting.hoistable if op.parent in bodies)
    return Band(tuple(loops), wiring, hoisted, tuple(beyond_depth), end, leaves_affine)


def _nest(loop: Loop | None) -> Iterator[Loop]:
    """`loop`, the only loop directly in it, and so on."""
    while loop is not None:
        yield loop
        inner = [op for op in loop.body.ops if is_for(op)]
        loop = loop_of(inner[0]) if len(inner) == 1 else None


def _with_resolved_bounds(loop: Loop, invariants: Invariants) -> Loop:
    if (bounds := loop.bounds) is None:
        return loop
    lower, upper, step = (
        x if isinstance(x, int) else invariants.resolve(x)
        for x in (bounds.lower, bounds.upper, bounds.step)
    )
    if (lower, upper, step) == (bounds.lower, bounds.upper, bounds.step):
        return loop
    return replace(loop, bounds=replace(bounds, lower=lower, upper=upper, step=step))


def _name(loop: Loop) -> str:
    return f"loop {name_of(loop.induction_variable, 'with an unnamed index')}"


def _why_no_inner_loop(loop: Loop) -> str | None:
    holders = [op for op in loop.body.ops if op.regions and any(map(is_for, op.walk()))]
    if (siblings := sum(map(is_for, holders))) > 1:
        return f"{_name(loop)} holds {siblings} sibling loops"
    if siblings and len(holders) == 1:
        return "the step of the inner loop is not positive"
    return f"the next loop is inside {op_name(holders[0])}" if holders else None


def _why_bad_step(loop: Loop) -> str | None:
    if loop.bounds and loop.bounds.has_bad_step:
        return f"the step of {_name(loop)} is not positive"
    return None


def _why_not_nested(outer: Loop, inner: Loop) -> str | None:
    if inner.op.name != outer.op.name:
        return f"{_name(inner)} is an {inner.op.name} in an {outer.op.name}"
    if inner.op.attributes != outer.op.attributes:
        return f"{_name(inner)} has other attributes than {_name(outer)}"
    *before, last = body_ops(outer.body)
    if last is not inner.op:
        return f"the nest is imperfect: {op_name(last)} follows {_name(inner)}"
    if effect := next((op for op in before if not is_effect_free(op)), None):
        return f"the nest is imperfect: {op_name(effect)} ahead of {_name(inner)} may have effects"
    if any(may_divide_by_zero(bound.map.results) for bound in applied_maps(inner.op)):
        return f"the bounds of {_name(inner)} may divide by zero"
    return _why_bad_step(inner)


class _Hoisting:
    """Which of the values defined in a nest could be computed ahead of it."""

    def __init__(self, invariants: Invariants) -> None:
        self.hoistable: list[Operation] = []
        self._invariants = invariants
        self._obstacles: dict[SSAValue, str] = {}

    def enter(self, outer: Loop, inner: Loop) -> None:
        for argument in outer.body.args:
            self._obstacles[argument] = f"depend on the outer {name_of(argument, 'loop')}"
        for op in outer.body.ops:
            if op is inner.op:
                break
            if obstacle := self._obstacle(op):
                self._obstacles.update(dict.fromkeys(op.results, obstacle))
            else:
                self.hoistable.append(op)

    def why_not_available(self, loop: Loop) -> str | None:
        for operand in loop.bound_operands:
            if obstacle := self._obstacles.get(self._invariants.resolve(operand)):
                return f"the bounds of {_name(loop)} {obstacle}"
        return None

    def _obstacle(self, op: Operation) -> str | None:
        for value in free_values(op):
            if obstacle := self._obstacles.get(self._invariants.resolve(value)):
                return obstacle
        if not is_effect_free(op):
            return f"come from {op_name(op)}, which may have effects"
        return f"come from {op_name(op)}, which may trap" if may_trap(op) else None
