"""Moves the ops of all loops of a band into the body of the merged loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from xdsl.dialects import scf, ub
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from ...ir.editing import move_ops
from ...ir.effects import is_effect_free, may_trap
from ...ir.integers import Int, constant_of
from ...ir.traversal import body_ops, free_values, walk
from ...models import Slot
from .position import Position


@dataclass
class _Prologue:
    """The ops before an inner loop, grouped by where they run in the merged body."""

    early: list[Operation]
    """Ops without side effects. They run in every iteration, before the `scf.if`."""
    guarded: list[Operation]
    """Ops that run inside the `scf.if`, only when the inner loop starts."""
    late: list[Operation]
    """The ops in `guarded` that have no side effects, but must come after an op that has."""

    @staticmethod
    def of(ops: Sequence[Operation], repeats: Callable[[Operation], bool]) -> "_Prologue":
        prologue = _Prologue([], [], [])
        waiting: set[SSAValue] = set()
        for op in ops:
            repeatable = is_effect_free(op) and repeats(op)
            # An op that may trap must stay after a side effect, such as a call that exits.
            waits = prologue.guarded and (may_trap(op) or not waiting.isdisjoint(free_values(op)))
            if repeatable and not waits:
                prologue.early.append(op)
                continue
            prologue.guarded.append(op)
            waiting.update(op.results)
            if repeatable:
                prologue.late.append(op)
        return prologue


def _up_to(end: Operation, ops: Iterator[Operation]) -> list[Operation]:
    return list(takewhile(lambda op: op is not end, ops))


class BodyBuilder:
    """Moves the ops of the band to the merged body. The old loops are left to be erased.

    for %i = 0 to 4 {                      for %n = 0 to 32 iter_args(%kept, %acc) {
                                               %i, %j = indices of %n
        %s = load %scale[%i]                   %s = if %j == 0 { load %scale[%i] } else { %kept }
        %sum = for %j = 0 to 8                 %start = select %j == 0, 0.0, %acc
                iter_args(%acc = 0.0) {
            yield %acc + %s * %a[%i, %j]       %next = %start + %s * %a[%i, %j]
        }
        store %sum, %out[%i]                   if %j == 7 { store %next, %out[%i] }
    }                                          yield %s, %next }

    The ops before an inner loop are its *prologue*. They run in its first iteration, and the ops
    after it run in its last, each under an `scf.if` that is called a *guard*. If later iterations
    need a result of the prologue, as they need `%s`, it *crosses* the guard in a new iter_arg. An
    iter_arg that does not continue one of the outer loop, such as `%acc`, *restarts* in each row.

    A perfect nest needs no guards, and its bodies are only concatenated. The ops between two
    sibling loops are the prologue of the second. When they run, the iter_args of the first loop
    hold its results.
    """

    def __init__(
        self,
        position: Position,
        varying: Sequence[Sequence[Slot]],
        resolve: Callable[[SSAValue], SSAValue],
    ) -> None:
        """`varying` lists, for each loop, the loop-carried values that are not invariant."""
        self._band, self._position, self._resolve = position.band, position, resolve
        self._inside, self._slots, self._varying = position.inside, position.slots, varying
        self._replacements = position.replacements
        self._outside_guard: dict[SSAValue, SSAValue] = {}
        # Drop the uses by the old loops and terminators, so that only the ops that move have uses.
        # The `Slot` records still say which values were inits or were yielded.
        for loop in self._band.loops:
            assert loop.body.last_op is not None
            loop.body.last_op.operands = ()
            loop.op.operands = ()
        self._yielded = {resolve(slot.yielded) for slots in varying for slot in slots}
        self._last_init = {
            resolve(slot.init): level for level, slots in enumerate(varying) for slot in slots
        }

    def build(self) -> None:
        """Fill the merged body, which so far has only the iter_args of the outermost loop."""
        arguments = list(self._slots.inits)
        self._replacements.update(self._position.used_indices({*self._yielded, *self._last_init}))
        self._slots.nexts.update(zip(arguments, self._level(0, arguments), strict=True))
        self._position.advance()

    def _get(self, value: SSAValue) -> SSAValue:
        value = self._resolve(value)
        return self._outside_guard.get(value) or self._replacements.get(value, value)

    def _level(self, level: int, values: Sequence[SSAValue]) -> Sequence[SSAValue]:
        """Emit one loop's body. Take the values of its iter_args, and return their next values."""
        slots = dict(zip(self._varying[level], values, strict=True))
        self._replacements.update((slot.iter_arg, value) for slot, value in slots.items())
        if constant_of(reached := self._position.reached(level)) == 0:
            return values
        ops, stages = iter(body_ops(self._band.loops[level].body)), self._band.wiring.inner[level]
        if not stages:
            yielded = [self._get(slot.yielded) for slot in slots]
            return self._guard(reached, list(ops), yielded, values)

        finished: dict[Slot, SSAValue] = {}
        for inner in stages:
            prologue = _up_to(self._band.loops[inner].op, ops)
            finished |= self._stage(inner, prologue, slots)
        updates = [slot for slot in slots if slot not in finished]
        if (epilogue := list(ops)) or updates:
            last = self._position.leaves(stages[-1])
            yielded = [self._get(slot.yielded) for slot in updates]
            updated = self._guard(last, epilogue, yielded, [slots[slot] for slot in updates])
            finished.update(zip(updates, updated, strict=True))
        return [finished[slot] for slot in slots]

    def _stage(
        self, level: int, prologue: list[Operation], outer_slots: dict[Slot, SSAValue]
    ) -> dict[Slot, SSAValue]:
        """Emit an inner loop. Return the next values of the outer iter_args that it continues."""
        threads, slots = self._band.wiring.threads[level - 1], self._varying[level]
        restarts = [slot for slot in slots if slot not in threads]
        started, restart_arguments = self._prologue(level, prologue, restarts)
        starts = [outer_slots[threads[x]] if x in threads else started[x] for x in slots]
        ends = dict(zip(slots, self._level(level, starts), strict=True))
        self._replacements.update((slot.result, value) for slot, value in ends.items())
        self._slots.nexts.update((arg, ends[slot]) for slot, arg in restart_arguments.items())
        return {outer: ends[inner] for inner, outer in threads.items()}

    def _prologue(
        self, level: int, ops: list[Operation], restarts: list[Slot]
    ) -> tuple[dict[Slot, SSAValue], dict[Slot, SSAValue]]:
        """Emit the ops before an inner loop.

        Return two maps from the iter_args that restart: to their values in this iteration, and to
        the block arguments that carry them.
        """
        prologue = _Prologue.of(ops, lambda op: self._position.repeats(op, level))
        if not prologue.guarded and not restarts:
            move_ops(self._inside.rewriter, ops, self._inside.point)
            return {}, {}
        first = self._position.enters(level)
        inits = [self._get(slot.init) for slot in restarts]
        if constant_of(first) is not None:
            return dict(zip(restarts, self._guard(first, ops, inits, ()), strict=True)), {}

        move_ops(self._inside.rewriter, prologue.early, self._inside.point)
        guarded = {nested for op in prologue.guarded for nested in walk(op)}
        copies = self._copy_late_ops(level, prologue, guarded, inits)
        results = (result for op in prologue.guarded for result in op.results)
        crossing = [result for result in results if self._crosses(level, result, guarded)]
        arguments = [
            self._slots.reserved.get(slot.iter_arg)
            or self._slots.add(self._start(init), slot.iter_arg.name_hint)
            for slot, init in zip(restarts, inits, strict=True)
        ]
        arguments += [self._slots.add(self._start(value), value.name_hint) for value in crossing]
        current = self._guard(first, prologue.guarded, [*inits, *crossing], arguments)
        count = len(restarts)
        self._slots.nexts.update(zip(arguments[count:], current[count:], strict=True))
        for old, new in zip(crossing, current[count:], strict=True):
            self._redirect(old, new, guarded)
        for copy in copies:
            self._inside.rewriter.insert(copy, self._inside.point)
        started = dict(zip(restarts, current, strict=False))
        return started, dict(zip(restarts, arguments, strict=False))

    def _crosses(self, level: int, value: SSAValue, guarded: set[Operation]) -> bool:
        """Return whether `value` is needed outside the guard, except as the next loop's init."""
        if value in self._outside_guard:
            return False
        if value in self._yielded or self._last_init.get(value, 0) > level:
            return True
        return any(use.operation not in guarded for use in value.uses)

    def _redirect(self, old: SSAValue, new: SSAValue, guarded: set[Operation]) -> None:
        self._outside_guard[old] = new
        parent = new.owner
        old.replace_uses_with_if(
            new,
            lambda use: use.operation not in guarded and not parent.is_ancestor(use.operation),
        )

    def _copy_late_ops(
        self, level: int, prologue: _Prologue, guarded: set[Operation], inits: list[SSAValue]
    ) -> list[Operation]:
        """Copy ops without side effects to after the guard, so their results need no iter_args."""
        copies: list[Operation] = []
        restarting = set(inits)
        for op in reversed(prologue.late):
            if any(self._crosses(level, result, guarded) for result in op.results):
                copies.append(op.clone())
                for old, new in zip(op.results, copies[-1].results, strict=True):
                    self._redirect(old, new, guarded)
                if not any(result.first_use or result in restarting for result in op.results):
                    prologue.guarded.remove(op)
                    self._inside.rewriter.erase(op)
        return copies[::-1]

    def _start(self, value: SSAValue) -> SSAValue:
        """Return an init that is never read: `value` if it is in scope, and otherwise poison."""
        value = self._slots.inits.get(value, value)
        if any(x.is_ancestor(value.owner) for x in (self._band.loops[0].op, self._slots.body)):
            properties = {"value": ub.PoisonAttr()}
            return self._position.outside.compute(ub.PoisonOp, (), value.type, {**properties})
        return value

    def _guard(
        self,
        condition: Int,
        ops: Sequence[Operation],
        values: Sequence[SSAValue],
        otherwise: Sequence[SSAValue],
    ) -> Sequence[SSAValue]:
        """Run `ops` and return `values` if `condition` holds, and return `otherwise` if not.

        `condition` must not be the constant false.
        """
        emitter = self._inside
        if constant_of(condition) is not None:
            move_ops(emitter.rewriter, ops, emitter.point)
            return values
        if not ops:
            pairs = zip(values, otherwise, strict=True)
            return [
                emitter.value(emitter.select(condition, a, b, a.type), a.type) for a, b in pairs
            ]
        then, other = Block(), Block()
        move_ops(emitter.rewriter, ops, InsertPoint.at_end(then))
        emitter.at(InsertPoint.at_end(then)).insert(scf.YieldOp(*values))
        if values:
            emitter.at(InsertPoint.at_end(other)).insert(scf.YieldOp(*otherwise))
        regions = (Region(then), Region(other if values else ()))
        types = [value.type for value in values]
        return emitter.insert(scf.IfOp(emitter.value(condition, i1), types, *regions)).results
