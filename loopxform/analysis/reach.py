"""How far an index can get. A loop from 0 does not reach the end of 64 bits, whatever its bound."""

from xdsl.ir import Attribute, Operation, SSAValue

from ..ir.expressions import Index
from ..ir.integers import width_of
from ..ir.intervals import Interval, interval_of
from ..ir.trip_count import Bounds
from ..models.facts import Facts
from .relations import loops_around

MOST_TRIPS = 1 << 48
"""A loop is taken to have fewer, or else to stay clear of the end of its type."""


class Reach:
    """The interval of each value, read as signed, where `op` stands and in the loops added."""

    def __init__(self, op: Operation) -> None:
        self._facts, self._indices = Facts(op), dict[SSAValue, Interval]()
        for loop in loops_around(op):
            for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
                self.add(index, bounds)

    def __call__(self, value: SSAValue) -> Interval:
        return self._indices.get(value) or self._facts(value)

    def of_index(self, bounds: Bounds) -> Interval:
        whole = Interval.of_type(width_of(bounds.type))
        lower, upper, step = (
            interval_of(x, self).narrowed(whole) for x in (bounds.lower, bounds.upper, bounds.step)
        )
        if bounds.unsigned and min(lower.least, upper.least, step.least) < 0:
            return whole
        most = min(upper.most - 1, lower.most + max(step.most, 1) * MOST_TRIPS)
        if lower.constant is not None and (step.constant or 0) > 0:
            most -= (most - lower.least) % step.least
        return Interval(lower.least, max(lower.least, most))

    def add(self, index: SSAValue, bounds: Bounds) -> None:
        self._indices[index] = self.of_index(bounds)

    def fits(self, index: Index, type: Attribute) -> bool:
        return interval_of(index, self).within(Interval.of_type(width_of(type)))
