"""One iteration of a loop: the values that are *fixed* while it runs, and its inner loops."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...ir.arithmetic import may_wrap
from ...ir.expressions import Atom, IndexExpr
from ...ir.integers import INDEX_WIDTH, is_integer, width_of
from ...ir.traversal import ops_in, walk
from ...ir.trip_count import Bounds
from ...ir.views import is_memref
from ...models import Loop, loop_of
from ...models.ranges import Ranges
from ..invariance import is_harmless
from ..memory.aliasing import Aliasing
from ..memory.effects import returns_itself
from .distances import FINITE, ignoring_overflow, is_never_below, most_between

_FLAGGED = (arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.ShLIOp)


class Guard(NamedTuple):
    """The condition `lower < upper`, on fixed values."""

    lower: IndexExpr
    upper: IndexExpr


@dataclass(frozen=True)
class InnerIndex:
    """The induction variable of a loop inside the iteration."""

    number: int
    """An index has a higher number than those that its bounds depend on."""
    lower: IndexExpr
    upper: IndexExpr
    step: int | None
    anchors: list[tuple[IndexExpr, int]]
    """Each is an expression that the index is never below, and how far it can be above that."""


class Iteration:
    """Answers questions about any one iteration of `loop`, until the IR changes."""

    def __init__(self, loop: Loop, aliasing: Aliasing) -> None:
        self.loop, self.aliasing, self.ops = loop, aliasing, ops_in(loop.body)
        self.known = aliasing.ranges(self.ops[0])
        """What is known in the body, outside its inner loops and branches."""
        self.position: dict[Operation, int] = {}
        """For each op at any depth, the position in the body of the op that it is or is in."""
        self.indices: dict[Atom, InnerIndex] = {}
        self.first_exit = len(self.ops)
        """The position of the first op that may not return."""
        self._ready: dict[SSAValue, int | None] = {}
        self._readers: dict[Block | None, Ranges] = {}
        self._guards: dict[Block | None, tuple[tuple[Guard, ...], bool]] = {loop.body: ((), True)}
        self._last_anchors: dict[Block | None, list[tuple[IndexExpr, int]]] = {}
        self._keys: dict[IndexExpr, IndexExpr] = {}
        for position, root in enumerate(self.ops):
            for op in walk(root):
                self.position[op] = position
                self._enter(op, position)

    def _enter(self, op: Operation, position: int) -> None:
        if position < self.first_exit and not returns_itself(op):
            self.first_exit = position
        ready = position + 1 if op.parent is self.loop.body else None
        if any(is_integer(x) or is_memref(x) for x in op.results) and self._can_move(op):
            ready = self.ready(op.operands)
        self._ready.update(dict.fromkeys(op.results, ready))
        blocks = [block for region in op.regions for block in region.blocks]
        self._ready.update((x, None) for block in blocks for x in block.args)
        guards, is_certain = self._guards[op.parent]
        self._guards.update(dict.fromkeys(blocks, (guards, False)))
        if blocks and (loop := loop_of(op)) and loop.ranges:
            pairs = zip(loop.induction_variables, loop.ranges, strict=True)
            found = [self._add_index(op, *pair) for pair in pairs]
            if is_certain and all(x and self.is_regular(x) for x in found):
                if not self.aliasing.ranges(op).runs(loop):
                    guards += tuple(Guard(x.lower, x.upper) for x in found if x)
                self._guards[loop.body] = guards, True

    def _can_move(self, op: Operation) -> bool:
        # A condition may be all that keeps an op with `nsw` from giving poison.
        may_be_poison = isinstance(op, _FLAGGED) and not may_wrap(op)
        if may_be_poison and not self._is_only_in_loops(op):
            return False
        return self.ready(op.operands) is not None and is_harmless(op)

    def _is_only_in_loops(self, op: Operation) -> bool:
        while op.parent is not self.loop.body:
            if (parent := op.parent_op()) is None or loop_of(op := parent) is None:
                return False
        return True

    def _add_index(self, op: Operation, index: SSAValue, bounds: Bounds) -> InnerIndex | None:
        if bounds.unsigned or width_of(bounds.type) > INDEX_WIDTH:
            return None
        lower, upper = (self.reader(op).exact(x, bounds) for x in (bounds.lower, bounds.upper))
        step, anchors = bounds.constant_step, list[tuple[IndexExpr, int]]()
        step = step if step and step > 0 else None
        for anchor in lower.options("max"):
            if (length := most_between(anchor, upper, self.aliasing.ranges(op))) < FINITE:
                last = max(length - 1, 0)
                anchors.append((anchor, last - last % step if step and anchor == lower else last))
        anchors = anchors or self._anchors_of_a_remainder(op, lower, upper)
        found = self.indices[index] = InnerIndex(len(self.indices), lower, upper, step, anchors)
        self._last_anchors[op.parent] = anchors
        return found

    def _anchors_of_a_remainder(
        self, op: Operation, lower: IndexExpr, upper: IndexExpr
    ) -> list[tuple[IndexExpr, int]]:
        """A loop that continues the previous one, as after unrolling, stays in the same tile."""
        known, found = self.aliasing.ranges(op), list[tuple[IndexExpr, int]]()
        for anchor, _ in self._last_anchors.get(op.parent, ()):
            length = most_between(anchor, upper, known)
            if length < FINITE and is_never_below(lower, anchor, known):
                found.append((anchor, max(length - 1, 0)))
        return found

    def ready(self, values: Iterable[SSAValue]) -> int | None:
        """Return the first position at which `values` could be known, or None if any may vary."""
        latest = 0
        for value in values:
            if (ready := self._ready.get(value, 0)) is None:
                return None
            latest = max(latest, ready)
        return latest

    def is_fixed(self, index: IndexExpr) -> bool:
        return self.ready(index.values()) is not None and not index.may_divide_by_zero

    def is_regular(self, index: InnerIndex) -> bool:
        """Return whether the index takes the same values each time that its loop runs."""
        return bool(index.step) and self.is_fixed(index.lower) and self.is_fixed(index.upper)

    def reader(self, op: Operation) -> Ranges:
        """Return an analysis at `op` that writes expressions in terms of the fixed values."""
        if op.parent not in self._readers:
            self._readers[op.parent] = Ranges(op, keeps=self._is_kept)
        return self._readers[op.parent]

    def _is_kept(self, value: SSAValue) -> bool:
        # New subscripts are computed as indices, which cannot hold a wider operand.
        operands = value.op.operands if isinstance(value, OpResult) else ()
        is_narrowed = any(is_integer(x) and width_of(x.type) > INDEX_WIDTH for x in operands)
        return is_narrowed or self.ready([value]) is not None

    def guards(self, op: Operation) -> tuple[tuple[Guard, ...], bool]:
        """Return conditions that hold if `op` runs, and whether it is certain to run if they do."""
        guards, is_certain = self._guards[op.parent]
        return guards, is_certain and self.position[op] < self.first_exit

    def key(self, index: IndexExpr) -> IndexExpr:
        """Return one spelling for all fixed expressions that give the same 64 bits."""
        if index.terms and (variable := IndexExpr(index.terms)) not in self._keys:
            self._keys[variable] = self.known.exact(ignoring_overflow(variable))
        return self._keys[IndexExpr(index.terms)] + index.offset if index.terms else index

    def ops_to_move(self, values: Iterable[SSAValue], position: int) -> Iterator[Operation]:
        """Yield the ops at or after `position` that compute `values`, operands first."""
        pending, seen = [(x, False) for x in values][::-1], set[Operation]()
        while pending:
            value, has_operands = pending.pop()
            if not isinstance(value, OpResult) or self.position.get(value.op, -1) < position:
                continue
            if has_operands:
                yield value.op
            elif value.op not in seen:
                seen.add(value.op)
                pending += [(value, True), *((x, False) for x in reversed(value.op.operands))]
