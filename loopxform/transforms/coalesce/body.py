"""Lays the levels of a band out in one body."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.dialects import scf, ub
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from ...ir.editing import body_ops, free_values, move_ops
from ...ir.effects import is_effect_free, may_trap
from ...ir.integers import Int, constant_of
from ...models import Slot
from .band import Band
from .indices import Indices


@dataclass
class _Prologue:
    """The ops ahead of an inner loop, sorted by where they have to run."""

    early: list[Operation]
    """Effect-free. They run on every trip, ahead of the guard."""
    guarded: list[Operation]
    late: list[Operation]
    """Those of `guarded` that are effect-free, but have to wait for an effect."""

    @staticmethod
    def of(ops: Sequence[Operation], surely_reached: bool) -> "_Prologue":
        prologue = _Prologue([], [], [])
        waiting: set[SSAValue] = set()
        for op in ops:
            repeatable = is_effect_free(op) and (surely_reached or not may_trap(op))
            # A trap must not overtake an effect, such as a call that exits.
            waits = prologue.guarded and (may_trap(op) or not waiting.isdisjoint(free_values(op)))
            if repeatable and not waits:
                prologue.early.append(op)
                continue
            prologue.guarded.append(op)
            waiting.update(op.results)
            if repeatable:
                prologue.late.append(op)
        return prologue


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

    What stood ahead of an inner loop, the *prologue*, runs on its first trip, and what stood after
    it on its last. A result of the prologue that later trips need, as `%s`, *crosses* the guard in
    a slot. A slot that is not threaded, as `%acc`, *restarts*. In a perfect nest nothing needs a
    guard, and this only strings the bodies together.
    """

    def __init__(
        self, band: Band, indices: Indices, resolve: Callable[[SSAValue], SSAValue]
    ) -> None:
        self.replacements: dict[SSAValue, SSAValue] = {}
        """For all uses of the old block arguments and results. The caller applies them."""
        self._band, self._indices, self._resolve = band, indices, resolve
        self._inside, self._slots = indices.inside, indices.slots
        self._outside_guard: dict[SSAValue, SSAValue] = {}
        # From here on, only ops that move have uses; the slots say what else is needed.
        for loop in band.loops:
            assert loop.body.last_op is not None
            loop.body.last_op.operands = ()
            loop.op.operands = ()
        slots = [slot for slots in band.wiring.varying for slot in slots]
        self._yielded = {resolve(slot.yielded) for slot in slots}
        self._last_init = {
            resolve(slot.init): level
            for level, slots in enumerate(band.wiring.varying)
            for slot in slots
        }

    def build(self, values: Sequence[SSAValue]) -> Sequence[SSAValue]:
        """Given the slots of the outermost loop at the start of a trip, return them at its end."""
        for level, loop in enumerate(self._band.loops):
            index = loop.induction_variable
            if index.first_use or index in self._yielded or index in self._last_init:
                self.replacements[index] = self._inside.value(
                    self._indices.index(level), index.type
                )
        return self._level(0, values)

    def _get(self, value: SSAValue) -> SSAValue:
        value = self._resolve(value)
        return self._outside_guard.get(value) or self.replacements.get(value, value)

    def _level(self, level: int, values: Sequence[SSAValue]) -> Sequence[SSAValue]:
        band, reached = self._band, self._indices.space.reached(level)
        if constant_of(reached) == 0:
            return values
        slots = dict(zip(band.wiring.varying[level], values, strict=True))
        self.replacements.update((slot.iter_arg, value) for slot, value in slots.items())
        ops = body_ops(band.loops[level].body)
        if level + 1 == len(band.loops):
            return self._guard(reached, ops, [self._get(slot.yielded) for slot in slots], values)

        position = ops.index(band.loops[level + 1].op)
        threads, inner_slots = band.wiring.threads[level], band.wiring.varying[level + 1]
        restarts = [slot for slot in inner_slots if slot not in threads]
        started, restart_arguments = self._prologue(level, ops[:position], restarts)
        starts = [
            slots[threads[slot]] if slot in threads else started[slot] for slot in inner_slots
        ]
        ends = dict(zip(inner_slots, self._level(level + 1, starts), strict=True))
        self.replacements.update((slot.result, value) for slot, value in ends.items())
        self._slots.nexts.update((arg, ends[slot]) for slot, arg in restart_arguments.items())

        finished = {outer: ends[inner] for inner, outer in threads.items()}
        updates = [slot for slot in slots if slot not in finished]
        if (epilogue := ops[position + 1 :]) or updates:
            last = self._at_edge(level, self._indices.is_last)
            yielded = [self._get(slot.yielded) for slot in updates]
            updated = self._guard(last, epilogue, yielded, [slots[slot] for slot in updates])
            finished.update(zip(updates, updated, strict=True))
        return [finished[slot] for slot in slots]

    def _at_edge(self, level: int, test: Callable[[int], Int]) -> Int:
        """Whether `level` is reached, and all loops in it are on their first, or last, trip."""
        condition = self._indices.space.reached(level)
        for inner in self._indices.space.moving:
            if inner > level:
                condition = self._inside.both(condition, test(inner))
        return condition

    def _prologue(
        self, level: int, ops: list[Operation], restarts: list[Slot]
    ) -> tuple[dict[Slot, SSAValue], dict[Slot, SSAValue]]:
        """Returns the value of each restarting slot on this trip, and the argument that has it."""
        prologue = _Prologue.of(ops, constant_of(self._indices.space.reached(level)) is not None)
        if not prologue.guarded and not restarts:
            move_ops(self._inside.rewriter, ops, self._inside.point)
            return {}, {}
        first = self._at_edge(level, self._indices.is_first)
        inits = [self._get(slot.init) for slot in restarts]
        if constant_of(first) is not None:
            return dict(zip(restarts, self._guard(first, ops, inits, ()), strict=True)), {}

        move_ops(self._inside.rewriter, prologue.early, self._inside.point)
        guarded = {nested for op in prologue.guarded for nested in op.walk()}
        copies = self._copy_late_ops(level, prologue, guarded, inits)
        results = (result for op in prologue.guarded for result in op.results)
        crossing = [result for result in results if self._crosses(level, result, guarded)]
        arguments = [
            self._slots.add(self._start(value), value.name_hint) for value in (*inits, *crossing)
        ]
        for argument, slot in zip(arguments, restarts, strict=False):
            argument.name_hint = slot.iter_arg.name_hint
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
        """Whether `value` is needed outside the guard, other than to restart the next loop."""
        if value in self._outside_guard:
            return False
        if value in self._yielded or self._last_init.get(value, 0) > level + 1:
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
        """Recompute after the guard what is needed there, to keep only the results of effects."""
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
        """A value for before the first trip, which overwrites it: a real one if there is one."""
        value = self._slots.inits.get(value, value)
        if any(x.is_ancestor(value.owner) for x in (self._band.loops[0].op, self._slots.body)):
            properties = {"value": ub.PoisonAttr()}
            return self._indices.outside.compute(ub.PoisonOp, (), value.type, {**properties})
        return value

    def _guard(
        self,
        condition: Int,
        ops: Sequence[Operation],
        values: Sequence[SSAValue],
        otherwise: Sequence[SSAValue],
    ) -> Sequence[SSAValue]:
        """Run `ops` and give `values` if `condition` holds, which it may."""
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
