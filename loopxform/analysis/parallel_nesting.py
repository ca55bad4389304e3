"""Counts the parallel loops around an op and inside it, and finds those that must stay parallel.

A loop with several dimensions counts as one.
"""

from xdsl.ir import Operation

from ..ir.forall import is_mapped
from ..ir.names import op_name
from ..ir.traversal import walk
from ..models import loop_of
from ..models.registry import loops_around
from .memory.effects import STACK_ALLOCATIONS

_WITHOUT_MODEL = ("scf.forall", "omp.parallel")
"""The model of `scf.forall` does not describe one that has shared outputs."""


def is_parallel(op: Operation) -> bool:
    if not op.regions:
        return False
    return loop.is_parallel if (loop := loop_of(op)) else op_name(op) in _WITHOUT_MODEL


def parallel_depth_around(op: Operation) -> int:
    depth = 0
    while parent := op.parent_op():
        op, depth = parent, depth + is_parallel(parent)
    return depth


def parallel_depth_in(op: Operation) -> int:
    """Return the most parallel loops that are nested in each other in `op`, counting `op` too."""
    depths: dict[Operation | None, int] = {}
    for nested in (x for x in walk(op) if x.regions):
        depths[nested] = depths.get(nested.parent_op(), 0) + is_parallel(nested)
    return max(depths.values(), default=0)


def own_stack_allocation(loop: Operation) -> Operation | None:
    """Return a stack allocation in `loop` that is not in one of its inner loops.

    Under OpenMP, MLIR reuses that memory in each iteration of a parallel loop. In a sequential
    loop, it grows the stack with each iteration, which soon overflows.
    """
    allocations = (x for x in walk(loop) if op_name(x) in STACK_ALLOCATIONS)
    return next((x for x in allocations if loops_around(x)[-1].op is loop), None)


def must_stay_parallel(op: Operation) -> bool:
    return is_parallel(op) and (not loop_of(op) or is_mapped(op) or bool(own_stack_allocation(op)))
