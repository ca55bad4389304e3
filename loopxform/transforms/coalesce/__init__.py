"""Merges a nest of loops into one loop. See `docs/passes/coalesce.md`.

To follow a plain merge, read `rectangular.py` and then `merge.py`.

Deciding, which changes nothing:
    search.py        picks one of the next three, and finds the option that would merge more
    rectangular.py   nests that become one counted loop; this applies the carried-value guard
    irregular.py     nests that become one scf.while
    parallel.py      parallel loops, with their rewrite
    rules.py         what the options and the loops' attributes allow
    plan.py          the result, a `MergePlan`

Rewriting:
    merge.py         builds the merged loop
    body.py          moves the ops of the nest into its body, with guards if the nest is imperfect
    position.py      what `body.py` asks: when does each of the old loops start and end?
    indices.py       answers that from a counter, and computes the old indices
    stepping.py      answers that from loop-carried values, for an scf.while
    merged_slots.py  the loop-carried values of the merged loop
    linear.py        replaces uses such as `i * M + j` by the counter, with `polynomial.py`
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, overload

from xdsl.ir import Operation

from ...analysis.builder_choice import leaves_affine
from ...ir.builder import Emitter
from ...ir.refusal import Refusal
from ...models import Loop, loop_of
from ...models.registry import as_loop_or_op, is_loop
from ...rewriting.transform import Request, Transform
from .merge import merge
from .parallel import collapse
from .plan import MergePlan
from .rules import Attributes, Rules
from .search import find_band, with_advice

Indices: TypeAlias = Literal["divide", "count"]


@dataclass(frozen=True, kw_only=True)
class Coalesce(Transform[MergePlan]):
    verb = "merged"

    depth: int | None = None
    """Merge only this many of the outermost loops of a band."""
    imperfect: bool = False
    """Also merge nests with effects between the loops, or with carried values."""
    irregular: bool = False
    """As `imperfect`, and also merge siblings, bounds that vary, and loops of several dialects."""
    indices: Indices = "divide"
    """Get the indices back by division, or keep them as counters."""
    attributes: Attributes = "equal"
    """Whose attributes the merged loop keeps. With `equal`, all loops need the same."""

    def plan(self, loop: Loop, request: Request) -> MergePlan | Refusal:
        imperfect, counts = self.imperfect or self.irregular, self.indices == "count"
        rules = Rules(self.depth, imperfect, self.irregular, counts, self.attributes, request)
        found = find_band(loop, rules)
        return with_advice(found, loop, rules) if request.is_explained else found

    def plan_op(self, op: Operation, request: Request) -> MergePlan | Refusal:
        found = super().plan_op(op, request)
        if isinstance(found, MergePlan) or not found.is_obvious or not is_loop(op):
            return found
        if loop_of(op) is None:
            return Refusal(f"{found.reason}; try while-to-for first")
        # The remark on a loop around it says why the nest ends here.
        return found if _is_in_a_loop(op) else Refusal(found.reason)

    def describe(self, plan: MergePlan) -> str:
        is_parallel = plan.loops[0].is_parallel
        text = f"merged {len(plan.loops)} {'parallel dimensions' if is_parallel else 'loops'}"
        if plan.builder is None:
            text += " into an scf.while"
        elif leaves_affine(plan.builder):
            kind = "scf.parallel" if is_parallel else "scf.for"
            text += f" into an {kind}, which leaves the affine dialect"
        return f"{text}; stopped there: {plan.end.reason}" if plan.end else text

    def rewrite(self, plan: MergePlan, edit: Emitter) -> Sequence[Operation]:
        return [(collapse if plan.loops[0].is_parallel else merge)(plan, edit)]

    def settles(self, plan: MergePlan, made: Sequence[Operation]) -> Iterable[Operation]:
        # Without a depth, the merged loop may become part of another band.
        return [*made, *(loop.op for loop in plan.beyond_depth)] if self.depth else ()


def _is_in_a_loop(op: Operation) -> bool:
    parent = op.parent_op()
    return parent is not None and (is_loop(parent) or _is_in_a_loop(parent))


@overload
def coalesce(
    loop: Loop | Operation,
    *,
    depth: int | None = None,
    imperfect: bool = False,
    irregular: Literal[False] = False,
    indices: Indices = "divide",
    attributes: Attributes = "equal",
    tag: str | None = None,
) -> Loop: ...


@overload
def coalesce(
    loop: Loop | Operation,
    *,
    depth: int | None = None,
    imperfect: bool = False,
    irregular: bool,
    indices: Indices = "divide",
    attributes: Attributes = "equal",
    tag: str | None = None,
) -> Loop | Operation: ...


def coalesce(
    loop: Loop | Operation,
    *,
    depth: int | None = None,
    imperfect: bool = False,
    irregular: bool = False,
    indices: Indices = "divide",
    attributes: Attributes = "equal",
    tag: str | None = None,
) -> Loop | Operation:
    """Merge the band that starts at `loop`. A while loop, which `irregular` may give, is an op.

    The attribute `tag` is no hint, and blocks nothing.
    """
    transform = Coalesce(
        depth=depth,
        imperfect=imperfect,
        irregular=irregular,
        indices=indices,
        attributes=attributes,
    )
    return as_loop_or_op(transform(loop, tag=tag)[0])
