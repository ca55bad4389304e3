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


class DividedIndices(Indices):
    """From the counter, by division and remainder.

    The innermost trip is a `rem`; the other remainders are `rest - quotient * count`. Of the forms
    tried, LLVM cancels this one best against the strides of an access.
    """

    @cached_property
    def _trips(self) -> list[Int]:
        ints = self.inside.ints(self.space.type)
        trips: list[Int] = [0] * len(self.nest)
        rest: Int = self.carried.body.args[0]
        for level in self.space.moving[:0:-1]:
            count = self.space.counts[level]
            quotient = ints.div(rest, count)
            if level == self.space.moving[-1]:
                trips[level] = ints.rem(rest, count)
            else:
                trips[level] = ints.sub(rest, ints.mul(quotient, count))
            rest = quotient
        for level in self.space.moving[:1]:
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

    @cached_property
    def _values(self) -> dict[int, SSAValue]:
        d0, d1 = AffineExpr.dimension(0), AffineExpr.dimension(1)
        values: dict[int, SSAValue] = {}
        rest: SSAValue = self.carried.body.args[0]
        for level in reversed(self.space.moving):
            bounds, count = self.nest[level], constant_of(self.space.counts[level]) or 1
            assert isinstance(bounds.lower, int)
            assert isinstance(bounds.step, int)
            if level == self.space.moving[0]:
                trip, operands = d0, [rest]
            elif level == self.space.moving[-1]:
                trip, operands, rest = d0 % count, [rest], self._apply(d0 // count, [rest])
            else:
                quotient = self._apply(d0 // count, [rest])
                trip, operands, rest = d0 - d1 * count, [rest, quotient], quotient
            values[level] = self._apply(trip * bounds.step + bounds.lower, operands)
        return values

    def _apply(self, result: AffineExpr, operands: list[SSAValue]) -> SSAValue:
        if result == AffineExpr.dimension(0):
            return operands[0]
        map_ = AffineMapAttr(AffineMap(len(operands), 0, (result,)))
        return self.inside.compute(affine.ApplyOp, operands, INDEX, {"map": map_})

    def index(self, level: int) -> Int:
        return self._values.get(level, self.nest[level].lower)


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
        return self._counter(level).value if level in self.space.moving else self.nest[level].lower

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
        at_start = self.inside.at(InsertPoint.at_start(self.carried.body))
        following = self._step(at_start, counters, len(counters) < len(self.space.moving))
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
