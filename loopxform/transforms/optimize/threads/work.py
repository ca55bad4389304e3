"""Counts the ops that one run of a loop executes, to judge whether it is worth a team of threads.

All loops with run-time bounds are assumed to span the same number of indices, called the *extent*.
We look for the smallest extent that gives enough work, and the program tests for it at run time.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, prod

from xdsl.ir import Operation, Region, SSAValue

from ....ir.arithmetic import is_arithmetic
from ....ir.expressions import DIVISIONS, Compound
from ....ir.integers import INDEX
from ....ir.traversal import walk
from ....ir.trip_count import Bounds
from ....models import Loop, loop_of
from ....models.branches import VERSIONED
from ....models.ranges import Ranges
from ....models.registry import access_of

LEAST_OPS = 1 << 19
"""The work that pays for starting and joining threads. Vector code does it in about 20 us."""
FACTOR_AMONG_OTHERS = 4
"""A loop that takes turns with others needs more work, since their data moves between cores."""
MOST_POINTS = 1 << 24
"""The most elements that an array with run-time sizes is expected to have."""
MOST_TILE = 1 << 16
"""A larger limit on a run-time trip count only reflects the type of its bound."""


@dataclass(frozen=True)
class Work:
    loop: Loop
    limits: Sequence[int | None]
    """For each dimension, the most iterations that it can have, if the IR shows that."""
    ops: int
    """The ops of one iteration, without index arithmetic and inner loops."""
    inner: Sequence["Work"]

    @staticmethod
    def of(loop: Loop) -> "Work":
        limits = [_limit(loop, bounds) for bounds in loop.ranges]
        ops = list(direct_ops(loop.op.regions))
        inner = [Work.of(x) for x in map(loop_of, ops) if x]
        return Work(loop, limits, sum(map(_is_work, ops)), inner)

    def iterations(self, extent: int) -> int:
        def count(bounds: Bounds, limit: int | None) -> int:
            steps = ceil(extent / (bounds.constant_step or 1))
            return steps if limit is None else min(limit, max(steps, bounds.min_count))

        return prod(map(count, self.loop.ranges, self.limits))

    def per_iteration(self, extent: int) -> int:
        return self.ops + sum(x.total(extent) for x in self.inner)

    def total(self, extent: int) -> int:
        return self.iterations(extent) * self.per_iteration(extent)

    def least_extent(self, extents: Sequence[int], factor: int = 1) -> int | None:
        """Return the first of `extents` at which the loop has enough work for threads."""
        return next((x for x in extents if self.total(x) >= factor * LEAST_OPS), None)

    @property
    def is_uneven(self) -> bool:
        """Whether the work grows or shrinks from one iteration to the next, as in a triangle."""
        moving: set[SSAValue] = {self.loop.induction_variable}
        for inner in filter(None, map(loop_of, walk(self.loop.body))):
            for index, bounds in zip(inner.induction_variables, inner.ranges, strict=False):
                ends = (Ranges(inner.op).exact(x, bounds) for x in (bounds.lower, bounds.upper))
                lower, upper = (not moving.isdisjoint(end.values()) for end in ends)
                if lower != upper:
                    return True
                moving |= {index} if lower else set()
        return False

    def busiest(self, extent: int) -> "Work | None":
        return max(self.inner, key=lambda x: x.total(extent), default=None)

    def least_counts(self, extent: int) -> dict[Operation, int]:
        """Return the trip counts at `extent` of the loops that lead to most of the work."""
        busiest = self.busiest(extent)
        own = {self.loop.op: self.iterations(extent)} if None in self.limits else {}
        return own | (busiest.least_counts(extent) if busiest else {})


def plausible_extents(nest: Iterable[Operation]) -> list[int]:
    """Return ascending extents, up to the largest that the nest's arrays are likely to have."""
    accesses = filter(None, (access_of(x) for op in nest for x in walk(op)))
    most = MOST_POINTS ** (1 / max([1, *(len(x.subscripts) for x in accesses)]))
    return [2, *(x for k in range(1, 24) for x in (3 << k - 1, 2 << k) if x <= most + 1)]


def direct_ops(regions: Sequence[Region]) -> Iterator[Operation]:
    """Yield the ops in `regions` and in their branches, but none in a loop or in a fallback."""
    for op in (x for region in regions for block in region.blocks for x in block.ops):
        yield op
        if op.regions and not loop_of(op):
            yield from direct_ops(op.regions[:1] if VERSIONED in op.attributes else op.regions)


def _limit(loop: Loop, bounds: Bounds) -> int | None:
    if bounds.count is not None:
        return bounds.count
    known = Ranges(loop.op, bounds.unsigned)
    span = known.span(bounds).most
    lower, upper = (known.exact(end, bounds) for end in (bounds.lower, bounds.upper))
    is_rounded = any(isinstance(x, Compound) and x.kind in DIVISIONS for x in lower.atoms())
    if span > MOST_TILE and is_rounded and {*upper.values()} <= {*lower.values()}:
        # Intervals do not show that a remainder loop, from `n / 4 * 4` to `n`, is short.
        span = (upper - lower).substitute(lambda _: MOST_POINTS - 1).offset
    return max(0, ceil(span / (bounds.constant_step or 1))) if span <= MOST_TILE else None


def _is_work(op: Operation) -> bool:
    is_address = is_arithmetic(op) and op.results[0].type == INDEX
    return bool(op.operands) and not op.regions and op.next_op is not None and not is_address
