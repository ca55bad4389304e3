"""The dependence analysis, which decides whether ops may run in another order.

A transform states its new order as a `Schedule`, and `why_illegal` judges it. Only this package
writes text for isl. `docs/dependences.md` says what the analysis can read.

    statements.py   the instances of each access, and the elements that they access
    schedules.py    the original order and the new one, as conditions on two instances
    conflicts.py    finds the instances that access one element
    flow.py         finds the writes whose value a read may get
    overwriting.py  decides whether elements are certain to be written
    liveness.py     decides whether elements can share one place in memory
    wording.py      describes a dependence for a remark
    projection.py   new bounds for loops whose bounds depend on each other
    advice.py       asks isl's scheduler how to skew the sweeps of a stencil
    queries.py      the public functions
    solver.py       loads isl, and limits its work
"""

from collections.abc import Iterable, Sequence

from xdsl.ir import Operation

from ...ir.names import op_name
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ..memory.aliasing import decide
from ..memory.effects import own_effects, returns_itself
from .conflicts import Conflicts
from .schedules import Schedule


def why_illegal(loops: Sequence[Operation], schedule: Schedule, noalias: bool) -> Refusal | None:
    """Return why the ops in `loops`, which are siblings, cannot run in the order of `schedule`.

    A schedule without parallel levels may reorder a reduction in memory. The rewrite must then
    call `allow_any_order`.
    """
    return why_order_is_fixed(loops) or decide(
        loops[0],
        noalias,
        lambda aliasing: Conflicts(loops, aliasing).why_illegal(schedule, regroups=True),
    )


def why_order_is_fixed(ops: Iterable[Operation]) -> Refusal | None:
    """An op of unknown effect, or one that may not return, forbids all reordering around it."""
    for op in (nested for each in ops for nested in walk(each)):
        if any(effect.memref is None for effect in own_effects(op)):
            return Refusal(f"{op_name(op)} may have any effect", (op,), kind="side-effect")
        if not returns_itself(op):
            return Refusal(f"{op_name(op)} may not return", (op,), kind="side-effect")
    return None
