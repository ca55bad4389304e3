"""Finds bands. A *band* is a perfect nest, except that ops without effects may precede a loop."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice

from xdsl.ir import BlockArgument, Operation, SSAValue

from ..ir.effects import is_effect_free
from ..ir.expressions import Index, IndexExpr
from ..ir.forall import is_mapped
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, is_defined_in
from ..ir.trip_count import Bounds
from ..ir.views import is_memref
from ..models import Loop, Slot, loop_of
from ..models.loop_like import loop_name
from ..models.ranges import Ranges
from .builder_choice import own_builder
from .carried_values import Invariants, Wiring
from .dependence import why_illegal
from .dependence.schedules import Level
from .invariance import invariant_ops
from .memory.effects import effects_of


@dataclass(frozen=True, eq=False)
class Dimension:
    loop: Loop
    index: BlockArgument
    bounds: Bounds
    """Written in the band's induction variables and in values that are available before it."""
    unskewed: Bounds | None = None
    """Bounds with the same trip count that use no induction variable of the band, if any."""

    @property
    def name(self) -> str:
        return loop_name(self.loop, self.index)


@dataclass(frozen=True)
class Band:
    loops: Sequence[Loop]
    dimensions: Sequence[Dimension]
    hoisted: Sequence[Operation]
    """The ops between the loops that can move before the band. The others move into its body."""
    threads: Sequence[tuple[Slot, Slot]]
    """The values carried through all loops, each as its outermost and its innermost iter_arg."""
    stand_ins: dict[SSAValue, SSAValue]
    """For each iter_arg and result that is loop-invariant, the value that it equals."""

    @property
    def indices(self) -> list[BlockArgument]:
        return [dimension.index for dimension in self.dimensions]

    def indices_in(self, bounds: Bounds) -> set[SSAValue]:
        return set(bounds.values()).intersection(self.indices)

    def why_illegal(self, levels: Sequence[Level], noalias: bool) -> Refusal | None:
        """Return why the iterations of the band cannot run in the order of `levels`."""
        if all(loop.is_parallel for loop in self.loops):
            return None
        return why_illegal([self.loops[0].op], lambda _: levels, noalias)


def next_in_band(loop: Loop) -> Loop | Refusal:
    ops = body_ops(loop.body)
    inner = [x for op in ops if (x := loop_of(op))]
    if len(inner) != 1:
        held = f"{len(inner)} inner loops; try distribute first" if inner else "no inner loop"
        return Refusal(f"{loop_name(loop)} has {held}", tuple(x.op for x in inner))
    for op in ops:
        is_computation = ops[-1] is inner[0].op and is_effect_free(op) and not any(effects_of(op))
        if op is not inner[0].op and not is_computation:
            stray = op if ops[-1] is inner[0].op else ops[-1]
            where = f"{op_name(stray)} is outside {loop_name(inner[0])}"
            return Refusal(f"{where}; try distribute first", (stray,))
    return inner[0]


def loops_of_band(loop: Loop | Refusal) -> Iterator[Loop]:
    while not isinstance(loop, Refusal):
        yield loop
        loop = next_in_band(loop)


def previous_in_band(loop: Loop) -> Loop | None:
    outer = (parent := loop.op.parent_op()) and loop_of(parent)
    # Test the position first: it is cheap, and this is called for each of many sibling loops.
    is_last = loop.op.next_op is not None and loop.op.next_op.next_op is None
    return outer if outer and is_last and not isinstance(next_in_band(outer), Refusal) else None


def starts_a_band(loop: Loop) -> bool:
    if (outer := previous_in_band(loop)) is None:
        return True
    # A time loop that swaps buffers is never reordered with the nest in it, so that nest is a band.
    iter_args = {slot.iter_arg for slot in outer.slots if is_memref(slot.iter_arg)}
    return any(x.yielded in iter_args and x.yielded is not x.iter_arg for x in outer.slots)


def loops_for(loop: Loop, dimensions: int) -> list[Loop]:
    """Return the first loops of the band that have `dimensions` induction variables in total.

    If the band has fewer, return all of its loops.
    """
    loops: list[Loop] = []
    for each in islice(loops_of_band(loop), dimensions):
        if sum(len(x.induction_variables) for x in loops) < dimensions:
            loops.append(each)
    return loops


def band_of(loops: Sequence[Loop]) -> Band | Refusal:
    root, invariants = loops[0].op, Invariants(loops)
    for loop in loops:
        if isinstance(refusal := own_builder(loop), Refusal):
            return refusal
        if any(bounds.has_bad_step for bounds in loop.ranges):
            return Refusal(
                f"the step of {loop_name(loop)} is not positive", (loop.op,), kind="undefined"
            )
        if is_mapped(loop.op):
            return Refusal(f"{loop_name(loop)} has a mapping to processors", (loop.op,))
        if loop.is_parallel and loop.op.results and len(loops) > 1:
            reason = (
                "is a parallel loop with reductions, which cannot be reordered with other loops"
            )
            return Refusal(f"{loop_name(loop)} {reason}", (loop.op,))
    wiring = Wiring(loops, invariants)
    if refusal := wiring.left_over():
        return refusal.explained("the iter_args do not pass straight through the nest: ")
    threads: list[tuple[Slot, Slot]] = []
    for innermost in wiring.varying[-1]:
        slot = innermost
        for outer in reversed(wiring.threads):
            slot = outer[slot]
        threads.append((slot, innermost))

    between = (op for loop in loops[:-1] for op in body_ops(loop.body)[:-1])
    hoisted = [op for op in between if invariant_ops(op.results, root)]
    indices, moving = {x for loop in loops for x in loop.induction_variables}, set(hoisted)

    def is_available(value: SSAValue) -> bool:
        return value in indices or value.owner in moving or not is_defined_in(value, root)

    dimensions: list[Dimension] = []
    for loop in map(invariants.resolved, loops):
        for index, bounds in zip(loop.induction_variables, loop.ranges, strict=True):
            known = Ranges(loop.op, bounds.unsigned, keeps=is_available)

            def written(end: Index, known: Ranges = known) -> Index:
                values = IndexExpr.of(end).values()
                return end if all(map(is_available, values)) else known.exact(end).simplest()

            bounds = replace(bounds, lower=written(bounds.lower), upper=written(bounds.upper))
            ends = (IndexExpr.of(bounds.lower), IndexExpr.of(bounds.upper))
            is_plain = all(is_available(x) and x.type == bounds.type for x in bounds.values())
            if not is_plain or bounds.step in indices or any(x.may_divide_by_zero for x in ends):
                return Refusal(f"the bounds of {loop_name(loop)} are not affine", (loop.op,))
            dimensions.append(Dimension(loop, index, bounds, _unskewed(bounds, indices, root)))
    return Band(loops, dimensions, hoisted, threads, wiring.stand_ins)


def _unskewed(bounds: Bounds, indices: Set[SSAValue], root: Operation) -> Bounds | None:
    if indices.isdisjoint(bounds.values()):
        return bounds
    ends = IndexExpr.of(bounds.lower), IndexExpr.of(bounds.upper)
    is_linear = all(x.is_linear for x in ends) and not bounds.unsigned
    if not is_linear or not indices.isdisjoint((ends[1] - ends[0]).values()):
        return None
    lower, upper = (end.substitute(lambda x: 0 if x in indices else x) for end in ends)
    fits = all(Ranges(root).fits(x, bounds.type) for x in (lower, upper))
    return replace(bounds, lower=lower.simplest(), upper=upper.simplest()) if fits else None
