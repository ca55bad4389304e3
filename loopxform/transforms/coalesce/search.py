"""Finds the largest band that the options allow, and which option would allow more."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from ...analysis.inner_loops import loops_in
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...models import Loop, loop_of
from ...rewriting.building import attributes_of
from .irregular import irregular_band
from .parallel import parallel_band
from .plan import MergePlan
from .rectangular import rectangular_band
from .rules import Attributes, Rules


def find_band(loop: Loop, rules: Rules) -> MergePlan | Refusal:
    if loop.is_parallel:
        return parallel_band(loop, rules)
    if rules.chunk:
        reason = "it is sequential, and chunk applies only to parallel loops; try parallelize first"
        return Refusal(reason, is_obvious=not loops_in(loop))
    counted = rectangular_band(loop, rules)
    if not rules.irregular:
        return counted
    stepped = irregular_band(loop, rules)
    if _size(counted) < _size(stepped) or not _size(counted):
        return stepped
    if isinstance(counted, MergePlan) and counted.end and isinstance(stepped, Refusal):
        return replace(counted, end=stepped)
    return counted


def with_advice(found: MergePlan | Refusal, loop: Loop, rules: Rules) -> MergePlan | Refusal:
    """Add to the reason the options that would merge more loops. Each is tried first."""
    refusal = found.end if isinstance(found, MergePlan) else found
    if refusal is None or refusal.is_obvious:
        return found
    advice: list[str] = []
    for options, other in _alternatives(loop, rules):
        if (size := _size(find_band(loop, other))) > _size(found):
            advice.append(f"{options} would merge {size} loops")
            break
    if isinstance(found, Refusal) and (depth := _depth_that_merges(loop, rules)):
        advice.append(f"depth={depth} would merge the outer loops")
    refusal = refusal.explained(after="".join(f"; {each}" for each in advice))
    return replace(found, end=refusal) if isinstance(found, MergePlan) else refusal


def _size(found: MergePlan | Refusal) -> int:
    return len(found.loops) if isinstance(found, MergePlan) else 0


def _alternatives(loop: Loop, rules: Rules) -> Iterator[tuple[str, Rules]]:
    """Yield other settings of the options, with their text, from the smallest change up."""
    starts = [("", rules)]
    if rules.counts:
        starts.append(("indices=divide ", replace(rules, counts=False)))
    if any(inner.op.attributes for inner in filter(None, map(loop_of, walk(loop.op)))):
        kinds: list[Attributes] = ["innermost", "outermost", "none"]
        # Prefer the setting that keeps the most attributes.
        kinds.sort(key=lambda x: x != "outermost" or not attributes_of(loop, rules.request.tag))
        starts += [(f"attributes={x} ", replace(rules, attributes=x)) for x in kinds]
    for options, start in starts:
        if start != rules:
            yield options.strip(), start
        if not start.imperfect:
            yield f"{options}imperfect=true", replace(start, imperfect=True)
        if not start.irregular:
            yield f"{options}irregular=true", replace(start, imperfect=True, irregular=True)


def _depth_that_merges(loop: Loop, rules: Rules) -> int | None:
    """Return the largest `depth` at which the loop is merged, or None if there is none.

    A problem in the innermost loop makes the pass decline a whole band, and a smaller depth leaves
    that loop out.
    """

    def is_refused(depth: int) -> bool:
        return isinstance(find_band(loop, replace(rules, depth=depth)), Refusal)

    if (rules.depth or 3) <= 2 or is_refused(2):
        return None
    deepest = rules.depth or sum(len(x.ranges) for x in filter(None, map(loop_of, walk(loop.op))))
    return 2 + bisect_left(range(3, deepest + 1), True, key=is_refused)
