"""Jams, replaces scalars and hoists. These last steps are too slow to make on trial copies."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from xdsl.ir import Operation

from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...models.branches import is_in_fallback
from ...rewriting.transform import Request
from ..hoist import Hoist
from ..jam import UnrollAndJam
from ..scalar_replace import ReplaceScalars
from .innermost import Innermost
from .jams import MOST_COPIES, choose_jams, cycles, is_triangular
from .nest import Application, Nest
from .target import Target


@dataclass(frozen=True)
class Finish:
    jams: Sequence[Application]
    """These go from the inside out, because jamming a loop replaces the loops that it contains."""
    cycles: float
    """The cycles that the cost model expects the nest to take afterwards."""

    @staticmethod
    def plan(
        nest: Nest,
        inner_loops: Sequence[Innermost],
        fixed: set[Operation],
        noalias: bool,
        target: Target,
        most_copies: int = MOST_COPIES,
    ) -> "Finish":
        """Choose the loops to jam, leaving out those around the innermost loops in `fixed`."""

        levels = ((x, k) for x in inner_loops for k in range(len(x.levels)))
        triangular = {x.levels[k].loop.op for x, k in levels if is_triangular(x, k)}
        answers: dict[tuple[Operation, int | None], Container[Operation]] = {}

        def jam(loop: Operation, factor: int) -> UnrollAndJam:
            return UnrollAndJam(factor=factor, noalias=noalias, triangular=loop in triangular)

        def jammed_by(loop: Operation, factor: int) -> Container[Operation]:
            # Corners are slow to judge, so the answer for one factor stands for all.
            if (key := (loop, None if loop in triangular else factor)) not in answers:
                plan = jam(loop, factor).plan_op(loop, Request())
                answers[key] = () if isinstance(plan, Refusal) else plan.stages.jammed
            return answers[key]

        factors = choose_jams(inner_loops, fixed, target, jammed_by, most_copies)
        jams = [
            Application(jam(x, factors[x]), k) for k, x in enumerate(nest.loops()) if x in factors
        ]
        return Finish(jams[::-1], sum(cycles(x, target, factors) for x in inner_loops))

    def jam(self, nest: Nest) -> None:
        """Apply the jams. A triangular loop goes first, as it needs inner loops with step 1."""
        loops = dict(enumerate(nest.loops()))
        steps = {step: loops[step.position] for step in self.jams if step.position in loops}
        around = {x: op for x, op in steps.items() if getattr(x.transform, "triangular", False)}
        waiting: list[Application] = []
        for step, loop in steps.items():
            if any(op is not loop and op.is_ancestor(loop) for op in around.values()):
                nest.followed[loop] = step
                waiting.insert(0, step)
            else:
                nest.replay([step], 0)
        for step in waiting:
            # The other copies are in corners and in the remainder loop, and are not worth jamming.
            if copies := [x for x in nest.loops() if nest.followed.get(x) is step]:
                nest.apply(step.transform, max(copies, key=lambda op: sum(1 for _ in walk(op))))


def keep_in_registers(nest: Nest, noalias: bool, within: Operation | None = None) -> None:
    """Replace scalars and hoist: in the fallback of the branch `within`, or outside any."""
    for transform in (ReplaceScalars(noalias=noalias), Hoist(noalias=noalias)):
        loops = nest.outermost_loops()
        if within:
            loops = [x for x in loops if within.regions[1].is_ancestor(x)]
        for loop in loops if within else filterfalse(is_in_fallback, loops):
            nest.apply(transform, loop)
