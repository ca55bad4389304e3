"""Whether two ops may touch the same cell, on one trip of the loops around them both."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...ir.arithmetic import look_through
from ...ir.expressions import Index, IndexExpr
from ...ir.intervals import Interval
from ...ir.refusal import Refusal
from ...ir.views import has_distinct_elements, source_of, source_subscripts
from ...models.access import Access
from ...models.ranges import Ranges
from .buffers import Buffer
from .effects import Effect, effects_of

_T = TypeVar("_T")
_WRAPS_ONCE = Interval(-(1 << 63), (1 << 64) - 1)
MOST_COMPARED = 256
"""More touches of one buffer count as touching all of it, so that asking takes constant time."""


@dataclass(frozen=True)
class Elements:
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

    def __init__(self, noalias: bool, loops: Sequence[Operation] = ()) -> None:
        self.noalias, self._loops = noalias, loops
        self.overlaps: dict[tuple[SSAValue, SSAValue], None] = {}
        """The pairs of buffers for which an answer so far would differ with the other `noalias`."""
        self._buffers: dict[SSAValue, Buffer] = {}
        self._shared: dict[Buffer, Buffer] = {}
        self._may_share: dict[tuple[SSAValue, SSAValue], bool] = {}
        self._elements: dict[Effect, tuple[Elements, bool]] = {}
        self._ranges: dict[Block | None, Ranges] = {}

    def across(self, loops: Sequence[Operation]) -> "Aliasing":
        """Return the analysis for accesses that may be in different iterations of `loops`.

        What `memref.distinct_objects` says in one iteration does not hold between two.
        """
        other = Aliasing(self.noalias, loops)
        other.overlaps, other._ranges = self.overlaps, self._ranges
        return other

    def buffer(self, memref: SSAValue) -> Buffer:
        if memref not in self._buffers:
            buffer = Buffer.of(memref).across(self._loops)
            self._buffers[memref] = self._shared.setdefault(buffer, buffer)
        return self._buffers[memref]

    def ranges(self, op: Operation) -> Ranges:
        if op.parent not in self._ranges:
            self._ranges[op.parent] = Ranges(op)
        return self._ranges[op.parent]

    def elements(self, effect: Effect) -> Elements:
        """Equal cells are the same memory, read as the same type."""
        return self._located(effect)[0]

    def has_distinct_elements(self, effect: Effect) -> bool:
        """Whether other subscripts of the same base are other memory."""
        return self._located(effect)[1]

    def _located(self, effect: Effect) -> tuple[Elements, bool]:
        if effect not in self._elements:
            assert effect.access is not None
            self._elements[effect] = self._locate(effect.access, self.ranges(effect.op))
        return self._elements[effect]

    def _locate(self, access: Access, known: Ranges) -> tuple[Elements, bool]:
        base = access.memref
        subscripts = [self._subscript(x, known) for x in access.subscripts]
        # The lanes of a vector need not stay side by side in the source of a view.
        while not access.extent and (outer := source_subscripts(base, subscripts)) is not None:
            base, subscripts = source_of(base) or base, outer
        extent = (1,) * (len(subscripts) - len(access.extent)) + access.extent
        moved = access.stored or access.op.results[0]
        buffer = self.buffer(base)
        identity = buffer.identity if buffer.value is base else base
        elements = Elements(base, identity, tuple(map(known.exact, subscripts)), extent, moved.type)
        if has_distinct_elements(base):
            return elements, True
        if is_argument := buffer.kind == "argument" and buffer.value is base:
            self.overlaps[base, base] = None
        return elements, is_argument and self.noalias

    def _subscript(self, index: Index, known: Ranges) -> IndexExpr:
        """Written out, even if it might wrap once: it would then be negative, and out of bounds."""
        seen = look_through(index)
        reading = known.exact(seen.expression)
        if not seen.may_wrap or known.interval(reading).within(_WRAPS_ONCE):
            return reading
        is_exact = known.reachable(reading).within(_WRAPS_ONCE)
        return reading if is_exact else known.exact(index)

    def may_share(self, a: SSAValue | None, b: SSAValue | None) -> bool:
        """None stands for all that an op of unknown effect can reach."""
        if a is None or b is None:
            return not any(self.buffer(x).is_private for x in (a, b) if x is not None)
        if (may := self._may_share.get((a, b))) is None:
            ours, theirs = self.buffer(a), self.buffer(b)
            if (may := ours.may_share(theirs, False)) and not ours.may_share(theirs, True):
                may = not self.noalias
                if (theirs.value, ours.value) not in self.overlaps:
                    self.overlaps[ours.value, theirs.value] = None
            self._may_share[a, b] = may
        return may

    def may_overlap(self, a: Effect, b: Effect) -> bool:
        """A value that both ops can see is taken to be the same for both."""
        if a.memref is not b.memref and not self.may_share(a.memref, b.memref):
            return False
        if a.access is None or b.access is None:
            return True
        ours, theirs = self.elements(a), self.elements(b)
        if ours.base != theirs.base or not self.has_distinct_elements(a):
            return True
        for x, y, wide, other in zip(
            ours.first, theirs.first, ours.extent, theirs.extent, strict=False
        ):
            if x.terms == y.terms:
                if not -other < y.offset - x.offset < wide:
                    return False
                continue
            # If both ops run, what is known at either holds.
            for gap in (self.ranges(effect.op).interval(y - x) for effect in (a, b)):
                if gap.least >= wide or gap.most <= -other:
                    return False
        return True


class EffectsByBuffer:
    """Many accesses, sorted by buffer."""

    def __init__(self, effects: Iterable[Effect], aliasing: Aliasing) -> None:
        self._aliasing = aliasing
        # An allocation can only overlap itself, so those are looked up. The others are under None.
        self._groups: dict[SSAValue | None, dict[Buffer | None, list[Effect]]] = defaultdict(dict)
        for effect in effects:
            buffer = aliasing.buffer(effect.memref) if effect.memref else None
            home = buffer.value if buffer and buffer.kind == "allocation" else None
            self._groups[home].setdefault(buffer, []).append(effect)

    def overlapping(self, effect: Effect) -> Iterator[tuple[Effect, str]]:
        """Yield each access that may overlap `touch`, with a note if it was not really compared."""
        aliasing = self._aliasing
        buffer = aliasing.buffer(effect.memref) if effect.memref else None
        homes = self._groups if not buffer or buffer.kind == "unknown" else (buffer.value, None)
        for group in (x for home in homes for x in self._groups.get(home, {}).values()):
            others = (x for x in group if x is not effect)
            if len(group) <= MOST_COMPARED:
                yield from ((x, "") for x in others if aliasing.may_overlap(effect, x))
            elif aliasing.may_share(effect.memref, group[0].memref):
                note = f" (subscripts are not compared above {MOST_COMPARED} accesses to a buffer)"
                yield from ((x, note) for x in others)


def has_overlapping_arguments(op: Operation) -> bool:
    """A quick test of whether `noalias` could make any difference within `op`."""
    memrefs = {effect.memref for effect in effects_of(op) if effect.memref is not None}
    buffers = set(map(Buffer.of, memrefs))
    arguments = [buffer for buffer in buffers if buffer.kind == "argument"]
    return any(not has_distinct_elements(x.value) for x in arguments) or any(
        x.may_share(y, False) and not x.may_share(y, True) for x in arguments for y in buffers
    )


def decide(noalias: bool, attempt: Callable[[Aliasing], _T | Refusal]) -> _T | Refusal:
    """Return the result of `attempt`. If it refuses, find out whether `noalias` would help.

    If it would, the refusal has the kind "overlap". If not, it names what would remain.
    """
    result = attempt(cautious := Aliasing(noalias))
    if noalias or not isinstance(result, Refusal) or not cautious.overlaps:
        return result
    if isinstance(other := attempt(trusting := Aliasing(True)), Refusal):
        return other
    advice = "; only arguments that may overlap are in the way: noalias=true rules that out"
    return result.explained(after=advice, kind="overlap", overlaps=tuple(trusting.overlaps))
