"""Merges a nest of loops into one loop. See `docs/passes/coalesce.md`.

The loops that are merged together are called a *band*. A loop's *level* is its position in the
band, with 0 for the outermost. To follow the merge of a perfect nest, read `rectangular.py` and
then `merge.py`.

These files decide what to merge, and do not change the IR:
    search.py        chooses among the next three, and finds the option that would merge more
    rectangular.py   nests that become one counted loop; this applies the carried-value guard
    irregular.py     nests that become one scf.while
    parallel.py      parallel loops; this file also has their rewrite
    rules.py         what the options and the loops' attributes allow
    plan.py          the result, a `MergePlan`

These files rewrite the IR:
    merge.py         builds the merged loop
    chunks.py        builds the merged loop for the `chunk` option
    body.py          moves the ops of the nest into its body, with conditionals if it is imperfect
    position.py      the interface that tells `body.py` when each of the old loops starts and ends
    indices.py       implements it for a counted loop, and computes the old indices
    stepping.py      implements it for an scf.while
    merged_slots.py  the loop-carried values of the merged loop
    linear.py        replaces `i * M + j` and the like with the new induction variable
    polynomial.py    the arithmetic that `linear.py` needs
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, overload

from xdsl.ir import Operation

from ...analysis.builder_choice import leaves_affine
from ...ir.builder import Emitter
from ...ir.names import counted
from ...ir.refusal import Refusal
from ...models import Loop, loop_of
from ...models.registry import as_loop_or_op, is_loop
from ...rewriting.transform import Request, Transform
from .chunks import collapse_in_chunks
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
    """Also merge nests with side effects between the loops, or with carried values."""
    irregular: bool = False
    """Implies `imperfect`. Also merge sibling loops, varying bounds and mixed dialects."""
    indices: Indices = "divide"
    """Whether to compute the old indices by division, or to keep them in iter_args."""
    attributes: Attributes = "equal"
    """Whose attributes the merged loop keeps. With `equal`, all loops must have the same ones."""
    chunk: int | None = None
    """Merge only parallel loops, into one that runs over chunks of this many iterations."""

    def plan(self, loop: Loop, request: Request) -> MergePlan | Refusal:
        imperfect, counts = self.imperfect or self.irregular, self.indices == "count"
        rules = Rules(
            self.depth, imperfect, self.irregular, counts, self.attributes, request, self.chunk
        )
        found = find_band(loop, rules)
        return with_advice(found, loop, rules) if request.is_explained else found

    def plan_op(self, op: Operation, request: Request) -> MergePlan | Refusal:
        found = super().plan_op(op, request)
        if isinstance(found, MergePlan) or not found.is_obvious or not is_loop(op):
            return found
        if loop_of(op) is None:
            return Refusal(f"{found.reason}; try while-to-for first")
        # An inner loop needs no remark: the one on the outer loop says why the band ends.
        return found if _is_in_a_loop(op) else Refusal(found.reason)

    def describe(self, plan: MergePlan) -> str:
        is_parallel = plan.loops[0].is_parallel
        text = f"merged {len(plan.loops)} {'parallel dimensions' if is_parallel else 'loops'}"
        if plan.chunk:
            text += f" in chunks of {counted(plan.chunk, 'iteration')}"
        if plan.builder is None:
            text += " into an scf.while"
        elif leaves_affine(plan.builder):
            kind = "scf.parallel" if is_parallel else "scf.for"
            text += f" into an {kind}, which leaves the affine dialect"
        return f"{text}; stopped there: {plan.end.reason}" if plan.end else text

    def rewrite(self, plan: MergePlan, edit: Emitter) -> Sequence[Operation]:
        if plan.chunk:
            return collapse_in_chunks(plan, edit)
        return [(collapse if plan.loops[0].is_parallel else merge)(plan, edit)]

    def settles(self, plan: MergePlan, made: Sequence[Operation]) -> Iterable[Operation]:
        if not self.depth and not self.chunk:
            # The merged loop may become part of another band.
            return ()
        return [*made, *(loop.op for loop in plan.beyond_depth)]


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
    chunk: int | None = None,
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
    chunk: int | None = None,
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
    chunk: int | None = None,
    tag: str | None = None,
) -> Loop | Operation:
    """Merge the nest that starts at `loop` into one loop, with the iterations in the same order.

        for %i = 0 to 4 {               for %i_j = 0 to 32 {
          for %j = 0 to 8 {               %i = %i_j / 8
            use(%i, %j)         ->        %j = %i_j % 8
          }                               use(%i, %j)
        }                               }

    By default, the nest must be perfect, its inner bounds must not depend on its outer loops, and
    its iter_args must pass straight through all its loops.

    Args:
        loop: The outermost loop to merge.
        depth: Merge only this many of the outermost loops. By default, merge as many as possible.
        imperfect: Also merge nests with side effects between the loops, and nests whose iter_args
            do not pass straight through.
        irregular: Implies `imperfect`. Also merge sibling loops, loops whose bounds depend on outer
            loops, and nests that mix dialects. The result is usually an `scf.while`.
        indices: "divide" computes the old indices by division. "count" keeps them in iter_args.
        attributes: "equal" requires all loops to have the same attributes. "innermost",
            "outermost" and "none" let them differ, and say whose are kept.
        chunk: Make each iteration of a merged parallel loop run this many iterations of the nest,
            in plain inner loops that can be vectorized. A sequential nest is then declined.
        tag: The name of an attribute to ignore when the attributes of the loops are compared.

    Returns:
        The merged loop. An `scf.while` has no bounds, so it is returned as an op, not as a `Loop`.

    Raises:
        Refused: No inner loop can be merged with `loop`, or the nest carries a value.
        ValueError: An option has a value that it cannot have.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    transform = Coalesce(
        depth=depth,
        imperfect=imperfect,
        irregular=irregular,
        indices=indices,
        attributes=attributes,
        chunk=chunk,
    )
    return as_loop_or_op(transform(loop, tag=tag)[0])
