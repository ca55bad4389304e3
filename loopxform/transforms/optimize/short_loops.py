"""Guards a schedule that assumes a long loop, in case that loop is short at run time."""

from collections.abc import Hashable, Mapping
from itertools import compress

from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.invariance import invariant_ops
from ...ir.expressions import IndexExpr
from ...ir.traversal import is_defined_in
from ...models import Loop, loop_of
from ...models.branches import is_in_fallback
from ..version import Version
from ..version.size_test import dimensions_in
from .nest import Nest


def size_of(loop: Loop, nest: Nest, axis: int = 0) -> Hashable | None:
    """Return a key for the run-time trip count of `loop`, which is the same in copies of the nest.

    Return None if the trip count is a constant, or varies within the nest.
    """
    root = next(op for op in nest.ops() if op.is_ancestor(loop.op))

    def key(value: SSAValue) -> Hashable:
        if not isinstance(value, OpResult) or not is_defined_in(value, root):
            return value
        return value.op.name, *value.op.properties.values(), *map(key, value.op.operands)

    if (bounds := loop.ranges[axis]).count is not None:
        return None
    if invariant_ops(bounds.values(), root) is None:
        return None
    return tuple(map(key, IndexExpr.of(bounds.upper).values())) or None


def assume_long(nest: Nest, op: Operation, least_count: int) -> None:
    """Note that the steps on `nest` may do harm if the loop `op` has fewer iterations than this."""
    if (loop := loop_of(op)) and (size := size_of(loop, nest)):
        nest.least_counts.setdefault(size, least_count)


def version_on_sizes(nest: Nest, least_counts: Mapping[Hashable, int]) -> Operation | None:
    """Put the nest under a test of these sizes, if it needs one, and return the fallback."""
    roots = [x for x in nest.outermost_loops() if not is_in_fallback(x)]
    if not least_counts or len(roots) != 1:
        return None
    dimensions, count = dimensions_in(roots[0]), len(nest.part(roots[0]).loops())
    sizes = [size_of(loop, nest, axis) for loop, axis in dimensions]
    is_used = (loop.induction_variables[axis].first_use for loop, axis in dimensions)
    # If one size bounds every loop over the data, there is hardly any work when it is small.
    if len(set(compress(sizes, is_used))) == 1:
        return None
    counts = [1 if x in sizes[:k] else least_counts.get(x, 1) for k, x in enumerate(sizes)]
    while counts and counts[-1] == 1:
        counts.pop()
    if counts and nest.apply(Version(min_trips=counts), roots[0]):
        return nest.loops()[count]
    return None
