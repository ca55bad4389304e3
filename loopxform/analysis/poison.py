"""Finds the values that cannot be poison in a defined program, because it depends on them."""

from collections.abc import Iterable, Iterator

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ..ir.affine_maps import applied_maps
from ..ir.expressions import IndexExpr
from ..models import Loop, loop_of
from ..models.branches import Test
from ..models.ranges import Ranges
from ..models.registry import access_of
from .invariance import values_in_reached_bounds
from .loop_entry import places_in

_DEPTH = 8
"""How many ops in a row are followed."""


def defined_if_reached(loop: Loop) -> set[SSAValue]:
    """Return values that are not poison when the program reaches `loop`."""
    return _with_sources(values_in_reached_bounds(loop))


def defined_if_run(loop: Loop) -> set[SSAValue]:
    """Return values that are not poison when `loop` has at least one iteration."""
    return _with_sources([*values_in_reached_bounds(loop), *_needed_by_body(loop)])


def _needed_by_body(loop: Loop) -> Iterator[SSAValue]:
    """Yield the conditions, bounds and subscripts that the first iteration is sure to use."""
    for op in (place.op for place in places_in(loop.op) if not place.after):
        if Test.of(op):
            yield from _used_operands(op)
        elif access := access_of(op):
            yield from (x for each in access.subscripts for x in IndexExpr.of(each).values())
        elif inner := loop_of(op):
            yield from (x for bounds in inner.ranges for x in bounds.values())
            if Ranges(op).runs(inner):
                yield from _needed_by_body(inner)


def _with_sources(values: Iterable[SSAValue]) -> set[SSAValue]:
    """Add the values whose poison would spread to one of `values`."""
    found = latest = set(values)
    for _ in range(_DEPTH):
        ops = (x.owner for x in latest if isinstance(x.owner, Operation))
        latest = {x for op in ops if _spreads_poison(op) for x in _used_operands(op)} - found
        found = found | latest
    return found


def _spreads_poison(op: Operation) -> bool:
    return op.name.startswith("arith.") or op.name in ("affine.apply", "affine.min", "affine.max")


def _used_operands(op: Operation) -> Iterable[SSAValue]:
    if maps := applied_maps(op):
        return (x for each in maps[0].expressions() for x in each.values())
    return [op.cond] if isinstance(op, arith.SelectOp) else op.operands
