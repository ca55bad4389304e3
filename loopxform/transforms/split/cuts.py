"""Plans and makes one cut of a loop, at a point that a search has found."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.crossings import (
    Crossing,
    crossings_of_tests,
    is_invariant_in,
    ranges_in,
    within_range,
)
from ...analysis.invariance import NOUNDEF, invariant_ops, may_be_poison
from ...analysis.poison import defined_if_reached, defined_if_run
from ...ir.builder import Emitter
from ...ir.editing import move_ops
from ...ir.expressions import IndexExpr
from ...ir.intervals import Interval
from ...ir.names import name_of
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...models import Loop
from ...models.ranges import Ranges
from ...models.registry import as_loop, loop_of
from ...rewriting.cut_points import cut_at, exact_cut
from ...rewriting.cutting import Cut, why_not_cuttable
from ...rewriting.folding import Folder
from ...rewriting.guards import put_under, runs_test

Search: TypeAlias = Callable[[Loop], Iterable[Crossing]]
"""A function that lists the places at which a part may be cut."""


@dataclass(frozen=True)
class Part:
    loop: Loop
    indices: Interval
    """The values that the index of the whole loop can reach."""
    facts: Sequence[IndexExpr] = ()
    """Expressions that earlier cuts have shown not to be negative in any iteration."""


@dataclass(frozen=True)
class Plan:
    """One cut. The next cut is planned after the tests in this one's parts have been folded."""

    part: Part
    crossing: Crossing
    cut: Cut
    needs_guard: bool
    """Whether the point may be poison, or may overflow, when the loop has no iterations."""
    search: Search
    inner_bodies: Container[Block]


def inner_loops(op: Operation) -> Iterator[Loop]:
    return filter(None, (loop_of(x) for x in walk(op) if x.regions and x is not op))


def whole(loop: Loop) -> Part:
    return Part(loop, Ranges(loop.op).reachable_in(loop.ranges[0]))


def has_tests(loop: Loop) -> bool:
    return not why_not_cuttable(loop) and isinstance(
        next_cut(whole(loop), crossings_of_tests), Plan
    )


def next_cut(part: Part, search: Search) -> Plan | Refusal | None:
    """Plan a cut at the first crossing that allows one. Return None if none is in the range."""
    refusal = None
    for crossing in within_range(part.loop, part.facts, search(part.loop)):
        if isinstance(found := _plan_cut(part, crossing, search), Plan):
            return found
        refusal = refusal or found
    return refusal


def _plan_cut(part: Part, crossing: Crossing, search: Search) -> Plan | Refusal | None:
    """Plan a cut at `crossing`, or return None if one of the parts is sure to be empty."""
    loop, point = part.loop, crossing.point
    before, inside = Ranges(loop.op, loop.ranges[0].unsigned), ranges_in(loop)

    def doubtful(trusted: set[SSAValue]) -> SSAValue | None:
        return next((x for x in point.values() if may_be_poison(x, trusted)), None)

    needs_guard = doubtful(defined_if_reached(loop)) is not None
    if needs_guard and crossing.op and (value := doubtful(defined_if_run(loop))):
        return Refusal(
            f"{name_of(value, 'the point')} may be poison, and a loop bound must not be;"
            f" mark the function argument that it comes from with {NOUNDEF}",
            (crossing.op,),
            kind="undefined",
        )
    needs_guard |= not exact_cut(loop, point, before) and bool(exact_cut(loop, point, inside))
    if isinstance(
        cut := cut_at(loop, point, inside if needs_guard else before, part.indices), Refusal
    ):
        return cut
    if any(x and x.max_count == 0 for x in (cut.head, cut.tail)):
        return None
    cut = replace(cut, is_tail_main=_is_tail_main(loop, crossing, inside))
    return Plan(part, crossing, cut, needs_guard, search, {x.body for x in inner_loops(loop.op)})


def _is_tail_main(loop: Loop, crossing: Crossing, known: Ranges) -> bool:
    """Guess whether the tail is the longer part. A part of constant length is taken to be short."""
    (bounds,), point = loop.ranges, known.exact(crossing.point)
    heads = [point - x for x in known.exact(bounds.lower, bounds).options("max")]
    tails = [x - point for x in known.exact(bounds.upper, bounds).options("min")]
    head, tail = ([x.offset for x in lengths if not x.terms] for lengths in (heads, tails))
    if head and tail:
        return min(head) < min(tail)
    return bool(head) if head or tail else crossing.prefers_tail


def apply_cut(plan: Plan, edit: Emitter) -> tuple[Part, Part]:
    loop, past = plan.part.loop, plan.crossing.past
    computation = invariant_ops(plan.crossing.point.values(), loop.op) or ()
    move_ops(edit.rewriter, computation, edit.before(loop.op).point)
    if plan.needs_guard and (test := runs_test(edit.before(loop.op), loop)):
        put_under(edit, test, [loop.op], loop.op.results, lambda _: loop.inits)

    def part_of(new: Loop, is_head: bool) -> Part:
        def renamed(value: SSAValue) -> SSAValue:
            return new.induction_variable if value is loop.induction_variable else value

        facts = (*plan.part.facts, past * -1 - 1 if is_head else past)
        return Part(new, plan.part.indices, [fact.substitute(renamed) for fact in facts])

    def fold(new: Loop, is_head: bool) -> None:
        Folder(edit, new, part_of(new, is_head).facts, is_invariant_in(new)).fold()

    head, tail = map(as_loop, plan.cut.apply(edit.before(loop.op), prepare=fold))
    return part_of(head, True), part_of(tail, False)
