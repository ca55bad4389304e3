"""Whether two ops may touch the same cell, on one trip of the loops around them both."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..ir.arithmetic import look_through
from ..ir.expressions import Index, IndexExpr
from ..ir.intervals import Interval, interval_of
from ..ir.views import has_distinct_cells, source_of, source_subscripts
from ..models.access import Access
from .buffers import Buffer
from .effects import Touch, touches_of
from .reach import Reach
from .refusals import Refusal
from .relations import Relations

_WRAPS_ONCE = Interval(-(1 << 63), (1 << 64) - 1)
_MOST_COMPARED = 256
"""More touches of one buffer count as touching all of it, so that asking takes constant time."""


@dataclass(frozen=True)
class Cells:
    """What an access touches, in the outermost memref that its subscripts can be followed to."""

    memref: SSAValue = field(compare=False)
    base: object
    """Equal for memrefs that are known to be one."""
    first: tuple[IndexExpr, ...]
    extent: tuple[int, ...]
    """One per subscript."""
    type: Attribute
    """Of what is loaded or stored."""


class Aliasing:
    """Answers hold until the IR changes."""

    def __init__(self, noalias: bool) -> None:
        self.noalias = noalias
        self.across: list[Operation] = []
        """Loops whose trips are compared. What one trip declares distinct, two need not be."""
        self._buffers: dict[SSAValue, Buffer] = {}
        self._shared: dict[Buffer, Buffer] = {}
        self._cells: dict[Touch, tuple[Cells, bool]] = {}
        self._relations: dict[Block | None, Relations] = {}

    def buffer(self, memref: SSAValue) -> Buffer:
        if memref not in self._buffers:
            buffer = Buffer.of(memref).across(self.across)
            self._buffers[memref] = self._shared.setdefault(buffer, buffer)
        return self._buffers[memref]

    def relations(self, op: Operation) -> Relations:
        if op.parent not in self._relations:
            self._relations[op.parent] = Relations(op)
        return self._relations[op.parent]

    def cells(self, touch: Touch) -> Cells:
        """Equal cells are the same memory, read as the same type."""
        return self._located(touch)[0]

    def has_distinct_cells(self, touch: Touch) -> bool:
        """Whether other subscripts of the same base are other memory."""
        return self._located(touch)[1]

    def _located(self, touch: Touch) -> tuple[Cells, bool]:
        if touch not in self._cells:
            assert touch.access is not None
            self._cells[touch] = self._locate(touch.access, self.relations(touch.op))
        return self._cells[touch]

    def _locate(self, access: Access, relations: Relations) -> tuple[Cells, bool]:
        base = access.memref
        subscripts = [self._subscript(x, relations, access.op) for x in access.subscripts]
        # The lanes of a vector need not stay side by side in the source of a view.
        while not access.extent and (outer := source_subscripts(base, subscripts)) is not None:
            base, subscripts = source_of(base) or base, outer
        extent = (1,) * (len(subscripts) - len(access.extent)) + access.extent
        moved = access.stored or access.op.results[0]
        buffer = self.buffer(base)
        is_vouched_for = self.noalias and buffer.kind == "argument" and buffer.value is base
        identity = buffer.identity if buffer.value is base else base
        cells = Cells(base, identity, tuple(map(relations.exact, subscripts)), extent, moved.type)
        return cells, is_vouched_for or has_distinct_cells(base.type)

    def _subscript(self, index: Index, relations: Relations, op: Operation) -> IndexExpr:
        """Written out, even if it might wrap once: it would then be negative, and out of bounds."""
        seen = look_through(index)
        reading = relations.exact(seen.expression)
        if not seen.may_wrap or relations.interval(reading).within(_WRAPS_ONCE):
            return reading
        is_exact = interval_of(reading, Reach(op)).within(_WRAPS_ONCE)
        return reading if is_exact else relations.exact(index)

    def may_share(self, a: SSAValue | None, b: SSAValue | None) -> bool:
        """None stands for all that an op of unknown effect can reach."""
        if a is None or b is None:
            return not any(self.buffer(x).is_private for x in (a, b) if x is not None)
        return self.buffer(a).may_share(self.buffer(b), self.noalias)

    def may_overlap(self, a: Touch, b: Touch) -> bool:
        """A value that both ops can see is taken to be the same for both."""
        if not self.may_share(a.memref, b.memref):
            return False
        if a.access is None or b.access is None:
            return True
        ours, theirs = self.cells(a), self.cells(b)
        if ours.base != theirs.base or not self.has_distinct_cells(a):
            return True
        for x, y, wide, other in zip(
            ours.first, theirs.first, ours.extent, theirs.extent, strict=False
        ):
            # If both ops run, what is known at either holds.
            for gap in (self.relations(touch.op).interval(y - x) for touch in (a, b)):
                if gap.least >= wide or gap.most <= -other:
                    return False
        return True


class Touches:
    """Many touches, filed by buffer."""

    def __init__(self, touches: Iterable[Touch], aliasing: Aliasing) -> None:
        self._aliasing = aliasing
        self._allocated: dict[SSAValue, list[Touch]] = defaultdict(list)
        self._others: dict[Buffer | None, list[Touch]] = defaultdict(list)
        for touch in touches:
            buffer = aliasing.buffer(touch.memref) if touch.memref else None
            if buffer is not None and buffer.kind == "allocation":
                self._allocated[buffer.value].append(touch)
            else:
                self._others[buffer].append(touch)

    def overlapping(self, touch: Touch) -> Iterator[Touch]:
        aliasing = self._aliasing
        for group in self._groups(touch):
            if len(group) <= _MOST_COMPARED:
                yield from (x for x in group if x is not touch and aliasing.may_overlap(touch, x))
            elif aliasing.may_share(touch.memref, group[0].memref):
                yield from (x for x in group if x is not touch)

    def _groups(self, touch: Touch) -> Iterator[Sequence[Touch]]:
        buffer = self._aliasing.buffer(touch.memref) if touch.memref else None
        if buffer is None or buffer.kind == "unknown":
            yield from self._allocated.values()
        elif buffer.value in self._allocated:
            yield self._allocated[buffer.value]
        yield from self._others.values()


def has_overlapping_arguments(op: Operation) -> bool:
    """A quick test of whether `noalias` could make any difference within `op`."""
    memrefs = {touch.memref for touch in touches_of(op) if touch.memref is not None}
    buffers = set(map(Buffer.of, memrefs))
    arguments = [buffer for buffer in buffers if buffer.kind == "argument"]
    return any(not has_distinct_cells(x.value.type) for x in arguments) or any(
        x.may_share(y, False) and not x.may_share(y, True) for x in arguments for y in buffers
    )


NOALIAS_WOULD_HELP = "; only arguments that may overlap are in the way: noalias=true rules that out"


def would_noalias_help(refusal: Refusal) -> bool:
    return NOALIAS_WOULD_HELP in refusal.reason


def chief_obstacle(
    obstacles: Mapping[Operation, Refusal],
    without_overlap: Callable[[], Container[Operation]],
) -> Refusal | None:
    """The first that `noalias` would lift, or else the first. The call gives those that stay."""
    staying = without_overlap() if obstacles else ()
    for op, obstacle in obstacles.items():
        if op not in staying:
            return obstacle.explained(after=NOALIAS_WOULD_HELP)
    return next(iter(obstacles.values()), None)
