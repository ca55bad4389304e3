"""What the cost model reads of a nest: each innermost loop, or *leaf*, with its accesses.

All of it is an estimate. Nothing that decides whether a rewrite is right may rest on it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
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
from ...models.ranges import Ranges
from ...models.registry import is_loop, loops_around

UNKNOWN_TRIPS = 2000
"""What a loop with a run-time bound is taken to have, and so the length of an unknown stride."""
FLOAT_LATENCY, DIVISION_LATENCY, DIVISION_WORK = 3, 14, 12
MOST_NEIGHBOURS = 64
"""If more loads are a constant distance from a store, only those of its element are looked at."""
PAGE, SHORT_TRIPS, SHORT_OPS = 4096, 16, 300


@dataclass(frozen=True)
class Level:
    loop: Loop
    trips: float
    bounded_by: frozenset[int]
    """The levels whose index is in its bounds."""


@dataclass(frozen=True)
class Stream:
    """The cells that one access runs through."""

    buffer: object
    strides: tuple[tuple[int, ...], ...]
    """Per level, and per dimension with the densest last: how far one trip moves it."""
    element_bytes: int
    is_write: bool
    rows_collide: bool
    """Whether its rows are a multiple of a page long, and so compete for one set of the cache."""

    def moves(self, level: int) -> bool:
        return any(self.strides[level])

    def is_dense(self, level: int) -> bool:
        """Whether the next trip takes the next cell."""
        *rows, column = self.strides[level] or (0,)
        return abs(column) == 1 and not any(rows)


@dataclass(frozen=True)
class Recurrence:
    """A value that one trip needs from an earlier one."""

    element: Stream | None
    """None for a slot of the leaf."""
    gap: tuple[int, ...]
    """The subscripts of the store, less those of the load."""
    latency: int

    def is_carried_by(self, level: int, innermost: int) -> bool:
        if self.element is None:
            return level == innermost
        strides = self.element.strides[level]
        if not any(strides):
            return not any(self.gap)
        stride, gap = next(pair for pair in zip(strides, self.gap, strict=True) if pair[0])
        return gap // stride > 0 and self.gap == tuple(gap // stride * x for x in strides)

    @property
    def is_in_register(self) -> bool:
        return not any(self.gap)


@dataclass(frozen=True)
class Innermost:
    levels: Sequence[Level]
    """The loops that each stand directly in the one before. The last is the leaf."""
    runs: float
    """How often the first of them runs in the nest."""
    streams: Sequence[Stream]
    recurrences: Sequence[Recurrence]
    work: int
    """The ops of one trip, without accesses and the arithmetic of their subscripts."""
    size: int
    """All its ops."""

    @property
    def op(self) -> Operation:
        return self.levels[-1].loop.op

    @property
    def is_short(self) -> bool:
        """Whether a compiler will unroll it fully, and vectorise the loop around it."""
        count = self.levels[-1].loop.ranges[0].count
        return count is not None and count <= SHORT_TRIPS and count * self.size <= SHORT_OPS

    @cached_property
    def arrays(self) -> list[Stream]:
        """One stream for all that are neighbours, as in a stencil: they use the same lines."""
        return list({(x.buffer, x.strides): x for x in self.streams}.values())


def innermost_loops(ops: Iterable[Operation], home: Block) -> list[Innermost]:
    """Those in `ops`, which are in a nest that stands in `home`."""
    aliasing = Aliasing(noalias=True)
    loops = (loop for op in ops for loop in filter(None, map(loop_of, walk(op))))
    innermost = (x for x in loops if _is_plain(x) and not any(map(is_loop, walk(x.body))))
    return [_Reader(loop, home, aliasing).leaf() for loop in innermost]


def _is_plain(loop: Loop) -> bool:
    return bool(loop.ranges) and not loop.is_parallel


def _trips(loop: Loop) -> float:
    """A tile's are those of a full one. A run-time bound may cut a constant one short."""
    trips = 1.0
    for bounds in loop.ranges:
        span = min(Ranges(loop.op, bounds.unsigned).span(bounds).most, 1 << 62)
        step = bounds.constant_step or 1
        is_known = bounds.count is not None or span <= UNKNOWN_TRIPS * step
        trips *= max(1, min(bounds.max_count, (span if is_known else UNKNOWN_TRIPS) / step))
    return trips


class _Reader:
    def __init__(self, leaf: Loop, home: Block, aliasing: Aliasing) -> None:
        self._leaf, self._aliasing = leaf, aliasing
        self._outer = [loop for loop in loops_around(leaf.op) if home.is_ancestor(loop.op)]
        self._loops = [leaf]
        while self._outer and self._loops[0].op.parent is self._outer[-1].body:
            if not _is_plain(self._outer[-1]):
                break
            self._loops.insert(0, self._outer.pop())
        self._levels: dict[Atom, int] = {
            loop.induction_variable: k for k, loop in enumerate(self._loops)
        }
        self._sources: dict[SSAValue, frozenset[int]] = {}

    def leaf(self) -> Innermost:
        levels = [Level(x, _trips(x), self._levels_in(x.ranges[0].values())) for x in self._loops]
        effects = [effect for effect in effects_of(self._leaf.op) if effect.access]
        elements = {effect: self._aliasing.elements(effect) for effect in effects}
        streams = {
            (elements[x], x.is_write): self._stream(elements[x], x.is_write) for x in effects
        }
        ops = list(walk(self._leaf.body))
        return Innermost(
            levels=levels,
            runs=prod(map(_trips, self._outer)),
            streams=list(streams.values()),
            recurrences=self._recurrences(elements, streams),
            work=sum(_work(op) for op in ops) - sum(effect.op.results != () for effect in effects),
            size=len(ops),
        )

    def _levels_in(self, values: Iterable[SSAValue]) -> frozenset[int]:
        return frozenset(level for value in values for level in self._levels_of(value))

    def _levels_of(self, value: SSAValue, depth: int = 12) -> frozenset[int]:
        """Those that `value` changes with."""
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
        type, size = elements.memref.type, _bytes(elements.type)
        row = type.get_shape()[-1] if isa(type, MemRefType) and len(columns) > 1 else DYNAMIC_INDEX
        return Stream(elements.base, strides, size, is_write, row > 0 and row * size % PAGE == 0)

    def _strides(self, subscript: IndexExpr) -> list[int]:
        factors = [0] * len(self._loops)
        for atom, factor in subscript.terms.items():
            if atom in self._levels:
                factors[self._levels[atom]] += factor
            else:
                for level in self._levels_in(IndexExpr.of(atom).values()):
                    factors[level] += UNKNOWN_TRIPS
        for level in reversed(range(len(factors))):
            for outer in self._tiles_of(level):
                factors[outer] += factors[level]
        steps = (loop.ranges[0].constant_step or UNKNOWN_TRIPS for loop in self._loops)
        return [factor * step for factor, step in zip(factors, steps, strict=True)]

    def _tiles_of(self, level: int) -> frozenset[int]:
        """The levels that move both ends of a loop."""
        (bounds,) = self._loops[level].ranges
        lower, upper = (IndexExpr.of(end).values() for end in (bounds.lower, bounds.upper))
        return self._levels_in(lower) & self._levels_in(upper)

    def _recurrences(
        self, elements: dict[Effect, Elements], streams: dict[tuple[Elements, bool], Stream]
    ) -> list[Recurrence]:
        slots = [slot for slot in self._leaf.slots if slot.yielded is not slot.iter_arg]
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
        return {op: position for position, op in enumerate(self._leaf.body.ops)}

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
    """What a compiler may regroup counts as nothing."""
    if _is_slow(op):
        return DIVISION_LATENCY
    return 0 if may_reassociate(op) else FLOAT_LATENCY


def _pattern(elements: Elements) -> object:
    """Equal for accesses that are a constant distance apart."""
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
