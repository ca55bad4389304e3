"""Chooses the loops of a finished nest that run on threads, and makes them parallel.

The search goes from the outside in, and stops at the first loop that has enough work and can be
made parallel, if need be with private buffers or as a wavefront.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from xdsl.ir import Operation

from ....analysis.bands import loops_of_band, next_in_band
from ....analysis.parallel_nesting import is_parallel, must_stay_parallel, parallel_depth_around
from ....analysis.scratch import carries_other_dependences
from ....ir.refusal import Refusal
from ....ir.traversal import walk
from ....models import Loop, loop_of
from ....models.branches import is_in_fallback
from ....models.registry import as_loop, loops_around
from ....rewriting.tracking import current_op
from ...parallelize import Parallelize
from ...privatize import Privatize
from ...skew import Skew
from ...version import Version
from ...version.size_test import dimensions_in
from ..jams import MOST_COPIES
from ..nest import Nest
from ..parallel_input import make_sequential
from .loops import QUIET, carries_a_value, is_independent, is_tile_loop
from .merging import keep_one_dimension, merge_while_short
from .work import FACTOR_AMONG_OTHERS, LEAST_OPS, Work, direct_ops, plausible_extents

WAVE_WIDTH = 4
"""The iterations that a wave is assumed to have."""


@dataclass(frozen=True)
class Threads:
    nest: Nest
    noalias: bool
    versioning: bool = False

    def run(self) -> None:
        self._visit_all(filter(_is_open, self.nest.outermost_loops()))
        # A fallback may still have the nested parallel loops of the input.
        make_sequential(self.nest, filter(parallel_depth_around, self.nest.loops()))

    def make_wavefront(self, op: Operation | None) -> None:
        """Turn the loops at `op` into a wavefront now. Later steps make the analysis too slow."""
        loop = loop_of(op) if op and op in self.nest.loops() and _is_open(op) else None
        if not loop or loop.is_parallel or any(map(must_stay_parallel, walk(loop.body))):
            return
        if not is_independent(loop, self.noalias):
            self._make_wavefront(Work.of(loop))

    @cached_property
    def _extents(self) -> list[int]:
        return plausible_extents(self.nest.ops())

    def _visit_all(self, ops: Iterable[Operation]) -> bool:
        loops = [loop for op in ops if (loop := loop_of(op))]
        return sum(self._visit(as_loop(current_op(x))) for x in reversed(loops)) > 0

    def _visit(self, loop: Loop) -> bool:
        """Return whether `loop` is now parallel, or contains loops that are."""
        if not loop.ranges:
            return self._visit_all(direct_ops(loop.op.regions))
        work = Work.of(loop)
        extent = work.least_extent(self._extents)
        is_kept = extent or must_stay_parallel(loop.op) or not loops_around(loop.op)
        if loop.is_parallel and is_kept:
            make_sequential(self.nest, walk(loop.body))
            keep_one_dimension(self.nest, self._position(loop))
            return True
        if any(map(must_stay_parallel, walk(loop.body))):
            return self._visit_all(direct_ops(loop.op.regions))
        if _takes_turns(loop):
            extent = work.least_extent(self._extents, FACTOR_AMONG_OTHERS)
        if extent is None:
            make_sequential(self.nest, walk(loop.op))
            return False
        if self._is_wavefront(loop):
            return True
        if point := self._even_point_loop(work):
            self._guard(loop, work.least_counts(extent))
            return self._visit(as_loop(current_op(point)))
        if work.iterations(self._extents[-1]) > 1 and self._parallelize(work, extent):
            return True
        # Tiles keep their data in one cache, which a parallel loop inside each tile would undo.
        tiles = list(takewhile(is_tile_loop, loops_of_band(as_loop(current_op(loop)))))
        is_stencil = len(tiles) > 1 and not any(
            x.is_parallel or is_independent(x, self.noalias) for x in tiles[1:]
        )
        # A run has few tiles in time, so the wavefront is across space if it can be.
        if is_stencil and self._make_wavefront(Work.of(tiles[len(tiles) > 2])):
            return True
        return self._visit_all(direct_ops(loop.op.regions)) or (
            not is_stencil and self._make_wavefront(Work.of(as_loop(current_op(loop))))
        )

    def _position(self, loop: Loop) -> int:
        return self.nest.loops().index(current_op(loop))

    def _is_wavefront(self, loop: Loop) -> bool:
        """Return whether `loop` is the result of `make_wavefront`."""
        steps = {type(x.transform) for x in self.nest.steps}
        return {Skew, Parallelize} <= steps and any(map(is_parallel, loop.body.ops))

    def _even_point_loop(self, work: Work) -> Loop | None:
        """If `work` is a triangle of tiles, return a loop within a tile that can be parallel.

        OpenMP gives each thread one range of iterations, so that one of two threads would get three
        quarters of the triangle. Almost all tiles are full, and those are shared out evenly.
        """
        point, most = work, self._extents[-1]
        # A jammed loop can look like a tile loop, but it takes smaller steps.
        while is_tile_loop(point.loop) and (point.loop.ranges[0].constant_step or 1) > MOST_COPIES:
            if (inner := point.busiest(most)) is None:
                break
            point = inner
        is_large = point is not work and work.is_uneven and point.total(most) >= 2 * LEAST_OPS
        return point.loop if is_large and is_independent(point.loop, self.noalias) else None

    def _parallelize(self, work: Work, extent: int) -> bool:
        loop, nest, transform = work.loop, self.nest, Parallelize(noalias=self.noalias)
        # A loop whose index is unused only repeats its body, as a time loop does.
        if carries_a_value(loop) or loop.induction_variable.first_use is None:
            return False
        refusal = transform.plan_op(loop.op, QUIET)
        if isinstance(refusal, Refusal) and not self._needs_only_copies(loop, self.noalias):
            if self.versioning and self._needs_a_test(loop, refusal):
                is_tested = nest.apply(Version(all_pairs=True), loop.op)
                inside = Threads(nest, self.noalias)
                return is_tested and inside._visit(as_loop(current_op(loop)))
            nest.refusal = nest.refusal or refusal.explained("a loop was not parallelized: ")
            return False
        position = self._guard(loop, work.least_counts(extent))
        steps = [Privatize(noalias=self.noalias)] if isinstance(refusal, Refusal) else []
        if not all(nest.apply(step, nest.loops()[position]) for step in (*steps, transform)):
            return False
        make_sequential(nest, walk(as_loop(nest.loops()[position]).body))
        merge_while_short(nest, position, self.noalias)
        return True

    def _needs_only_copies(self, loop: Loop, noalias: bool) -> bool:
        plan = Privatize(noalias=noalias).plan_op(loop.op, QUIET)
        return not isinstance(plan, Refusal) and not carries_other_dependences(loop, plan.buffers)

    def _needs_a_test(self, loop: Loop, refusal: Refusal) -> bool:
        """Return whether `loop` could be parallel if its arguments were known not to overlap."""
        return refusal.kind == "overlap" or (
            not self.noalias and self._needs_only_copies(loop, True)
        )

    def _guard(self, loop: Loop, least_counts: dict[Operation, int]) -> int:
        """Keep a sequential copy of `loop` for short trip counts. Return the loop's position."""
        counts: list[int] = []
        for position, (each, _) in enumerate(dimensions_in(loop.op) if least_counts else ()):
            # The count of a loop with several dimensions is their product, which is not tested.
            least = least_counts.get(each.op, 1) if len(each.ranges) == 1 else 1
            if (count := max(least, 2 if each.op is loop.op else 1)) > 1:
                # Not every trip count can be tested: some vary within the nest.
                alone = Version(min_trips=[*[1] * position, count]).plan_op(loop.op, QUIET)
                if not isinstance(alone, Refusal):
                    counts += [*[1] * (position - len(counts)), count]
        position = self._position(loop)
        if counts and self.nest.apply(Version(min_trips=counts), loop.op):
            branch = current_op(loop).parent_op()
            assert branch is not None
            make_sequential(self.nest, walk(branch.regions[1].block))
        return position

    def _make_wavefront(self, work: Work) -> bool:
        """Skew `work.loop` and the loop in it, if one iteration of those is a large enough task."""
        if carries_a_value(work.loop) or isinstance(next_in_band(work.loop), Refusal):
            return False
        nest, second = self.nest, work.inner[-1]
        enough = (x for x in self._extents if WAVE_WIDTH * second.per_iteration(x) >= LEAST_OPS)
        if (extent := next(enough, None)) is None:
            return False
        with nest.part(work.loop.op).trial() as copy:
            skew = Skew(wavefront=True, depth=2, noalias=self.noalias)
            if not copy.apply(skew, copy.loops()[0]):
                return False
        counts = second.least_counts(extent)
        counts[second.loop.op] = max(2, counts.get(second.loop.op, 2))
        position = self._guard(work.loop, counts)
        if not nest.replay(copy.steps, position):
            return False
        make_sequential(nest, walk(nest.loops()[position]))
        return nest.apply(Parallelize(noalias=self.noalias), nest.loops()[position + 1])


def _takes_turns(loop: Loop) -> bool:
    """Return whether a loop that is not a tile loop repeats both `loop` and another inner loop."""
    around = loops_around(loop.op)
    if not around or is_tile_loop(around[-1]):
        return False
    return any(x is not loop.op and loop_of(x) for x in direct_ops(around[-1].op.regions))


def _is_open(op: Operation) -> bool:
    return not is_in_fallback(op) and not parallel_depth_around(op)
