"""Finds the places in a loop's range where a test, a min or a max in its body changes its outcome.

Such a place is a *crossing*. The test `2 * %i < %k` has one at `%i = ceil(%k / 2)`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations, product

from xdsl.dialects import affine, arith
from xdsl.ir import Operation, SSAValue

from ..ir.affine_maps import constraints_of
from ..ir.arithmetic import extreme_of, predicate_of
from ..ir.expressions import Index, IndexExpr
from ..ir.integers import is_integer
from ..ir.intervals import not_negative
from ..ir.traversal import walk
from ..models import Loop, loop_of
from ..models.ranges import Ranges
from ..models.registry import access_of
from .invariance import invariant_ops

_MOST_ACCESSES = 32
"""Only this many different accesses to one memref are compared, so that time stays linear."""


@dataclass(frozen=True)
class Crossing:
    point: IndexExpr
    """The least index that is past the crossing. It is loop-invariant, and may not fit any type."""
    past: IndexExpr
    """An expression of the index that is negative before `point`, and not negative from it on."""
    prefers_tail: bool = False
    """Whether most of the iterations are likely to be past the crossing."""
    op: Operation | None = None


def is_invariant_in(loop: Loop) -> Callable[[SSAValue], bool]:
    return lambda value: invariant_ops([value], loop.op) is not None


def ranges_in(loop: Loop, keeps: Callable[[SSAValue], bool] | None = None) -> Ranges:
    """Return what is known in every iteration of `loop`."""
    assert loop.body.last_op is not None
    return Ranges(loop.body.last_op, loop.ranges[0].unsigned, keeps)


def crossings(loop: Loop) -> Iterator[Crossing]:
    """Yield the crossings of the tests, then of the inner bounds, and then of any min or max."""
    return _found_by(loop, _Reader.test, _Reader.bounds, _Reader.extreme)


def crossings_of_tests(loop: Loop) -> Iterator[Crossing]:
    return _found_by(loop, _Reader.test)


def crossings_of_accesses(loop: Loop) -> Iterator[Crossing]:
    """Yield a crossing on each side of an iteration in which two accesses meet.

    One subscript moves with the index and the other does not, as in `A[%i]` and `A[%k]`.
    """
    index, is_invariant = loop.induction_variable, is_invariant_in(loop)
    known, gaps = ranges_in(loop, is_invariant), defaultdict[Operation, list[IndexExpr]](list)
    accesses = defaultdict[SSAValue, dict[tuple[tuple[IndexExpr, ...], bool], Operation]](dict)
    for op in () if known.unsigned else walk(loop.body):
        if (access := access_of(op)) and len(accesses[access.memref]) < _MOST_ACCESSES:
            subscripts = tuple(map(known.exact, access.subscripts))
            accesses[access.memref].setdefault((subscripts, access.stored is not None), op)
    for each in accesses.values():
        for (moving, writes), (fixed, is_written) in permutations(each, 2):
            pairs = list(zip(moving, fixed, strict=False))
            are_apart = any((a - b).constant and index not in a.terms for a, b in pairs)
            if (writes or is_written) and not are_apart:
                for gap in (a - b for a, b in pairs if all(map(is_invariant, b.values()))):
                    gaps[each[fixed, is_written]] += gap, gap - 1
    return _found_by(loop, lambda _, op: iter(gaps.get(op, ())))


def crossings_at(points: Sequence[IndexExpr], loop: Loop) -> Iterator[Crossing]:
    return (Crossing(x, IndexExpr.of(loop.induction_variable) - x) for x in points)


def within_range(
    loop: Loop, facts: Sequence[IndexExpr], found: Iterable[Crossing]
) -> Iterator[Crossing]:
    """Yield the crossings that may have iterations on both sides, if no fact is negative."""
    if loop.ranges[0].max_count <= 1:
        return
    written, known = ranges_in(loop, is_invariant_in(loop)), ranges_in(loop)
    written.assume(facts)
    known.assume([fact.substitute(known.exact) for fact in facts])
    for crossing in found:
        signs = written.interval(crossing.past).narrowed(known.interval(known.exact(crossing.past)))
        if signs.least < 0 <= signs.most:
            yield crossing


def _found_by(
    loop: Loop, *methods: "Callable[[_Reader, Operation], Iterator[IndexExpr]]"
) -> Iterator[Crossing]:
    is_invariant, index = is_invariant_in(loop), loop.induction_variable
    reader = _Reader(ranges_in(loop, is_invariant), index)
    for read, op in product(methods, walk(loop.body)):
        for gap in read(reader, op):
            factor = gap.terms.get(index, 0)
            past = gap if factor > 0 else gap * -1 - 1
            rest = IndexExpr.of(index) * abs(factor) - past
            if factor and not rest.may_divide_by_zero and all(map(is_invariant, rest.values())):
                yield Crossing(rest.ceil_div(abs(factor)), past, factor > 0, op)


@dataclass(frozen=True)
class _Reader:
    """Reads an op as *gaps*: expressions whose signs decide its outcome.

    Each gap is written so that it is not negative in the case that is likely to be the usual one.
    """

    known: Ranges
    index: SSAValue

    def test(self, op: Operation) -> Iterator[IndexExpr]:
        if isinstance(op, affine.IfOp) and not self.known.unsigned:
            constraints, equalities = constraints_of(op)
            for gap, is_equality in zip(constraints.expressions(), equalities, strict=True):
                gap = self.known.exact(gap)
                yield from (gap, gap - 1) if is_equality else (gap,)
        elif isinstance(op, arith.CmpiOp) and is_integer(op.lhs):
            if all(extreme_of(use.operation) for use in op.result.uses):
                return
            predicate, gap = predicate_of(op), self.known.exact(op.lhs) - self.known.exact(op.rhs)
            if predicate in ("eq", "ne"):
                yield from (gap, gap - 1)
            elif self._reads_alike(op.operands[:], predicate[0] == "u"):
                yield gap * (1 if predicate[1] == "g" else -1) - int(predicate[2] == "t")

    def bounds(self, op: Operation) -> Iterator[IndexExpr]:
        loop = loop_of(op) if op.regions and not self.known.unsigned else None
        for bounds in (x for x in loop.ranges if not x.unsigned) if loop else ():
            lowers = self.known.exact(bounds.lower, bounds).options("max")
            uppers = self.known.exact(bounds.upper, bounds).options("min")
            # The usual case is a full tile, whose two ends are a constant apart.
            for lower, upper in ((a, b) for a in lowers for b in uppers if not (b - a).terms):
                yield from (lower - other for other in lowers)
                yield from (other - upper for other in uppers)
            yield from self._pairs(lowers, is_min=False)
            yield from self._pairs(uppers, is_min=True)

    def extreme(self, op: Operation) -> Iterator[IndexExpr]:
        if (found := extreme_of(op)) and self._reads_alike(found.options, found.unsigned):
            yield from self._pairs(list(map(self.known.exact, found.options)), found.kind == "min")

    def _pairs(self, options: Sequence[IndexExpr], is_min: bool) -> Iterator[IndexExpr]:
        """A min usually clips the end of the range, and a max its start."""
        for a, b in combinations(options, 2):
            yield a - b if ((a - b).terms.get(self.index, 0) < 0) == is_min else b - a

    def _reads_alike(self, indices: Sequence[Index], unsigned: bool) -> bool:
        return unsigned == self.known.unsigned or all(
            isinstance(x, SSAValue) and self.known(x).within(not_negative(x)) for x in indices
        )
