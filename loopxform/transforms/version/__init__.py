"""Puts nests under a run-time test of overlap or of size. See `docs/passes/version-loops.md`.

pairs.py          which pairs of buffers to test
overlap_test.py   the ops of the test for overlap
size_test.py      for `min_trips`: the test of trip counts
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

from xdsl.ir import Block, Operation

from ...analysis.memory.aliasing import Pairs
from ...analysis.memory.effects import ALLOCATIONS, may_not_return, own_effects
from ...analysis.memory.tested import tested_pairs
from ...ir.builder import Emitter
from ...ir.editing import move_ops
from ...ir.effects import is_effect_free
from ...ir.names import counted, name_of
from ...ir.refusal import Refusal
from ...ir.traversal import free_values, ops_from, walk
from ...models import Loop, loop_of
from ...models.branches import is_in_fallback
from ...models.registry import as_loop, loops_around
from ...rewriting.options import as_tuple
from ...rewriting.tracking import current_op
from ...rewriting.transform import Refused, Request, Transform
from ...rewriting.versions import keep_fallback, why_not_duplicated
from .overlap_test import OverlapTest
from .pairs import can_test, pairs_for_fusion, pairs_for_nest
from .size_test import SizeTest

MOST_PAIRS, MOST_NESTS, MOST_OPS = 32, 16, 2000
"""Limits on the pairs and on the nests under one test, and on the ops of one nest."""


@dataclass
class Plan:
    nests: list[Operation]
    pairs: Pairs
    between: list[Operation] = field(default_factory=list[Operation])
    """The ops between the nests, which move before the branch."""


@dataclass(frozen=True, kw_only=True)
class Version(Transform[Plan | SizeTest]):
    verb = "versioned"
    skips_fallbacks = True

    all_pairs: bool = False
    """Test every pair of buffers of which one is written, even if it blocks no transform yet."""
    min_trips: int | Sequence[int] | None = None
    """Instead of overlap, test that the loops of the nest have at least these trip counts."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.all_pairs and self.min_trips:
            raise ValueError(
                "version-loops: options 'all-pairs' and 'min-trips' exclude each other"
            )

    def plan(self, loop: Loop, request: Request) -> Plan | SizeTest | Refusal:
        if is_in_fallback(loop.op):
            return Refusal("it is the fallback of a versioned nest", is_obvious=True)
        if not request.is_chosen and loops_around(loop.op):
            return Refusal("it is not the outermost loop of its nest", is_obvious=True)
        if self.min_trips:
            return _why_not_copied(loop.op) or SizeTest.plan(loop.op, as_tuple(self.min_trips))
        if not request.is_chosen and tested_pairs(loop.op):
            return Refusal("it is already versioned", is_obvious=True)
        if refusal := _why_not_copied(loop.op):
            return refusal
        own = pairs_for_nest(loop.op, self.all_pairs)
        plan = Plan([loop.op], {} if isinstance(own, Refusal) else own)
        if len(plan.pairs) > MOST_PAIRS:
            reason = f"it needs {len(plan.pairs)} pairs of buffers tested, and the limit is"
            return Refusal(f"{reason} {MOST_PAIRS}", kind="limit")
        self._extend(plan, request)
        return own if isinstance(own, Refusal) and not plan.pairs else plan

    def _extend(self, plan: Plan, request: Request) -> None:
        """Add the nests that follow, for as long as each gains from the test."""
        fusable = plan.nests.copy()
        for between, nest in _row_after(plan.nests[0]):
            if (request.is_chosen and nest not in request.chosen) or _why_not_copied(nest):
                return
            shared = pairs_for_fusion(fusable, nest, shift=self.all_pairs)
            if shared is None and not plan.pairs:
                return
            own = pairs_for_nest(nest, self.all_pairs)
            if isinstance(own, Refusal) and shared is None:
                return
            pairs = plan.pairs | (shared or {}) | ({} if isinstance(own, Refusal) else own)
            # Later passes trust each pair in all the nests, not only in the one that needs it.
            if len(pairs) > MOST_PAIRS or not can_test(pairs, [*plan.nests, nest]):
                return
            fusable = [nest] if shared is None else [*fusable, nest]
            plan.nests, plan.pairs = [*plan.nests, nest], pairs
            plan.between += between

    def describe(self, plan: Plan | SizeTest) -> str:
        if isinstance(plan, SizeTest):
            return f"versioned on whether {plan.description}"
        names = ([name_of(x.value, "an unnamed buffer") for x in y] for y in plan.pairs.values())
        pairs = (
            f"{a} and {'itself' if len(key) == 1 else b}"
            for key, (a, b) in zip(plan.pairs, names, strict=True)
        )
        return f"versioned {counted(len(plan.nests), 'nest')} on the overlap of {', '.join(pairs)}"

    def rewrite(self, plan: Plan | SizeTest, edit: Emitter) -> Sequence[Operation]:
        if isinstance(plan, SizeTest):
            keep_fallback(edit, plan.emit(edit), [plan.root])
            return [plan.root]
        for nest in plan.nests[1:]:
            edit.watch(nest)
        buffers = (buffer for pair in plan.pairs.values() for buffer in pair)
        entry = next(cast(Block, x.value.owner) for x in buffers if x.kind == "argument")
        with OverlapTest(edit.rewriter, entry) as test:
            are_apart = test.are_apart(plan.pairs.values())
            move_ops(edit.rewriter, plan.between, edit.point)
            keep_fallback(edit, are_apart, plan.nests)
        return plan.nests

    def settles(self, plan: Plan | SizeTest, made: Sequence[Operation]) -> Iterable[Operation]:
        return (op for nest in made for op in walk(nest) if op.regions)


def _why_not_copied(nest: Operation) -> Refusal | None:
    if (size := sum(1 for _ in walk(nest))) > MOST_OPS:
        return Refusal(f"the nest has {size:,} ops, and the limit is {MOST_OPS:,}", kind="limit")
    return why_not_duplicated(nest)


def _row_after(first: Operation) -> Iterator[tuple[list[Operation], Operation]]:
    """Yield the nests that follow `first`, each with the ops before it, which can all move up."""
    nests, between, op = [first], list[Operation](), first
    while (op := op.next_op) and len(nests) < MOST_NESTS:
        if any(value.owner in nests for value in free_values(op)):
            return
        if loop_of(op):
            # An op that traps must not overtake a nest that ends the program.
            if between and any(map(may_not_return, nests)):
                return
            yield between, op
            nests, between = [*nests, op], []
        elif _is_harmless(op):
            between.append(op)
        else:
            return


def _is_harmless(op: Operation) -> bool:
    # An op that xDSL calls pure may still read through a memref that it is given.
    return not op.regions and (is_effect_free(op) or op.name in ALLOCATIONS) and not own_effects(op)


def version_loops(
    loop: Loop | Operation,
    last: Loop | Operation | None = None,
    *,
    all_pairs: bool = False,
    min_trips: int | Sequence[int] | None = None,
) -> list[Loop]:
    """Put a nest under a run-time test that its buffers do not overlap, and keep a copy of it.

    Later transforms know that the buffers are apart in the first version, and skip the copy:

        for %i { %B[%i] = %A[%i] }    becomes    if %A and %B are apart {
                                                   for %i { %B[%i] = %A[%i] }
                                                 } else { for %i_fallback { ... } }

    Args:
        loop: The outermost loop of the nest.
        last: A later loop in the same block. The nests up to it go under the same test, for as long
            as each gains from it and only ops without effects are between them.
        all_pairs: Test every pair of buffers of which one is written. By default, only the pairs
            that keep a transform from applying are tested.
        min_trips: Test trip counts instead of overlap. This gives the least trip count for each
            induction variable of the nest, in printed order, and 1 for one that is not tested.

    Returns:
        The outermost loop of each nest that is now under the test.

    Raises:
        Refused: No pair needs a test, a pair cannot be tested, or there are more than 32 pairs.
            With `min_trips`, a trip count needs no test or cannot be computed before the nest.
        ValueError: Both `all_pairs` and `min_trips` are given.
        LoopIsGone: An earlier transform has replaced one of the loops.
    """
    op = current_op(loop)
    end = op if last is None else current_op(last)
    if (chosen := ops_from(op, end))[-1] is not end:
        raise Refused("the last loop must come after the first in the same block", [end])
    return list(
        map(
            as_loop,
            Version(all_pairs=all_pairs, min_trips=min_trips).run(op, Request(chosen=chosen))[1],
        )
    )
