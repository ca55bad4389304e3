"""Overlaps the stages of successive iterations. See `docs/passes/software-pipeline.md`.

body.py       which op needs which, and which values pass from stage to stage
choosing.py   the default stages, and the dependence test of any stages
advice.py     what would let more ops run early
emitting.py   the prologue, the kernel and the epilogue
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from xdsl.ir import Operation

from ...analysis.dependence.solver import OverBudget
from ...analysis.memory.aliasing import decide
from ...ir.builder import Emitter
from ...ir.names import counted, op_name
from ...ir.refusal import Refusal
from ...ir.traversal import ancestors, walk
from ...models import Loop
from ...models.registry import as_loop, is_loop
from ...rewriting.cutting import why_not_cuttable
from ...rewriting.factors import WithFactor, integer_in
from ...rewriting.options import Range
from ...rewriting.transform import Request
from ..unroll import MOST_OPS
from .advice import advice
from .body import Body, lay_out
from .choosing import Choice, choose, judge, loads_and_copies, why_no_op_can_move
from .emitting import Pipeline

MOST_STAGES = 64


@dataclass(frozen=True)
class Plan:
    pipeline: Pipeline
    choice: Choice


@dataclass(frozen=True, kw_only=True)
class SoftwarePipeline(WithFactor[Plan]):
    verb = "pipelined"
    skips_fallbacks = True
    factor_option = "stages"

    stages: int = 2
    """The number of stages. Loads and copies-in run `stages - 1` iterations early."""
    stage_from: str | None = None
    """The attribute that holds the stage of an op, counted from 0."""
    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    @property
    def is_by_hand(self) -> bool:
        return self.stage_from is not None

    @property
    def skips_copies(self) -> bool:  # pyright: ignore[reportIncompatibleVariableOverride]
        # An inner loop whose ops have stages of their own is pipelined too.
        return not self.is_by_hand

    def assigned_stage(self, op: Operation) -> int | None:
        return integer_in(op, self.stage_from, Range(0))

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        body = Body(loop)
        given = {op: n for op in body.ops if (n := self.assigned_stage(op)) is not None}
        if self.is_by_hand and not given:
            return Refusal("no op in its body has been assigned a stage", is_obvious=True)
        if isinstance(choice := self._choice(body, given, request), Refusal):
            return self._with_advice(choice, loop, given, 0) if request.is_explained else choice
        if choice.held and request.is_explained:
            first = self._with_advice(choice.held[0], loop, given, len(choice.early))
            choice = choice._replace(held=[first, *choice.held[1:]])
        if len({choice.stages[op] for op in body.ops}) == 1:
            return Refusal("all of its ops would be in the same stage")
        pipeline = Pipeline.plan(loop, lay_out(body, choice.stages, once=given))
        return pipeline if isinstance(pipeline, Refusal) else Plan(pipeline, choice)

    def _choice(
        self, body: Body, given: Mapping[Operation, int], request: Request
    ) -> Choice | Refusal:
        loop, (wanted, has_copies) = body.loop, loads_and_copies(body)
        if not given and self.stages == 1:
            return Refusal("one stage changes nothing", is_obvious=True)
        if not given and not wanted:
            return Refusal("its body has no load and no copy-in", is_obvious=True)
        if not (given or has_copies or request.is_chosen) and any(map(is_loop, walk(loop.body))):
            return Refusal("it is not innermost, and has no copy-in", is_obvious=True)
        if loop.is_parallel:
            return Refusal("it is a parallel loop; try parallel-to-for first")
        if refusal := why_not_cuttable(loop) or why_no_op_can_move(body):
            return refusal
        if not given:
            count = max(2, min(self.stages, loop.ranges[0].max_count))
            attempt = partial(choose, body, wanted, count - 1)
            return _why_not_that_many(body, count) or decide(loop.op, self.noalias, attempt)
        stages = body.stages_from(given, max(self.stages - 1, *given.values()))
        if isinstance(stages, Refusal):
            return stages
        # Stages without ops at either end would only make the prologue and the epilogue longer.
        first, last = min(given.values()), max(stages[op] for op in body.ops)
        attempt = partial(judge, body, {x: min(n, last) - first for x, n in stages.items()})
        return _why_not_that_many(body, last - first + 1) or decide(loop.op, self.noalias, attempt)

    def _with_advice(
        self, refusal: Refusal, loop: Loop, given: Mapping[Operation, int], early: int
    ) -> Refusal:
        def is_better(op: Operation, given: Mapping[Operation, int], noalias: bool) -> bool:
            try:
                found = replace(self, noalias=noalias)._choice(Body(as_loop(op)), given, Request())
            except OverBudget:
                return False
            return not isinstance(found, Refusal) and (bool(given) or len(found.early) > early)

        if refusal.kind != "dependence":
            return refusal
        stages = min(MOST_STAGES, max([self.stages, *(n + 1 for n in given.values())]))
        more = partial(advice, loop.op, given, stages, self.noalias, is_better)
        return replace(refusal, reason=lambda: refusal.reason + more())

    def describe(self, plan: Plan) -> str:
        done, (_, early, held) = f"pipelined in {len(plan.pipeline.stages)} stages", plan.choice
        if early:
            done += f", and {_loads(len(early))} early"
        if held:
            which = "another cannot," if len(held) == 1 else f"{len(held):,} more cannot, the first"
            done += f"; {which} because {held[0].reason}"
        return done

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        for op in plan.pipeline.loop.body.ops if self.stage_from else ():
            op.attributes.pop(self.stage_from or "", None)
        return plan.pipeline.apply(edit)

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        # A loop around it has had its turn, and the prologue is not a copy-in of that loop.
        return made if self.is_by_hand else [*made, *(op for op, _ in ancestors(made[0]))]


def _loads(number: int) -> str:
    return "1 load or copy runs" if number == 1 else f"{number:,} loads or copies run"


def _why_not_that_many(body: Body, stages: int) -> Refusal | None:
    if body.loop.ranges[0].max_count < stages:
        return Refusal(f"it has fewer than {counted(stages, 'iteration')}")
    if stages > MOST_STAGES:
        return Refusal(f"it has {stages:,} stages, and the limit is {MOST_STAGES}", kind="limit")
    if len(body.node_of) * (stages + 1) > MOST_OPS:
        return Refusal(f"the result would have more than {MOST_OPS:,} ops", kind="limit")
    return None


@dataclass(frozen=True, kw_only=True)
class _ByFunction(SoftwarePipeline):
    stage_of: Callable[[Operation], int | None]

    @property
    def is_by_hand(self) -> bool:
        return True

    def assigned_stage(self, op: Operation) -> int | None:
        if (stage := self.stage_of(op)) is not None and stage not in Range(0):
            wanted = "None or an integer from 0"
            raise ValueError(f"stage_of must return {wanted}, but gave {stage!r} for {op_name(op)}")
        return super().assigned_stage(op) if stage is None else stage


def software_pipeline(
    loop: Loop | Operation,
    *,
    stages: int = 2,
    stage_from: str | None = None,
    stage_of: Callable[[Operation], int | None] | None = None,
    noalias: bool = False,
    factor_from: str | None = None,
) -> Loop:
    """Overlap the stages of successive iterations, so that loads and copies run ahead of the work.

        for %i = 0 to 8 {     becomes    %first = load(0)
          %x = load(%i)                  %last = for %i = 0 to 7 iter_args(%x = %first) {
          work(%i, %x)                     %next = load(%i + 1); work(%i, %x); yield %next
        }                                }
                                         work(7, %last)

    Args:
        loop: The loop to pipeline. The loops in it are replaced by copies.
        stages: The number of stages. Loads and copies-in run `stages - 1` iterations early.
        stage_from: The name of an attribute that assigns the ops of the body to stages, counted
            from 0. An op without it is in the earliest stage that needs it, or else in the last.
        stage_of: A function that returns the stage of an op of the body, or None to assign none.
        noalias: Assume that memref arguments do not overlap.
        factor_from: The name of an attribute of the loop that holds the number of stages, instead
            of `stages`. A loop without it is declined, and the new loops do not have it.

    Returns:
        The kernel, which is the loop between the prologue and the epilogue.

    Raises:
        Refused: Nothing can run early, the assigned stages would reverse a dependence, or there is
            another obstacle.
        ValueError: The number of stages is not a positive integer, or a stage is not an integer
            from 0.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    kind = partial(_ByFunction, stage_of=stage_of) if stage_of else SoftwarePipeline
    pipeline = kind(stages=stages, stage_from=stage_from, noalias=noalias, factor_from=factor_from)
    return as_loop(pipeline(loop)[0])
