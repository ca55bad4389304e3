"""Chooses and applies loop transforms by a cost model. See `docs/schedules.md`.

`passes/optimize_loops.py` goes through the nests of a function, and calls this package for each.
Start with `choosing.py`, which compares the schedules for one nest. The other files do this:

- Estimating: `innermost.py` and `streams.py` summarize a nest, and `cost.py` prices the summary on
  the processor that `target.py` describes.
- Trying transforms: `nest.py` applies and records steps, and `explaining.py` prints them.
- Single transforms: `moves.py` proposes them, `search.py` keeps those that pay, and `jams.py` and
  `finishing.py` add the last steps.
- Sequences of transforms: `compound.py` defines them, and each file that `choosing.py` takes a
  proposer from has one kind. `siblings.py` finds consecutive nests for `fusion.py` to fuse.
- Guards around a schedule: `versioning.py`, `short_loops.py` and `halos.py`.
- Parallel output: `threads/`.
"""

from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ...analysis.memory.aliasing import pairs_in
from ...ir.editing import drop_name_suffixes
from ...ir.refusal import Refusal
from ...ir.traversal import enclosing_symbol, walk
from ...models import Loop, loop_of
from ...rewriting.tracking import current_op
from ...rewriting.transform import Refused
from .choosing import schedule
from .nest import Nest
from .target import Target
from .threads import Threads
from .versioning import optimize_under_test

MOST_OPS = 2000


@dataclass(frozen=True, kw_only=True)
class Optimize(Target):
    noalias: bool = False
    """Assume that memref arguments do not overlap."""
    versioning: bool = False
    """Test at run time that memref arguments do not overlap, where that makes a nest faster."""

    def optimize(self, nest: Nest) -> Refusal | None:
        """Transform `nest`. If it might have been versioned but was not, return the reason."""
        wants_test = self.versioning and not self.noalias and pairs_in(nest.loops()[0])
        refusal = optimize_under_test(nest, self) if wants_test else None
        if not nest.steps:
            schedule(nest, self.noalias, self)
        self.add_threads(nest, self.noalias)
        return refusal

    def add_threads(self, nest: Nest, noalias: bool) -> None:
        if self.threads:
            Threads(nest, noalias, self.versioning).run()


def why_too_large(loop: Operation) -> Refusal | None:
    size = sum(1 for _ in walk(loop))
    reason = f"the nest has {size:,} ops, and the limit is {MOST_OPS:,}"
    return Refusal(reason, kind="limit") if size > MOST_OPS else None


def optimize_loops(
    loop: Loop | Operation,
    *,
    noalias: bool = False,
    cache: int = Target.cache,
    versioning: bool = False,
    vector_bytes: int = Target.vector_bytes,
    registers: int = Target.registers,
    first_cache: int = Target.first_cache,
    threads: bool = False,
) -> list[Loop]:
    """Make the nest at `loop` faster on a CPU, with the transforms that a cost model chooses.

    The candidates are the other transforms of this package, such as interchange, tile and
    unroll-and-jam. A nest that none of them would improve is left unchanged. Unlike the pass, this
    function does not fuse the nest with its neighbours. For example:

        for %j { for %i {                becomes    for %i { for %j {
          %B[%i, %j] = %A[%i, %j] } }                 %B[%i, %j] = %A[%i, %j] } }

    Args:
        loop: The outermost loop of the nest.
        noalias: Assume that memref arguments do not overlap.
        cache: The size of the cache, in bytes, that the data of one tile should fit in.
        versioning: Test at run time that memref arguments do not overlap, where that makes the nest
            faster. A copy of the original nest runs if they do.
        vector_bytes: The width of a vector register, in bytes.
        registers: The number of vector registers.
        first_cache: The size of the first-level data cache, in bytes.
        threads: Also make one level of the nest parallel: the outermost that has enough work.

    Returns:
        All counted loops of the resulting nest, in the order in which they are printed.

    Raises:
        Refused: The nest has more than 2,000 ops.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    options = Optimize(
        noalias=noalias,
        cache=cache,
        versioning=versioning,
        vector_bytes=vector_bytes,
        registers=registers,
        first_cache=first_cache,
        threads=threads,
    )
    op = current_op(loop)
    if refusal := why_too_large(op):
        raise Refused(refusal.reason, [op], refusal)
    scope, nest = enclosing_symbol(op), Nest([op], PatternRewriter(op))
    options.optimize(nest)
    if nest.steps:
        drop_name_suffixes(scope)
    return list(filter(None, map(loop_of, nest.loops())))
