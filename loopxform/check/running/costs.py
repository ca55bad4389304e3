"""Counts the ops that a region is sure to execute, from the trip counts that are constants."""

from collections.abc import Callable
from math import prod

from xdsl.dialects import func
from xdsl.ir import Operation, Region

from ...ir.expressions import IndexExpr
from ...ir.trip_count import Bounds
from ...models import loop_of
from .values import trip_count, width_or_none

_RUN_ONCE = ("scf.execute_region", "memref.alloca_scope")


class Costs:
    def __init__(self, body_of: Callable[[Operation], Region | None]) -> None:
        """`body_of` returns the body that a call runs, if the module has it."""
        self._body_of = body_of
        self._known: dict[Region, int] = {}

    def least_ops(self, region: Region) -> int:
        """Return the least fuel that it takes to run `region` to its end."""
        if region not in self._known:
            # A recursive call finds this entry, and counts as free.
            self._known[region] = 0
            ops = region.first_block.ops if region.first_block else ()
            self._known[region] = sum(1 + self._inside(op) for op in ops)
        return self._known[region]

    def _inside(self, op: Operation) -> int:
        if isinstance(op, func.CallOp):
            return self.least_ops(body) if (body := self._body_of(op)) else 0
        if op.name in _RUN_ONCE:
            return self.least_ops(op.regions[0])
        if (loop := loop_of(op)) and (body := loop.induction_variable.block.parent):
            return prod(map(_least_iterations, loop.ranges)) * self.least_ops(body)
        return 0


def _least_iterations(bounds: Bounds) -> int:
    mask = (1 << (width_or_none(bounds.type) or 64)) - 1 if bounds.unsigned else -1
    parts = (IndexExpr.of(x).constant for x in (bounds.lower, bounds.upper, bounds.step))
    numbers = [x & mask for x in parts if x is not None]
    return trip_count(range(*numbers)) if len(numbers) == 3 and numbers[2] > 0 else 0
