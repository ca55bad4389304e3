"""Classifies the loop-carried values of a nest. Each is represented by a `Slot`.

An iter_arg is *invariant* if it always equals its init. It is *threaded* if it continues an
iter_arg of the loop around it, so that the two can be merged into one. Any other iter_arg holds a
*carried value*: one that belongs to one iteration of an outer loop.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import SSAValue

from ..ir.names import name_of
from ..ir.refusal import Refusal
from ..models import Loop, Slot


class Invariants:
    """The iter_args that always equal their init, because the loop yields them or that init."""

    def __init__(self, nest: Sequence[Loop]) -> None:
        self._inits: dict[SSAValue, SSAValue] = {}
        # An outer iter_arg may be invariant because an inner one is, and the other way round.
        for loop in (*reversed(nest), *nest, *reversed(nest)):
            for slot in loop.slots:
                if self.resolve(slot.yielded) in (slot.iter_arg, self.resolve(slot.init)):
                    self._inits[slot.iter_arg] = self._inits[slot.result] = slot.init

    def __contains__(self, slot: Slot) -> bool:
        return slot.iter_arg in self._inits

    def resolved(self, loop: Loop) -> Loop:
        """Return `loop`, with each invariant iter_arg in its bounds replaced with its init."""
        values = (x for bounds in loop.ranges for x in bounds.values())
        if not self._inits or self._inits.keys().isdisjoint(values):
            return loop
        ranges = tuple(bounds.substitute(self.resolve) for bounds in loop.ranges)
        return replace(loop, bounds=None, ranges=ranges)

    def resolve(self, value: SSAValue) -> SSAValue:
        while value in self._inits:
            value = self._inits[value]
        return value


class Wiring:
    """How the iter_args of a band of loops connect to each other, apart from the invariant ones.

    A loop's *level* is its position in `band`, which lists the loops as they appear in the IR.
    """

    def __init__(self, band: Sequence[Loop], invariants: Invariants) -> None:
        levels = {loop.op: level for level, loop in enumerate(band)}
        self.outer = [levels.get(loop.op.parent_op() or loop.op, 0) for loop in band]
        """For each loop, the level of the loop around it."""
        self.inner: list[list[int]] = [[] for _ in band]
        """For each loop, the levels of the loops directly in it."""
        for level in range(1, len(band)):
            self.inner[self.outer[level]].append(level)
        self.varying = [[slot for slot in loop.slots if slot not in invariants] for loop in band]
        """For each loop, the loop-carried values that are not invariant."""
        self.stand_ins: dict[SSAValue, SSAValue] = {}
        """The value that each invariant iter_arg and result always equals."""
        aside = [slot for loop in band for slot in loop.slots if slot in invariants]
        for slot in aside:
            self.stand_ins[slot.iter_arg] = self.stand_ins[slot.result] = self.resolve(slot.init)
        self._extra_uses = Counter[SSAValue]()
        for alias, value in self.stand_ins.items():
            self._extra_uses[value] += alias.uses.get_length()
        self._extra_uses.subtract(self.resolve(x) for s in aside for x in (s.init, s.yielded))
        self.threads = [self._threads(level) for level in range(1, len(band))]
        """For each loop but the first, its threaded iter_args and the outer ones they continue."""

    def resolve(self, value: SSAValue) -> SSAValue:
        return self.stand_ins.get(value, value)

    def _threads(self, level: int) -> dict[Slot, Slot]:
        outer_slots = {slot.iter_arg: slot for slot in self.varying[self.outer[level]]}
        return {
            inner: outer
            for inner in self.varying[level]
            if (outer := outer_slots.get(self.resolve(inner.init)))
            and self.resolve(outer.yielded) is inner.result
            and self._has_one_use(outer.iter_arg)
            and self._has_one_use(inner.result)
        }

    def left_over(self) -> Refusal | None:
        """The carried-value guard: return a refusal if an iter_arg holds a carried value."""
        for level, outer_slots in enumerate(self.varying[:-1]):
            threads = self.threads[level]
            by_iter_arg = {slot.iter_arg: slot for slot in outer_slots}
            for inner in self.varying[level + 1]:
                if inner not in threads:
                    outer = by_iter_arg.get(self.resolve(inner.init))
                    return Refusal(self._how_it_is_carried(inner, outer), kind="carried-value")
            continued = set(threads.values())
            for outer in outer_slots:
                if outer not in continued:
                    reason = f"{_name(outer)} changes once per outer iteration"
                    return Refusal(reason, kind="carried-value")
        return None

    def _how_it_is_carried(self, inner: Slot, outer: Slot | None) -> str:
        if outer is None:
            return f"{_name(inner)} restarts on each outer iteration"
        if not self._has_one_use(outer.iter_arg):
            return f"{_name(outer)} has a use besides being the init of {_name(inner)}"
        if self.resolve(outer.yielded) is not inner.result:
            return f"the result of {_name(inner)} is not yielded back to {_name(outer)}"
        return f"the result of {_name(inner)} has a use besides being yielded"

    def _has_one_use(self, value: SSAValue) -> bool:
        return value.uses.get_length() + self._extra_uses[value] == 1


def _name(slot: Slot) -> str:
    return name_of(slot.iter_arg, "an iter_arg")
