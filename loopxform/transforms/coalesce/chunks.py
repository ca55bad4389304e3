"""Collapses parallel loops into one that runs over *chunks* of the merged range.

    parallel (%i, %j) = (0, 0) to (%n, %m) {       parallel %chunk = 0 to ceildiv(%n * %m, 64) {
      use(%i, %j)                                    %first, %last = 64 * %chunk, 64 * %chunk + 63
    }                                                for %i = %first / %m to min(%last / %m + 1, %n)
                                                       for %j = max(%first - %i * %m, 0)
                                                             to min(%last - %i * %m + 1, %m)
                                                         use(%i, %j) }

The iterations of each old loop are numbered across the whole nest, so an iteration of `%j` has the
number `%i * %m + %j`. In the innermost loop, a chunk covers the numbers from `%first` to `%last`.
Dividing both by the trip count of that loop gives the numbers that it covers in the next loop out.
Each new loop runs only the iterations whose numbers the chunk covers.
"""

from collections.abc import Sequence
from math import prod

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ...analysis.parallel_nesting import own_stack_allocation
from ...ir.builder import Emitter
from ...ir.editing import inherit_attributes, move_ops, replace_values
from ...ir.expressions import IndexExpr, greatest, least
from ...ir.integers import Int, constant_of
from ...ir.intervals import not_negative
from ...ir.iteration_space import IterationSpace
from ...ir.names import op_name
from ...ir.refusal import Refusal
from ...ir.traversal import body_ops
from ...ir.trip_count import Bounds
from ...lowering.sequential import Sequential, sequential_builder
from ...models import Loop
from ...rewriting.building import derived_name
from ...rewriting.regrouping import allow_any_grouping, combine, identity_for, why_not_in_parts
from .merged_slots import merged_name
from .plan import MergePlan

_LIMIT = 1 << 62
"""If neither the range nor a chunk is longer than this, the end of the last chunk fits an index."""


def why_not_in_chunks(dimensions: Sequence[Loop]) -> Refusal | None:
    if prod(max(x.ranges[0].min_count, min(x.ranges[0].max_count, 1)) for x in dimensions) > _LIMIT:
        return Refusal("the chunks would cover more than 2^62 iterations", kind="limit")
    if stack := own_stack_allocation(dimensions[-1].op):
        reason = f"the {op_name(stack)} would grow the stack with each iteration of a chunk"
        return Refusal(reason, (stack,), kind="side-effect")
    return why_not_in_parts(dimensions[0], "a chunk")


def collapse_in_chunks(band: MergePlan, edit: Emitter) -> list[Operation]:
    """Return the parallel loop, followed by the sequential loops in it."""
    assert band.builder is not None
    assert band.chunk is not None
    outermost, nest = band.loops[0], [dimension.ranges[0] for dimension in band.loops]
    move_ops(edit.rewriter, band.hoisted, edit.point)
    for bounds in nest:
        edit.reuse(bounds.lower, bounds.upper, bounds.step)
    space = IterationSpace.emit(edit, nest, band.first_busy_level)
    size = min(band.chunk, constant_of(space.total) or _LIMIT)
    chunks = edit.ints(space.type).evaluate(IndexExpr.of(space.total).ceil_div(size))
    allow_any_grouping(edit, outermost.op)

    body = Block(arg_types=[space.type])
    body.args[0].name_hint = "_".join(filter(None, (merged_name(band.loops), "chunk")))
    chunk = _Chunk(band, space, edit)
    partials = chunk.emit(
        edit.at(InsertPoint.at_end(body)), IndexExpr.of(body.args[0]) * size, size
    )
    merged = band.builder.build(
        edit, outermost, [Bounds(0, chunks, 1, space.type)], (), body, partials
    )
    inherit_attributes(merged, band.attributes)
    edit.replace(outermost.op, merged.results)
    return [merged, *reversed(chunk.loops)]


class _Chunk:
    """Emits the sequential loops that run one chunk, and moves the ops of the band into them."""

    def __init__(self, band: MergePlan, space: IterationSpace, outside: Emitter) -> None:
        assert band.builder is not None
        self._space, self._outside = space, outside
        self._builder = sequential_builder(band.builder)
        self._dimensions = [*band.loops, *band.unmerged_dimensions]
        _, blocks = Sequential(band.loops[0], self._builder).reductions(outside)
        self._combiners = [body_ops(block)[0] for block in blocks]
        self._ends: dict[int, tuple[IndexExpr, IndexExpr]] = {}
        """For each level, the numbers of the first and the last iteration in the chunk."""
        self.loops: list[Operation] = []

    def emit(self, edit: Emitter, first: IndexExpr, size: int) -> Sequence[SSAValue]:
        """Emit the chunk that starts at iteration `first`, and return its partial reductions."""
        first = self._compute(edit, first)
        ends = first, first + (size - 1)
        for level in reversed(self._space.moving):
            start, end = (self._compute(edit, x) for x in ends)
            self._ends[level] = start, end
            ends = start // self._space.counts[level], end // self._space.counts[level]
        identities = [identity_for(self._outside, combiner) for combiner in self._combiners]
        return self._loop(edit, 0, IndexExpr.of(0), identities)

    def _compute(self, edit: Emitter, number: IndexExpr) -> IndexExpr:
        return IndexExpr.of(self._builder.index(edit, number, self._space.type, not_negative))

    def _loop(
        self, edit: Emitter, level: int, row: IndexExpr, partials: Sequence[SSAValue]
    ) -> Sequence[SSAValue]:
        """Emit the loop at `level`, within iteration number `row` of the loop around it."""
        dimension = self._dimensions[level]
        (bounds,), old = dimension.ranges, dimension.induction_variable
        is_merged = level < len(self._space.counts)
        if is_merged and level not in self._ends:
            return self._body(edit, level, self._index(edit, bounds, 0), row, partials)

        type = self._space.type if is_merged else old.type
        body = Block(arg_types=[type, *(partial.type for partial in partials)])
        inside, (index, *iter_args) = edit.at(InsertPoint.at_end(body)), body.args
        index.name_hint = derived_name(
            old, "number" if is_merged and not bounds.is_normal else None
        )
        if is_merged:
            count, (first, last) = self._space.counts[level], self._ends[level]
            start = IndexExpr.of(self._builder.invariant(edit, row * count, type))
            lower = greatest([first - start, 0]) if start.terms else first
            part = Bounds(lower, least([last - start + 1, count]), 1, type)
            row, index, bounds = start + index, self._index(inside, bounds, index), part
        yielded = self._body(inside, level, index, row, iter_args)
        self.loops.append(self._builder.build(edit, dimension, [bounds], partials, body, yielded))
        return self.loops[-1].results

    def _index(self, edit: Emitter, bounds: Bounds, number: Int) -> SSAValue:
        """Emit the value that the old induction variable has in iteration `number`."""
        lower = self._builder.invariant(self._outside, bounds.lower, bounds.type)
        number = edit.ints(bounds.type).convert(number, self._space.type)
        index = IndexExpr.of(number) * bounds.step + lower
        return edit.value(self._builder.index(edit, index, bounds.type), bounds.type)

    def _body(
        self,
        edit: Emitter,
        level: int,
        index: SSAValue,
        row: IndexExpr,
        partials: Sequence[SSAValue],
    ) -> Sequence[SSAValue]:
        dimension, *inner = self._dimensions[level : level + 2]
        replace_values(edit.rewriter, {dimension.induction_variable: index})
        if not inner:
            move_ops(edit.rewriter, body_ops(dimension.body), edit.point)
            steps = zip(self._combiners, partials, dimension.yielded, strict=True)
            return [combine(edit, *step) for step in steps]
        if inner[0].op is not dimension.op:
            move_ops(edit.rewriter, body_ops(dimension.body)[:-1], edit.point)
        return self._loop(edit, level + 1, row, partials)
