"""Builds a loop with any constant trip count, from an op that can only count from 0 by 1."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..ir.builder import Emitter
from ..ir.editing import replace_values
from ..ir.expressions import IndexExpr
from ..ir.integers import limits, width_of
from ..ir.trip_count import Bounds
from ..models import Loop, LoopBuilder


def _from_zero(bounds: Bounds) -> Bounds | None:
    if bounds.count is None or bounds.count > limits(width_of(bounds.type))[1]:
        return None
    return Bounds(0, bounds.count, 1, bounds.type, bounds.unsigned)


@dataclass(frozen=True)
class CountingFromZero(LoopBuilder):
    own: LoopBuilder

    def can_express(self, like: Loop, ranges: Sequence[Bounds]) -> bool:
        counted = _from_zero(ranges[0]) if len(ranges) == 1 else None
        return counted is not None and self.own.can_express(like, [counted])

    def build(
        self,
        edit: Emitter,
        like: Loop,
        ranges: Sequence[Bounds],
        inits: Sequence[SSAValue],
        body: Block,
        yielded: Sequence[SSAValue],
    ) -> Operation:
        (bounds,), old = ranges, body.args[0]
        trip = body.insert_arg(old.type, 0, old.location)
        trip.name_hint = old.name_hint
        inside = edit.at(InsertPoint.at_start(body))
        index = inside.value(IndexExpr.of(trip) * bounds.step + bounds.lower, old.type)
        replace_values(edit.rewriter, {old: index})
        body.erase_arg(old)
        counted = _from_zero(bounds)
        assert counted is not None
        yielded = [index if value is old else value for value in yielded]
        return self.own.build(edit, like, [counted], inits, body, yielded)
