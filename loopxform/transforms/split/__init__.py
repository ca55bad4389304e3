"""Cuts the range of a loop into consecutive loops. See `docs/passes/split.md`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

from xdsl.ir import Operation, SSAValue

from ...analysis.crossings import (
    crossings,
    crossings_at,
    crossings_of_accesses,
    crossings_of_tests,
)
from ...ir.arithmetic import read_as
from ...ir.builder import Emitter
from ...ir.expressions import IndexExpr
from ...ir.integers import is_integer
from ...ir.mlir_traits import values_in_scope
from ...ir.names import counted, name_of, op_name
from ...ir.refusal import Refusal
from ...models import Loop
from ...models.registry import as_loop, is_loop
from ...rewriting.building import why_body_must_stay
from ...rewriting.cutting import why_not_cuttable
from ...rewriting.options import Range
from ...rewriting.transform import Request, Transform
from ...rewriting.versions import why_not_duplicated
from .cuts import Part, Plan, apply_cut, has_tests, inner_loops, next_cut, whole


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
    dependences: bool = False
    """Isolate each iteration in which a varying and a loop-invariant subscript are equal."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.isolate and (self._given is None or self.max_parts < 3):
            raise ValueError("split: option 'isolate' needs 'at', and a 'max-parts' of at least 3")
        if self.dependences and self._given is not None:
            raise ValueError("split: options 'at' and 'dependences' cannot be given together")

    @property
    def _given(self) -> int | str | IndexExpr | None:
        return self.at

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if refusal := why_not_cuttable(loop):
            return refusal
        if loop.ranges[0].max_count <= 1:
            return Refusal("it has at most one iteration", is_obvious=self._given is None)
        if self.dependences:
            search = crossings_of_accesses
            reason = "no two accesses in it meet in just one of its iterations"
        elif self._given is None:
            # Splitting an inner loop for a test puts a min and a max in its bounds. Cutting this
            # loop for those would only copy code, so look for tests alone in that case.
            waits = any(x.op in request.settled or has_tests(x) for x in inner_loops(loop.op))
            search = crossings_of_tests if waits else crossings
            reason = "no test, min or max in it changes its outcome at a loop-invariant point"
        elif isinstance(point := _point_of(loop, self._given), Refusal):
            return point
        else:
            search = partial(crossings_at, [point, point + 1] if self.isolate else [point])
            reason = "all of its iterations are on one side of the point"
        plan = next_cut(whole(loop), search) or Refusal(reason, is_obvious=self._given is None)
        if isinstance(plan, Refusal):
            return plan
        return why_body_must_stay(loop, 0) or why_not_duplicated(loop.op) or plan

    def describe(self, plan: Plan) -> str:
        if self.dependences:
            return "split around an iteration in which two accesses meet"
        if op := plan.crossing.op:
            what = "a bound" if is_loop(op) else "the outcome"
            return f"split where {what} of an {op_name(op)} changes"
        if isinstance(self.at, int):
            return f"split after {counted(self.at, 'iteration')}"
        return f"split at %{self.at.removeprefix('%')}" if self.at else "split at the given point"

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        """Skip the copies of inner loops, except innermost ones, so that a nest grows linearly."""
        copies = (x for op in made for x in inner_loops(op) if x.body not in plan.inner_bodies)
        return [*made, *(x.op for x in copies if any(inner_loops(x.op)))]

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        parts, pending, following = [plan.part], list[Part](), plan
        while True:
            if isinstance(following, Plan):
                head, tail = apply_cut(following, edit)
                place = next(k for k, x in enumerate(parts) if x.loop.op is following.part.loop.op)
                parts[place : place + 1] = head, tail
                # The main part is cut first, so that it is free of tests if the parts run out.
                main, other = (tail, head) if following.cut.is_tail_main else (head, tail)
                pending = [main, *pending, other]
            if not pending or len(parts) == self.max_parts:
                return [part.loop.op for part in parts]
            # Read the loop again, as cutting the part before it has replaced its inits.
            part = pending.pop(0)
            following = next_cut(replace(part, loop=as_loop(part.loop.op)), plan.search)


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


def split(
    loop: Loop | Operation,
    *,
    at: int | str | SSAValue | IndexExpr | None = None,
    isolate: bool = False,
    max_parts: int = 8,
    dependences: bool = False,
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
        dependences: Cut around each iteration in which a subscript that moves with the index
            equals a loop-invariant subscript of the same memref, if either access is a store.

    Returns:
        The parts, in the order in which they run.

    Raises:
        Refused: There is nowhere to cut, the loop is parallel, or there is another obstacle.
        ValueError: `at` is not positive, `max_parts` is too small, `isolate` lacks `at`, or both
            `at` and `dependences` are given.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    if isinstance(at, SSAValue | IndexExpr):
        point = at if isinstance(at, IndexExpr) else IndexExpr({at: 1})
        make = partial(_SplitAtExpression, point=point)
    else:
        make = partial(Split, at=at)
    transform = make(isolate=isolate, max_parts=max_parts, dependences=dependences)
    return list(map(as_loop, transform(loop)))
