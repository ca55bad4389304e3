"""Computes trip counts: as Python ints for constant bounds, and otherwise by emitting ops.

`for lower to upper step s` runs `max(0, ceil((upper - lower) / s))` times, counted in unbounded
integers. `docs/loop-semantics.md` gives the full definition.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from xdsl.ir import Attribute, SSAValue

from .arithmetic import look_through
from .builder import Emitter
from .expressions import Index, IndexExpr
from .integers import INDEX, Int, limits, width_of, wrap
from .intervals import Interval, Known, by_definition, interval_by_definition, interval_of

TRIP_LIMIT = 1 << 63
"""The trip count of a new loop, which counts from zero as a signed value, must be below this."""

_LIKELY_INDEX = 1 << 62


def trip_count(lower: int, upper: int, step: int) -> int:
    return max(0, -((lower - upper) // step))


@dataclass(frozen=True)
class Bounds:
    """The bounds and the step of a counted loop. With `unsigned`, all three are unsigned."""

    lower: Index
    upper: Index
    step: Int
    type: Attribute = INDEX
    unsigned: bool = False
    known: Known = field(default=by_definition, kw_only=True, compare=False, repr=False)
    """Gives the possible range of each IR value at the position of the loop."""

    def _interval(self, index: Index) -> Interval:
        if isinstance(index, IndexExpr):
            return interval_of(index, by_definition).narrowed(Interval.of_type(self._width))
        return interval_by_definition(index, self._width, self.unsigned)

    @property
    def _width(self) -> int:
        return width_of(self.type)

    @cached_property
    def _intervals(self) -> "_Intervals":
        return _Intervals(*map(self._interval, (self.lower, self.upper, self.step)))

    def values(self) -> list[SSAValue]:
        """Return the IR values that the bounds and the step depend on, except constants."""
        return [x for y in (self.lower, self.upper, self.step) for x in IndexExpr.of(y).values()]

    def substitute(self, replacement: Callable[[SSAValue], SSAValue]) -> "Bounds":
        def swap(index: Index) -> Index:
            if isinstance(index, IndexExpr):
                return index.substitute(replacement).simplest()
            return index if isinstance(index, int) else replacement(index)

        step = self.step if isinstance(self.step, int) else replacement(self.step)
        return replace(self, lower=swap(self.lower), upper=swap(self.upper), step=step)

    @property
    def constant_step(self) -> int | None:
        return self._intervals.step.constant

    @property
    def has_bad_step(self) -> bool:
        """Whether the step is known not to be positive, so the loop must never be reached."""
        return self._intervals.step.most <= 0

    @property
    def is_normal(self) -> bool:
        return self._intervals.lower.constant == 0 and self.constant_step == 1

    def spans(self) -> list[tuple[IndexExpr, IndexExpr]]:
        """Pair each operand of a `min` upper bound with each operand of a `max` lower bound.

        The pair with the smallest difference determines the trip count.
        """
        uppers, lowers = IndexExpr.of(self.upper), IndexExpr.of(self.lower)
        return list(product(uppers.options("min"), lowers.options("max")))

    def _distance(self, upper: IndexExpr, lower: IndexExpr) -> "_Distance | None":
        if not upper.terms or not lower.terms:
            return None
        end, start = look_through(upper), look_through(lower)
        if (difference := (end.expression - start.expression).constant) is None:
            return None
        if not self.unsigned and not end.may_wrap and not start.may_wrap:
            return _Distance(difference, may_wrap=False)
        difference, whole = wrap(difference, self._width), Interval.of_type(self._width)
        fits = not self.unsigned and interval_of(lower + difference, self.known).within(whole)
        if difference < 0 and not fits:
            return None
        return _Distance(difference, may_wrap=not fits)

    @cached_property
    def _distances(self) -> list["_Distance | None"]:
        lower, upper, _ = self._intervals
        if lower.constant is not None or upper.constant is not None:
            return [None]
        return [self._distance(upper, lower) for upper, lower in self.spans()]

    @cached_property
    def _counts(self) -> Interval:
        lower, upper, step = self._intervals
        if self.lower is self.upper:
            return Interval(0, 0)
        if self.upper is self.step and lower.constant == 0:
            return Interval(1, 1)
        shortest, longest = upper.least - lower.most, upper.most - lower.least
        distances = [x for x in self._distances if x is not None]
        longest = min([longest, *(x.length for x in distances)])
        if len(distances) == len(self._distances) and not any(x.may_wrap for x in distances):
            shortest = longest
        return Interval(
            trip_count(0, shortest, max(step.most, 1)), trip_count(0, longest, max(step.least, 1))
        )

    @property
    def min_count(self) -> int:
        return self._counts.least

    @property
    def max_count(self) -> int:
        return self._counts.most

    @property
    def count(self) -> int | None:
        """The trip count, if it is the same whenever the loop is reached, and otherwise None."""
        return self._counts.constant

    @property
    def count_if_run(self) -> int | None:
        """The trip count when the loop is not empty, if that is always the same.

        For example, `%i to %i + 8` has 8 iterations, unless the addition wraps and it has none.
        """
        if self.count is None and self.constant_step and self._distances[0] is not None:
            return self.max_count if len(self._distances) == 1 else None
        return self.count

    def span_modulo(self, size: int) -> int | None:
        """Return `(upper - lower) mod size` for a non-empty loop, if that is always the same."""
        remainders: set[int | None] = set()
        for upper, lower in self.spans():
            end, start = look_through(upper), look_through(lower)
            span = end.expression - start.expression
            if span.constant is not None:
                remainders.add(wrap(span.constant, self._width, unsigned=True) % size)
            elif (self.unsigned or end.may_wrap or start.may_wrap) and (1 << self._width) % size:
                return None
            else:
                remainders.add((span % size).constant)
        return remainders.pop() if len(remainders) == 1 else None

    @property
    def largest_step(self) -> int:
        """The largest step that the loop's type can hold."""
        return limits(self._width, self.unsigned)[1]

    @property
    def span_fits(self) -> bool:
        """Whether `upper - lower` fits the loop's type as a signed value, even if negative."""
        lower, upper, _ = self._intervals
        span = Interval(upper.least - lower.most, upper.most - lower.least)
        return not self.unsigned and span.within(Interval.of_type(self._width))

    @property
    def offsets_fit(self) -> bool:
        """Whether `n * step` fits the loop's type as a signed value, in every iteration n."""
        last_trip = min(self.max_count, TRIP_LIMIT) - 1
        return last_trip * self._intervals.step.most <= limits(self._width)[1]

    def may_wrap(self, trust_index: bool = False) -> bool:
        """Return whether adding the step to the last value of the induction variable may overflow.

        With `trust_index`, `index` values that are not constants are assumed to be at most 2^62.
        """
        if self.max_count == 0 or self.has_bad_step:
            return False
        lower, upper, step = self._intervals
        most_upper, most_step = upper.most, step.most
        if trust_index and self.type == INDEX:
            if upper.constant is None and lower.least < _LIKELY_INDEX:
                most_upper = min(most_upper, _LIKELY_INDEX)
            if step.constant is None:
                most_step = min(most_step, _LIKELY_INDEX)
        if lower.constant is not None and most_step == step.least:
            end = lower.least + trip_count(lower.least, most_upper, most_step) * most_step
        else:
            end = most_upper - 1 + most_step
        return end > limits(self._width, self.unsigned)[1]

    def emit_runs(self, emitter: Emitter) -> Int:
        """Emit an i1 that says whether the loop runs at least once."""
        if self.min_count > 0 or self.max_count == 0:
            return self.min_count > 0
        ints = emitter.ints(self.type)
        return ints.less(ints.evaluate(self.lower), ints.evaluate(self.upper), self.unsigned)

    def emit_count(self, emitter: Emitter, runs: Int, counter_type: Attribute) -> Int:
        """Emit the trip count. If `runs` is false, the result is arbitrary, but nothing traps."""
        if self.count_if_run is not None:
            return self.count_if_run
        lower, upper, step = self._intervals
        ints = emitter.ints(self.type)
        # The span of a loop that runs always fits its type when read as unsigned.
        count = ints.sub(ints.evaluate(self.upper), ints.evaluate(self.lower))
        if step.constant != 1:
            divisor = self.step if step.least > 0 else ints.select(runs, self.step, 1)
            unsigned = self.unsigned or upper.most - lower.least > limits(ints.width)[1]
            count = ints.add(ints.div(ints.sub(count, 1), divisor, unsigned), 1)
        return emitter.ints(counter_type).convert(count, self.type)


class _Intervals(NamedTuple):
    lower: Interval
    upper: Interval
    step: Interval


@dataclass(frozen=True)
class _Distance:
    """The upper bound is the lower one plus `length`. If that wraps, the loop is empty."""

    length: int
    may_wrap: bool
