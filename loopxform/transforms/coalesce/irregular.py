"""Decides how much of any nest can become one while loop. Nothing here changes the IR."""

from collections.abc import Iterator

from ...analysis.builder_choice import own_builder
from ...analysis.carried_values import Invariants, Wiring
from ...analysis.inner_loops import loops_in, why_loop_is_hidden
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...lowering.affine import why_not_lowerable
from ...lowering.edit import why_results_must_stay
from ...models import Loop, loop_of
from .plan import MergePlan
from .rules import Rules, why_bad_step


def irregular_band(outermost: Loop, rules: Rules) -> MergePlan | Refusal:
    """Plan a merge into an `scf.while`. An inner loop that cannot be merged stays as it is."""
    if refusal := _why_no_stage(outermost):
        return refusal
    search = _Search(rules)
    loops = list(search.stages(outermost, depth=1))
    end = next(iter(search.ends), None)
    if len(loops) == 1:
        return end or Refusal("it holds no loop", is_obvious=True)
    if hint := rules.barring_attribute(outermost):
        return Refusal(
            f"irregular=true would add dependences that attribute {hint!r} may forbid",
            kind="dependence",
        )
    if refusal := why_results_must_stay(outermost.op):
        return refusal
    context = "affine ops in the nest have to be lowered, but "
    if refusal := why_not_lowerable(walk(outermost.op), context):
        return refusal
    invariants = Invariants(loops)
    loops = [invariants.resolved(loop) for loop in loops]
    wiring = Wiring(loops, invariants)
    innermost = [loop for loop, inner in zip(loops, wiring.inner, strict=True) if not inner]
    if isinstance(attributes := rules.kept(outermost, innermost), Refusal):
        return attributes
    return MergePlan(
        loops=tuple(loops),
        wiring=wiring,
        attributes=attributes,
        builder=None,
        beyond_depth=tuple(search.beyond_depth),
        end=end,
    )


class _Search:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.ends: list[Refusal] = []
        self.beyond_depth: list[Loop] = []

    def stages(self, outer: Loop, depth: int) -> Iterator[Loop]:
        """Yield `outer`, and the loops in it that can be merged with it."""
        yield outer
        self.ends += filter(None, [why_loop_is_hidden(outer)])
        for inner in filter(None, map(loop_of, loops_in(outer))):
            if end := self._rules.why_out_of_depth(inner, depth + 1):
                self.beyond_depth += filter(None, map(loop_of, walk(inner.op)))
            if end := end or _why_no_stage(inner) or self._rules.why_unlike(outer, inner):
                self.ends.append(end)
            else:
                yield from self.stages(inner, depth + 1)


def _why_no_stage(loop: Loop) -> Refusal | None:
    builder = own_builder(loop)
    return builder if isinstance(builder, Refusal) else why_bad_step(loop)
