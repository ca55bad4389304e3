"""Splits the range of a loop in two. Unrolling, peeling and `split` are built on this.

    for %i = 0 to 10 {...}    becomes    for %i = 0 to 8 {...}; for %i_rest = 8 to 10 {...}

The first part is the *head*, and the second is the *tail*. They meet at the *point*, which is a
value that the induction variable takes, or would take in one more iteration. If the loop is empty,
so are both parts.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from xdsl.ir import Operation, SSAValue

from ..analysis.builder_choice import builder_for, leaves_affine, own_builder
from ..ir.builder import Emitter
from ..ir.expressions import Index, IndexExpr, greatest, least
from ..ir.integers import Int, width_of, wrap
from ..ir.intervals import ANY_INDEX, Interval
from ..ir.refusal import Refusal
from ..ir.trip_count import Bounds
from ..models import Loop, LoopBuilder
from ..models.loop_builder import run_time_value
from ..models.ranges import Ranges
from ..models.registry import as_loop
from .building import (
    Fill,
    build_loop,
    compute_sums,
    derived_name,
    index_for,
    move_body,
    why_body_must_stay,
)
from .guards import if_runs

_Index = TypeVar("_Index", bound=Index)
Compute: TypeAlias = Callable[[Emitter], Mapping[SSAValue, Int]]
Prepare: TypeAlias = Callable[[Loop, bool], None]
"""A function that may edit a part while it is still a whole loop. The flag is True for the head."""


@dataclass(frozen=True)
class Cut:
    loop: Loop
    head: Bounds | None
    """None means that the head is the first iteration alone, which needs no loop."""
    tail: Bounds | None
    """None if the head always covers all iterations."""
    compute: Compute | None = None
    """Emits the run-time values that replace the placeholders in `head` and `tail`."""
    keeps_loops: bool = False
    """Whether the tail is a loop even if it has one iteration."""
    is_tail_main: bool = False
    """Whether the tail keeps the original ops even though the head is a loop."""
    reads: Sequence[Index] | None = None
    """All that `compute` uses, if that is not just the bounds. It decides where the ops go."""

    def builders(self) -> list[LoopBuilder | Refusal]:
        loops = [self.head, None if self.tail_is_one_iteration else self.tail]
        return [builder_for(self.loop, [bounds]) for bounds in loops if bounds]

    @property
    def tail_is_one_iteration(self) -> bool:
        is_plain = not self.compute and not self.keeps_loops
        return bool(self.head and self.tail and is_plain and self.tail.count == 1)

    @property
    def remark(self) -> str:
        """The text to append to the remark of the pass, if any."""
        if any(not isinstance(x, Refusal) and leaves_affine(x) for x in self.builders()):
            return "; a new bound is not affine, so that loop is an scf.for"
        return ""

    def apply(
        self, edit: Emitter, fill: Fill = move_body, prepare: Prepare | None = None
    ) -> list[Operation]:
        """Replace the loop by its parts, and return the new loops.

        The main part keeps the original ops, and the other gets copies. If the head is a loop,
        `fill` emits its body.
        """
        loop, (head, tail) = self.loop, self._ranges(edit)
        spare = as_loop(edit.copy(loop.op, {})) if tail else None
        first, second = (loop, spare) if head and not self.is_tail_main else (spare, loop)
        assert first is not None
        if prepare and second:
            prepare(first, True)
            prepare(second, False)
        made: list[Operation] = []
        if head:
            made.append(build_loop(edit, first, [head], loop.inits, fill))
            results = made[0].results
        else:
            lower = first.ranges[0].lower
            results = if_runs(
                edit, loop, lambda x: inline_iteration(x, first, lower, loop.inits, "first")
            )
        if tail and second and self.tail_is_one_iteration:
            results = inline_iteration(edit, second, tail.lower, results, "rest")
        elif tail and second:
            suffix = "rest" if head else None
            made.append(build_loop(edit, second, [tail], results, move_body, suffix))
            results = made[-1].results
        if spare:
            edit.rewriter.erase(spare.op)
        edit.replace(loop.op, results)
        return made

    def _ranges(self, edit: Emitter) -> tuple[Bounds | None, Bounds | None]:
        (bounds,), builder = self.loop.ranges, own_builder(self.loop)
        assert not isinstance(builder, Refusal)
        edit.reuse(bounds.lower, bounds.upper, bounds.step)
        if self.compute is None:
            if self.tail and not self.head and not builder.is_affine:
                compute_sums(edit, self.tail, Ranges(self.loop.op))
            return self.head, self.tail
        like = self.loop
        if self.reads is not None:
            like = replace(like, bounds=None, ranges=tuple(Bounds(x, x, 1) for x in self.reads))
        place = builder.place_for_bounds(like)
        before = edit if place is self.loop.op else edit.before(place)
        values = {old: before.value(new, old.type) for old, new in self.compute(before).items()}
        head, tail = (
            x and x.substitute(lambda v: values.get(v, v)) for x in (self.head, self.tail)
        )
        return head, tail


def inline_iteration(
    edit: Emitter, loop: Loop, index: Index, inits: Sequence[SSAValue], suffix: str
) -> Sequence[SSAValue]:
    loop.induction_variable.name_hint = derived_name(loop.induction_variable, suffix)
    return move_body(edit, loop, [index_for(edit, loop, index), *inits])


def why_not_cuttable(loop: Loop) -> Refusal | None:
    if loop.is_parallel:
        return Refusal("it is a parallel loop, so its iterations have no order")
    if not loop.ranges:
        return Refusal(f"the model of {loop.op.name} gives no bounds")
    return (
        Refusal("the step is not positive", kind="undefined")
        if loop.ranges[0].has_bad_step
        else None
    )


def cut_whole_groups(loop: Loop, factor: int) -> Cut | Refusal:
    """Cut so that the head runs all whole groups of `factor` steps, and the tail runs the rest."""
    (bounds,), step = loop.ranges, loop.ranges[0].constant_step
    if (step or 1) * factor > bounds.largest_step:
        return Refusal(f"{factor} times the step is too large for {bounds.type}", kind="undefined")
    if step is None:
        return _best(loop, [_at_run_time(loop, factor)])
    size = step * factor
    left_over = bounds.span_modulo(size)
    # The last group may extend past the upper bound, if all of its iterations are in range.
    if left_over is not None and (left_over == 0 or (factor > 1 and left_over > size - step)):
        return _best(loop, [Cut(loop, replace(bounds, step=_typed(bounds, size)), None)])
    if left_over is not None and bounds.min_count > 0 and len(bounds.spans()) == 1:
        point = _typed(bounds, (IndexExpr.of(bounds.upper) - left_over).simplest())
        head = replace(bounds, upper=point, step=_typed(bounds, size))
        return _best(loop, [Cut(loop, head, replace(bounds, lower=point))])
    return _best(loop, [_in_closed_form(loop, size), _at_run_time(loop, factor)])


def cut_first_iteration(loop: Loop) -> Cut | Refusal:
    (bounds,), known = loop.ranges, Ranges(loop.op, loop.ranges[0].unsigned)
    lowers = IndexExpr.of(bounds.lower).options("max")
    second = known.exact(bounds.lower, bounds) + known.exact(bounds.step, bounds)
    fits = not bounds.unsigned and known.fits(second, bounds.type)
    if fits or known.interval(second).most <= bounds.largest_step:
        point = greatest(lower + bounds.step for lower in lowers).simplest()
        return _best(loop, [Cut(loop, None, replace(bounds, lower=_typed(bounds, point)))])
    placeholder = run_time_value(bounds.type)

    def compute(edit: Emitter) -> Mapping[SSAValue, Int]:
        ints = edit.ints(bounds.type)
        lower = ints.evaluate(bounds.lower)
        following = ints.add(lower, bounds.step)
        fits = ints.less(lower, following, bounds.unsigned)
        return {placeholder: ints.select(fits, following, ints.evaluate(bounds.upper))}

    return _best(loop, [Cut(loop, None, replace(bounds, lower=placeholder), compute)])


def _best(loop: Loop, cuts: Sequence[Cut | None]) -> Cut | Refusal:
    """Return the first of the cuts that keep the most loops affine, or why it is not possible."""

    def cost(cut: Cut) -> int:
        return sum(3 if isinstance(x, Refusal) else leaves_affine(x) for x in cut.builders())

    best = min(filter(None, cuts), key=cost)
    refusal = next((x for x in best.builders() if isinstance(x, Refusal)), None)
    first = loop.ranges[0].lower if best.head is None else 0
    if best.tail and best.tail_is_one_iteration:
        first = best.tail.lower
    return refusal or why_body_must_stay(loop, first) or best


def _in_closed_form(loop: Loop, size: int) -> Cut | None:
    """Cut an affine loop at `lower + (upper - lower) floordiv size * size`, unless it overflows."""
    (bounds,), builder, known = loop.ranges, own_builder(loop), Ranges(loop.op)
    lower = IndexExpr.of(bounds.lower)
    if isinstance(builder, Refusal) or not builder.is_affine or len(lower.options("max")) > 1:
        return None

    def interval(index: IndexExpr) -> Interval:
        return known.interval(known.exact(index))

    points: list[IndexExpr] = []
    for upper, _ in bounds.spans():
        span = interval(upper - lower)
        points.append(lower + (upper - lower) // size * size)
        lowest = max(interval(points[-1]).least, interval(upper).least - size)
        if span.most > ANY_INDEX.most or min(lowest, span.least // size * size) < ANY_INDEX.least:
            return None
    point = least(points)
    # The point of an empty loop lies below its upper bound.
    start = point if known.span(bounds).least >= 0 else greatest([point, lower])
    head = replace(bounds, upper=point.simplest(), step=size)
    return Cut(loop, head, replace(bounds, lower=start.simplest()))


def _at_run_time(loop: Loop, factor: int) -> Cut:
    (bounds,), step = loop.ranges, loop.ranges[0].constant_step
    point, stride = run_time_value(bounds.type), run_time_value(bounds.type)

    def compute(edit: Emitter) -> Mapping[SSAValue, Int]:
        ints = edit.ints(bounds.type)
        lower, upper = ints.evaluate(bounds.lower), ints.evaluate(bounds.upper)
        size = ints.mul(bounds.step, factor)
        # A signed remainder of a negative span gives a point at which both parts are empty.
        has_head = True if step and bounds.span_fits else bounds.emit_runs(edit)
        if step is None:
            if factor > 1:
                too_large = bounds.largest_step // factor + 1
                has_head = edit.both(has_head, ints.less(bounds.step, too_large, bounds.unsigned))
            size = ints.select(has_head, size, 1)
        left_over = ints.rem(ints.sub(upper, lower), size, unsigned=not bounds.span_fits)
        return {point: ints.select(has_head, ints.sub(upper, left_over), lower), stride: size}

    size = bounds.step if factor == 1 else _typed(bounds, step * factor) if step else stride
    return Cut(loop, replace(bounds, upper=point, step=size), replace(bounds, lower=point), compute)


def _typed(bounds: Bounds, index: _Index) -> _Index | int:
    """Wrap a constant to the loop's type, as signed or as unsigned as the loop compares."""
    if not isinstance(index, int):
        return index
    return wrap(index, width_of(bounds.type), bounds.unsigned)
