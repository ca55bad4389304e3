"""Counts the parallel loops around an op and inside it. A loop with several dimensions is one."""

from xdsl.ir import Operation

from ..ir.names import op_name
from ..ir.traversal import walk
from ..models import loop_of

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
