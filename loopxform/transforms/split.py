"""Cuts the range of a loop into consecutive loops. See `docs/passes/split.md`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from xdsl.ir import Operation, SSAValue

from ..analysis.crossings import Crossing, crossings, is_invariant_in, ranges_in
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
from ..models import Loop
from ..models.ranges import Ranges
from ..models.registry import as_loop, is_loop, loops_around
from ..rewriting.cut_points import cut_at, exact_cut
from ..rewriting.cutting import Cut, why_not_cuttable
from ..rewriting.folding import Folder
from ..rewriting.guards import put_under, runs_test
from ..rewriting.options import Range
from ..rewriting.transform import Request, Transform
from ..rewriting.versions import why_not_duplicated


@dataclass(frozen=True)
class Part:
    loop: Loop
    indices: Interval
    """The values that the index of the whole loop can reach."""
    facts: Sequence[IndexExpr] = ()
    """Expressions that earlier cuts have shown not to be negative in any iteration."""


@dataclass(frozen=True)
class Plan:
    """One cut. The next can only be planned when this one has folded the tests that it decides."""

    part: Part
    crossing: Crossing
    cut: Cut
    needs_guard: bool
    """Whether the point may be poison, or may overflow, when the loop has no iterations."""
    points: Sequence[IndexExpr]
    """All the points that the user gave."""


@dataclass(frozen=True, kw_only=True)
class Split(Transform[Plan]):
    verb = "split"
    skips_fallbacks = True
    skips_copies = True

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
        points: list[IndexExpr] = []
        if self._given is not None:
            if isinstance(point := _point_of(loop, self._given), Refusal):
                return point
            points = [point, point + 1] if self.isolate else [point]
        plan = _next_cut(Part(loop, Ranges(loop.op).reachable_in(loop.ranges[0])), points)
        return plan if isinstance(plan, Refusal) else why_not_duplicated(loop.op) or plan

    def describe(self, plan: Plan) -> str:
        if op := plan.crossing.op:
            what = "a bound" if is_loop(op) else "the outcome"
            return f"split where {what} of an {op_name(op)} changes"
        if isinstance(self.at, int):
            return f"split after {counted(self.at, 'iteration')}"
        return f"split at %{self.at.removeprefix('%')}" if self.at else "split at the given point"

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        """The loops around the parts are not split for the mins and maxes in the new bounds."""
        return [*made, *(loop.op for loop in loops_around(made[0]))]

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
            following = _next_cut(replace(part, loop=as_loop(part.loop.op)), plan.points)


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
            return Refusal(f"no value named %{name} is defined before the loop")
        return _point_of(loop, IndexExpr({value: 1}))
    for value in at.values():
        if not is_integer(value) or value not in values_in_scope(loop.op):
            return Refusal(f"{name_of(value, 'the point')} is not an integer from before the loop")
    if at.may_divide_by_zero:
        return Refusal("the point may divide by zero", kind="undefined")
    return at.substitute(lambda value: read_as(value, value.type, bounds.unsigned))


def _next_cut(part: Part, points: Sequence[IndexExpr]) -> Plan | Refusal:
    """Plan a cut at the first of `points` that is inside the range, or else at a crossing."""
    loop, refusal = part.loop, None
    if loop.ranges[0].max_count <= 1:
        return Refusal("it has at most one iteration", is_obvious=not points)
    index = IndexExpr.of(loop.induction_variable)
    for crossing in _inside(part, [Crossing(x, index - x) for x in points] or crossings(loop)):
        if isinstance(found := _plan_cut(part, crossing, points), Plan):
            return found
        refusal = refusal or found
    if points:
        return refusal or Refusal("all of its iterations are on one side of the point")
    reason = "no test, min or max in it changes its outcome at a loop-invariant point"
    return refusal or Refusal(reason, is_obvious=True)


def _inside(part: Part, found: Iterable[Crossing]) -> Iterator[Crossing]:
    """Yield the crossings that may have iterations on both sides."""
    written, known = ranges_in(part.loop, is_invariant_in(part.loop)), ranges_in(part.loop)
    written.assume(part.facts)
    known.assume([fact.substitute(known.exact) for fact in part.facts])
    for crossing in found:
        signs = written.interval(crossing.past).narrowed(known.interval(known.exact(crossing.past)))
        if signs.least < 0 <= signs.most:
            yield crossing


def _plan_cut(part: Part, crossing: Crossing, points: Sequence[IndexExpr]) -> Plan | Refusal | None:
    """Return None if the step leaves no iteration on one side of the crossing."""
    loop, point = part.loop, crossing.point
    before, inside = Ranges(loop.op, loop.ranges[0].unsigned), ranges_in(loop)

    def doubtful(trusted: set[SSAValue]) -> SSAValue | None:
        return next((x for x in point.values() if may_be_poison(x, trusted)), None)

    needs_guard = doubtful(defined_if_reached(loop)) is not None
    if needs_guard and crossing.op and (value := doubtful(defined_if_run(loop))):
        return Refusal(
            f"{name_of(value, 'the point')} may be poison, and the loop is not sure to branch on"
            f" it; {NOUNDEF} on the function argument would rule that out",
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
    return Plan(part, crossing, cut, needs_guard, points)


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
    Each test, min and max that a part's range decides is folded:

        for %i = 0 to %n {               becomes    for %i = 0 to min(%n, %k) { a }
          if %i < %k { a } else { b }               for %i = max(0, %k) to %n { b }
        }

    Args:
        loop: The loop to split.
        at: Cut only here. A number counts iterations. Anything else is the index at which the
            second part starts: the name of a value, such as an outer induction variable, or from
            Python also a value or an `IndexExpr`.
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
