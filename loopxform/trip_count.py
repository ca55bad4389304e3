"""The one definition of a loop, over Python ints for constants and as emitted ops otherwise.

`for lower to upper step s` runs `max(0, ceil((upper - lower) / s))` times, counted in unbounded
integers. `docs/loop-semantics.md` has the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from math import prod

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from .builder import Emitter
from .integers import INDEX, INDEX_WIDTH, Int, constant_of, limits, range_of, width_of

TRIP_LIMIT = 1 << 63
"""A counter that starts at zero and compares as signed stays below this."""

_LIKELY_INDEX = 1 << 62


def trip_count(lower: int, upper: int, step: int) -> int:
    return max(0, -((lower - upper) // step))


@dataclass(frozen=True)
class Bounds:
    """The range of a counted loop. With `unsigned`, all three operands are read so."""

    lower: Int
    upper: Int
    step: Int
    type: Attribute = INDEX
    unsigned: bool = False

    @cached_property
    def _ranges(self) -> tuple[tuple[int, int], ...]:
        width = width_of(self.type)
        return tuple(range_of(x, width, self.unsigned) for x in (self.lower, self.upper, self.step))

    @property
    def has_bad_step(self) -> bool:
        """Whether the step is known not to be positive, so the loop must never be reached."""
        return self._ranges[2][1] <= 0

    @cached_property
    def _count_range(self) -> tuple[int, int]:
        (least_lower, most_lower), (least_upper, most_upper), (least_step, most_step) = self._ranges
        if self.lower is self.upper:
            return 0, 0
        if self.upper is self.step and least_lower == most_lower == 0:
            return 1, 1
        return (
            trip_count(most_lower, least_upper, max(most_step, 1)),
            trip_count(least_lower, most_upper, max(least_step, 1)),
        )

    @property
    def min_count(self) -> int:
        return self._count_range[0]

    @property
    def max_count(self) -> int:
        return self._count_range[1]

    @property
    def count(self) -> int | None:
        """The number of trips, if it is the same whenever the loop is reached."""
        return self.min_count if self.min_count == self.max_count else None

    def may_wrap(self, trust_index: bool = False) -> bool:
        """Whether adding the step to the last value of the induction variable may overflow.

        With `trust_index`, `index` values that are not constants count as small.
        """
        (lower, most_lower), (least_upper, upper), (least_step, step) = self._ranges
        if self.max_count == 0 or self.has_bad_step:
            return False
        if trust_index and self.type == INDEX:
            if upper != least_upper and lower < _LIKELY_INDEX:
                upper = min(upper, _LIKELY_INDEX)
            step = step if step == least_step else min(step, _LIKELY_INDEX)
        if lower == most_lower and step == least_step:
            end = lower + trip_count(lower, upper, step) * step
        else:
            end = upper - 1 + step
        return end > limits(width_of(self.type), self.unsigned)[1]

    def emit_runs(self, emitter: Emitter) -> Int:
        """Whether the loop runs at all, as an i1."""
        if self.min_count > 0 or self.max_count == 0:
            return self.min_count > 0
        return emitter.ints(self.type).less(self.lower, self.upper, self.unsigned)

    def emit_count(self, emitter: Emitter, runs: Int, counter_type: Attribute) -> Int:
        """The trip count, where `runs` holds. Elsewhere it is arbitrary, but nothing traps."""
        if self.count is not None:
            return self.count
        (lower, _), (_, upper), (least_step, _) = self._ranges
        ints = emitter.ints(self.type)
        # The span of a loop that runs always fits its type when read as unsigned.
        count = ints.sub(self.upper, self.lower)
        if self._ranges[2] != (1, 1):
            step = self.step if least_step > 0 else ints.select(runs, self.step, 1)
            unsigned = self.unsigned or upper - lower > limits(ints.width)[1]
            count = ints.add(ints.div(ints.sub(count, 1), step, unsigned), 1)
        return emitter.ints(counter_type).convert(count, self.type)

    def emit_value(self, emitter: Emitter, trip: Int, counter_type: Attribute) -> Int:
        """The induction variable on trip number `trip`. Wrapping on the way does no harm."""
        ints = emitter.ints(self.type)
        return ints.add(ints.mul(ints.convert(trip, counter_type), self.step), self.lower)


def counter_type(nest: Sequence[Bounds]) -> Attribute:
    """A type that can count all trips of a nest: its own if that is wide enough."""
    most = prod(max(bounds.max_count, 1) for bounds in nest)
    widest = max((bounds.type for bounds in nest), key=lambda t: (width_of(t), t == INDEX))
    width = width_of(widest)
    if width >= INDEX_WIDTH or most <= limits(width)[1]:
        return widest
    return IntegerType(next((w for w in (8, 16, 32) if w > width and most <= limits(w)[1]), 64))


def exceeds_trip_limit(nest: Sequence[Bounds], busy_level: int = 0) -> bool:
    """Whether the nest, if it runs at all, is known to run too often for one counter."""
    running = list(takewhile(lambda bounds: bounds.max_count > 0, nest))
    trips = prod(max(bounds.min_count, 1) for bounds in running)
    return len(running) > busy_level and trips >= TRIP_LIMIT


@dataclass(frozen=True)
class IterationSpace:
    """The trips of a rectangular nest, laid out in one row.

    The loop at `busy_level` has work to do even if the loops in it are empty, so each of those
    takes at least one trip.
    """

    type: Attribute
    """The type of the counts."""
    busy_level: int
    runs: tuple[Int, ...]
    """Per loop: whether its body is ever reached. Never poison."""
    counts: tuple[Int, ...]
    """Per loop: its trips. Positive if `total` is."""
    total: Int

    @cached_property
    def moving(self) -> list[int]:
        """The levels that may have more than one trip."""
        return [level for level, count in enumerate(self.counts) if constant_of(count) != 1]

    def reached(self, level: int) -> Int:
        """Whether the body of that loop runs, given that the row has a trip."""
        return True if level <= self.busy_level else self.runs[level]

    @staticmethod
    def emit(emitter: Emitter, nest: Sequence[Bounds], busy_level: int = 0) -> "IterationSpace":
        type = counter_type(nest)
        ints = emitter.ints(type)
        runs: list[Int] = []
        for bounds in nest:
            # An inner bound may be poison while an outer loop is empty, hence selects throughout.
            runs.append(emitter.both(runs[-1] if runs else True, bounds.emit_runs(emitter)))
        counts: list[Int] = []
        product: Int = 1
        for level, bounds in enumerate(nest):
            count: Int = 1
            if constant_of(runs[max(level, busy_level)]) != 0:
                count = bounds.emit_count(emitter, runs[level], type)
            counts.append(ints.select(runs[level], count, 1) if level > busy_level else count)
            product = ints.mul(product, counts[-1])
        total = ints.select(runs[busy_level], product, 0)
        return IterationSpace(type, busy_level, tuple(runs), tuple(counts), total)
