"""Moves loop-invariant ops before their loop. See `docs/passes/hoist-invariants.md`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects import arith, ub
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerType, Signedness
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from ..analysis.loop_entry import Place, places_in, why_entry_is_unknown
from ..analysis.memory.aliasing import Aliasing, EffectsByBuffer, decide
from ..analysis.memory.effects import ALLOCATIONS, Effect, may_not_return
from ..ir.affine_parallel import is_ieee
from ..ir.builder import Emitter
from ..ir.editing import move_ops
from ..ir.effects import may_trap
from ..ir.integers import INDEX
from ..ir.names import counted, op_name
from ..ir.refusal import Refusal
from ..ir.traversal import free_values, is_defined_in, walk
from ..ir.views import is_memref
from ..lowering.edit import users_of_symbols
from ..models import Loop, loop_of
from ..models.registry import as_loop_or_op
from ..rewriting.guards import is_known_to_run, put_under, runs_test
from ..rewriting.transform import Request, Transform


@dataclass(frozen=True)
class Plan:
    loop: Operation
    ops: tuple[Operation, ...]
    guarded: frozenset[Operation]


@dataclass(frozen=True, kw_only=True)
class Hoist(Transform[Plan]):
    verb = "hoisted"
    skips_fallbacks = True
    repeats = True

    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        return self.plan_op(loop.op, request)

    def plan_op(self, op: Operation, request: Request) -> Plan | Refusal:
        if refusal := why_entry_is_unknown(op):
            return refusal
        return decide(op, self.noalias, lambda aliasing: _Search(op, aliasing).result())

    def describe(self, plan: Plan) -> str:
        guarded = f", {len(plan.guarded)} under a guard" if plan.guarded else ""
        return f"hoisted {counted(len(plan.ops), 'op')}{guarded}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        loop = loop_of(plan.loop)
        test = runs_test(edit, loop) if loop and plan.guarded else None
        move_ops(edit.rewriter, plan.ops, edit.point)
        for op in plan.ops:
            if test and op in plan.guarded:
                used = [result for result in op.results if result.first_use]
                put_under(edit, test, [op], used, lambda x, used=used: _any_values(x, used))
        return [plan.loop]


class _Search:
    def __init__(self, loop: Operation, aliasing: Aliasing) -> None:
        self.moving: dict[Operation, None] = {}
        self.guarded: set[Operation] = set()
        self._obstacle: Refusal | None = None
        """Why the first op with invariant operands stays in the loop."""
        self._loop, self._aliasing = loop, aliasing
        self._places = list(places_in(loop))
        for position, place in enumerate(self._places):
            op = place.op
            if all(x.owner in self.moving or not is_defined_in(x, loop) for x in free_values(op)):
                self._consider(place, position)

    def result(self) -> Plan | Refusal:
        if self.moving:
            return Plan(self._loop, tuple(self.moving), frozenset(self.guarded))
        return self._obstacle or Refusal("it has no loop-invariant op", is_obvious=True)

    @cached_property
    def _effects(self) -> list[list[Effect]]:
        return [list(self._aliasing.effects_of(place.op)) for place in self._places]

    @cached_property
    def _positions(self) -> dict[Effect, int]:
        return {x: position for position, effects in enumerate(self._effects) for x in effects}

    @cached_property
    def _all(self) -> EffectsByBuffer:
        return EffectsByBuffer(self._positions, self._aliasing)

    @cached_property
    def _writes(self) -> EffectsByBuffer:
        return EffectsByBuffer((x for x in self._positions if x.is_write), self._aliasing)

    @cached_property
    def _needs_guard(self) -> bool:
        loop = loop_of(self._loop)
        return loop is not None and not is_known_to_run(loop)

    def _consider(self, place: Place, position: int) -> None:
        if (op := place.op).next_op is None or may_not_return(op):
            return
        effects = list(self._aliasing.effects_of(op))
        if any(x.memref is None for x in effects):
            return
        if any(op_name(x) in (*ALLOCATIONS, "llvm.alloca") for x in walk(op)):
            return
        if effects or may_trap(op):
            if obstacle := self._why_not_early(place) or self._why_not_once(position):
                name = str(effects[0]) if effects and not op.regions else op_name(op)
                refusal = obstacle.explained(f"{name} ", ops=(op, *obstacle.ops))
                self._obstacle = self._obstacle or refusal
                return
            if self._needs_guard:
                self.guarded.add(op)
        self.moving[op] = None

    def _why_not_early(self, place: Place) -> Refusal | None:
        """Return why an op that may trap cannot run before the loop, or None if it can."""
        if place.after:
            reason = f"may trap, and comes after {op_name(place.after)}, which may not return"
            return Refusal(reason, (place.after,), kind="side-effect")
        if not place.runs_in_every_iteration:
            return Refusal("may trap, and the loop may exit before reaching it", kind="undefined")
        op = place.op
        if self._needs_guard and (
            any(map(is_memref, op.results)) or any(users_of_symbols(op, op.results))
        ):
            return Refusal(
                "may trap, and guarding it with an if would hide its result from later passes",
                kind="undefined",
            )
        return None

    def _why_not_once(self, position: int) -> Refusal | None:
        """Return why running the op once may differ from running it in every iteration."""
        own = self._effects[position]
        for effect in own:
            others = (self._all if effect.is_write else self._writes).overlapping(effect)
            for other, note in others:
                # A later op may read what this one writes, as it sees that value in every
                # iteration.
                is_fine = self._positions[other] > position and not other.is_write
                if self._positions[other] != position and not is_fine:
                    verb = "write" if other.is_write else "read"
                    reason = (
                        f"must stay in the loop, because {other} may {verb} the same element{note}"
                    )
                    return Refusal(reason, (other.op,), kind="dependence")
        if any(x.is_write and x.access is None for x in own):
            reason = "must stay in the loop, because it writes memory and is not a simple store"
            return Refusal(reason, kind="side-effect")
        written, read = ({x.memref for x in own if x.is_write == kind} for kind in (True, False))
        across = self._aliasing.across([self._places[position].op])
        if any(across.may_share(a, b) for a in written for b in read):
            return Refusal("may read what it writes", kind="dependence")
        return None


def _any_values(edit: Emitter, like: Sequence[SSAValue]) -> list[SSAValue]:
    """Return dummy values for a guard's else branch: zero if possible, as few tools know poison."""
    values: list[SSAValue] = []
    for type in (value.type for value in like):
        if type == INDEX or (
            isa(type, IntegerType) and type.signedness.data is Signedness.SIGNLESS
        ):
            values.append(edit.value(0, type))
        elif isa(type, AnyFloat) and is_ieee(type):
            values.append(edit.insert(arith.ConstantOp(FloatAttr(0.0, type))).result)
        else:
            values.append(edit.insert(ub.PoisonOp(type)).result)
    return values


def hoist_invariants(loop: Loop | Operation, *, noalias: bool = False) -> Loop | Operation:
    """Move loop-invariant ops as far out of a loop and its inner loops as possible.

    An op that may trap runs under a guard, which is a test that the loop has an iteration:

        for %i = 0 to %n {    becomes    %q = if 0 < %n { %a / %b } else { 0 }
          %q = %a / %b                   for %i = 0 to %n {
          use(%i, %q)                      use(%i, %q)
        }                                }

    Args:
        loop: A for, while or parallel loop.
        noalias: Assume that memref arguments do not overlap.

    Returns:
        The loop, as a `Loop` if it is counted and otherwise as an op.

    Raises:
        Refused: No op can be hoisted.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop_or_op(Hoist(noalias=noalias)(loop)[0])
