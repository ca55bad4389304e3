"""Tracks the position in an irregular band, in which each old loop advances its own index.

Each loop gets two more loop-carried values: its index, and whether it has an iteration left. They
are initialized where the loop started, and updated where its body ended. The bounds are therefore
used at the same points as in the original nest:

    for %j = %lb to %ub {        ... iter_args(%j = %lb, %j_runs = %lb < %ub) {
        ...                          ...
    }                                yield %j + 1, %j + 1 < %ub }

`BodyBuilder` treats the two like any other iter_args that restart in each row. Sibling loops are
called *stages*, and one more loop-carried value says which stage is running.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ...ir.builder import Emitter
from ...ir.effects import divides
from ...ir.expressions import Index, IndexExpr
from ...ir.integers import Int, constant_of
from ...ir.traversal import is_defined_in
from ...models import Loop, Slot
from ...models.loop_builder import run_time_value
from ...rewriting.building import derived_name
from .merged_slots import MergedSlots
from .plan import MergePlan
from .position import Position


@dataclass(frozen=True)
class Stepper:
    index: Slot
    runs: Slot

    @staticmethod
    def emit(edit: Emitter, loop: Loop, outermost: Operation) -> "Stepper":
        """Insert the ops that initialize the index before `loop`, and advance it after its body."""
        (bounds,), index, end = loop.ranges, loop.induction_variable, loop.body.last_op
        assert end is not None
        ahead = edit if loop.op is outermost else edit.before(loop.op)

        def compute(bound: Index) -> Int:
            bound = IndexExpr.of(bound)
            varies = any(is_defined_in(value, outermost) for value in bound.values())
            place = ahead if varies or bound.may_divide_by_zero else edit
            return place.ints(bounds.type).evaluate(bound)

        lower, upper = compute(bounds.lower), compute(bounds.upper)
        runs: Int = bounds.min_count > 0
        if not runs and bounds.max_count > 0:
            runs = ahead.ints(bounds.type).less(lower, upper, bounds.unsigned)

        behind = ahead.at(InsertPoint.before(end))
        ints = behind.ints(bounds.type)
        following = ints.value(ints.add(index, bounds.step))
        goes_on = ints.less(following, upper, bounds.unsigned)
        if bounds.may_wrap():
            goes_on = behind.both(ints.less(index, following, bounds.unsigned), goes_on)
        flag = run_time_value(i1)
        flag.name_hint = derived_name(index, "runs")
        return Stepper(
            Slot(ints.value(lower), index, following, run_time_value(bounds.type)),
            Slot(edit.value(runs, i1), flag, edit.value(goes_on, i1), run_time_value(i1)),
        )


class SteppedPosition(Position):
    def __init__(
        self, outside: Emitter, band: MergePlan, steppers: Sequence[Stepper], slots: MergedSlots
    ) -> None:
        super().__init__(outside, band, slots)
        self._runs = [stepper.runs for stepper in steppers]
        self._reached: dict[int, Int] = {0: True}
        self._turns: dict[int, Int] = {}
        self._leaves: dict[int, Int] = {}
        self._stages: dict[int, SSAValue] = {}
        """For each loop with several stages, the iter_arg that holds the current stage number."""
        self._numbers = {x: number for inner in band.wiring.inner for number, x in enumerate(inner)}

    def _turn(self, level: int) -> Int:
        """Return whether this iteration belongs to the loop at `level`, even if it is empty."""
        if level not in self._turns:
            outer, is_current = self.band.wiring.outer[level], True
            if len(self.band.wiring.inner[outer]) > 1:
                is_current = self.inside.ints().equal(self._stage(outer), self._numbers[level])
            self._turns[level] = self.inside.both(self.reached(outer), is_current)
        return self._turns[level]

    def _stage(self, level: int) -> SSAValue:
        if level not in self._stages:
            name = derived_name(self.band.loops[level].induction_variable, "stage")
            self._stages[level] = self.slots.add(self.outside.value(0), name)
        return self._stages[level]

    def reached(self, level: int) -> Int:
        if level not in self._reached:
            flag = self._runs[level]
            runs = flag.init if constant_of(flag.init) is not None else None
            runs = runs or self.replacements[flag.iter_arg]
            self._reached[level] = self.inside.both(self._turn(level), runs)
        return self._reached[level]

    def enters(self, level: int) -> Int:
        turn, old = self._turn(level), self._runs[level].iter_arg
        is_under_way = self.slots.add(self.outside.value(False, i1), old.name_hint)
        self.slots.reserved[old] = is_under_way
        return self.inside.select(is_under_way, False, turn, i1)

    def leaves(self, level: int) -> Int:
        if level not in self._leaves:
            goes_on = self.replacements[self._runs[level].result]
            self._leaves[level] = self.inside.select(goes_on, False, self._turn(level), i1)
        return self._leaves[level]

    def repeats(self, op: Operation, level: int) -> bool:
        return self.is_safe_early(op) and not divides(op)

    def advance(self) -> None:
        ints = self.inside.ints()
        for outer, stage in self._stages.items():
            following: Int = stage
            inner = self.band.wiring.inner[outer]
            for number, level in enumerate(inner, start=1):
                following = ints.select(self.leaves(level), number % len(inner), following)
            self.slots.nexts[stage] = ints.value(following)
