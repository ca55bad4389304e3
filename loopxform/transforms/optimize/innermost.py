"""Summarizes each innermost loop of a nest, and its memory accesses, for the cost model.

Everything here is an estimate, so no decision on whether a rewrite is legal may depend on it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

from xdsl.dialects.builtin import DYNAMIC_INDEX, FixedBitwidthType, MemRefType, StridedLayoutAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.utils.hints import isa

from ...analysis.memory.aliasing import Aliasing, Elements
from ...analysis.memory.effects import Effect, effects_of
from ...analysis.reductions import may_reassociate
from ...ir.arithmetic import is_arithmetic
from ...ir.effects import divides
from ...ir.expressions import Atom, IndexExpr
from ...ir.integers import INDEX
from ...ir.traversal import free_values, is_defined_in, walk
from ...models import Loop, loop_of
from ...models.branches import is_in_fallback
from ...models.ranges import Ranges
from ...models.registry import is_loop, loops_around
from .streams import Recurrence, Stream

ASSUMED_TRIP_COUNT = 2000
"""The trip count assumed for a loop with a run-time bound. It also serves as an unknown stride."""
FLOAT_LATENCY, DIVISION_LATENCY, DIVISION_WORK = 3, 14, 12
MOST_NEIGHBOURS = 64
"""If more loads are a constant distance from a store, only loads of the same element count."""
PAGE, SHORT_TRIP_COUNT, SHORT_OPS = 4096, 16, 300


@dataclass(frozen=True)
class Level:
    loop: Loop
    trip_count: float
    bounded_by: frozenset[int]
    """The levels whose induction variables occur in the bounds of this loop."""
    slides_with: frozenset[int] = frozenset()
    """The levels that both bounds depend on, as those of a tile or of a window do."""


@dataclass(frozen=True)
class Innermost:
    levels: Sequence[Level]
    """The directly nested loops that end with the innermost loop, outermost first."""
    runs: float
    """How many times the nest executes the outermost of `levels`."""
    streams: Sequence[Stream]
    recurrences: Sequence[Recurrence]
    work: int
    """The cost of one iteration in ops, not counting memory accesses and index arithmetic."""
    size: int
    """The number of ops in the body."""
    overwrites_invariant: bool = False
    """Whether a store may reach an element that every iteration loads, which prevents vectors."""

    @property
    def op(self) -> Operation:
        return self.levels[-1].loop.op

    @property
    def is_short(self) -> bool:
        """Whether LLVM will unroll this loop fully, and vectorize the loop around it."""
        count = self.levels[-1].loop.ranges[0].count
        return count is not None and count <= SHORT_TRIP_COUNT and count * self.size <= SHORT_OPS

    @property
    def carried(self) -> list[Recurrence]:
        """The recurrences of the innermost loop itself."""
        last = len(self.levels) - 1
        return [x for x in self.recurrences if x.is_carried_by(last, last)]

    @property
    def is_strided(self) -> bool:
        """Whether consecutive iterations make some access skip elements."""
        return any(x.moves(-1) and not x.is_dense(-1) for x in self.streams)

    @property
    def is_streaming(self) -> bool:
        """Whether the loop vectorizes as it is, so that only memory holds it back."""
        return any(x.moves(-1) for x in self.streams) and not (self.carried or self.is_strided)

    @cached_property
    def arrays(self) -> list[Stream]:
        """The streams, counting once those a constant distance apart, which share cache lines."""
        return list({(x.buffer, x.strides): x for x in self.streams}.values())


def innermost_loops(
    ops: Iterable[Operation], home: Block, with_fallbacks: bool = False
) -> list[Innermost]:
    """Summarize the sequential innermost loops in `ops`, which belong to a nest in block `home`."""
    loops = (loop for op in ops for loop in filter(None, map(loop_of, walk(op))))
    innermost = (x for x in loops if _is_plain(x) and not any(map(is_loop, walk(x.body))))
    trip_counts: dict[Operation, float] = {}
    return [
        _Reader(x, home, Aliasing(True, x.op)).read(trip_counts)
        for x in innermost
        if with_fallbacks or not is_in_fallback(x.op)
    ]


def _is_plain(loop: Loop) -> bool:
    return bool(loop.ranges) and not loop.is_parallel


def _trip_count(loop: Loop) -> float:
    """Estimate the trip count. A tile counts as full, and a `min` bound as its constant operand."""
    trip_count = 1.0
    for bounds in loop.ranges:
        span = min(Ranges(loop.op, bounds.unsigned).span(bounds).most, 1 << 62)
        step = bounds.constant_step or 1
        is_known = bounds.count is not None or span <= ASSUMED_TRIP_COUNT * step
        trip_count *= max(
            1, min(bounds.max_count, (span if is_known else ASSUMED_TRIP_COUNT) / step)
        )
    return trip_count


class _Reader:
    def __init__(self, inner: Loop, home: Block, aliasing: Aliasing) -> None:
        self._inner, self._aliasing = inner, aliasing
        self._outer = [loop for loop in loops_around(inner.op) if home.is_ancestor(loop.op)]
        self._loops = [inner]
        while self._outer and self._loops[0].op.parent is self._outer[-1].body:
            if not _is_plain(self._outer[-1]):
                break
            self._loops.insert(0, self._outer.pop())
        self._levels: dict[Atom, int] = {
            loop.induction_variable: k for k, loop in enumerate(self._loops)
        }
        self._sources: dict[SSAValue, frozenset[int]] = {}

    def read(self, trip_counts: dict[Operation, float]) -> Innermost:
        """`trip_counts` has those of the loops that were read before, and gets the others."""
        around = (*self._outer, *self._loops)
        trip_counts |= {x.op: _trip_count(x) for x in around if x.op not in trip_counts}
        levels = [
            Level(x, trip_counts[x.op], self._levels_in(x.ranges[0].values()), self._tiles_of(k))
            for k, x in enumerate(self._loops)
        ]
        effects = [effect for effect in effects_of(self._inner.op) if effect.access]
        elements = {effect: self._aliasing.elements(effect) for effect in effects}
        streams = {
            (elements[x], x.is_write): self._stream(elements[x], x.is_write) for x in effects
        }
        ops = list(walk(self._inner.body))
        return Innermost(
            levels=levels,
            runs=prod(trip_counts[x.op] for x in self._outer),
            streams=list(streams.values()),
            recurrences=self._recurrences(elements, streams),
            work=sum(_work(op) for op in ops) - sum(effect.op.results != () for effect in effects),
            size=len(ops),
            overwrites_invariant=self._overwrites_invariant(
                {x: streams[elements[x], x.is_write] for x in effects}
            ),
        )

    def _overwrites_invariant(self, streams: dict[Effect, Stream]) -> bool:
        loads = [x for x, stream in streams.items() if not x.is_write and not stream.moves(-1)]
        stores = [x for x, stream in streams.items() if x.is_write and stream.moves(-1)]
        return any(
            streams[load].buffer == streams[store].buffer
            and self._aliasing.may_overlap(load, store)
            for load, store in product(loads[:MOST_NEIGHBOURS], stores[:MOST_NEIGHBOURS])
        )

    def _levels_in(self, values: Iterable[SSAValue]) -> frozenset[int]:
        return frozenset(level for value in values for level in self._levels_of(value))

    def _levels_of(self, value: SSAValue, depth: int = 12) -> frozenset[int]:
        """Return the levels whose iterations can change `value`."""
        if value in self._levels:
            return frozenset([self._levels[value]])
        if value not in self._sources:
            around = (k for k, x in enumerate(self._loops) if is_defined_in(value, x.op))
            self._sources[value] = levels = frozenset(around)
            if levels and depth and isinstance(op := value.owner, Operation) and not op.regions:
                found = (self._levels_of(operand, depth - 1) for operand in op.operands)
                self._sources[value] = frozenset(level for each in found for level in each)
        return self._sources[value]

    def _stream(self, elements: Elements, is_write: bool) -> Stream:
        columns = [self._strides(elements.first[axis]) for axis in _densest_last(elements)]
        strides = tuple(tuple(column[k] for column in columns) for k in range(len(self._loops)))
        type, size = elements.memref.type, _bytes(elements.type or INDEX)
        row = type.get_shape()[-1] if isa(type, MemRefType) and len(columns) > 1 else DYNAMIC_INDEX
        return Stream(elements.base, strides, size, is_write, row > 0 and row * size % PAGE == 0)

    def _strides(self, subscript: IndexExpr) -> list[int]:
        factors = [0] * len(self._loops)
        for atom, factor in subscript.terms.items():
            if atom in self._levels:
                factors[self._levels[atom]] += factor
            else:
                for level in self._levels_in(IndexExpr.of(atom).values()):
                    factors[level] += ASSUMED_TRIP_COUNT
        for level in reversed(range(len(factors))):
            for outer in self._tiles_of(level):
                factors[outer] += factors[level]
        steps = (loop.ranges[0].constant_step or ASSUMED_TRIP_COUNT for loop in self._loops)
        return [factor * step for factor, step in zip(factors, steps, strict=True)]

    def _tiles_of(self, level: int) -> frozenset[int]:
        """Return the levels that both bounds of loop `level` depend on, as on a tile loop."""
        (bounds,) = self._loops[level].ranges
        lower, upper = (IndexExpr.of(end).values() for end in (bounds.lower, bounds.upper))
        return self._levels_in(lower) & self._levels_in(upper)

    def _recurrences(
        self, elements: dict[Effect, Elements], streams: dict[tuple[Elements, bool], Stream]
    ) -> list[Recurrence]:
        slots = [slot for slot in self._inner.slots if slot.yielded is not slot.iter_arg]
        latencies = (self._chains(x.yielded, [x.iter_arg]).get(x.iter_arg) for x in slots)
        found = [Recurrence(None, (), latency) for latency in latencies if latency]
        loads = defaultdict[object, list[Effect]](list)
        for load in (effect for effect in elements if not effect.is_write):
            loads[_pattern(elements[load])].append(load)
            loads[elements[load]].append(load)
        for store in (effect for effect in elements if effect.is_write):
            assert store.access is not None
            assert store.access.stored is not None
            ours, axes = elements[store], _densest_last(elements[store])
            near = loads[_pattern(ours)]
            near = near if len(near) <= MOST_NEIGHBOURS else loads[ours]
            chains = self._chains(store.access.stored, [load.op.results[0] for load in near])
            for load in near:
                gap = tuple(ours.first[k].offset - elements[load].first[k].offset for k in axes)
                found.append(
                    Recurrence(streams[ours, True], gap, chains.get(load.op.results[0], 0))
                )
        return [each for each in dict.fromkeys(found) if each.latency or any(each.gap)]

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {op: position for position, op in enumerate(self._inner.body.ops)}

    def _chains(self, sink: SSAValue, sources: Sequence[SSAValue]) -> dict[SSAValue, int]:
        """Return the longest latency from each of `sources` to `sink`, for those that reach it."""
        users = (use.operation for source in sources for use in source.uses)
        first = min((self._positions.get(op, 0) for op in users), default=len(self._positions))
        chains, pending = {sink: 0}, {sink}
        while pending:
            value = max(pending, key=lambda x: self._positions.get(x.owner, -1))
            pending.remove(value)
            if isinstance(op := value.owner, Operation) and self._positions.get(op, -1) >= first:
                for operand in free_values(op):
                    chains[operand] = max(chains.get(operand, 0), chains[value] + _latency(op))
                    pending.add(operand)
        return chains


def _latency(op: Operation) -> int:
    """Return the latency of `op` in cycles, or 0 if a compiler may reassociate it."""
    if _is_slow(op):
        return DIVISION_LATENCY
    return 0 if may_reassociate(op) else FLOAT_LATENCY


def _pattern(elements: Elements) -> object:
    """Return a key that is equal for accesses that are a constant distance apart."""
    return elements.base, tuple(subscript - subscript.offset for subscript in elements.first)


def _is_slow(op: Operation) -> bool:
    return divides(op) or op.name in ("arith.divf", "arith.remf") or op.name.startswith("math.")


def _work(op: Operation) -> int:
    is_address = is_arithmetic(op) and op.results[0].type == INDEX
    if not op.results or not op.operands or is_address:
        return 0
    return DIVISION_WORK if _is_slow(op) else 1


def _densest_last(elements: Elements) -> list[int]:
    axes, type = list(range(len(elements.first))), elements.memref.type
    if isa(type, MemRefType) and isinstance(type.layout, StridedLayoutAttr):
        strides = type.layout.get_strides()
        axes.sort(key=lambda axis: strides[axis] == 1)
    return axes


def _bytes(type: Attribute) -> int:
    return max(1, type.bitwidth // 8) if isinstance(type, FixedBitwidthType) else 8
