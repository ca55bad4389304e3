"""Finds the ops that may run an op in several threads at once."""

from collections.abc import Iterator
from itertools import islice

from xdsl.ir import Operation

from ..ir.mlir_traits import is_isolated
from ..ir.symbols import callee_of
from ..ir.traversal import ancestors, enclosing_symbol, walk
from ..models import loop_of
from ..models.registry import edges_of

MOST_SEARCHED_OPS = 50_000
"""In a larger module, every function is taken to be called from a parallel loop."""


def parallel_ops_around(op: Operation) -> list[Operation]:
    """Return the ops that may run their regions in threads, from the function down to `op`."""
    found: list[Operation] = []
    for each in (*(parent for parent, _ in ancestors(op)), op):
        if is_isolated(each):
            # Another kind of function, such as `gpu.func`, may be a kernel.
            found = [] if each.name in ("builtin.module", "func.func") else [each]
        elif each.regions and (loop.is_parallel if (loop := loop_of(each)) else not edges_of(each)):
            found.append(each)
    return found


def parallel_callers(op: Operation) -> Iterator[Operation]:
    """Yield the ops of the module that may call the function around `op` from several threads."""
    module = op.get_toplevel_object()
    if not isinstance(module, Operation):
        return
    if len(ops := list(islice(walk(module), MOST_SEARCHED_OPS + 1))) > MOST_SEARCHED_OPS:
        yield module
        return
    calls: dict[Operation | None, list[Operation]] = {}
    for call in (x for x in ops if x.name == "func.call"):
        calls.setdefault(callee_of(call), []).append(call)
    pending = [enclosing_symbol(op)]
    while pending:
        for call in calls.pop(pending.pop(), ()):
            yield from parallel_ops_around(call)
            pending.append(enclosing_symbol(call))
