"""Plans a `Cut` at any loop-invariant point.

    for %i = %l to %u    becomes    for %i = %l to min(%u, %p); for %i_rest = max(%l, %p) to %u

The point is an expression in unbounded integers. It may lie outside the range, between two
iterations, or beyond the ends of the loop's type.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import SSAValue

from ..analysis.builder_choice import own_builder
from ..ir.builder import Emitter
from ..ir.expressions import Compound, Index, IndexExpr, combine, greatest, least
from ..ir.integers import INDEX, Int, width_of
from ..ir.intervals import Interval, Known, interval_of, never_overflows
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..ir.trip_count import Bounds
from ..lowering.affine import why_not_lowerable
from ..models import Loop
from ..models.loop_builder import run_time_value
from ..models.ranges import Ranges
from .cutting import Compute, Cut

_FAR = 1 << 58
"""A size beyond this is taken to be this, where that leaves the point outside the range."""


def cut_at(loop: Loop, point: IndexExpr, known: Ranges, indices: Interval) -> Cut | Refusal:
    """Cut so that the head runs the indices below `point`, and the tail runs the others.

    `known` must hold wherever the new bounds are computed. `indices` bounds the loop's index.
    """
    cut = exact_cut(loop, point, known) or _with_a_clamped_size(loop, point, known, indices)
    cut = cut or _at_run_time(loop, point)
    builder = own_builder(loop)
    if cut.compute and not isinstance(builder, Refusal) and builder.is_affine:
        context = "the new loops may not be affine, but "
        if refusal := why_not_lowerable(walk(loop.op), context):
            return refusal
    return next((x for x in cut.builders() if isinstance(x, Refusal)), cut)


def exact_cut(
    loop: Loop, point: IndexExpr, known: Ranges, sizes: Mapping[SSAValue, Interval] | None = None
) -> Cut | None:
    """Write both ranges as expressions, unless one may overflow. `sizes` bounds placeholders."""
    (bounds,), step = loop.ranges, loop.ranges[0].constant_step
    if bounds.unsigned or step is None or any(x.type != bounds.type for x in point.values()):
        return None
    lower = IndexExpr.of(bounds.lower)
    gaps = {((x - point) % step).constant for x in lower.options("max")}
    gap = gaps.pop() if len(gaps) == 1 else None
    start = lower + (point - lower).ceil_div(step) * step if gap is None else point + gap
    ranges = _ranges_of_values(known, sizes or {})
    if not all(never_overflows(x, bounds.type, ranges) for x in (point, start)):
        return None
    head = replace(bounds, upper=_simplified("min", [bounds.upper, point], known))
    tail = replace(bounds, lower=_simplified("max", [lower, start], known))
    return Cut(loop, head, tail, keeps_loops=True)


def _ranges_of_values(known: Ranges, given: Mapping[SSAValue, Interval]) -> Known:
    return lambda value: given.get(value) or known.reachable(value)


def _simplified(kind: Literal["min", "max"], ends: Sequence[Index], known: Ranges) -> Index:
    """Return the min or the max of `ends`, without the operands that can never be chosen."""
    kept = list(combine(kind, *map(IndexExpr.of, ends)).options(kind))
    sign = 1 if kind == "min" else -1
    for option in kept.copy():
        gaps = (known.exact(option) - known.exact(x) for x in kept if x is not option)
        if any(known.is_never_negative(gap * sign) for gap in gaps):
            kept.remove(option)
    return combine(kind, *kept).simplest()


def _with_a_clamped_size(
    loop: Loop, point: IndexExpr, known: Ranges, indices: Interval
) -> Cut | None:
    """Clamp one value so that the point fits, if that moves no iteration to the other part.

    The clamp of an affine symbol is a symbol, so a point such as `2 * %t + %n` stays affine.
    """
    (bounds,), whole = loop.ranges, Interval.of_type(width_of(loop.ranges[0].type))
    clamped = run_time_value(bounds.type)
    room = Interval(whole.least - point.offset, whole.most - point.offset)

    def is_outside(value: SSAValue, part: Interval) -> bool:
        points = interval_of(point, _ranges_of_values(known, {value: part}))
        return points.most <= indices.least or points.least > indices.most

    for value in (x for x in point.values() if x.type == bounds.type):
        for limits in (x.narrowed(whole) for x in (room, Interval(-_FAR, _FAR))):
            beyond = (Interval(whole.least, limits.least), Interval(limits.most, whole.most))
            if not all(x.constant is not None or is_outside(value, x) for x in beyond):
                continue
            near = point.substitute(lambda x, value=value: clamped if x is value else x)
            if cut := exact_cut(loop, near, known, {clamped: limits}):
                return replace(cut, compute=_clamping(value, limits, clamped), reads=[value])
    return None


def _clamping(value: SSAValue, limits: Interval, placeholder: SSAValue) -> Compute:
    whole = Interval.of_type(width_of(value.type))
    raised = value if limits.least == whole.least else greatest([value, limits.least])
    clamp = raised if limits.most == whole.most else least([raised, limits.most])
    return lambda edit: {placeholder: edit.value(clamp, value.type)}


def _at_run_time(loop: Loop, point: IndexExpr) -> Cut:
    (bounds,), unsigned = loop.ranges, loop.ranges[0].unsigned
    end, start = run_time_value(bounds.type), run_time_value(bounds.type)

    def compute(edit: Emitter) -> Mapping[SSAValue, Int]:
        ints, middle = edit.ints(bounds.type), _saturated(edit, point, bounds)
        lower, upper = ints.evaluate(bounds.lower), ints.evaluate(bounds.upper)
        middle = ints.select(ints.less(upper, middle, unsigned), upper, middle)
        middle = ints.select(ints.less(middle, lower, unsigned), lower, middle)
        if bounds.constant_step == 1:
            return {end: middle, start: middle}
        # Go on to the next iteration, unless that is past the upper bound and may overflow.
        late = ints.rem(ints.sub(middle, lower), bounds.step, unsigned=True)
        gap = ints.select(ints.equal(late, 0), 0, ints.sub(bounds.step, late))
        is_in_range = ints.less(gap, ints.sub(upper, middle), unsigned=True)
        return {end: middle, start: ints.select(is_in_range, ints.add(middle, gap), upper)}

    head, tail = replace(bounds, upper=end), replace(bounds, lower=start)
    return Cut(
        loop, head, tail, compute, keeps_loops=True, reads=[point, bounds.lower, bounds.upper]
    )


def _saturated(edit: Emitter, point: IndexExpr, bounds: Bounds) -> Int:
    """Emit the value of the loop's type that is nearest to `point`, by way of a wider type."""
    whole = Interval.of_type(width_of(bounds.type), bounds.unsigned)
    if (number := point.constant) is not None:
        return min(max(number, whole.least), whole.most)
    if isinstance(value := point.atom, SSAValue) and value.type == bounds.type:
        return value
    inner = (x for atom in point.atoms() if isinstance(atom, Compound) for x in atom.operands)
    ends = (
        end
        for x in (point, *inner, *point.values(), *whole)
        for end in interval_of(x, lambda v: Interval.of_type(width_of(v.type), bounds.unsigned))
    )
    wide = edit.ints(IntegerType(64 * (max(abs(end).bit_length() for end in ends) // 64 + 1)))

    def widened(value: SSAValue) -> Int:
        if bounds.unsigned:
            return wide.convert(value, value.type)
        kind = arith.IndexCastOp if value.type == INDEX else arith.ExtSIOp
        return edit.compute(kind, [value], wide.type)

    values = {x: widened(x) for x in point.values()}
    nearest = least([greatest([point.substitute(values.__getitem__), whole.least]), whole.most])
    return edit.ints(bounds.type).convert(wide.evaluate(nearest), wide.type)
