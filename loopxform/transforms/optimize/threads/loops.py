"""Tells which loops could be parallel and which are tile loops."""

from ....ir.refusal import Refusal
from ....ir.traversal import walk
from ....models import Loop, loop_of
from ....models.ranges import Ranges
from ....rewriting.transform import Request
from ...parallelize import Parallelize

QUIET = Request(is_explained=False)


def carries_a_value(loop: Loop) -> bool:
    """Return whether an iter_arg changes. OpenMP would add up a reduction in no fixed order."""
    return any(slot.yielded is not slot.iter_arg for slot in loop.slots)


def is_independent(loop: Loop, noalias: bool) -> bool:
    """Return whether `loop` is sequential, and could be parallel as it is."""
    return not carries_a_value(loop) and not isinstance(
        Parallelize(noalias=noalias).plan_op(loop.op, QUIET), Refusal
    )


def is_tile_loop(loop: Loop) -> bool:
    """Return whether `loop` takes large steps, and an inner loop starts from its index."""
    inner = ((x, y) for x in map(loop_of, walk(loop.body)) if x for y in x.ranges)
    starts = (Ranges(x.op).exact(bounds.lower, bounds) for x, bounds in inner)
    takes_steps = any((x.constant_step or 1) > 1 for x in loop.ranges)
    return takes_steps and any(loop.induction_variable in x.values() for x in starts)
