"""Finds which elements an access covers, in the outermost memref that it can be followed to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from ...ir.arithmetic import look_through
from ...ir.expressions import Index, IndexExpr
from ...ir.intervals import Interval
from ...ir.views import keeps_boxes, named_size, size_of, source_of, source_subscripts
from ...models.access import Access, Box
from ...models.ranges import Ranges

ANY_SIZE = 1 << 62
_WRAPS_ONCE = Interval(-(1 << 63), (1 << 64) - (1 << 56))
"""A subscript in here is either exact, or wraps to a negative number that is far out of bounds."""
_FINITE = 1 << 30
"""An end of an interval beyond this only reflects the width of a type."""


@dataclass(frozen=True)
class Elements:
    """A box of elements. For plain loads and stores, equal boxes hold the same value."""

    memref: SSAValue = field(compare=False)
    base: object
    """Subscripts can be compared only between boxes with equal bases."""
    first: tuple[IndexExpr, ...]
    last: tuple[IndexExpr, ...]
    type: Attribute | None
    """The type that a load or a store moves."""
    lanes: SSAValue | None = None
    """For a vector that is accessed through a view, that view, as it decides the order of lanes."""
    are_distinct: bool = field(default=False, compare=False)
    """Whether other subscripts of the same base are other memory."""
    fixed: tuple[IndexExpr, ...] = field(default=(), compare=False)
    """Expressions in the base. Two iterations have the same base only if these are invariant."""


def elements_of(access: Access | Box, known: Ranges) -> Elements:
    """Follow `access` through its views. The result's base is the memref where that ends."""
    first, last = _corners(access, known)
    memref, is_one = access.memref, first == last
    while is_one or keeps_boxes(memref):
        low = source_subscripts(memref, first)
        if low is None or (high := low if is_one else source_subscripts(memref, last)) is None:
            break
        first, last, memref = low, high, source_of(memref) or memref
    first = tuple(map(known.exact, first))
    # In an offset plus a size, a `min` may cancel, but only before it is expanded.
    sums = (x if (seen := look_through(x)).may_wrap else seen.expression for x in last)
    last = first if is_one else tuple(map(known.exact, sums))
    if isinstance(access, Box):
        return Elements(memref, memref, first, last, None)
    lanes = access.memref if access.extent and memref is not access.memref else None
    return Elements(
        memref, memref, first, last, (access.stored or access.op.results[0]).type, lanes
    )


def _corners(
    access: Access | Box, known: Ranges
) -> tuple[Sequence[IndexExpr], Sequence[IndexExpr]]:
    memref = access.memref
    if isinstance(access, Access):
        first = [_subscript(index, known) for index in access.subscripts]
        sizes = (1,) * (len(first) - len(access.extent)) + access.extent
        return first, [
            x + (size - 1) for x, size in zip(first, sizes, strict=False)
        ] if access.extent else first
    rank = memref.type.get_num_dims() if isa(memref.type, MemRefType) else 0
    first = [_subscript(index, known) for index in access.offsets or [0] * rank]
    last = [
        (size_of(memref, axis) or IndexExpr.of(ANY_SIZE)) - 1 if size is None else x + size - 1
        for axis, (x, size) in enumerate(zip(first, access.sizes or [None] * rank, strict=False))
    ]
    return first, last


def _subscript(index: Index, known: Ranges) -> IndexExpr:
    """Expand `index` even if it might wrap once, as the access would then be out of bounds."""
    seen = look_through(index)
    expanded = known.exact(seen.expression)
    if not seen.may_wrap or known.interval(expanded).within(_WRAPS_ONCE):
        return expanded
    return expanded if known.reachable(expanded).within(_WRAPS_ONCE) else known.exact(index)


def leaves_its_memref(
    memref: SSAValue,
    first: Sequence[IndexExpr],
    last: Sequence[IndexExpr],
    known: Ranges,
    first_axis: int = 1,
) -> bool:
    """Return whether loop bounds show that a subscript can go past an end of its dimension.

    Stencil code reads outside of a view on purpose. Past the end of a row, it gets the next row.
    """
    shape = cast(MemRefType, memref.type).get_shape() if first else ()
    for axis in range(first_axis, min(len(first), len(shape))):
        low, high, size = first[axis], last[axis], shape[axis]
        least = max(known.interval(low).least, known.reachable(low).least)
        most = min(known.interval(high).most, known.reachable(high).most)
        if -_FINITE < least < 0 or (size != DYNAMIC_INDEX and size <= most < _FINITE):
            return True
        if axis and size == DYNAMIC_INDEX and _passes(high, most, named_size(memref, axis), known):
            return True
    return False


def _passes(subscript: IndexExpr, most: float, size: Index | None, known: Ranges) -> bool:
    """Return whether a subscript, which is at most `most`, can reach a size that bounds it."""
    # A size such as `%n + 2` may be in the subscript as one value, or as that sum.
    ends = () if size is None else {known.exact(size), _subscript(size, known)}
    return any(
        0 <= known.interval(subscript - end).most < _FINITE
        for end in ends
        # Constant bounds say nothing about a size that may be larger than they are.
        if most >= _FINITE or known.interval(end).most <= most
    )


def is_in_bounds(access: Access | Box, known: Ranges) -> bool:
    """Return whether `access` is certain to stay within the sizes of its own memref."""
    if isinstance(access, Box) and access.offsets is None and access.sizes is None:
        return True
    return all(
        (size := named_size(access.memref, axis)) is not None
        and known.is_never_negative(known.exact(first))
        and known.is_never_negative(known.exact(size) - known.exact(last) - 1)
        for axis, (first, last) in enumerate(zip(*_corners(access, known), strict=True))
    )
