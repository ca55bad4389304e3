"""Builds an scf loop in place of an affine one whose new bounds or indices are not affine."""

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
        # Build an affine loop and lower it at once, which handles its reductions. It does not
        # matter that the affine loop is invalid in between.
        lowered = lower(self.affine.build(edit, like, plain, inits, body, yielded), edit)
        assert lowered is not None
        return lowered
