"""Cuts the range of a loop into consecutive loops. See `docs/passes/split.md`."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, TypeAlias

from xdsl.ir import Block, Operation, SSAValue

from ..analysis.crossings import (
    Crossing,
    crossings,
    crossings_at,
    crossings_of_tests,
    is_invariant_in,
    ranges_in,
    within_range,
)
from ..analysis.invariance import NOUNDEF, invariant_ops, may_be_poison
from ..analysis.poison import defined_if_reached, defined_if_run
from ..ir.arithmetic import read_as
from ..ir.builder import Emitter
from ..ir.editing import move_ops
from ..ir.expressions import IndexExpr
from ..ir.integers import is_integer
from ..ir.intervals import Interval
from ..ir.mlir_traits import values_in_scope
from ..ir.names import counted, name_of, op_name
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..models import Loop
from ..models.ranges import Ranges
from ..models.registry import as_loop, is_loop, loop_of
from ..rewriting.building import why_body_must_stay
from ..rewriting.cut_points import cut_at, exact_cut
from ..rewriting.cutting import Cut, why_not_cuttable
from ..rewriting.folding import Folder
from ..rewriting.guards import put_under, runs_test
from ..rewriting.options import Range
from ..rewriting.transform import Request, Transform
from ..rewriting.versions import why_not_duplicated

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


@dataclass(frozen=True, kw_only=True)
class Split(Transform[Plan]):
    verb = "split"
    skips_fallbacks = True

    at: int | str | None = None
    """Cut after this many iterations, or where the index reaches the value that has this name."""
    isolate: bool = False
    """Give the iteration at the point `at` a loop of its own."""
    max_parts: Annotated[int, Range(2)] = 8
    """The largest number of loops that one loop may become."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.isolate and (self._given is None or self.max_parts < 3):
            raise ValueError("split: option 'isolate' needs 'at', and a 'max-parts' of at least 3")

    @property
    def _given(self) -> int | str | IndexExpr | None:
        return self.at

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if refusal := why_not_cuttable(loop):
            return refusal
        if loop.ranges[0].max_count <= 1:
            return Refusal("it has at most one iteration", is_obvious=self._given is None)
        if self._given is None:
            # Splitting an inner loop for a test puts a min and a max in its bounds. Cutting this
            # loop for those would only copy code, so look for tests alone in that case.
            waits = any(x.op in request.settled or _has_tests(x) for x in _inner_loops(loop.op))
            search = crossings_of_tests if waits else crossings
            reason = "no test, min or max in it changes its outcome at a loop-invariant point"
        elif isinstance(point := _point_of(loop, self._given), Refusal):
            return point
        else:
            search = partial(crossings_at, [point, point + 1] if self.isolate else [point])
            reason = "all of its iterations are on one side of the point"
        plan = _next_cut(_whole(loop), search) or Refusal(reason, is_obvious=self._given is None)
        if isinstance(plan, Refusal):
            return plan
        return why_body_must_stay(loop, 0) or why_not_duplicated(loop.op) or plan

    def describe(self, plan: Plan) -> str:
        if op := plan.crossing.op:
            what = "a bound" if is_loop(op) else "the outcome"
            return f"split where {what} of an {op_name(op)} changes"
        if isinstance(self.at, int):
            return f"split after {counted(self.at, 'iteration')}"
        return f"split at %{self.at.removeprefix('%')}" if self.at else "split at the given point"

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        """Skip the copies of inner loops, except innermost ones, so that a nest grows linearly."""
        copies = (x for op in made for x in _inner_loops(op) if x.body not in plan.inner_bodies)
        return [*made, *(x.op for x in copies if any(_inner_loops(x.op)))]

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        parts, pending, following = [plan.part], list[Part](), plan
        while True:
            if isinstance(following, Plan):
                head, tail = _apply(following, edit)
                place = next(k for k, x in enumerate(parts) if x.loop.op is following.part.loop.op)
                parts[place : place + 1] = head, tail
                # The main part is cut first, so that it is free of tests if the parts run out.
                main, other = (tail, head) if following.cut.is_tail_main else (head, tail)
                pending = [main, *pending, other]
            if not pending or len(parts) == self.max_parts:
                return [part.loop.op for part in parts]
            # Read the loop again, as cutting the part before it has replaced its inits.
            part = pending.pop(0)
            following = _next_cut(replace(part, loop=as_loop(part.loop.op)), plan.search)


@dataclass(frozen=True, kw_only=True)
class _SplitAtExpression(Split):
    point: IndexExpr

    @property
    def _given(self) -> IndexExpr:
        return self.point


def _point_of(loop: Loop, at: int | str | IndexExpr) -> IndexExpr | Refusal:
    (bounds,) = loop.ranges
    if isinstance(at, int):
        lower, step = (
            read_as(x, bounds.type, bounds.unsigned) for x in (bounds.lower, bounds.step)
        )
        return lower + step * at
    if isinstance(at, str):
        name = at.removeprefix("%")
        value = next((x for x in values_in_scope(loop.op) if x.name_hint == name), None)
        if value is None:
            return _no_value_named(name)
        return _point_of(loop, IndexExpr({value: 1}))
    for value in at.values():
        if not is_integer(value) or value not in values_in_scope(loop.op):
            return Refusal(f"{name_of(value, 'the point')} is not an integer from before the loop")
    if at.may_divide_by_zero:
        return Refusal("the point may divide by zero", kind="undefined")
    return at.substitute(lambda value: read_as(value, value.type, bounds.unsigned))


def _no_value_named(name: str) -> Refusal:
    stem, _, suffix = name.rpartition("_")
    if stem and suffix.isdigit():
        return Refusal(f"xDSL drops the suffix _{suffix} from %{name}, so rename that value")
    return Refusal(f"no value named %{name} is defined before the loop")


def _inner_loops(op: Operation) -> Iterator[Loop]:
    return filter(None, (loop_of(x) for x in walk(op) if x.regions and x is not op))


def _whole(loop: Loop) -> Part:
    return Part(loop, Ranges(loop.op).reachable_in(loop.ranges[0]))


def _has_tests(loop: Loop) -> bool:
    return not why_not_cuttable(loop) and isinstance(
        _next_cut(_whole(loop), crossings_of_tests), Plan
    )


def _next_cut(part: Part, search: Search) -> Plan | Refusal | None:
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
    return Plan(part, crossing, cut, needs_guard, search, {x.body for x in _inner_loops(loop.op)})


def _is_tail_main(loop: Loop, crossing: Crossing, known: Ranges) -> bool:
    """Guess whether the tail is the longer part. A part of constant length is taken to be short."""
    (bounds,), point = loop.ranges, known.exact(crossing.point)
    heads = [point - x for x in known.exact(bounds.lower, bounds).options("max")]
    tails = [x - point for x in known.exact(bounds.upper, bounds).options("min")]
    head, tail = ([x.offset for x in lengths if not x.terms] for lengths in (heads, tails))
    if head and tail:
        return min(head) < min(tail)
    return bool(head) if head or tail else crossing.prefers_tail


def _apply(plan: Plan, edit: Emitter) -> tuple[Part, Part]:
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


def split(
    loop: Loop | Operation,
    *,
    at: int | str | SSAValue | IndexExpr | None = None,
    isolate: bool = False,
    max_parts: int = 8,
) -> list[Loop]:
    """Cut the range of a loop into consecutive loops, and simplify each of them.

    By default, the loop is cut wherever a test on its index, a min or a max changes its outcome.
    A test, min or max that has the same outcome throughout a part is folded there:

        for %i = 0 to %n {               becomes    for %i = 0 to min(%n, %k) { a }
          if %i < %k { a } else { b }               for %i = max(0, %k) to %n { b }
        }

    Args:
        loop: The loop to split.
        at: The only place to cut. A number cuts after that many iterations. The name of a value,
            such as an outer induction variable, cuts where the index reaches that value. From
            Python, you can also pass the value itself or an `IndexExpr`.
        isolate: Give the iteration at the point `at` a loop of its own.
        max_parts: The largest number of loops that the loop may become.

    Returns:
        The parts, in the order in which they run.

    Raises:
        Refused: There is nowhere to cut, the loop is parallel, or there is another obstacle.
        ValueError: `at` is not positive, `max_parts` is too small, or `isolate` lacks `at`.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    if isinstance(at, SSAValue | IndexExpr):
        point = at if isinstance(at, IndexExpr) else IndexExpr({at: 1})
        transform = _SplitAtExpression(point=point, isolate=isolate, max_parts=max_parts)
    else:
        transform = Split(at=at, isolate=isolate, max_parts=max_parts)
    return list(map(as_loop, transform(loop)))
