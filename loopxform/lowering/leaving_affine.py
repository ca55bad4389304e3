"""Builds the scf loop that stands in for an affine one, where affine cannot say what is needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.ir import Block, Operation, SSAValue

from ..ir.builder import Emitter
from ..ir.trip_count import Bounds
from ..models import Loop, LoopBuilder
from .affine import lower


@dataclass(frozen=True)
class LeavingAffine(LoopBuilder):
    affine: LoopBuilder

    def can_express(self, like: Loop, ranges: Sequence[Bounds]) -> bool:
        return all(0 < (bounds.constant_step or 0) < 1 << 63 for bounds in ranges)

    def build(
        self,
        edit: Emitter,
        like: Loop,
        ranges: Sequence[Bounds],
        inits: Sequence[SSAValue],
        body: Block,
        yielded: Sequence[SSAValue],
    ) -> Operation:
        ints = edit.ints()
        plain = [
            replace(bounds, lower=ints.evaluate(bounds.lower), upper=ints.evaluate(bounds.upper))
            for bounds in ranges
        ]
        # It need not be valid for the moment that it exists, and the lowering knows the reductions.
        lowered = lower(self.affine.build(edit, like, plain, inits, body, yielded), edit)
        assert lowered is not None
        return lowered
