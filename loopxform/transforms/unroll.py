"""Unrolls a loop, fully or by a factor. See `docs/passes/unroll.md`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from ..ir.builder import Emitter
from ..ir.editing import replace_values
from ..ir.expressions import Index, IndexExpr
from ..ir.mlir_traits import is_isolated
from ..ir.names import counted
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..ir.views import is_memref
from ..models import Loop, loop_of
from ..models.registry import as_loop, builder_of, is_loop, loops_around
from ..rewriting.building import copy_body, index_for, move_body, why_body_must_stay
from ..rewriting.cutting import Cut, cut_whole_groups, why_not_cuttable
from ..rewriting.factors import WithFactor, factor_of
from ..rewriting.guards import if_runs
from ..rewriting.transform import Request

MOST_OPS = 100_000


@dataclass(frozen=True)
class Plan:
    loop: Loop
    copies: int
    cut: Cut | None
    """The split into the unrolled loop and the remainder, or None to unroll fully."""
    around: tuple[Operation, ...]


@dataclass(frozen=True, kw_only=True)
class Unroll(WithFactor[Plan]):
    verb = "unrolled"
    skips_fallbacks = True

    factor: int | None = None
    """How many iterations become one. Without it, a loop with a constant trip count is removed."""
    max_trips: int = 64
    """The largest trip count that is unrolled fully when `factor` is not given."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if not request.is_chosen and any(map(is_loop, walk(loop.body))):
            return Refusal("it is not innermost", is_obvious=True)
        if refusal := why_not_cuttable(loop):
            return refusal
        (bounds,), count = loop.ranges, loop.ranges[0].count_if_run
        is_full = count is not None and count <= (self.factor or self.max_trips)
        if not is_full and (refusal := self._why_not_partly(loop)):
            return refusal
        if (size := self._size(loop.op, loop.op, request)) > MOST_OPS:
            return Refusal(
                f"the result would have {size:,} ops, and the limit is {MOST_OPS:,}", kind="limit"
            )
        around = tuple(outer.op for outer in loops_around(loop.op))
        if is_full:
            return why_body_must_stay(loop, bounds.lower) or Plan(loop, count or 0, None, around)
        cut = cut_whole_groups(loop, self.factor or 1)
        return cut if isinstance(cut, Refusal) else Plan(loop, self.factor or 1, cut, around)

    def _why_not_partly(self, loop: Loop) -> Refusal | None:
        (bounds,), count = loop.ranges, loop.ranges[0].count_if_run
        if self.factor is None and count is None:
            return Refusal("its trip count is not a constant; use factor=N to unroll it partially")
        if self.factor is None:
            return Refusal(
                f"it has {count:,} iterations, and max-trips is {self.max_trips}", kind="limit"
            )
        if self.factor == 1:
            return Refusal("a factor of 1 changes nothing", is_obvious=True)
        if bounds.max_count < self.factor:
            return Refusal(f"it has fewer than {self.factor} iterations")
        return None

    def _size(self, op: Operation, root: Operation, request: Request) -> int:
        """Return the number of ops in `op` once `root` and the selected loops are unrolled."""
        inside = (x for region in op.regions for block in region.blocks for x in block.ops)
        size = sum(self._size(x, root, request) for x in inside)
        loop = loop_of(op) if op is root or op in request.chosen else None
        if loop is None or why_not_cuttable(loop):
            return 1 + size
        most, factor = loop.ranges[0].max_count, factor_of(op, request.factor_from) or self.factor
        if factor is None:
            return size * (most if most <= self.max_trips else 1)
        return size * min(most, factor + 1)

    def describe(self, plan: Plan) -> str:
        if plan.cut is None:
            return f"fully unrolled {counted(plan.copies, 'iteration')}"
        remainder = ", with a remainder" if plan.cut.tail else ""
        return f"unrolled by {plan.copies}{remainder}{plan.cut.remark}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        loop, (bounds,) = plan.loop, plan.loop.ranges

        def group(inside: Emitter, like: Loop, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
            first, *carried = arguments
            for copy in range(plan.copies):
                body = move_body if copy == plan.copies - 1 else copy_body
                carried = body(
                    inside, like, [index_after(inside, edit, loop, first, copy), *carried]
                )
            # If the copies swap buffers back, use the buffers directly, so later passes know them.
            for slot, iter_arg, yielded in zip(like.slots, arguments[1:], carried, strict=True):
                if yielded is iter_arg and is_memref(iter_arg) and not is_isolated(loop.op):
                    replace_values(inside.rewriter, {iter_arg: slot.init})
            return carried

        def all_iterations(inside: Emitter) -> Sequence[SSAValue]:
            carried = loop.inits
            for copy in range(plan.copies):
                index = index_after(inside, edit, loop, bounds.lower, copy, bounds.offsets_fit)
                carried = copy_body(inside, loop, [index, *carried])
            return carried

        if plan.cut:
            return plan.cut.apply(edit, group)
        edit.reuse(bounds.lower, bounds.upper, bounds.step)
        edit.replace(loop.op, if_runs(edit, loop, all_iterations) if plan.copies else loop.inits)
        return []

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        # The enclosing loops may be innermost now, but only those of the input are unrolled.
        return [*made, *plan.around]


def index_after(
    inside: Emitter,
    before: Emitter,
    loop: Loop,
    first: Index,
    iterations: int,
    offset_fits: bool = True,
) -> SSAValue:
    """Emit the induction variable `iterations` steps after `first`. That iteration must exist."""
    (bounds,), builder = loop.ranges, builder_of(loop.op)
    if builder and builder.is_affine:
        return index_for(inside, loop, IndexExpr.of(bounds.step) * iterations + first)
    ints, offset = inside.ints(bounds.type), before.ints(bounds.type).mul(bounds.step, iterations)
    return ints.value(ints.add(ints.evaluate(first), offset, offset_fits and not bounds.unsigned))


def unroll(
    loop: Loop | Operation,
    *,
    factor: int | None = None,
    max_trips: int = 64,
    factor_from: str | None = None,
) -> list[Loop]:
    """Unroll a loop, fully or by a factor.

    With a factor of 2:

        for %i = 0 to 7 { f(%i) }    becomes    for %i = 0 to 6 step 2 { f(%i); f(%i + 1) }
                                                f(6)

    Args:
        loop: The loop to unroll. It need not be innermost.
        factor: How many iterations become one. Without it, the trip count must be a constant, and
            the loop is unrolled fully.
        max_trips: The largest trip count that is unrolled fully when `factor` is not given.
        factor_from: The name of an attribute of the loop that holds the factor, instead of
            `factor`. A loop without it is declined, and the new loops do not have it.

    Returns:
        The unrolled loop, followed by the remainder loop if there is one. The list is empty if the
        loop was unrolled fully.

    Raises:
        Refused: The loop is parallel, the result would be too large, or there is another obstacle.
        ValueError: The factor or `max_trips` is not a positive integer.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return list(
        map(as_loop, Unroll(factor=factor, max_trips=max_trips, factor_from=factor_from)(loop))
    )
