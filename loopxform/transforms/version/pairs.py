"""Finds the pairs of buffers that are worth testing: those that keep a transform from applying."""

from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.ir import Operation

from ...analysis.memory.aliasing import Aliasing, Pairs, pairs_between, pairs_in
from ...analysis.memory.buffers import Buffer
from ...analysis.memory.effects import Effect, effects_of
from ...analysis.memory.elements import elements_of, leaves_its_memref
from ...analysis.memory.rotation import rotation_of
from ...analysis.memory.tested import key_of
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...models import loop_of
from ...models.ranges import Ranges
from ...rewriting.transform import Request, Transform
from ..distribute import Distribute
from ..fuse import Fuse
from ..hoist import Hoist
from ..interchange import Interchange
from ..jam import UnrollAndJam
from ..parallelize import Parallelize
from ..privatize import Privatize
from ..scalar_replace import ReplaceScalars
from ..tile import Tile
from .overlap_test import why_untestable

_TRANSFORMS: Sequence[Transform[Any]] = (
    *(Parallelize(), Hoist(), ReplaceScalars(), Distribute()),
    *(Interchange(), Tile(), UnrollAndJam(factor=2), Fuse(), Privatize()),
)


def pairs_for_nest(nest: Operation, all_pairs: bool) -> Pairs | Refusal:
    """Return the pairs to test for `nest`, or the reason why there are none."""
    if not (candidates := pairs_in(nest)):
        return Refusal("it has no pair of buffers that needs a test", is_obvious=True)
    effects = list(effects_of(nest))
    obstacles = _obstacles(candidates, effects)
    groups = ({k: x} for k, x in candidates.items()) if all_pairs else _blocking(nest, candidates)
    found: Pairs = {}
    refusal = None
    for group in groups:
        # A transform needs all of its pairs, so one that cannot be tested makes the rest useless.
        if reason := next((obstacles[key] for key in group if key in obstacles), None):
            refusal = refusal or Refusal(reason)
        elif len(found := found | group) == len(candidates):
            break
    return found or refusal or Refusal("no pass declines it only because buffers may overlap")


def pairs_for_fusion(earlier: Sequence[Operation], nest: Operation, shift: bool) -> Pairs | None:
    """Return the pairs to test so that `nest` can be fused with `earlier`, or None if it cannot."""
    request = Request(chosen=[nest], is_explained=False)
    if isinstance(Fuse(noalias=True, shift=shift).plan_op(earlier[-1], request), Refusal):
        return None
    ours, theirs = list(effects_of(nest)), [x for op in earlier for x in effects_of(op)]
    pairs = pairs_between(Aliasing(True, nest), theirs, ours)
    return pairs if can_test(pairs, [*earlier, nest]) else None


def can_test(pairs: Pairs, nests: Sequence[Operation]) -> bool:
    """Return whether a test of `pairs` would cover all that `nests` access of those buffers."""
    return not _obstacles(pairs, [x for nest in nests for x in effects_of(nest)])


def _blocking(nest: Operation, candidates: Pairs) -> Iterator[Pairs]:
    """Yield the pairs of each transform that declines a loop only because they may overlap."""
    loops = [op for op in walk(nest) if loop_of(op)]
    for transform in _TRANSFORMS:
        for op in loops[1:] if isinstance(transform, Fuse) else loops:
            refusal = transform.plan_op(op, Request(is_explained=False))
            if isinstance(refusal, Refusal):
                keys = {key_of(*map(Buffer.of, pair)) for pair in refusal.overlaps}
                yield {key: pair for key, pair in candidates.items() if key in keys}


def _obstacles(pairs: Pairs, effects: Sequence[Effect]) -> dict[object, str]:
    """Return the reason for each of `pairs` that cannot be tested."""
    found: dict[object, str] = {k: why for k, x in pairs.items() if (why := why_untestable(x))}
    for effect in effects:
        if effect.is_unbounded_call:
            return dict.fromkeys(pairs, f"{effect} in a call may be outside the memref's bounds")
        for buffer in _buffers_left_by(effect):
            reason = f"{effect} may be outside the bounds of the buffer that would be tested"
            found = {key: reason for key in pairs if buffer.identity in key} | found
    return found


def _buffers_left_by(effect: Effect) -> Iterator[Buffer]:
    """Yield the buffers that `effect` may access beyond their own sizes."""
    if effect.memref is None:
        return
    leaves = False
    if access := effect.access or effect.box:
        found = elements_of(access, known := Ranges(effect.op))
        leaves = leaves_its_memref(found.memref, found.first, found.last, known, first_axis=0)
    pending, seen = [(effect.memref, leaves)], set[object]()
    while pending:
        memref, leaves = pending.pop()
        buffer = Buffer.of(memref)
        if leaves := leaves or buffer.is_reinterpreted:
            yield buffer
        if (buffer.value, leaves) not in seen and (rotation := rotation_of(buffer.value)):
            seen.add((buffer.value, leaves))
            pending += ((init, leaves) for init in rotation.inits)
