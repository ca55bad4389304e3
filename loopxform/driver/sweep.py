"""What our patterns remember during a *sweep*, which is one walk of xDSL's walker over the IR.

The walker makes a new rewriter for each sweep, and tells a pattern nothing else about itself. So a
`Sweep` attaches itself to the rewriter as a listener, where all our patterns find it.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from xdsl.ir import Operation, Region
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriterListener,
    PatternRewriteWalker,
    RewritePattern,
)

from ..ir.mlir_traits import is_isolated
from ..ir.traversal import ancestors
from ..rewriting.selection import Choice
from ..rewriting.tracking import LoopSet

Extent: TypeAlias = Literal["op", "nest", "block"]
"""How much IR a pattern looks at when it matches an op, and so which walks could mislead it."""


@dataclass
class Targets:
    """The loops that one pattern should transform, during one run of a driver."""

    choice: Choice
    chosen: LoopSet | None
    """The selected loops that are still to be transformed, or None if no loops were selected."""
    settled: LoopSet = field(default_factory=LoopSet)
    """The loops that the pattern has dealt with, and must not transform again."""

    def admits(self, op: Operation, or_within: bool = False) -> bool:
        if self.chosen is None:
            return self.choice.covers(op)
        return op in self.chosen or (or_within and any(x in self.chosen for x, _ in ancestors(op)))


class Sweep:
    def __init__(self, root: Operation, targets: dict[int, Targets], is_in_order: bool) -> None:
        self.root, self.targets = root, targets
        """The targets are keyed by the pattern's `id`, as equal patterns have separate targets."""
        self.is_in_order = is_in_order
        """Whether the walk is known to go forwards, and from the outside in."""
        self.stable = defaultdict[int, LoopSet](LoopSet)
        """For each pattern that repeats, the loops that it has already finished in this sweep."""
        self.has_changed, self._listeners = False, list[object]()
        self._offered: set[Operation | None] = set()
        self._patterns: dict[int, tuple[RewritePattern, Extent]] = {}
        self._finished: set[Region | None] = set()
        self._misleads: bool | None = None

    def __call__(self, op: Operation) -> None:
        self.has_changed = True

    def listen(self, listener: PatternRewriterListener) -> None:
        self._listeners = [*listener.operation_modification_handler]
        listener.operation_modification_handler.insert(0, self)
        listener.operation_insertion_handler.append(self)
        listener.operation_removal_handler.append(self)

    @staticmethod
    def of(op: Operation, rewriter: PatternRewriter) -> "Sweep":
        handlers = rewriter.operation_modification_handler
        if not handlers or not isinstance(sweep := handlers[0], Sweep):
            (sweep := Sweep(outermost(op), {}, is_in_order=False)).listen(rewriter)
        return sweep

    def continues(self, last: "Sweep") -> bool:
        """Return whether this sweep and `last` belong to one run of the driver.

        A run ends with a sweep that changes nothing.
        """
        is_one_walker = bool(self._listeners) and self._listeners == last._listeners
        return last.has_changed and is_one_walker and self.root is last.root

    def restore_order(
        self, pattern: RewritePattern, extent: Extent, op: Operation, rewriter: PatternRewriter
    ) -> bool:
        """Return whether `pattern` should match `op` now.

        If the walker's order could change the result, this runs our patterns on the whole region
        around `op` in the default order, once per sweep, and then returns False.
        """
        self._patterns[id(pattern)] = pattern, extent
        self._offered.add(op)
        if not op.regions or is_isolated(op):
            return True
        if self._misleads is None:
            # The order of the walk shows in whether a terminator was offered before an op that
            # precedes it in the text.
            extents = {extent for _, extent in self._patterns.values()}
            is_inner_first = any(x.last_op in self._offered for y in op.regions for x in y.blocks)
            is_reversed = (
                op.next_op is not None
                and op.parent is not None
                and op.parent.last_op in self._offered
            )
            self._misleads = (is_inner_first and extents != {"op"}) or (
                is_reversed and "block" in extents
            )
        if not self._misleads:
            return True
        if self._finished.isdisjoint(x.parent_region() for _, x in ancestors(op)):
            self._finished.add(region := self._outermost_walked(op).parent_region())
            applier = GreedyRewritePatternApplier(
                [x for x, _ in self._patterns.values()], dce_enabled=False
            )
            self.is_in_order = True
            if region and PatternRewriteWalker(applier, listener=rewriter).rewrite_region(region):
                rewriter.has_done_action = True
            self.is_in_order = False
        return False

    def _outermost_walked(self, op: Operation) -> Operation:
        """Return the outermost op around `op`, within its function, that the walk includes."""
        while (parent := op.parent_op()) and parent.parent and not is_isolated(parent):
            # The walk may cover only the body of `parent`. In that case it has not offered the
            # siblings of `parent`.
            if parent.prev_op and self._offered.isdisjoint([parent.prev_op, parent.next_op]):
                break
            op = parent
        return op


def outermost(op: Operation) -> Operation:
    return [*ancestors(op), (op, op)][0][0]
