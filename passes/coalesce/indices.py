"""The ways to get the indices of a band back in the merged loop."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import AffineMapAttr, i1
from xdsl.ir import Block, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.rewriter import InsertPoint

from loopxform.builder import Emitter
from loopxform.integers import INDEX, Int, constant_of
from loopxform.trip_count import Bounds, IterationSpace

from .carried import Carried


class Indices(ABC):
    """Levels count from the outermost loop. All ops go at the end of the merged body so far."""

    def __init__(
        self, outside: Emitter, nest: Sequence[Bounds], space: IterationSpace, carried: Carried
    ) -> None:
        self.outside, self.nest, self.space, self.carried = outside, nest, space, carried
        self.inside = outside.at(InsertPoint.at_end(carried.body))

    @abstractmethod
    def index(self, level: int) -> Int: ...

    @abstractmethod
    def is_first(self, level: int) -> Int:
        """Whether this is the first trip of the loop at `level`, which has several."""

    @abstractmethod
    def is_last(self, level: int) -> Int: ...

    def advance(self) -> None:  # noqa: B027
        """Prepare the following trip."""

    def has_one_trip(self, level: int) -> bool:
        return constant_of(self.space.counts[level]) == 1


class DividedIndices(Indices):
    """From the counter, by division and remainder."""

    @cached_property
    def _trips(self) -> list[Int]:
        ints = self.inside.ints(self.space.type)
        trips: list[Int] = [0] * len(self.nest)
        levels = [level for level in range(len(self.nest)) if not self.has_one_trip(level)]
        rest: Int = self.carried.body.args[0]
        for level in levels[:0:-1]:
            trips[level] = ints.rem(rest, self.space.counts[level])
            rest = ints.div(rest, self.space.counts[level])
        for level in levels[:1]:
            trips[level] = rest
        return trips

    def index(self, level: int) -> Int:
        return self.nest[level].emit_value(self.inside, self._trips[level], self.space.type)

    def is_first(self, level: int) -> Int:
        return self.inside.ints(self.space.type).equal(self._trips[level], 0)

    def is_last(self, level: int) -> Int:
        last = self.outside.ints(self.space.type).sub(self.space.counts[level], 1)
        return self.inside.ints(self.space.type).equal(self._trips[level], last)


class AffineIndices(DividedIndices):
    """The same in `affine.apply`, so that they are valid dimensions. All bounds are constant."""

    def index(self, level: int) -> Int:
        lower, step = self.nest[level].lower, self.nest[level].step
        assert isinstance(lower, int)
        assert isinstance(step, int)
        if self.has_one_trip(level):
            return lower
        trip, stride = AffineExpr.dimension(0), 1
        for count in self.space.counts[level + 1 :]:
            stride *= constant_of(count) or 1
        if stride != 1:
            trip //= stride
        if not all(map(self.has_one_trip, range(level))):
            trip %= constant_of(self.space.counts[level]) or 1
        map_ = AffineMapAttr(AffineMap(1, 0, (trip * step + lower,)))
        return self.inside.compute(affine.ApplyOp, self.carried.body.args[:1], INDEX, {"map": map_})


class _Counter:
    """One index as a carried value. It wraps at `end`, one step past its last value."""

    def __init__(self, indices: Indices, level: int) -> None:
        bounds, space = indices.nest[level], indices.space
        ints = indices.outside.ints(bounds.type)
        # A loop that is not reached still takes one trip, and its bounds may then be poison.
        self.start, self.step = (
            x if constant_of(x) is not None else ints.select(space.reached(level), x, neutral)
            for x, neutral in ((bounds.lower, 0), (bounds.step, 1))
        )
        span = ints.mul(ints.convert(space.counts[level], space.type), self.step)
        self.end = ints.add(span, self.start)
        self.value = indices.carried.add(ints.value(self.start), None)


class CountedIndices(Indices):
    """As carried counters, like an odometer, with no division."""

    @cached_property
    def _counters(self) -> dict[int, _Counter]:
        return {}

    def _counter(self, level: int) -> _Counter:
        if level not in self._counters:
            self._counters[level] = _Counter(self, level)
        return self._counters[level]

    def index(self, level: int) -> Int:
        return self.nest[level].lower if self.has_one_trip(level) else self._counter(level).value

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
        moving = [level for level in range(len(self.nest)) if not self.has_one_trip(level)]
        counters = [self._counter(level) for level in moving if level >= min(self._counters)]
        following = self._step(self.inside, counters, len(counters) < len(moving))
        self.carried.nexts.update(zip((c.value for c in counters), following, strict=True))

    def _step(self, emitter: Emitter, counters: list[_Counter], wraps: bool) -> Sequence[SSAValue]:
        """Step the last of `counters`, carrying into the others. `wraps` is about the first."""
        *outer, counter = counters
        ints = emitter.ints(counter.value.type)
        following = ints.value(ints.add(counter.value, counter.step))
        if not outer and not wraps:
            return [following]
        wrapped = emitter.value(ints.equal(following, counter.end), i1)
        if not outer:
            return [ints.value(ints.select(wrapped, counter.start, following))]
        # A branch keeps the outer counters off the common path; selects would not.
        carry, stay = Block(), Block()
        carrying = emitter.at(InsertPoint.at_end(carry))
        carrying.insert(scf.YieldOp(*self._step(carrying, outer, wraps), ints.value(counter.start)))
        emitter.at(InsertPoint.at_end(stay)).insert(
            scf.YieldOp(*(c.value for c in outer), following)
        )
        types = [c.value.type for c in counters]
        return emitter.insert(scf.IfOp(wrapped, types, Region(carry), Region(stay))).results
