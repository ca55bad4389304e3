"""`coalesce`: see `docs/coalesce.md`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal
from weakref import WeakSet

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.affine_lowering import lower
from loopxform.builder import Emitter
from loopxform.driver import PatternPass
from loopxform.edit import Edit
from loopxform.models import loop_of
from loopxform.remarks import Remarks

from .band import Band, Options, Refusal, find_band, is_for
from .merge import merge

__all__ = ["CoalesceLoops", "CoalescePass"]


def _as_scf(band: Band, options: Options, emitter: Emitter) -> Band:
    """Lower the loops of `band`. The same band results."""
    lowered = [lower(loop.op, emitter) for loop in band.loops]
    outermost = lowered[0] and loop_of(lowered[0])
    same = outermost and find_band(outermost, replace(options, depth=len(band.loops)))
    assert isinstance(same, Band)
    return same


@dataclass(frozen=True, kw_only=True)
class CoalesceLoops(RewritePattern):
    """Merges the band that starts at the matched loop."""

    depth: int | None = None
    imperfect: bool = False
    indices: Literal["divide", "count"] = "divide"
    remarks: Remarks | None = None
    _settled: WeakSet[Operation] = field(default_factory=WeakSet[Operation], init=False)
    """Loops that `depth` has dealt with, and that the driver offers again."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not op.regions or not is_for(op) or op in self._settled or not (loop := loop_of(op)):
            return
        options = Options(self.depth, self.imperfect, counts=self.indices == "count")
        band = find_band(loop, options, self._settled)
        if isinstance(band, Refusal) and self.remarks:
            self.remarks.declined(op, f"not merged: {band.reason}")
        if not isinstance(band, Band):
            return
        if self.remarks:
            into = " into an scf.for, which leaves the affine dialect" * band.leaves_affine
            end = f"; stopped there: {band.end}" if band.end else ""
            self.remarks.done(op, f"merged {len(band.loops)} loops{into}{end}")
            for inner in band.loops[1:]:
                self.remarks.withdraw(inner.op)
        with Edit(rewriter, op) as emitter:
            merged = merge(_as_scf(band, options, emitter) if band.leaves_affine else band, emitter)
        if self.remarks:
            self.remarks.replaced(op, merged)
            self.remarks.withdraw(merged)
        if self.depth is not None:
            self._settled.update([merged, *(loop.op for loop in band.beyond_depth)])


@dataclass(frozen=True, kw_only=True)
class CoalescePass(PatternPass):
    """Merges each band of nested `scf.for` or `affine.for` loops into one loop."""

    name = "coalesce"

    depth: int | None = None
    """Merge only this many of the outermost loops of a band."""
    imperfect: bool = False
    """Also merge nests with effects between the loops, or with slots that are not threaded."""
    indices: Literal["divide", "count"] = "divide"
    """Get the indices back by division, or carry them as counters."""

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [
            CoalesceLoops(
                depth=self.depth, imperfect=self.imperfect, indices=self.indices, remarks=remarks
            )
        ]
