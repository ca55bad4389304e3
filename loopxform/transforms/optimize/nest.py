"""Applies transforms to a nest and records them as *steps*, which can be replayed on a copy."""

from collections.abc import Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from ...ir.refusal import Refusal
from ...ir.traversal import free_values, walk
from ...models.registry import is_loop
from ...rewriting.applying import Observer, apply_transform
from ...rewriting.tracking import LoopMap, Rewritten
from ...rewriting.transform import Request, Transform


@dataclass(frozen=True)
class Application:
    transform: Transform[Any]
    position: int
    """The position of the transformed loop among the nest's loops at that step, in printed order.
    """
    partners: Sequence[int] = ()
    """The positions of further loops that are selected, such as those to fuse with."""


def outermost(ops: Iterable[Operation]) -> list[Operation]:
    """Return those of `ops`, which are in printed order, that are not inside another of them."""
    found: list[Operation] = []
    for op in ops:
        if not found or not found[-1].is_ancestor(op):
            found.append(op)
    return found


class Nest(Observer):
    """A loop and whatever transforms turn it into, identified by the ops before and after it."""

    def __init__(self, ops: Sequence[Operation], rewriter: PatternRewriter) -> None:
        assert ops[0].parent is not None
        self.block, self._before, self._after = ops[0].parent, ops[0].prev_op, ops[-1].next_op
        self._rewriter = rewriter
        self.steps: list[Application] = []
        """The steps that have changed the nest."""
        self.gain = 1.0
        """The speedup that the cost model expects from the steps."""
        self.cycles = 0.0
        """The cycles that the cost model expects the nest to take after the steps."""
        self.refusal: Refusal | None = None
        """The reason for the first step that was refused."""
        self.least_counts: dict[Hashable, int] = {}
        """The trip counts that the steps assume of run-time sizes, as `size_of` names those."""
        self.followed = LoopMap[object]()
        """The loops that the search has marked, so that it can find their copies after a transform.
        """

    def ops(self) -> Iterator[Operation]:
        op = self._before.next_op if self._before else self.block.first_op
        while op is not None and op is not self._after:
            yield op
            op = op.next_op

    def loops(self) -> list[Operation]:
        return [nested for op in self.ops() for nested in walk(op) if is_loop(nested)]

    def outermost_loops(self) -> list[Operation]:
        return outermost(self.loops())

    def apply(self, transform: Transform[Any], loop: Operation, *partners: Operation) -> bool:
        """Apply `transform` to these loops as its pass would. Return whether the IR changed."""
        position, *others = map(self.loops().index, (loop, *partners))
        step, request = (
            Application(transform, position, others),
            Request(chosen=partners, is_explained=False),
        )
        self._rewriter.operation_removal_handler.append(self._keep_ends)
        made = apply_transform(transform, loop, request, self._rewriter, self)
        self._rewriter.operation_removal_handler.remove(self._keep_ends)
        if not isinstance(made, Refusal):
            self.steps.append(step)
        elif not made.is_obvious and not transform.repeats:
            self.refusal = self.refusal or made.explained(f"a loop was not {transform.verb}: ")
        return not isinstance(made, Refusal)

    def _keep_ends(self, erased: Operation) -> None:
        """Contracting a buffer erases ops outside the nest, which may be those next to it."""
        self._before = erased.prev_op if erased is self._before else self._before
        self._after = erased.next_op if erased is self._after else self._after

    def rewrote(self, transform: Transform[Any], plan: Any, change: Rewritten) -> None:
        self.followed.follow(change.copies)

    def part(self, loop: Operation) -> "Nest":
        return Nest([loop], self._rewriter)

    def replay(self, steps: Iterable[Application], first: int) -> bool:
        """Apply steps recorded on a copy of the loop at position `first`, up to the first refusal.

        Return whether all were applied. A step that was legal on the copy can be refused here,
        because the original's results have users and the copy's had none.
        """
        for step in steps:
            loops, positions = self.loops()[first:], (step.position, *step.partners)
            if max(positions) >= len(loops):
                return False
            if not self.apply(step.transform, *(loops[k] for k in positions)):
                return False
        return True

    @contextmanager
    def trial(self) -> Generator["Nest"]:
        """Yield a temporary copy of the nest to try steps on.

        The copy is inserted next to the nest, so analyses know the same facts about its operands.
        """
        ops, inserted = list(self.ops()), list[Operation]()
        names = {value: value.name_hint for op in ops for value in free_values(op)}
        rewriter = PatternRewriter(ops[0])
        rewriter.operation_insertion_handler.append(inserted.append)
        values: dict[Any, Any] = {}
        copies = [rewriter.insert(op.clone(values), InsertPoint.before(ops[0])) for op in ops]
        try:
            yield Nest(copies, rewriter)
        finally:
            for op in reversed(inserted):
                if op.parent is not None:
                    op.detach()
                    op.erase(safe_erase=False)
            for value, name in names.items():
                value.name_hint = name
