"""`coalesce`: see `docs/coalesce.md`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakSet

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.affine_lowering import lower, lower_invalidated
from loopxform.builder import Emitter
from loopxform.driver import PatternPass
from loopxform.models import loop_of
from loopxform.remarks import Remarks

from .band import Band, Refusal, find_band, is_for
from .merge import merge

__all__ = ["CoalesceLoops", "CoalescePass"]


@dataclass(frozen=True, kw_only=True)
class CoalesceLoops(RewritePattern):
    """Merges the band that starts at the matched loop."""

    depth: int | None = None
    remarks: Remarks | None = None
    _settled: WeakSet[Operation] = field(default_factory=WeakSet[Operation], init=False)
    """Loops that `depth` has dealt with, and that the driver offers again."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not is_for(op) or op in self._settled or (loop := loop_of(op)) is None:
            return
        band = find_band(loop, self.depth, self._settled)
        if isinstance(band, Refusal) and self.remarks:
            self.remarks.declined(op, f"not merged: {band.reason}")
        if not isinstance(band, Band):
            return
        if self.remarks:
            end = f"; stopped there: {band.end}" if band.end else ""
            into = " into an scf.for, which leaves the affine dialect" * band.leaves_affine
            self.remarks.done(op, f"merged {len(band.loops)} loops{into}{end}")
        with Emitter(rewriter, op) as emitter:
            merged = merge(self._as_scf(band, emitter) if band.leaves_affine else band, emitter)
        if self.remarks:
            self.remarks.withdraw(merged)
        if self.depth is not None:
            self._settled.update([merged, *(loop.op for loop in band.beyond_depth)])

    def _as_scf(self, band: Band, emitter: Emitter) -> Band:
        """Lower the loops of `band`, and the affine ops that need them. The same band results."""
        lowered = [lower(loop.op, emitter) for loop in band.loops]
        lower_invalidated((user for _, users in lowered for user in users), emitter)
        outermost = lowered[0][0] and loop_of(lowered[0][0])
        same = outermost and find_band(outermost, len(band.loops), ())
        assert isinstance(same, Band)
        return same


@dataclass(frozen=True, kw_only=True)
class CoalescePass(PatternPass):
    """Merges each band of nested `scf.for` or `affine.for` loops into one loop."""

    name = "coalesce"

    depth: int | None = None
    """Merge only this many of the outermost loops of a band."""

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [CoalesceLoops(depth=self.depth, remarks=remarks)]
