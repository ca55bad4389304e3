"""Finds the constants at which the behaviour of a program may change."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod

from xdsl.dialects import cf, scf
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr

from ...ir.affine_maps import applied_maps
from ...ir.expressions import DIVISIONS, Compound, IndexExpr
from ...ir.integers import constant_of
from ...models import Loop, loop_of
from .flow import Flow, values_in

_COMPARES = ("arith.cmpi", "arith.min", "arith.max", "affine.if", "affine.min", "affine.max")
_DIVIDES = ("arith.div", "arith.rem", "arith.ceildiv", "arith.floordiv", "arith.andi")
_ADDS = ("arith.addi", "arith.subi", "affine.apply")
_TOO_LARGE_FOR_A_SIZE = 1 << 30
"""A constant of this value or more is taken for an overflow guard, and not for a size."""


def constants_in(ops: Sequence[Operation]) -> set[int]:
    results = (result for op in ops for result in op.results)
    maps = (applied.map for op in ops for applied in applied_maps(op))
    parts = (part for each in maps for result in each.results for part in result.dfs())
    steps = (x.step for loop in filter(None, map(loop_of, ops)) for x in loop.ranges)
    numbers = [
        *map(constant_of, [*results, *steps]),
        *(x.value for x in parts if isinstance(x, AffineConstantExpr)),
    ]
    return {number for number in numbers if number is not None}


def compared_constants(ops: Sequence[Operation]) -> set[int]:
    """Return the constants that a value is compared with."""
    found: set[int | None] = set()
    for op in ops:
        if op.name.startswith(_COMPARES):
            found.update(map(constant_of, op.operands))
            found.update(sign * x.offset for x in _expressions(op) for sign in (1, -1))
        elif isinstance(op, scf.IndexSwitchOp):
            found.update(op.cases.get_values())
        elif isinstance(op, cf.SwitchOp) and op.case_values:
            found.update(op.case_values.get_values())
    return {number for number in found if number is not None}


def largest_step(ops: Sequence[Operation]) -> int:
    """Return the largest constant step of a loop, or 1."""
    ranges = (x for loop in filter(None, map(loop_of, ops)) for x in loop.ranges)
    steps = (constant_of(x.step) or 1 for x in ranges)
    return max((step for step in steps if 0 < step < _TOO_LARGE_FOR_A_SIZE), default=1)


def trip_totals(ops: Sequence[Operation]) -> set[int]:
    """Return the constant trip counts, and their products over consecutively nested loops.

    Coalescing introduces these products as constants.
    """
    totals: set[int] = set()
    for loop in filter(None, map(loop_of, ops)):
        trips = _trips_outwards(loop)
        ends = range(len(trips) + 1)
        totals.update(prod(trips[start:end]) for start in ends for end in ends[start + 1 :])
    return totals


def _trips_outwards(loop: Loop) -> list[int]:
    trips: list[int] = []
    op: Operation | None = loop.op
    while op is not None:
        for x in reversed(around.ranges if (around := loop_of(op)) else ()):
            span = (IndexExpr.of(x.upper) - x.lower).constant
            step = constant_of(x.step)
            if span and step and span > 0 and step > 0:
                trips.append(-(-span // step))
        op = op.parent_op()
    return trips


class SizeConstants:
    """Finds constants that limit a size, such as tile sizes and unroll factors.

    Other constants, such as the multipliers of a hash function, are left out.
    """

    def __init__(self, ops: Sequence[Operation]) -> None:
        self._flows = {False: Flow(ops), True: Flow(ops, through_memory=True)}
        tests = [x for op in ops if op.name.startswith(_COMPARES) or loop_of(op) for x in _read(op)]
        steering = self._flows[False].behind(tests)
        found = ((op, {abs(x) for x in _limits(op, steering) if x}) for op in ops)
        self._uses = [(_read(op), numbers) for op, numbers in found if numbers]

    def met_by(self, argument: SSAValue, is_in_memory: bool) -> set[int]:
        """Return the constants that limit the value, the shape or the contents of `argument`."""
        reached = self._flows[is_in_memory].ahead_of([argument])
        met = (numbers for values, numbers in self._uses if not reached.isdisjoint(values))
        return {x for numbers in met for x in numbers if 2 <= x < _TOO_LARGE_FOR_A_SIZE}


def _read(op: Operation) -> Sequence[SSAValue]:
    """Return the operands of `op` that may be sizes."""
    if op.name in ("affine.load", "affine.store") or loop_of(op):
        return values_in(_expressions(op))
    return op.operands


def _expressions(op: Operation) -> list[IndexExpr]:
    if loop := loop_of(op):
        return [IndexExpr.of(part) for x in loop.ranges for part in (x.lower, x.upper, x.step)]
    return [each for applied in applied_maps(op) for each in applied.expressions()]


def _limits(op: Operation, steering: set[SSAValue]) -> Iterator[int | None]:
    """Yield the constants that `op` steps by, stops at, or divides an index by."""
    steers = not steering.isdisjoint(op.results)
    is_a_test = op.name.startswith(_COMPARES)
    bounds = is_a_test or (steers and op.name.startswith(_ADDS))
    for expression in _expressions(op):
        if bounds or loop_of(op):
            yield expression.offset
        for atom in expression.atoms():
            if isinstance(atom, Compound) and atom.kind in (*DIVISIONS, "min", "max"):
                yield from (operand.offset for operand in atom.operands)
    on_indices = steers or any(isinstance(type, IndexType) for type in op.result_types)
    if bounds or (on_indices and op.name.startswith(_DIVIDES)):
        yield from map(constant_of, op.operands)
    if on_indices and op.name.startswith("arith.shr"):
        yield 1 << min(max(constant_of(op.operands[1]) or 0, 0), 64)


def near_static_loops(ops: Sequence[Operation], limits: Iterable[int], most_trips: int) -> set[int]:
    """Return the `limits` that static loops of `most_trips` iterations may pass by themselves.

    After skewing, the bounds and the steps of such loops also meet a run-time size, such as the
    number of time steps. The step of a loop whose bounds use no induction variable never counts.
    """
    loops = list(filter(None, map(loop_of, ops)))
    inner = Flow(ops).ahead_of(x for loop in loops for x in loop.op.regions[0].blocks[0].args)
    ranges = (x for loop in loops for x in loop.ranges)
    outer = (x for x in ranges if inner.isdisjoint(values_in([x.lower, x.upper])))
    steps = {constant_of(x.step) for x in outer if IndexExpr.of(x.upper).constant is None}
    return {limit for limit in limits if limit <= 2 * most_trips and limit not in steps}


def longest_static_loop(ops: Sequence[Operation]) -> int:
    loops = filter(None, map(loop_of, ops))
    return max((trips for loop in loops for trips in _trips_outwards(loop)), default=0)
