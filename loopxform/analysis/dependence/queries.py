"""The public side of the dependence analysis. See `docs/dependences.md`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING

from xdsl.ir import Operation

from ...ir.expressions import Index, IndexExpr
from ...ir.refusal import Refusal
from ...models import Loop, loop_of
from ..bands import loops_for
from ..carried_values import Invariants, Wiring
from ..memory.aliasing import Aliasing
from ..reductions import accumulation_of, promises_a_range
from . import why_illegal
from .conflicts import Conflicts
from .flow import sources_of
from .schedules import Level
from .solver import OverBudget, text_of
from .wording import Conflict

if TYPE_CHECKING:
    from islpy import Map


@dataclass(frozen=True)
class Dependence:
    """Some instances of `source` must run before some instances of `sink`."""

    source: Operation
    sink: Operation
    distance: tuple[int | str, ...]
    """For each loop around both, the sink's index minus the source's, or "+", "-" or "*"."""
    relation: Map = field(repr=False)
    """An `islpy.Map` from the indices around the source to the indices around the sink."""
    description: str

    def __str__(self) -> str:
        return self.description

    @property
    def refusal(self) -> Refusal:
        """A refusal that names this dependence, for a plan to return."""
        return Refusal(self.description, (self.source, self.sink), kind="dependence")


def dependences(
    loop: Loop | Operation, *, noalias: bool = False, value_based: bool = False
) -> list[Dependence]:
    """Return the dependences through memory among the ops in `loop`, while it runs once.

    Args:
        loop: A counted loop.
        noalias: Assume that memref arguments do not overlap.
        value_based: Return only the dependences from a write to a read that may get its value.
            By default, any two accesses to one element count if at least one is a write.

    Returns:
        The dependences, each with its source op, its sink op and its distance.

    Raises:
        OverBudget: The analysis would take too long.
        ValueError: `loop` is not a counted loop, or a transform has replaced it.
    """
    op = _counted(loop).op
    conflicts = Conflicts([op], Aliasing(noalias, op))
    return [
        Dependence(x.source.effect.op, x.sink.effect.op, x.distance, x.relation, x.describe())
        for x in (_flows if value_based else _all)(conflicts)
    ]


def _all(conflicts: Conflicts) -> Iterator[Conflict]:
    for sources, sinks in conflicts.classes(conflicts.statements, conflicts.statements, 0):
        found = (conflicts.dependence(a, b, in_order=True) for a, b in product(sources, sinks))
        yield from filter(None, found)


def _flows(conflicts: Conflicts) -> Iterator[Conflict]:
    for read in (x for x in conflicts.statements if x.effect.may_read):
        yield from sources_of(conflicts, read).writes


def why_not_reordered(
    loop: Loop | Operation,
    depth: int,
    schedule: Callable[..., Sequence[Index]],
    *,
    noalias: bool = False,
) -> Refusal | None:
    """Return why the iterations of a perfect nest cannot run in another order, or None if they can.

    Args:
        loop: The outermost loop of the nest.
        depth: How many induction variables the new order is about.
        schedule: Takes an `IndexExpr` for each of them, and returns a tuple by which the
            iterations are sorted. For example, `lambda i, j: (j, i)` is an interchange.
            Iterations with equal tuples may run in any order, or at once.
        noalias: Assume that memref arguments do not overlap.

    Returns:
        A `Refusal` with the reason and the ops at fault, or None if the new order is legal.

    Raises:
        ValueError: The nest is not that deep, or the schedule is not affine in the indices.
    """
    loops = loops_for(_counted(loop), depth)
    indices = [index for each in loops for index in each.induction_variables]
    if len(indices) != depth:
        raise ValueError(f"depth is {depth}, but the perfect nest has {len(indices)} dimensions")
    times = [IndexExpr.of(x) for x in schedule(*map(IndexExpr.of, indices))]
    if not all(text_of(x, lambda atom: "i" if atom in indices else None) for x in times):
        raise ValueError("a schedule has to be affine in the indices, and use no other value")
    invariants = Invariants(loops)
    for slot in (slot for each in loops for slot in each.slots if slot not in invariants):
        if isinstance(found := accumulation_of(slot), Refusal):
            return found
        if op := next(filter(promises_a_range, found.ops), None):
            reason = f"{op.name} has nsw, nuw, ninf or nnan, which a new order may make untrue"
            return Refusal(f"{reason}; remove those flags first", (op,), kind="undefined")
    if refusal := Wiring(loops, invariants).left_over():
        return refusal
    levels = [*map(Level, times), *(Level(index, is_parallel=True) for index in indices)]
    try:
        return why_illegal([loops[0].op], lambda _: levels, noalias)
    except OverBudget as error:
        return error.refusal


def _counted(loop: Loop | Operation) -> Loop:
    op = loop.op if isinstance(loop, Loop) else loop
    if op.parent is None or (current := loop_of(op)) is None:
        raise ValueError(f"this {op.name} is not a counted loop, or a transform has replaced it")
    return current
