"""The dependence analysis, for a user's own reordering. See `docs/dependences.md`."""

from collections.abc import Callable, Sequence

from xdsl.ir import Operation

from ..ir.expressions import Index, IndexExpr
from ..models import Loop, loop_of
from .bands import loops_for
from .dependence import why_forbidden
from .dependence.conflicts import Conflicts, Dependence, shared_indices, xs, ys
from .dependence.instances import Instances
from .dependence.solver import all_of, any_of, precedes, text_of
from .reductions import accumulation_of
from .refusals import Refusal
from .slots import Invariants, Wiring


def _counted(loop: Loop | Operation) -> Loop:
    op = loop.op if isinstance(loop, Loop) else loop
    if op.parent is None or (current := loop_of(op)) is None:
        raise ValueError(f"this {op.name} is no counted loop, or a transform has replaced it")
    return current


def dependences(loop: Loop | Operation, *, noalias: bool = False) -> list[Dependence]:
    """Those through memory, among the ops in `loop`, while it runs once. Raises `OverBudget`."""
    conflicts = Conflicts(noalias)
    touches = conflicts.touches(_counted(loop).op)
    positions = {touch: position for position, touch in enumerate(touches)}

    def is_earlier(a: Instances, b: Instances) -> str:
        count = len(shared_indices(a, b))
        return precedes([*xs(count), positions[a.touch]], [*ys(count), positions[b.touch]])

    return list(conflicts.all(touches, touches, is_earlier))


def why_not_reordered(
    loop: Loop | Operation,
    depth: int,
    schedule: Callable[..., Sequence[Index]],
    *,
    noalias: bool = False,
) -> Refusal | None:
    """Why the trips of the band of `depth` loops at `loop` cannot run in another order.

    `schedule` gets an `IndexExpr` per loop, and gives a tuple by which the trips are sorted. Trips
    with equal tuples may run in any order, or at once.
    """
    loops = loops_for(_counted(loop), depth)
    indices = [index for each in loops for index in each.induction_variables]
    if len(indices) != depth:
        raise ValueError(f"the band has {len(indices)} indices here, and not {depth}")
    time = [IndexExpr.of(x) for x in schedule(*map(IndexExpr.of, indices))]
    times: list[list[str | None]] = []
    for names in (xs(depth), ys(depth)):
        named: dict[object, str] = dict(zip(indices, names, strict=True))
        times.append([text_of(x, named.get) for x in time])
    if None in times[0]:
        raise ValueError("a schedule has to be affine in the indices, and use no other value")
    invariants = Invariants(loops)
    for slot in (slot for each in loops for slot in each.slots if slot not in invariants):
        if isinstance(refusal := accumulation_of(slot), Refusal):
            return refusal
    if reason := Wiring(loops, invariants).left_over():
        return Refusal(reason)
    same = all_of(f"{a} = {b}" for a, b in zip(*times, strict=True))
    condition = all_of(
        [precedes(xs(depth), ys(depth)), any_of([same, precedes(times[1], times[0])])]
    )
    return why_forbidden(loops[0].op, noalias, condition)
