"""Picks a schedule for a nest from the public transforms. See `docs/optimize-loops.md`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ...analysis.numbering import enclosing_symbol
from ...ir.editing import drop_name_suffixes
from ...models import Loop, loop_of
from ...models.registry import is_loop
from ..hoist import Hoist
from ..jam import UnrollAndJam
from ..options import Options
from ..scalar_replace import ReplaceScalars
from ..transform import Refused, current_op
from .search import MOST_OPS, Search
from .steps import Nest, Step

DEFAULT_CACHE = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Optimize(Options):
    noalias: bool = False
    """Take memref arguments not to overlap."""
    cache: int = DEFAULT_CACHE
    """The bytes that a tile should fit in."""

    def optimize(self, nest: Nest, spell: Callable[[Nest, Step], str]) -> tuple[list[str], float]:
        """Returns the steps taken, each as `spell` gave it beforehand, and the estimated gain."""
        schedule, taken = Search(self.noalias, self.cache).schedule(nest), list[str]()
        for step in schedule.steps:
            text = spell(nest, step)
            if nest.apply(step):
                taken.append(text)
            elif not isinstance(step.transform, UnrollAndJam):
                # What uses the results of the nest can forbid what its copy allowed.
                break
        for step in self._finishing_steps(nest) if schedule.needs_scalars else ():
            text = spell(nest, step)
            if nest.apply(step):
                taken.append(text)
        return taken, schedule.gain

    def _finishing_steps(self, nest: Nest) -> Iterator[Step]:
        for transform in (ReplaceScalars(noalias=self.noalias), Hoist(noalias=self.noalias)):
            loops = nest.loops()
            inner = {op for loop in loops for op in loop.walk() if op is not loop and is_loop(op)}
            yield from (Step(transform, k) for k, op in enumerate(loops) if op not in inner)


def why_too_large(loop: Operation) -> str | None:
    size = sum(1 for _ in loop.walk())
    return f"it has {size:,} ops, and the limit is {MOST_OPS:,}" if size > MOST_OPS else None


def optimize_loops(
    loop: Loop | Operation, *, noalias: bool = False, cache: int = DEFAULT_CACHE
) -> list[Loop]:
    """Optimise the nest at `loop`. Returns all loops that it has then, in the order of the text."""
    options, op = Optimize(noalias=noalias, cache=cache), current_op(loop)
    if reason := why_too_large(op):
        raise Refused(reason, [op])
    scope, nest = enclosing_symbol(op), Nest([op], PatternRewriter(op))
    if options.optimize(nest, lambda nest, step: "")[0]:
        drop_name_suffixes(scope)
    return list(filter(None, map(loop_of, nest.loops())))
