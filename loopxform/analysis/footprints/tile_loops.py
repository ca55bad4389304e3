"""Recognises *tile loops*, which step from tile to tile, also once they have been coalesced."""

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue

from ...ir.expressions import IndexExpr
from ...ir.traversal import walk
from ...ir.views import mixed_parts
from ...models import Loop, loop_of
from ...models.ranges import Ranges
from ...models.registry import loops_around
from .distances import distances


def tile_loops_in(root: Operation) -> set[Operation]:
    """Return the loops that move the range of an inner loop, or a subview, by a tile at a time."""
    found: set[Operation] = set()
    for op in walk(root):
        if not (ranges := list(_ranges(op))):
            continue
        known, around = Ranges(op), loops_around(op)
        for lower, upper in ranges:
            lengths = [x.constant for x in distances(lower, upper, known) if x.constant]
            if lengths and (length := min(lengths)) > 1:
                movers = (
                    _mover(start, upper, length, around, known)
                    for start in known.exact(lower).options("max")
                )
                found.update(loop.op for loop in movers if loop)
    return found


def _ranges(op: Operation) -> Iterator[tuple[IndexExpr, IndexExpr]]:
    if op.regions and (loop := loop_of(op)):
        yield from ((IndexExpr.of(x.lower), IndexExpr.of(x.upper)) for x in loop.ranges)
    elif op.name == "memref.subview":
        offsets, sizes, _ = mixed_parts(op)
        yield from ((x, x + size) for x, size in zip(offsets, sizes, strict=True))


def _mover(
    start: IndexExpr, upper: IndexExpr, length: int, around: list[Loop], known: Ranges
) -> Loop | None:
    """Return the innermost loop that moves a range, unless the range slides as a stencil does."""
    if start.constant is not None:
        # The range counts from a constant, so the subscripts add it to the start of the tile.
        is_partial = len(known.exact(upper).options("min")) > 1
        steps = ((x, y.constant_step) for x in reversed(around) for y in x.ranges)
        fitting = next((loop for loop, step in steps if step == length), None)
        return fitting or (_definer(known.exact(upper).values(), around) if is_partial else None)
    if (loop := _definer(start.values(), around)) is None:
        return None
    for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
        if index in start.terms and abs(start.terms[index]) * (bounds.constant_step or 1) < length:
            return None
    return loop


def _definer(values: list[SSAValue], around: list[Loop]) -> Loop | None:
    return next(
        (x for x in reversed(around) if any(x.body.is_ancestor(y.owner) for y in values)), None
    )
