"""Estimates the cycles that an innermost loop takes under a given order, tiling and jamming.

`docs/schedules.md` explains the model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple

from .innermost import Innermost
from .streams import Recurrence, Stream
from .target import Target

OPS_PER_CYCLE = 4
STORE_TO_LOAD, GATHER_WORK, PACKED, MOST_COLLIDING = 6, 4, 4, 4
LINE, UNPREFETCHED = 64, 3
BYTES_PER_CYCLE_FROM_CACHE, BYTES_PER_CYCLE_FROM_MEMORY = 32, 16


class _Loop(NamedTuple):
    """One loop of the estimated nest: a whole level, its tile loop, or its jammed copies."""

    level: int
    trip_count: float
    scale: float = 1


@dataclass(frozen=True)
class Estimate:
    inner: Innermost
    target: Target
    order: Sequence[int]
    """The positions in `inner.levels`, in the new order of the loops, outermost first."""
    jams: Mapping[int, int] = field(default_factory=dict[int, int])
    tiles: Mapping[int, int] = field(default_factory=dict[int, int])

    @cached_property
    def cycles(self) -> float:
        trip_count = prod(level.trip_count for level in self.inner.levels) / self._copies
        busy = trip_count * max(self._issue(), self._latency())
        return self.inner.runs * (busy + self.miss_cycles)

    @property
    def miss_cycles(self) -> float:
        """The cycles that one run of the nest waits for data that misses the caches."""
        first, cache = self.target.first_cache, self.target.cache
        near = self._bytes_missed(min(first, cache)) / BYTES_PER_CYCLE_FROM_CACHE
        far = self._bytes_missed(cache) / BYTES_PER_CYCLE_FROM_MEMORY
        return near + far

    @cached_property
    def _copies(self) -> int:
        return prod(self.jams.values())

    def _copies_of(self, stream: Stream) -> int:
        return prod(factor for level, factor in self.jams.items() if stream.moves(level))

    @cached_property
    def _recurrences(self) -> list[Recurrence]:
        last = len(self.order) - 1
        return [x for x in self.inner.recurrences if x.is_carried_by(self.order[-1], last)]

    def _latency(self) -> float:
        def of(recurrence: Recurrence) -> int:
            element = recurrence.element
            in_a_row = self._copies // self._copies_of(element) if element else 1
            is_stored = recurrence.latency and not recurrence.is_in_register
            return in_a_row * recurrence.latency + (STORE_TO_LOAD if is_stored else 0)

        return max(map(of, self._recurrences), default=0)

    def _issue(self) -> float:
        innermost, streams = self.order[-1], self.inner.streams
        moving = [stream for stream in streams if stream.moves(innermost)]
        held = sum(self._copies_of(x) for x in streams if not x.moves(innermost) and not x.is_write)
        held += self._copies * len(self.inner.levels[-1].loop.slots)
        pointers = sum(self._rows(stream) for stream in moving if not stream.is_write)
        spills = max(0, held - self.target.registers) + max(0, pointers - self.target.registers)
        arithmetic = self.inner.work * self._copies / (PACKED if self._is_outer_product else 1)
        work = arithmetic + sum(map(self._access_work, moving)) + spills
        lanes = self._lanes(moving) if self._is_vector(moving) else 1
        colliding = (self._rows(stream) for stream in moving if stream.rows_collide)
        stalls = STORE_TO_LOAD * sum(rows for rows in colliding if rows > MOST_COLLIDING)
        return ((work + 1) / OPS_PER_CYCLE + stalls) / lanes

    def _lanes(self, moving: Sequence[Stream]) -> float:
        """Return the mean number of elements that one iteration of the vectorized loop handles.

        Those that fill no vector go one at a time, and starting the loop costs two iterations.
        """
        widest = max((x.element_bytes for x in moving), default=8)
        lanes = max(1, self.target.vector_bytes // widest)
        count = self.inner.levels[self.order[-1]].loop.ranges[0].count
        return max(1, count / (sum(divmod(count, lanes)) + 2)) if count else lanes

    @cached_property
    def _is_outer_product(self) -> bool:
        """Whether the copies are dot products of several rows with several others.

        LLVM then gathers each operand once, and uses it in several vector ops.
        """
        moving = (x for x in self.inner.streams if x.moves(self.order[-1]))
        rows = [self._rows(x) for x in moving if x.is_dense(self.order[-1])]
        is_shared = len(rows) > 1 and all(1 < x < self._copies for x in rows)
        in_registers = [x.is_in_register for x in self._recurrences]
        return is_shared and bool(in_registers) and all(in_registers)

    def _rows(self, stream: Stream) -> int:
        apart = (x for x in self.jams if stream.moves(x) and not stream.is_dense(x))
        return prod(self.jams[level] for level in apart)

    def _is_vector(self, moving: Sequence[Stream]) -> bool:
        if self._recurrences or not all(x.vectors_per_access(self.order[-1]) for x in moving):
            return False
        if self.inner.overwrites_invariant and self.order[-1] == len(self.order) - 1:
            return False
        # LLVM's run-time overlap check covers all iterations of the next loop out. If that loop is
        # jammed and moves a store, the copies' ranges overlap, so the check always fails.
        around = [level for level in self.order[-2:-1] if level in self.jams]
        return not any(x.is_write and x.moves(level) for x in moving for level in around)

    def _access_work(self, stream: Stream) -> int:
        copies = self._copies_of(stream)
        if not self._recurrences:
            vectors = stream.vectors_per_access(self.order[-1])
            return copies * (2 * vectors - 1 if vectors else GATHER_WORK)
        # LLVM packs the accumulators into a vector, and gathers operands that are not contiguous.
        is_packed = self._copies >= PACKED and all(x.is_in_register for x in self._recurrences)
        return copies * (GATHER_WORK if is_packed and self._rows(stream) > 1 else 1)

    @cached_property
    def _steps(self) -> list[_Loop]:
        steps: list[_Loop] = []
        tiles = [
            _Loop(x, max(1, self._trip_count(x) / size), size) for x, size in self.tiles.items()
        ]
        for level in self.order:
            if level in self.tiles:
                steps, tiles = steps + tiles, []
            trip_count = min(
                self._trip_count(level), self.tiles.get(level, self._trip_count(level))
            )
            factor = self.jams.get(level, 1)
            steps.append(_Loop(level, max(1, trip_count / factor), factor))
        return steps + [_Loop(level, factor) for level, factor in self.jams.items()]

    def _trip_count(self, level: int) -> float:
        return self.inner.levels[level].trip_count

    def _bytes_missed(self, cache: int) -> float:
        """Return the bytes that miss a cache of `cache` bytes.

        A loop reuses the data that its iterations share if the data of one iteration fits.
        """
        depth = len(self._steps) - 1
        while depth > 0 and self.footprint(depth) <= cache:
            depth -= 1
        innermost = self.order[-1]
        missed = sum(
            size
            * (UNPREFETCHED if x.moves(innermost) and not x.vectors_per_access(innermost) else 1)
            for x, size in zip(self.inner.arrays, self._footprints[depth], strict=True)
        )
        return missed * prod(step.trip_count for step in self._steps[:depth])

    def footprint(self, depth: int) -> float:
        """Return the bytes that the loops from `depth` inwards access."""
        return sum(self._footprints[depth])

    @cached_property
    def _footprints(self) -> list[tuple[float, ...]]:
        """The bytes accessed, indexed by depth and then by array."""
        per_array = [_bytes(stream, self._steps) for stream in self.inner.arrays]
        return list(zip(*per_array, strict=True)) or [()] * len(self._steps)


def gains_from_scalars(inner: Innermost) -> bool:
    """Return whether the loop has an invariant access that would be cheaper in a register."""
    unmoved = [x for x in inner.streams if not x.moves(-1)]
    # LLVM itself forwards a loop's only store to the load in the next iteration. A register would
    # only help to vectorize, and a strided access prevents that anyway.
    is_forwarded = (
        sum(x.is_write for x in inner.streams) == 1
        and sorted(x.is_write for x in unmoved) == [False, True]
        and not inner.recurrences
        and inner.is_strided
    )
    return bool(unmoved) and not is_forwarded


def _bytes(stream: Stream, steps: Sequence[_Loop]) -> list[float]:
    """Return, for each depth, the bytes that `stream` accesses in the loops from there inwards."""
    rank = max(1, len(stream.strides[0]))
    elements, spans, found = [1.0] * rank, [1.0] * rank, list[float]()
    for step in reversed(steps):
        if moved := next((x for x in enumerate(stream.strides[step.level]) if x[1]), None):
            axis, stride = moved
            elements[axis] *= step.trip_count
            spans[axis] += abs(stride) * step.scale * (step.trip_count - 1)
        row = min(elements[-1] * LINE, max(spans[-1] * stream.element_bytes, LINE))
        found.append(row * prod(map(min, elements[:-1], spans[:-1])))
    return found[::-1]
