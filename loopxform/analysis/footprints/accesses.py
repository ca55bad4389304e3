"""Describes the elements that one op accesses during one iteration of a loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    IntegerType,
    MemRefType,
)
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from ...ir.expressions import Atom, Compound, IndexExpr, greatest, least
from ...ir.integers import INDEX
from ...ir.intervals import ANY_INDEX, Interval
from ...ir.names import op_name
from ...ir.properties import properties_of
from ...ir.refusal import Refusal
from ...ir.views import is_memref, is_whole_buffer, mixed_parts, source_of
from ...models.ranges import Ranges
from ...models.registry import boxes_of, edges_of, is_loop
from ..dependence.overwriting import writes_every_element
from ..memory.effects import Effect
from ..memory.elements import Elements, elements_of, leaves_its_memref
from ..temporaries import is_plain, is_range_op, keeps_its_shape
from .distances import FINITE, ignoring_overflow
from .iteration import Guard, Iteration

_MOST_TERMS, _MOST_PLACES = 8, 8
_MOST_STRIDE = 1 << 14
"""With a larger stride, a subscript could wrap around within `MOST_ITERATIONS`."""


class Place(NamedTuple):
    """Says that a subscript minus the fixed expression `origin` is always within `room`."""

    origin: IndexExpr
    room: Interval


@dataclass(frozen=True)
class Axis:
    """What an access does along one dimension of its buffer."""

    subscript: IndexExpr
    """The subscript of the first element that one instance accesses."""
    places: Sequence[Place]
    first: IndexExpr | None
    last: IndexExpr | None
    """Fixed bounds on the subscripts of all instances, where any are known."""
    is_tight: bool
    """Whether both bounds are accessed if the guards hold, which proves them inside the buffer."""


@dataclass(frozen=True)
class Reach:
    effect: Effect
    axes: Sequence[Axis]
    guards: tuple[Guard, ...]
    is_exact: bool
    """Whether every element between the bounds is accessed if the guards hold."""


def reach_of(effect: Effect, iteration: Iteration) -> Reach | Refusal:
    """Describe `effect`, or return why it could not be sent to a local buffer."""
    if refusal := _why_not_movable(effect, iteration):
        return refusal
    op, access = effect.op, effect.access or effect.box
    if effect.access:
        subscripts = (ignoring_overflow(IndexExpr.of(x)) for x in effect.access.subscripts)
        access = replace(effect.access, subscripts=tuple(subscripts))
    assert access is not None
    found, known = elements_of(access, iteration.reader(op)), iteration.aliasing.ranges(op)
    guards, is_certain = iteration.guards(op)
    spans = [b - a for a, b in zip(found.first, found.last, strict=True)]
    is_certain = is_certain and not _is_masked(effect) and all(map(iteration.is_fixed, spans))
    if is_certain:
        may_be_empty = (x for x in spans if not known.is_never_negative(known.exact(x)))
        guards += tuple(Guard(IndexExpr.of(0), x + 1) for x in may_be_empty)
    shape = cast(MemRefType, found.memref.type).get_shape()
    axes = [
        _axis(*each, is_certain, iteration, known)
        for each in zip(found.first, found.last, shape, strict=True)
    ]
    is_exact = is_certain and all(x.is_tight for x in axes) and _is_dense(effect)
    return Reach(effect, axes, guards, is_exact and _leaves_no_gaps(found.first, spans, iteration))


def takes_whole_operands(op: Operation) -> bool:
    """Return whether `op` has no subscripts, and works on any memrefs of the right shapes.

    A downstream op does if its model has one `Box` for the whole of each memref that it accesses.
    """
    if op_name(op).startswith(("affine.", "func.", "linalg.", "memref.", "vector.")):
        return is_range_op(op)
    if op.regions or any(map(is_memref, op.results)) or not (boxes := boxes_of(op)):
        return False
    return all(x.offsets is None and x.sizes is None and x.memref in op.operands for x in boxes)


def _why_not_movable(effect: Effect, iteration: Iteration) -> Refusal | None:
    op, aliasing = effect.op, iteration.aliasing
    is_known = is_plain(effect) or (effect.box and takes_whole_operands(op))
    if not is_known or not isa(cast(SSAValue, effect.memref).type, MemRefType):
        return Refusal(f"it is passed to {op_name(op)}", (op,), kind="side-effect")
    inner = op
    while (inner := cast(Operation, inner.parent_op())) is not iteration.loop.op:
        if not is_loop(inner) and edges_of(inner) is None:
            return Refusal(f"it is accessed inside {op_name(inner)}", (op,), kind="side-effect")
    found = aliasing.elements(effect)
    if not _is_followed(effect, found) or iteration.ready([found.memref]) is None:
        return Refusal(f"{effect} goes through a view that cannot be followed", (op,))
    in_bounds = cast(ArrayAttr[IntegerAttr], properties_of(op).get("in_bounds", ()))
    may_pad = "transfer" in op_name(op) and not all(x.value.data for x in in_bounds)
    if may_pad or leaves_its_memref(found.memref, found.first, found.last, aliasing.ranges(op), 0):
        return Refusal(f"{effect} may be out of bounds", (op,), kind="undefined")
    return None


def _is_followed(effect: Effect, found: Elements) -> bool:
    """Return whether the op can be given the same elements without its views."""
    memref = cast(SSAValue, effect.memref)
    if not takes_whole_operands(effect.op):
        return memref is found.memref or keeps_its_shape(effect, found.first, found.last)
    if (source := source_of(memref)) and cast(Operation, memref.owner).name == "memref.subview":
        return memref is not found.memref and (source is found.memref or is_whole_buffer(source))
    # A cast may hide a size.
    shapes = (cast(MemRefType, x.type).get_shape() for x in (memref, found.memref))
    return is_whole_buffer(memref) and len({*shapes}) == 1


def _is_masked(effect: Effect) -> bool:
    if "transfer" not in op_name(effect.op):
        return not effect.access and not takes_whole_operands(effect.op)
    segments = cast(DenseArrayBase[IntegerType], properties_of(effect.op)["operandSegmentSizes"])
    return segments.get_values()[-1] > 0


def _is_dense(effect: Effect) -> bool:
    """Return whether one instance accesses every element from its first to its last."""
    if not takes_whole_operands(op := effect.op):
        return True
    maker = cast(SSAValue, effect.memref).owner
    is_subview = isinstance(maker, Operation) and op_name(maker) == "memref.subview"
    if is_subview and any(x.constant != 1 for x in mixed_parts(cast(Operation, maker))[2]):
        return False
    return writes_every_element(effect) or (is_range_op(op) and op_name(op) != "linalg.generic")


def _leaves_no_gaps(
    subscripts: Sequence[IndexExpr], spans: Sequence[IndexExpr], iteration: Iteration
) -> bool:
    """Return whether each dimension has its own index, whose steps skip no element."""
    used: list[Atom] = []
    for subscript, span in zip(subscripts, spans, strict=True):
        indices = [x for x in subscript.terms if x in iteration.indices]
        strides = (abs(subscript.terms[x]) * (iteration.indices[x].step or 0) for x in indices)
        if len(indices) > 1 or any(x > (span.constant or 0) + 1 for x in strides):
            return False
        used += indices
    return len(set(used)) == len(used)


def _axis(
    first: IndexExpr,
    last: IndexExpr,
    size: int,
    is_certain: bool,
    iteration: Iteration,
    known: Ranges,
) -> Axis:
    places = list(_absolute_place(first, last, size, known))
    if (span := known.interval(known.exact(last - first)).most) < FINITE:
        moving = _places(first, Interval(0, max(span, 0)), iteration, known, _MOST_TERMS)
        places += islice(moving, _MOST_PLACES)
    (lowest, is_low), (highest, is_high) = _end(first, -1, iteration), _end(last, 1, iteration)
    return Axis(first, places, lowest, highest, is_certain and is_low and is_high)


def _absolute_place(first: IndexExpr, last: IndexExpr, size: int, known: Ranges) -> Iterator[Place]:
    """Bound the subscripts by their intervals, and by the size of the buffer."""
    low, high = (known.interval(known.exact(x)) for x in (first, last))
    may_wrap = not low.within(ANY_INDEX) or not high.within(ANY_INDEX)
    start, end = (0, FINITE) if may_wrap else (max(low.least, 0), high.most)
    if (end := end if size == DYNAMIC_INDEX else min(end, size - 1)) < FINITE:
        # In code that never runs, the intervals may leave no room for a view of constant size.
        yield Place(
            IndexExpr.of(0), Interval(start, max(end, start + ((last - first).constant or 0)))
        )


def _places(
    index: IndexExpr, room: Interval, iteration: Iteration, known: Ranges, budget: int
) -> Iterator[Place]:
    """Replace each term that varies by something fixed that it stays close to."""
    varying = [x for x in index.terms if not iteration.is_fixed(IndexExpr.of(x))]
    if not varying:
        yield Place(index, room)
        return
    if len(varying) > budget:
        return
    atom = max(varying, key=lambda x: inner.number if (inner := iteration.indices.get(x)) else -1)
    for anchor, offsets in islice(_anchors(atom, iteration, known, budget), 2):
        factor = index.terms[atom]
        scaled = offsets.times(Interval(factor, factor))
        if scaled.within(Interval(-FINITE, FINITE)):
            wider = Interval(room.least + scaled.least, room.most + scaled.most)
            yield from _places(
                index + (anchor - IndexExpr.of(atom)) * factor, wider, iteration, known, budget - 1
            )


def _anchors(atom: Atom, iteration: Iteration, known: Ranges, budget: int) -> Iterator[Place]:
    """Yield simpler expressions that `atom` stays close to. They need not be fixed."""
    term = IndexExpr.of(atom)
    if inner := iteration.indices.get(atom):
        yield from (Place(anchor, Interval(0, most)) for anchor, most in inner.anchors)
    elif isinstance(atom, Compound) and atom.kind in ("min", "max"):
        # A stencil that repeats the edge reads `max(i - 1, 0)`.
        options = (x for x in atom.operands if not iteration.is_fixed(x))
        places = (Place(x, known.interval(known.exact(term - x))) for x in options)
        yield from (x for x in places if x.room.within(Interval(-FINITE, FINITE)))
    elif isinstance(atom, Compound) and atom.kind == "floordiv" and not term.may_divide_by_zero:
        dividend, n = atom.operands[0], atom.operands[1].offset
        for origin, room in _places(dividend, Interval(0, 0), iteration, known, budget // 2):
            low, high = (x + origin.offset for x in room)
            yield Place(IndexExpr(origin.terms) // n, Interval(low // n, -(-high // n)))
    if not inner or not inner.anchors:
        yield Place(IndexExpr.of(0), known.interval(term))


def _end(index: IndexExpr, sign: int, iteration: Iteration) -> tuple[IndexExpr | None, bool]:
    """Return the least or the greatest value of `index`, and whether its loops reach that."""
    end, is_reached = IndexExpr.of(index.offset), True
    for atom, factor in index.terms.items():
        term = IndexExpr.of(atom)
        if (inner := iteration.indices.get(atom)) and abs(factor) * (
            inner.step or 1
        ) <= _MOST_STRIDE:
            is_upper, step = factor * sign > 0, inner.step or 1
            if iteration.is_regular(inner):
                steps = (inner.upper - inner.lower - 1) // step
                term = inner.lower + steps * step if is_upper else inner.lower
            else:
                options = inner.upper.options("min") if is_upper else inner.lower.options("max")
                fixed, is_reached = list(filter(iteration.is_fixed, options)), False
                term = (least(fixed) - 1 if is_upper else greatest(fixed)) if fixed else term
        if not iteration.is_fixed(term):
            return None, False
        end += term * factor
    # A bound that no instance reaches may be far from every subscript, and so may overflow.
    is_safe = is_reached or iteration.known.fits(iteration.known.exact(end), INDEX)
    return end if is_safe else None, is_reached
