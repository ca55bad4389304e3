"""Decides whether two ops may access one element, in one iteration of the loops around both."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product
from typing import TypeAlias, TypeVar, cast

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...ir.views import (
    axes_with_unknown_strides,
    has_distinct_elements,
    source_of,
)
from ...models.ranges import Ranges
from .buffers import Buffer
from .effects import Effect, effects_of, ops_with_effects, own_effects
from .elements import Elements, elements_of, leaves_its_memref
from .rotation import rotation_of
from .tested import PairKey, key_of, tested_pairs

Pair: TypeAlias = tuple[Buffer, Buffer]
Pairs: TypeAlias = dict[PairKey, Pair]
_T = TypeVar("_T")
MOST_COMPARED = 256
"""Above this many accesses to one buffer, subscripts are not compared, to keep time linear."""
_MOST_ROTATIONS = 8
"""How many loops in a row a rotating buffer is followed through."""


class Aliasing:
    """Answers questions about the accesses in and around the op `at`, until the IR changes."""

    def __init__(self, noalias: bool, at: Operation, loops: Sequence[Operation] = ()) -> None:
        self.noalias, self._at, self._loops = noalias, at, loops
        self.overlaps: dict[tuple[SSAValue, SSAValue], None] = {}
        """The pairs of buffers for which an answer so far would differ with the other `noalias`."""
        self._buffers: dict[SSAValue, Buffer] = {}
        self._shared: dict[Buffer, Buffer] = {}
        self._may_share: dict[tuple[SSAValue, SSAValue, bool], bool] = {}
        self._effects: dict[Operation, Sequence[Effect]] = {}
        self._elements: dict[Effect, Elements] = {}
        self._ranges: dict[Block | None, Ranges] = {}

    def across(self, loops: Sequence[Operation]) -> "Aliasing":
        """Return the analysis for accesses that may be in different iterations of `loops`.

        What `memref.distinct_objects` says in one iteration does not hold between two.
        """
        other = Aliasing(self.noalias, self._at, loops)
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

    def effects_of(self, op: Operation) -> Iterator[Effect]:
        """Yield the same objects each time, so that the elements of each are found only once."""
        for nested in ops_with_effects(op):
            if nested not in self._effects:
                self._effects[nested] = own_effects(nested)
            yield from self._effects[nested]

    def elements(self, effect: Effect) -> Elements:
        """Return what an effect with an `access` or a `box` covers."""
        if effect not in self._elements:
            self._elements[effect] = self._locate(effect)
        return self._elements[effect]

    def comparable_elements(self, effect: Effect) -> Elements | None:
        """Return `elements`, unless the subscripts say nothing about which memory is accessed."""
        found = self.elements(effect) if effect.access or effect.box else None
        return found if found and found.are_distinct else None

    def _locate(self, effect: Effect) -> Elements:
        access, known = effect.access or effect.box, self.ranges(effect.op)
        assert access is not None
        found = elements_of(access, known)
        memref, buffer = found.memref, self.buffer(found.memref)
        base = buffer.identity if buffer.value is memref else memref
        if source_of(access.memref) and leaves_its_memref(memref, found.first, found.last, known):
            return replace(found, base=base)
        if self.has_distinct_elements(memref):
            return replace(found, base=base, are_distinct=True)
        axes = axes_with_unknown_strides(memref)
        if axes is None or any(found.first[axis] != found.last[axis] for axis in axes):
            return replace(found, base=base)
        fixed = tuple(found.first[axis] for axis in axes)
        return replace(found, base=(base, fixed), are_distinct=True, fixed=fixed)

    def has_distinct_elements(self, memref: SSAValue) -> bool:
        buffer = self.buffer(memref)
        return has_distinct_elements(memref) or (
            buffer.kind == "argument"
            and buffer.value is memref
            and not self._may_overlap(buffer, buffer)
        )

    @cached_property
    def _tested(self) -> set[PairKey]:
        tested = tested_pairs(self._at)
        ops = (x for op in (self._loops or [self._at]) if tested for x in walk(op))
        effects = (x for op in ops if op.name == "func.call" for x in own_effects(op))
        return set() if any(x.is_unbounded_call for x in effects) else tested

    def _may_overlap(self, a: Buffer, b: Buffer, is_inside: bool = True) -> bool:
        """Decide for two arguments or globals, or for one and itself, by a test or a promise."""
        if is_inside and key_of(a, b) in self._tested:
            return False
        if (b.value, a.value) not in self.overlaps:
            self.overlaps[a.value, b.value] = None
        return not self.noalias

    def may_share(
        self, a: SSAValue | None, b: SSAValue | None, depth: int = 0, is_inside: bool = True
    ) -> bool:
        """Return whether a write to one memref may change the other.

        None stands for all that an op of unknown effect can reach. A run-time test for overlap
        counts only if `is_inside`, which says that the accesses stay inside their memrefs.
        """
        if a is None or b is None:
            others = (self.buffer(x) for x in (a, b) if x is not None)
            return not any(x.is_private or x.is_constant for x in others)
        if (may := self._may_share.get((a, b, is_inside))) is None:
            may = self._find_sharing(self.buffer(a), self.buffer(b), depth, is_inside)
            self._may_share[a, b, is_inside] = may
        return may

    def _find_sharing(self, a: Buffer, b: Buffer, depth: int, is_inside: bool) -> bool:
        is_inside = is_inside and not a.is_reinterpreted and not b.is_reinterpreted
        if a.identity != b.identity and (a.is_constant or b.is_constant):
            return False
        if not a.may_share(b, False):
            return False
        if not a.may_share(b, True):
            return self._may_overlap(a, b, is_inside)
        ours, theirs = (rotation_of(x.value) if x.kind == "unknown" else None for x in (a, b))
        if a.value is b.value or not (ours or theirs) or depth == _MOST_ROTATIONS:
            return True
        pairs = (
            product(ours.inits, [b.value])
            if ours
            else product([a.value], theirs.inits if theirs else ())
        )
        if (
            ours
            and a.value.owner is b.value.owner
            and theirs
            and not any(x.is_ancestor(ours.loop) for x in self._loops)
        ):
            pairs = combinations(ours.inits, 2)
        return any(self.may_share(x, y, depth + 1, is_inside) for x, y in pairs)

    def may_overlap(self, a: Effect, b: Effect) -> bool:
        """Return whether both may access one element, while each SSA value stays the same."""
        if a.may_synchronize or b.may_synchronize:
            return self.may_share(None, (b if a.may_synchronize else a).memref) or self.may_share(
                a.memref, b.memref
            )
        is_inside = not a.is_unbounded_call and not b.is_unbounded_call
        if a.memref is not b.memref and not self.may_share(a.memref, b.memref, 0, is_inside):
            return False
        ours, theirs = self.comparable_elements(a), self.comparable_elements(b)
        if ours is None or theirs is None or ours.base != theirs.base:
            return True
        ends = (
            *zip(ours.last, theirs.first, strict=False),
            *zip(theirs.last, ours.first, strict=False),
        )
        for end, start in ends:
            if end.terms == start.terms:
                if end.offset < start.offset:
                    return False
            # If both ops run, what is known at either holds.
            elif any(self.ranges(x.op).is_positive(start - end) for x in (a, b)):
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
            is_local = buffer and buffer.kind == "allocation" and not effect.may_synchronize
            home = buffer.value if buffer and is_local else None
            self._groups[home].setdefault(None if effect.may_synchronize else buffer, []).append(
                effect
            )

    def overlapping(self, effect: Effect) -> Iterator[tuple[Effect, str]]:
        """Yield each access that may overlap `effect`, with a note if it was not compared."""
        aliasing = self._aliasing
        buffer = aliasing.buffer(effect.memref) if effect.memref else None
        reaches_all = not buffer or buffer.kind == "unknown" or effect.may_synchronize
        homes = (buffer.value, None) if buffer and not reaches_all else self._groups
        for key, group in (x for home in homes for x in self._groups.get(home, {}).items()):
            others = (x for x in group if x is not effect)
            if len(group) <= MOST_COMPARED:
                yield from ((x, "") for x in others if aliasing.may_overlap(effect, x))
            elif reaches_all or key is None or aliasing.may_share(effect.memref, group[0].memref):
                note = f" (subscripts are not compared above {MOST_COMPARED} accesses to a buffer)"
                yield from ((x, note) for x in others)


def pairs_between(aliasing: Aliasing, ours: Sequence[Effect], theirs: Sequence[Effect]) -> Pairs:
    """Return the buffers that only `noalias` keeps apart, where one of the two is written.

    `aliasing` must be new. An argument is paired with itself if its elements may overlap.
    """
    for writers, others in ((ours, theirs), (theirs, ours)):
        written = dict.fromkeys(x.memref for x in writers if x.is_write and x.memref)
        for a, b in product(written, dict.fromkeys(x.memref for x in others if x.memref)):
            aliasing.may_share(a, b)
            if (buffer := aliasing.buffer(a)).value is aliasing.buffer(b).value:
                aliasing.has_distinct_elements(buffer.value)
    pairs = ((Buffer.of(a), Buffer.of(b)) for a, b in aliasing.overlaps)
    # A fixed order within each pair lets nests share the test for it.
    return {key_of(a, b): (a, b) if _order(a) <= _order(b) else (b, a) for a, b in pairs}


def _order(buffer: Buffer) -> tuple[bool, int]:
    is_argument = isinstance(buffer.value, BlockArgument)
    return not is_argument, cast(BlockArgument, buffer.value).index


def pairs_in(op: Operation) -> Pairs:
    """Return quickly the pairs for which `noalias` could make any difference within `op`."""
    effects = list(effects_of(op))
    return pairs_between(Aliasing(True, op), effects, effects)


def decide(
    at: Operation, noalias: bool, attempt: Callable[[Aliasing], _T | Refusal]
) -> _T | Refusal:
    """Return the result of `attempt`. If it refuses, find out whether `noalias` would help.

    If it would, the refusal has the kind "overlap". If not, it names what would remain.
    """
    result = attempt(cautious := Aliasing(noalias, at))
    if noalias or not isinstance(result, Refusal) or not cautious.overlaps:
        return result
    if isinstance(other := attempt(trusting := Aliasing(True, at)), Refusal):
        return other
    advice = "; the only obstacle is that arguments may overlap: if they never do, use noalias=true"
    return result.explained(after=advice, kind="overlap", overlaps=tuple(trusting.overlaps))
