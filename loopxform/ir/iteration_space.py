"""Computes the total trip count of a rectangular nest, as one loop would count it."""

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
    """Return a type that holds the nest's total trip count: its widest type, or a wider one."""
    most = prod(max(bounds.max_count, 1) for bounds in nest)
    widest = max((bounds.type for bounds in nest), key=lambda t: (width_of(t), t == INDEX))
    width = width_of(widest)
    if width >= INDEX_WIDTH or most <= limits(width)[1]:
        return widest
    return IntegerType(next((w for w in (8, 16, 32) if w > width and most <= limits(w)[1]), 64))


def exceeds_trip_limit(nest: Sequence[Bounds], busy_level: int = 0) -> bool:
    """Return whether the nest is known to have 2^63 iterations or more, if it runs at all."""
    running = list(takewhile(lambda bounds: bounds.max_count > 0, nest))
    trips = prod(max(bounds.min_count, 1) for bounds in running)
    return len(running) > busy_level and trips >= TRIP_LIMIT


@dataclass(frozen=True)
class IterationSpace:
    """The trip counts of a rectangular nest, and their product.

    A loop's *level* is its depth in the nest. The loop at `busy_level` has work to do even if the
    loops in it are empty, so each of those counts as at least one iteration.
    """

    type: Attribute
    """The type of the counts."""
    busy_level: int
    runs: tuple[Int, ...]
    """For each loop, whether its body is ever reached. These values are never poison."""
    counts: tuple[Int, ...]
    """For each loop, its trip count. The counts are positive if `total` is."""
    total: Int

    @cached_property
    def moving(self) -> list[int]:
        """The levels of the loops that may have more than one iteration."""
        return [level for level, count in enumerate(self.counts) if constant_of(count) != 1]

    def reached(self, level: int) -> Int:
        """Return whether the body of the loop at `level` runs, given that `total` is positive."""
        return True if level <= self.busy_level else self.runs[level]

    @staticmethod
    def emit(emitter: Emitter, nest: Sequence[Bounds], busy_level: int = 0) -> "IterationSpace":
        type = counter_type(nest)
        ints = emitter.ints(type)
        runs: list[Int] = []
        for level, bounds in enumerate(nest):
            own = True if bounds in nest[:level] else bounds.emit_runs(emitter)
            # An inner bound may be poison if an outer loop is empty. A select does not propagate
            # it.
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
