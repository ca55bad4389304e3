"""Plans a shifted fusion: which loops take part, and by how much each one is delayed."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from xdsl.ir import Operation

from ...analysis.builder_choice import builder_for, own_builder
from ...analysis.dependence.conflicts import Conflicts
from ...analysis.dependence.schedules import Level
from ...analysis.dependence.statements import Statement
from ...analysis.memory.aliasing import Aliasing
from ...ir.expressions import IndexExpr
from ...ir.integers import INDEX_WIDTH, limits, width_of
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...lowering.affine import why_not_lowerable
from ...lowering.sequential import sequential_form
from ...models import Loop, loop_of
from ...models.loop_builder import run_time_value
from ...models.loop_like import loop_name
from ...models.ranges import Ranges
from ...rewriting.building import why_body_must_stay
from ...rewriting.transform import Request
from ...rewriting.versions import why_not_duplicated
from .chain import exact_ranges, place_ops_between, why_unlike
from .shifted import Shifted, Stage

MOST_DELAY = 1024
"""How many iterations after the first loop a later loop may start."""
_MOST_DECLINED, _LARGEST_GAP = 4, 1 << 32
"""Limits on the loops that one fusion skips, and on the lower bounds that it lines up."""


def why_not_shiftable(loop: Loop) -> Refusal | None:
    if isinstance(own := own_builder(loop), Refusal):
        return own
    bounds, name = loop.ranges[0], loop_name(loop)
    if bounds.unsigned or (bounds.constant_step or 0) <= 0:
        cause = "it is unsigned" if bounds.unsigned else "its step is not a positive constant"
        return Refusal(f"{name} cannot be shifted, as {cause}")
    if loop.is_parallel and loop.op.results:
        return Refusal(f"{name} cannot be shifted, as it is a parallel loop with reductions")
    anywhere = replace(bounds, lower=run_time_value(bounds.type), upper=run_time_value(bounds.type))
    for ranges in filter(None, ([anywhere, *loop.ranges[1:]], [anywhere], loop.ranges[1:])):
        if isinstance(builder := builder_for(loop, ranges), Refusal):
            return builder
    affine_ops = walk(loop.op) if own.is_affine else ()
    return (
        why_body_must_stay(loop, 0) or why_not_duplicated(loop.op) or why_not_lowerable(affine_ops)
    )


@dataclass(frozen=True)
class DelaySearch:
    loops: Sequence[Loop]
    """The first loop, and then the candidates for fusion with it."""
    request: Request
    has_guards: bool
    fuses_inner: bool

    @cached_property
    def _known(self) -> Ranges:
        return Ranges(self.loops[0].op)

    def plan(self, aliasing: Aliasing) -> Shifted | Refusal:
        plan = self._grow(0, aliasing)
        # A loop that fills the first row of a grid runs along the columns. Fusing it with the loops
        # over the rows would keep a loop that reads that row from joining them.
        depth = max(_depth(loop.op) for loop in self.loops)
        leading = list(takewhile(lambda x: _depth(x.op) < depth and not x.op.results, self.loops))
        if not leading or self._reach(plan) == len(self.loops):
            return plan
        if self.has_guards or not self.request.is_chosen:
            other = self._grow(len(leading), aliasing)
            if self._reach(other) > self._reach(plan):
                reason = "more of the deeper nests after it can be fused if it is left out"
                return other if self.has_guards else Refusal(reason)
        return plan

    def _reach(self, plan: Shifted | Refusal) -> int:
        """Return the position of the last loop that `plan` fuses, counted from 1."""
        return 0 if isinstance(plan, Refusal) else self.loops.index(plan.loops[-1]) + 1

    def _grow(self, leading: int, aliasing: Aliasing) -> Shifted | Refusal:
        """Fuse as many loops as possible. The `leading` ones run whole, in the first iteration."""
        first = self.loops[leading]
        if isinstance(builder := why_not_shiftable(first) or own_builder(first), Refusal):
            return builder
        plan = Shifted(builder, [self.loops[0]], has_guards=self.has_guards, known=self._known)
        for loop in self.loops[1 : leading + 1]:
            if isinstance(placed := place_ops_between(plan, loop, aliasing), Refusal):
                return placed
            plan = replace(plan, loops=[*plan.loops, loop], before=placed[0], after=placed[1])
        parallel = (len(first.ranges) if self.fuses_inner else 1) if first.is_parallel else 0
        plan = replace(plan, stages=[Stage(first, 0)], parallel=0 if leading else parallel)
        conflicts = Conflicts([loop.op for loop in self.loops[leading:]], aliasing)
        refusals = list[Refusal]()
        for loop in self.loops[leading + 1 :]:
            if not isinstance(grown := self._with(plan, loop, conflicts, aliasing), Refusal):
                plan = grown
            elif len(refusals := [*refusals, grown]) == _MOST_DECLINED:
                break
        plan.end = next(iter(refusals), None)
        return plan if len(plan.stages) > 1 else plan.end or Refusal("no loop follows it")

    def _with(
        self, plan: Shifted, loop: Loop, conflicts: Conflicts, aliasing: Aliasing
    ) -> Shifted | Refusal:
        """Return `plan` with `loop` as its last stage."""
        first = plan.stages[0].loop
        refusal = why_not_shiftable(loop) or _why_out_of_step(first, loop)
        refusal = refusal or why_unlike(first, loop, self.request)
        if isinstance(placed := refusal or place_ops_between(plan, loop, aliasing), Refusal):
            return placed
        if isinstance(found := self._delay(plan, loop, conflicts), Refusal):
            return found
        stages, builder = [*plan.stages, Stage(loop, found[0])], plan.builder
        if first.is_parallel and not found[1]:
            parent = first.op.parent_op()
            if parent is not None and parent in self.request.settled:
                return Refusal(
                    "the loop around it is fused, and fusing this one would make it sequential"
                )
            if isinstance(form := sequential_form(first), Refusal):
                return form
            builder = form.builder
        plan = replace(plan, builder=builder, loops=[*plan.loops, loop], stages=stages)
        plan = replace(plan, before=placed[0], after=placed[1], parallel=found[1])
        return plan if plan.keeps_range else self._why_too_narrow(plan) or plan

    def _delay(self, plan: Shifted, loop: Loop, conflicts: Conflicts) -> tuple[int, int] | Refusal:
        """Return the delay of `loop`, and how many dimensions of the fused loop are parallel."""
        first, name, known = plan.stages[0].loop, loop_name(loop), self._known
        ours, theirs, step = first.ranges[0], loop.ranges[0], plan.step
        gap = (known.exact(ours.lower, ours) - known.exact(theirs.lower, theirs)).constant
        if gap is None or abs(gap) > _LARGEST_GAP:
            if step > 1 or self.has_guards:
                need = "a step above 1" if step > 1 else "ends=guard"
                reason = f"{need} needs lower bounds that differ by a small constant"
                return Refusal(f"{name} has another lower bound, and {reason}", (loop.op,))
            gap = 0

        def why_illegal(delay: int, parallel: int = 0) -> Refusal | None:
            stages = {x.loop.op: x for x in (*plan.stages, Stage(loop, delay))}

            def schedule(statement: Statement) -> list[Level]:
                stage = stages[statement.root]
                index, *others = stage.loop.induction_variables[: parallel or 1]
                return [
                    Level(x, parallel > 0) for x in (IndexExpr.of(index) + stage.delay, *others)
                ]

            return conflicts.why_illegal(schedule, [x.loop.op for x in plan.stages], [loop.op])

        def least_legal(delays: range) -> int:
            return delays[bisect_left(delays, True, key=lambda x: not why_illegal(x))]

        # The search starts with equal indices, or with equal starts if that is a smaller delay.
        delay, longest = min(gap, gap % step), gap + MOST_DELAY * step
        if why_illegal(delay):
            if why_illegal(delay := delay + step):
                if refusal := why_illegal(longest):
                    return refusal.explained(after=f", even with a delay of {longest}")
                delay = least_legal(range(delay + step, longest + 1, step))
        elif plan.parallel and why_illegal(delay, 1):
            # A loop that only looks back can run early, so that each iteration needs no other.
            early = least_legal(range(delay - MOST_DELAY * step, delay + 1, step))
            delay = delay if why_illegal(early, 1) else early
        if gap - delay > MOST_DELAY * step or not plan.overlaps(Stage(loop, delay)):
            delay = max(delay, gap)
        if not plan.overlaps(Stage(loop, delay)):
            if needed := why_illegal(delay - step):
                cost = f"a delay of {delay}, which would leave most iterations unfused"
                return needed.explained(after=f"; that needs {cost}")
            return Refusal(f"the range of {name} would leave most iterations unfused", (loop.op,))
        is_alike = exact_ranges(first.ranges[1:], known) == exact_ranges(loop.ranges[1:], known)
        counts = dict.fromkeys([plan.parallel if is_alike else 1, 1] if plan.parallel else [])
        return delay, next((count for count in counts if not why_illegal(delay, count)), 0)

    def _why_too_narrow(self, plan: Shifted) -> Refusal | None:
        """Refuse what no run-time test would keep from overflowing."""
        bounds = plan.stages[0].loop.ranges[0]
        width = width_of(bounds.type)
        most = limits(width)[1]
        spans = (self._known.span(stage.loop.ranges[0]).most for stage in plan.stages)
        # The end of a strided loop is rounded up to a step, which subtracts its bounds.
        is_long = plan.step > 1 and width < INDEX_WIDTH and max(spans) > most
        if is_long or any(x.constant is not None or n <= -most for x, n in plan.limits.items()):
            return Refusal(f"the shifted bounds may not fit in {bounds.type}", kind="undefined")
        return None


def _why_out_of_step(first: Loop, loop: Loop) -> Refusal | None:
    ours, theirs, name = first.ranges[0], loop.ranges[0], loop_name(loop)
    if first.op.name != loop.op.name or ours.type != theirs.type:
        return Refusal(f"{name} is another kind of loop, or has another index type", (loop.op,))
    if ours.constant_step != theirs.constant_step:
        return Refusal(f"{name} has another step; try normalize-loops first", (loop.op,))
    return None


def _depth(op: Operation) -> int:
    """Return how many induction variables the deepest op in `op` has around it."""
    inner = (x for region in op.regions for block in region.blocks for x in block.ops if x.regions)
    return (len(loop.ranges) if (loop := loop_of(op)) else 0) + max(map(_depth, inner), default=0)
