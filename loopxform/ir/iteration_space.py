"""The trips of a rectangular nest, counted in one row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from math import prod

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from .builder import Emitter
from .integers import INDEX, INDEX_WIDTH, Int, constant_of, limits, width_of
from .trip_count import TRIP_LIMIT, Bounds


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
        for level, bounds in enumerate(nest):
            own = True if bounds in nest[:level] else bounds.emit_runs(emitter)
            # An inner bound may be poison while an outer loop is empty, hence selects throughout.
            runs.append(emitter.both(runs[-1] if runs else True, own))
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
