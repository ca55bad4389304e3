"""Emits the prologue, the kernel and the epilogue of a pipeline.

Stage `s` of iteration `n` runs at time `n + s`, and the stages of one time run in ascending order.
The *depth* is the number of stages less one. The prologue is the first `depth` times, and the
epilogue the last `depth`. A loop with fewer than `depth` iterations has no such times, so it runs
unchanged, in the `else` of a guard.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ...analysis.builder_choice import builder_for
from ...ir.affine_maps import fits_a_map
from ...ir.builder import Emitter
from ...ir.editing import block_like
from ...ir.expressions import Index, IndexExpr, least
from ...ir.integers import Int, is_integer
from ...ir.intervals import ANY_INDEX
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...ir.views import is_memref
from ...lowering.affine import why_not_lowerable
from ...models import Loop, LoopBuilder
from ...models.branches import Test
from ...models.loop_builder import run_time_value
from ...models.ranges import Ranges
from ...models.registry import builder_of
from ...rewriting.building import close_loop, copy_loop, why_body_must_stay, why_not_buildable
from ...rewriting.guards import is_known_to_run, runs_test
from ..unroll import index_after
from .body import Stage

InFlight: TypeAlias = dict[tuple[SSAValue, int], SSAValue]
"""For a value of the old body and a stage, what that stage uses for it when it runs next."""


@dataclass(frozen=True)
class Pipeline:
    loop: Loop
    stages: Sequence[Stage]
    end: IndexExpr | None
    """The index of the first iteration that the epilogue finishes, if that has a closed form."""
    builder: LoopBuilder

    @property
    def depth(self) -> int:
        return len(self.stages) - 1

    @staticmethod
    def plan(loop: Loop, stages: Sequence[Stage]) -> "Pipeline | Refusal":
        (bounds,), depth = loop.ranges, len(stages) - 1
        if (bounds.constant_step or 1) * depth > bounds.largest_step:
            reason = f"{depth} times the step is too large for {bounds.type}"
            return Refusal(reason, kind="undefined")
        end = _end_in_closed_form(loop, depth)
        upper = end.simplest() if end else run_time_value(bounds.type)
        if isinstance(builder := builder_for(loop, [replace(bounds, upper=upper)]), Refusal):
            return builder
        crosses = any(is_integer(x) or is_memref(x) for each in stages for x in each.received)
        stays_affine = end and fits_a_map(end) and not crosses
        refusal = why_not_lowerable(() if stays_affine else walk(loop.op))
        refusal = refusal or why_body_must_stay(loop, bounds.lower)
        return refusal or why_not_buildable(loop, [bounds]) or Pipeline(loop, stages, end, builder)

    def apply(self, edit: Emitter) -> list[Operation]:
        """Replace the loop. Return the kernel, and then the loop for short trip counts, if any."""
        loop, (bounds,), made = self.loop, self.loop.ranges, list[Operation]()
        edit.reuse(bounds.lower, bounds.upper, bounds.step)
        ints, runs = edit.ints(bounds.type), bounds.emit_runs(edit)
        # Read as unsigned, the trip count always fits the type of the loop.
        count = bounds.emit_count(edit, runs, bounds.type)
        skipped = ints.mul(ints.sub(count, self.depth), bounds.step)
        end = self.end or ints.add(ints.evaluate(bounds.lower), skipped)

        def pipelined(inside: Emitter) -> Sequence[SSAValue]:
            slots = {slot: s for s, stage in enumerate(self.stages) for slot in stage.slots}
            state: InFlight = {(slot.iter_arg, slots[slot]): slot.init for slot in loop.slots}
            for time in range(self.depth):
                state = self._run(inside, edit, bounds.lower, time, range(time + 1), state)
            made.append(self._kernel(inside, edit, end, state))
            state = dict(zip(state, made[0].results, strict=True))
            for done in range(self.depth):
                stages = range(done + 1, self.depth + 1)
                state = self._run(inside, edit, end, self.depth + done, stages, state)
            return [state[slot.iter_arg, slots[slot]] for slot in loop.slots]

        def unchanged(inside: Emitter) -> Sequence[SSAValue]:
            if self.depth == 1:
                return loop.inits
            made.append(copy_loop(inside, loop, loop.ranges, loop.inits, "short"))
            return made[-1].results

        test = self._is_long_enough(edit, runs, count)
        results = test.branch(edit, pipelined, unchanged).results if test else pipelined(edit)
        edit.replace(loop.op, results)
        return made

    def _is_long_enough(self, edit: Emitter, runs: Int, count: Int) -> Test | None:
        (bounds,) = self.loop.ranges
        if self.depth == 1 and self.builder.is_affine:
            return runs_test(edit, self.loop)
        if bounds.min_count >= self.depth or (self.depth == 1 and is_known_to_run(self.loop)):
            return None
        has_enough = self.depth == 1 or edit.ints(bounds.type).less(self.depth - 1, count, True)
        return Test((edit.value(edit.both(runs, has_enough), i1),))

    def _kernel(self, edit: Emitter, outside: Emitter, end: Index, state: InFlight) -> Operation:
        loop, (bounds,) = self.loop, self.loop.ranges
        if self.end and not self.builder.is_affine and not bounds.unsigned:
            # Under the guard the end is a value of the index, and `nsw` lets later passes read it.
            edit.ints(bounds.type, never_wraps=True).evaluate(self.end)
        body = block_like([loop.induction_variable, *(value for value, _ in state)])
        inside, (index, *iter_args) = edit.at(InsertPoint.at_end(body)), body.args
        before: InFlight = dict(zip(state, iter_args, strict=True))
        after = self._run(inside, outside, index, self.depth, range(self.depth + 1), before)
        ranges = [replace(bounds, upper=IndexExpr.of(end).simplest())]
        inits, yielded = list(state.values()), list(after.values())
        return close_loop(edit, self.builder, loop, ranges, inits, body, yielded)

    def _run(
        self, edit: Emitter, outside: Emitter, first: Index, time: int, stages: range, old: InFlight
    ) -> InFlight:
        """Emit `stages` as they run at `time`, if iteration 0 has the index `first`."""
        loop, new = self.loop, dict(old)
        for number in stages:
            stage, ahead = self.stages[number], time - number
            fits = ahead <= 1 or loop.ranges[0].constant_step is not None
            values = {x: old[x, number] for x in stage.received}
            values.update((x.iter_arg, old[x.iter_arg, number]) for x in stage.slots)
            if stage.ops or stage.slots:
                index = index_after(edit, outside, loop, first, ahead, fits)
                values[loop.induction_variable] = index
            for op in stage.ops:
                edit.copy(op, values)
            for slot in stage.slots:
                new[slot.iter_arg, number] = values.get(slot.yielded, slot.yielded)
            for value in self.stages[number + 1].received if number < self.depth else ():
                new[value, number + 1] = values[value]
        return new


def _end_in_closed_form(loop: Loop, depth: int) -> IndexExpr | None:
    """Return `lower + (trip count - depth) * step`, for a loop with at least `depth` iterations."""
    (bounds,), step, builder = loop.ranges, loop.ranges[0].constant_step, builder_of(loop.op)
    if step is None:
        return None
    lower, upper, others = IndexExpr.of(bounds.lower), IndexExpr.of(bounds.upper), depth - 1
    if (left_over := bounds.span_modulo(step)) is not None:
        end = least(x - (left_over or step) - others * step for x in upper.options("min"))
        # MLIR rejects a view at a negative constant offset, even under a guard that never holds.
        return None if lower.terms and (end.constant or 0) < 0 else end
    end = lower + (upper - lower - 1) // step * step - others * step
    is_affine = builder and builder.is_affine and fits_a_map(end)
    return end if is_affine and Ranges(loop.op).span(bounds).most <= ANY_INDEX.most else None
