"""Computes the ranges of the loops that run an imperfect nest column by column.

`rewriting/imperfect_nest.py` explains rows, columns and the diagonal.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from xdsl.ir import Operation

from ..ir.expressions import Index, IndexExpr, greatest, least
from ..ir.refusal import Refusal
from ..ir.traversal import is_defined_in, walk
from ..ir.trip_count import Bounds
from ..models import Loop, LoopBuilder, loop_of
from ..models.loop_like import loop_name
from ..models.ranges import Ranges
from ..models.registry import is_loop, loops_around
from .builder_choice import builder_for, own_builder
from .moving_bounds import MovingBounds, moving_bounds


@dataclass(frozen=True)
class Part:
    """One of the new outer loops. In `rows`, the old outer index stands for this loop's index."""

    bounds: Bounds
    statements: Sequence[Operation] | None = None
    """The ops of the old outer body that run here, or None if the rows do not start or end here."""
    rows: Bounds | None = None
    """The range of the old outer index in one column, or None if the part has no columns."""
    shift: Index = 0
    """The index of the column, minus the index of this loop."""
    is_column_first: bool = False
    suffix: str | None = None


def deepest_inner_loop(outer: Loop) -> Loop:
    def depth(loop: Loop) -> int:
        return max(len(loops_around(op)) for op in walk(loop.op) if is_loop(op))

    return max(filter(None, map(loop_of, outer.body.ops)), key=depth)


def row_bounds(outer: Loop, inner: Loop) -> MovingBounds | Refusal:
    for loop in (outer, inner):
        if isinstance(refusal := own_builder(loop), Refusal):
            return refusal
        if loop.is_parallel:
            return Refusal(f"the nest is imperfect, and {loop_name(loop)} is parallel", (loop.op,))
    if outer.op.results:
        return Refusal(f"the nest is imperfect, and {loop_name(outer)} has iter_args", (outer.op,))
    index, (bounds,) = outer.induction_variable, outer.ranges
    if bounds.unsigned or bounds.constant_step != 1 or bounds.type != inner.ranges[0].type:
        reason = f"must be signed, have a step of 1, and have the same type as {loop_name(inner)}"
        return Refusal(f"{loop_name(outer)} {reason}", (outer.op,))
    moving = moving_bounds(inner, index, lambda value: not is_defined_in(value, outer.op))
    if isinstance(moving, Refusal):
        return moving
    ends = (IndexExpr.of(end) for end in (moving.bounds.lower, moving.bounds.upper))
    factors = [end.terms.get(index) for end in ends if index in end.values()]
    if factors not in ([], [1]):
        reason = "may depend on the outer index, and it must be that index plus an offset"
        return Refusal(f"only one bound of {loop_name(inner)} {reason}", (inner.op,))
    return moving


def columns(
    outer: Loop, moving: MovingBounds, diagonal: Sequence[Operation] | None
) -> Iterator[Part]:
    """Yield the loop along the diagonal, and loops for the columns or rows that do not meet it."""
    index, (whole,), known = outer.induction_variable, outer.ranges, Ranges(outer.op)
    if (edge := moving.lower or moving.upper) is None:
        yield Part(moving.bounds, rows=whole)
        return

    def between(lower: Index, upper: Index) -> Bounds:
        return Bounds(IndexExpr.of(lower).simplest(), IndexExpr.of(upper).simplest(), 1, whole.type)

    def is_empty(lower: Index, upper: Index) -> bool:
        return known.span(between(lower, upper)).most <= 0

    # With an offset of 1, running the column before the statements saves shifting its index.
    is_column_first = (offset := edge - index).constant == 1
    shift, corner = offset - is_column_first, IndexExpr.of(index) + (not is_column_first)
    main = Part(whole, diagonal, None, shift, is_column_first)
    start, end = whole.lower, whole.upper
    if moving.upper:
        first = IndexExpr.of(moving.bounds.lower) - shift
        if not is_empty(first, start):
            yield Part(between(moving.bounds.lower, shift + start), rows=whole, suffix="full")
        if not is_empty(start, first):
            if diagonal is not None:
                yield Part(between(start, least([end, first])), diagonal, suffix="empty")
            start = greatest([start, first])
        yield replace(main, bounds=between(start, end), rows=between(corner, end))
        return
    last = IndexExpr.of(moving.bounds.upper) - shift
    stop = end if is_empty(last, end) else least([end, last])
    yield replace(main, bounds=between(start, stop), rows=between(start, corner))
    if diagonal is not None and not is_empty(last, end):
        yield Part(between(greatest([start, last]), end), diagonal, suffix="empty")
    if not is_empty(end, last):
        yield Part(between(shift + end, moving.bounds.upper), rows=whole, suffix="full")


def builder_for_parts(outer: Loop, inner: Loop, parts: Sequence[Part]) -> LoopBuilder | Refusal:
    builder, known = own_builder(outer), Ranges(outer.op)
    ranges = [x for part in parts for x in (part.bounds, part.rows) if x]
    if isinstance(builder, Refusal) or builder_for(inner, ranges) is not builder:
        if inner.op.name != outer.op.name:
            kinds = f"{outer.op.name} and {inner.op.name}"
            return Refusal(f"the nest is imperfect, and its loops are of two kinds, {kinds}")
        return Refusal(f"{outer.op.name} cannot have the bounds that the new loops need")
    old = {x for loop in (outer, inner) for span in loop.ranges[0].spans() for x in span}
    new = {x for part in parts for span in part.bounds.spans() for x in span} - old
    if not all(known.fits(x, outer.ranges[0].type) for x in new):
        return Refusal("the new bounds may overflow", kind="undefined")
    return builder
