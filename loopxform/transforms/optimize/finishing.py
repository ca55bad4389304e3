"""The last steps of a schedule. They take the longest, so they are not made on trial copies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse

from xdsl.ir import Operation

from ...ir.refusal import Refusal
from ...models.branches import is_in_fallback
from ...rewriting.transform import Request
from ..hoist import Hoist
from ..jam import UnrollAndJam
from ..scalar_replace import ReplaceScalars
from .innermost import Innermost
from .jams import MOST_COPIES, choose_jams, cycles
from .nest import Application, Nest
from .target import Target


@dataclass(frozen=True)
class Finish:
    jams: Sequence[Application]
    """These go from the inside out, because jamming a loop replaces the loops that it contains."""
    cycles: float
    """The cycles that the cost model expects the nest to take afterwards."""
    noalias: bool

    @staticmethod
    def plan(
        nest: Nest,
        inner_loops: Sequence[Innermost],
        fixed: set[Operation],
        noalias: bool,
        target: Target,
        most_copies: int = MOST_COPIES,
    ) -> "Finish":
        """Choose the loops to jam. No loop around one of the innermost loops in `fixed` is."""

        def jam(factor: int) -> UnrollAndJam:
            return UnrollAndJam(factor=factor, noalias=noalias)

        @cache
        def is_legal(loop: Operation, factor: int) -> bool:
            return not isinstance(jam(factor).plan_op(loop, Request()), Refusal)

        factors = choose_jams(inner_loops, fixed, target, is_legal, most_copies)
        jams = [Application(jam(factors[x]), k) for k, x in enumerate(nest.loops()) if x in factors]
        return Finish(jams[::-1], sum(cycles(x, target, factors) for x in inner_loops), noalias)

    def jam(self, nest: Nest) -> None:
        for step in self.jams:
            nest.replay([step], 0)

    def clean_up(self, nest: Nest, within: Operation | None = None) -> None:
        """Keep elements in registers: in the fallback of the branch `within`, or outside any."""
        for transform in (ReplaceScalars(noalias=self.noalias), Hoist(noalias=self.noalias)):
            loops = nest.outermost_loops()
            if within:
                loops = [x for x in loops if within.regions[1].is_ancestor(x)]
            for loop in loops if within else filterfalse(is_in_fallback, loops):
                nest.apply(transform, loop)
