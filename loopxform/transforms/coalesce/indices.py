"""Computes the old indices of a rectangular band inside the merged loop."""

from abc import abstractmethod
from collections.abc import Callable, Container, Sequence
from functools import cached_property

from xdsl.dialects import scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from ...ir.builder import Emitter
from ...ir.expressions import IndexExpr
from ...ir.integers import Int, constant_of
from ...ir.intervals import not_negative
from ...ir.iteration_space import IterationSpace
from .merged_slots import MergedSlots
from .plan import MergePlan
from .position import Position


class Indices(Position):
    """Tells from the old indices when each loop of a rectangular band starts and ends."""

    def __init__(
        self, outside: Emitter, band: MergePlan, space: IterationSpace, slots: MergedSlots
    ) -> None:
        super().__init__(outside, band, slots)
        assert band.builder is not None
        self.builder, self.space = band.builder, space
        self.nest = [loop.ranges[0] for loop in band.loops]

    @abstractmethod
    def index(self, level: int) -> Int: ...

    @abstractmethod
    def is_first(self, level: int) -> Int:
        """Return whether this is the first iteration of the loop at `level`, which has several."""

    @abstractmethod
    def is_last(self, level: int) -> Int: ...

    def reached(self, level: int) -> Int:
        return self.space.reached(level)

    def enters(self, level: int) -> Int:
        return self._at_edge(level, self.is_first)

    def leaves(self, level: int) -> Int:
        return self._at_edge(level, self.is_last)

    def _at_edge(self, level: int, test: Callable[[int], Int]) -> Int:
        condition = self.reached(level - 1)
        for inner in self.space.moving:
            if inner >= level:
                condition = self.inside.both(condition, test(inner))
        return condition

    def repeats(self, op: Operation, level: int) -> bool:
        return constant_of(self.reached(level - 1)) is not None or self.is_safe_early(op)

    def used_indices(self, needed: Container[SSAValue]) -> dict[SSAValue, SSAValue]:
        olds = enumerate(loop.induction_variable for loop in self.band.loops)
        return {
            old: self.inside.value(self.index(level), old.type)
            for level, old in olds
            if old.first_use or old in needed
        }


class DividedIndices(Indices):
    """Computes the old indices from the new induction variable, by division and remainder.

    The iteration number of the innermost loop is a `rem`. The other remainders are computed as
    `rest - quotient * count`, because LLVM cancels that form best against the strides of an access.
    """

    @cached_property
    def _trips(self) -> list[IndexExpr]:
        trips = [IndexExpr.of(0)] * len(self.nest)
        rest = whole = IndexExpr.of(self.slots.body.args[0])
        for level in reversed(self.space.moving[1:]):
            count = self.space.counts[level]
            rest = whole // count
            quotient = IndexExpr.of(self._compute(rest))
            is_innermost = level == self.space.moving[-1]
            trips[level] = whole % count if is_innermost else whole - quotient * count
            whole = quotient
        if self.space.moving:
            trips[self.space.moving[0]] = rest
        return trips

    def _compute(self, trips: IndexExpr) -> Int:
        return self.builder.index(self.inside, trips, self.space.type, not_negative)

    def index(self, level: int) -> Int:
        bounds, trip = self.nest[level], self._trips[level]
        # In an affine loop this step is skipped, because one map does the whole computation.
        if not self.builder.is_affine:
            ints = self.inside.ints(bounds.type)
            trip = IndexExpr.of(ints.convert(self._compute(trip), self.space.type))
        lower = self.builder.invariant(self.outside, bounds.lower, bounds.type)
        return self.builder.index(self.inside, trip * bounds.step + lower, bounds.type)

    def is_first(self, level: int) -> Int:
        return self.inside.ints(self.space.type).equal(self._compute(self._trips[level]), 0)

    def is_last(self, level: int) -> Int:
        last = self.outside.ints(self.space.type).sub(self.space.counts[level], 1)
        return self.inside.ints(self.space.type).equal(self._compute(self._trips[level]), last)


class _Counter:
    """One index, kept in an iter_arg. It is reset at `end`, one step past its last value."""

    def __init__(self, indices: Indices, level: int) -> None:
        bounds, space = indices.nest[level], indices.space
        ints = indices.outside.ints(bounds.type)
        # A loop that is not reached still takes one merged iteration, and its bounds may be poison.
        self.start, self.step = (
            x if constant_of(x) is not None else ints.select(space.reached(level), x, neutral)
            for x, neutral in ((ints.evaluate(bounds.lower), 0), (bounds.step, 1))
        )
        span = ints.mul(ints.convert(space.counts[level], space.type), self.step)
        self.end = ints.add(span, self.start)
        self.value = indices.slots.add(ints.value(self.start), None)


class CountedIndices(Indices):
    """Keeps the old indices in iter_args and increments them, so that no division is needed."""

    @cached_property
    def _counters(self) -> dict[int, _Counter]:
        return {}

    def _counter(self, level: int) -> _Counter:
        if level not in self._counters:
            self._counters[level] = _Counter(self, level)
        return self._counters[level]

    def index(self, level: int) -> Int:
        if level in self.space.moving:
            return self._counter(level).value
        return self.outside.ints(self.nest[level].type).evaluate(self.nest[level].lower)

    def is_first(self, level: int) -> Int:
        counter = self._counter(level)
        return self.inside.ints(counter.value.type).equal(counter.value, counter.start)

    def is_last(self, level: int) -> Int:
        counter = self._counter(level)
        last = self.outside.ints(counter.value.type).sub(counter.end, counter.step)
        return self.inside.ints(counter.value.type).equal(counter.value, last)

    def advance(self) -> None:
        if not self._counters:
            return
        counters = [
            self._counter(level) for level in self.space.moving if level >= min(self._counters)
        ]
        at_start = self.inside.at(InsertPoint.at_start(self.slots.body))
        following = self._step(at_start, counters, len(counters) < len(self.space.moving))
        self.slots.nexts.update(zip((c.value for c in counters), following, strict=True))

    def _step(self, emitter: Emitter, counters: list[_Counter], wraps: bool) -> Sequence[SSAValue]:
        """Increment the last of `counters`, and carry into the one before it if it reaches its end.

        `wraps` says whether the first of `counters` must also be reset when it reaches its end.
        """
        *outer, counter = counters
        ints = emitter.ints(counter.value.type)
        following = ints.value(ints.add(counter.value, counter.step))
        if not outer and not wraps:
            return [following]
        wrapped = emitter.value(ints.equal(following, counter.end), i1)
        if not outer:
            return [ints.value(ints.select(wrapped, counter.start, following))]
        # With a branch, most iterations skip the outer counters. With selects they would not.
        carry, stay = Block(), Block()
        carrying = emitter.at(InsertPoint.at_end(carry))
        carrying.insert(scf.YieldOp(*self._step(carrying, outer, wraps), ints.value(counter.start)))
        emitter.at(InsertPoint.at_end(stay)).insert(
            scf.YieldOp(*(c.value for c in outer), following)
        )
        types = [c.value.type for c in counters]
        return emitter.insert(scf.IfOp(wrapped, types, Region(carry), Region(stay))).results
