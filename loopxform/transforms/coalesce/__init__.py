"""Merges a band of nested loops into one loop. See `docs/coalesce.md`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from xdsl.ir import Operation

from ...analysis.forms import leaves_affine
from ...analysis.refusals import Refusal
from ...ir.builder import Emitter
from ...models import Loop
from ..transform import Request, Transform, as_loop
from .band import Band, BandFinder
from .merge import merge


@dataclass(frozen=True, kw_only=True)
class Coalesce(Transform[Band]):
    verb = "merged"

    depth: int | None = None
    """Merge only this many of the outermost loops of a band."""
    imperfect: bool = False
    """Also merge nests with effects between the loops, or with carried values."""
    indices: Literal["divide", "count"] = "divide"
    """Get the indices back by division, or keep them as counters."""

    def plan(self, loop: Loop, request: Request) -> Band | Refusal:
        return BandFinder(self.depth, self.imperfect, self.indices == "count", request).find(loop)

    def describe(self, plan: Band) -> str:
        text = f"merged {len(plan.loops)} loops"
        if leaves_affine(plan.builder):
            text += " into an scf.for, which leaves the affine dialect"
        return f"{text}; stopped there: {plan.end.reason}" if plan.end else text

    def rewrite(self, plan: Band, edit: Emitter) -> Sequence[Operation]:
        return [merge(plan, edit)]

    def settles(self, plan: Band, made: Sequence[Operation]) -> Iterable[Operation]:
        # Without a depth, the merged loop may become part of another band.
        return [*made, *(loop.op for loop in plan.beyond_depth)] if self.depth else ()


def coalesce(
    loop: Loop | Operation,
    *,
    depth: int | None = None,
    imperfect: bool = False,
    indices: Literal["divide", "count"] = "divide",
    tag: str | None = None,
) -> Loop:
    """Merge the band that starts at `loop`. The attribute `tag` is no hint, and blocks nothing."""
    return as_loop(Coalesce(depth=depth, imperfect=imperfect, indices=indices)(loop, tag=tag)[0])
