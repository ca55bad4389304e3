"""Finds *conflicts*: two instances that access one element, where at least one writes it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, TypeAlias

from xdsl.ir import Operation

from ...ir.expressions import Atom, Index
from ...ir.names import op_name
from ...ir.refusal import Refusal
from ...ir.traversal import is_defined_in
from ...models import Loop
from ..memory.aliasing import Aliasing
from ..memory.effects import Effect, effects_of
from ..updates import update_by
from .schedules import (
    Level,
    Schedule,
    depth_of,
    may_run_after,
    runs_before,
    same_iteration,
    shared_depth,
)
from .solver import OverBudget, Solver, all_of
from .statements import Statement, iterations_of, statements_in
from .wording import Conflict

if TYPE_CHECKING:
    from islpy import Map

MOST_PAIRS = 20_000
"""How many pairs of groups one question may compare."""

Statements: TypeAlias = Sequence[Statement]
Pieces: TypeAlias = Callable[[Statement], Iterable[tuple[Sequence[Index], Sequence[Level]]]]
"""A function that divides the instances of a statement into pieces.

For each piece, it yields the expressions that are at least 0 in it, and its levels in a schedule.
"""


class _Group:
    """Statements that isl can be asked about as one, by their first `depth` indices.

    Most questions end with one answer for the whole group. Otherwise it is halved, so the time
    grows with the number of conflicts, and not with the number of pairs of statements.
    """

    def __init__(self, classes: Sequence[Statements], depth: int) -> None:
        self.classes, self.depth, self.first = classes, depth, classes[0][0]
        """The statements of one class have equal descriptions."""
        self.maps: dict[bool, Map] = {}

    @cached_property
    def halves(self) -> tuple[_Group, _Group]:
        middle = len(self.classes) // 2
        return _Group(self.classes[:middle], self.depth), _Group(self.classes[middle:], self.depth)

    @cached_property
    def members(self) -> Statements:
        return sorted((x for each in self.classes for x in each), key=lambda x: x.number)

    @cached_property
    def indices(self) -> set[object]:
        return {index for statement in self.members for index in statement.indices}

    def may_precede(self, other: _Group, depth: int) -> bool:
        """Return whether it may run before `other` in one iteration of the first `depth` loops."""
        is_earlier = self.members[0].number < other.members[-1].number
        return is_earlier or len(self.indices & other.indices) > depth


class Conflicts:
    """The conflicts in some sibling loops, until the IR changes. Methods raise `OverBudget`."""

    def __init__(
        self,
        roots: Sequence[Operation],
        aliasing: Aliasing,
        effects: Callable[[Operation], Iterable[Effect]] = effects_of,
    ) -> None:
        """`effects` gives those of a root that matter, in the order of the text."""
        self._roots, self.aliasing, self._effects = roots, aliasing.across(roots), effects
        self._read: dict[Operation, Statements] = {}
        self._count = 0
        self._parameters: dict[Atom, str] = {}

    @cached_property
    def statements(self) -> Statements:
        return self._within(self._roots)

    def _within(self, roots: Sequence[Operation]) -> Statements:
        """Describe the statements of a root when first asked, which has to be in their order."""
        for root in (root for root in roots if root not in self._read):
            self._read[root] = statements_in(
                root, self._effects(root), self._count, self.aliasing, self._parameters
            )
            self._count += len(self._read[root])
        return [statement for root in roots for statement in self._read[root]]

    def divide(self, pieces: Pieces) -> Schedule:
        """Replace each statement by its pieces, and return the schedule of those pieces."""
        levels: dict[Statement, Sequence[Level]] = {}
        for root in self._roots if self.statements else ():
            found = {x.where(where): at for x in self._read[root] for where, at in pieces(x)}
            self._read[root] = list(found)
            levels |= found
        self.statements = list(levels)
        return levels.__getitem__

    def iterations(self, root: Loop) -> tuple[str, bool]:
        """Describe the iterations of a root, with the parameters that its statements have."""
        return iterations_of(root, self.aliasing, self._parameters)

    @cached_property
    def solver(self) -> Solver:
        return Solver()

    def why_illegal(
        self,
        schedule: Schedule,
        first: Sequence[Operation] = (),
        then: Sequence[Operation] = (),
        regroups: bool = False,
    ) -> Refusal | None:
        """Return a dependence that `schedule` would reverse, as a refusal.

        To look only at those from some roots to others, give the roots as `first` and `then`.
        With `regroups`, two updates such as `A[i] += x` may run in either order, but not at once.
        """
        if then and (refusal := self._why_synchronized(self._within(first), self._within(then))):
            return refusal
        return next((x.refusal for x in self.reversed_by(schedule, first, then, regroups)), None)

    def reversed_by(
        self,
        schedule: Schedule,
        first: Sequence[Operation] = (),
        then: Sequence[Operation] = (),
        regroups: bool = False,
    ) -> Iterator[Conflict]:
        """Yield one dependence that `schedule` would reverse for each sink of such a dependence."""
        schedule, updates = cache(schedule), self._updates if regroups else {}

        def place(x: Statement) -> tuple[int, Hashable]:
            return depth_of(x, schedule(x)), (tuple(schedule(x)), updates.get(x.effect.op))

        def condition(a: Statement, b: Statement, depth: int, on_a_tie: bool) -> str | None:
            kind, levels = updates.get(a.effect.op), (*schedule(a), *schedule(b))
            commute = kind and kind == updates.get(b.effect.op) and self.are_comparable(a, b)
            if commute and not any(x.is_parallel for x in levels):
                return None
            before = runs_before(a.is_parallel[:depth], on_a_tie)
            after = before and may_run_after(a, b, schedule)
            return before and after and all_of([before, after])

        def for_groups(a: _Group, b: _Group) -> str | None:
            depth = min(shared_depth(a.first, b.first), a.depth, b.depth)
            return condition(a.first, b.first, depth, a.may_precede(b, depth))

        ours = self._groups(self._within(first or self._roots), place)
        theirs = self._groups(self._within(then), place) if then else ours
        done: set[Statement] = set()
        for sources, sinks in self._search(ours, theirs, for_groups, done):
            for a in sources:
                for b in (sinks := [x for x in sinks if x not in done]):
                    text = condition(a, b, shared_depth(a, b), a.number < b.number)
                    if text and (conflict := self._between(a, b, text)):
                        done.add(b)
                        yield conflict

    def _why_synchronized(self, first: Statements, then: Statements) -> Refusal | None:
        """An atomic op may tell another thread that a whole loop has ended, or wait for that."""
        is_shared = partial(self.aliasing.may_share, None)
        sides = [[x.effect for x in side if is_shared(x.effect.memref)] for side in (first, then)]
        for ours, theirs in (sides, sides[::-1]):
            if theirs and (atomic := next((x.op for x in ours if x.may_synchronize), None)):
                reason = f"{op_name(atomic)} may synchronize with another thread, so {theirs[0]}"
                ops = (atomic, theirs[0].op)
                return Refusal(f"{reason} cannot move across it", ops, kind="side-effect")
        return None

    @cached_property
    def _updates(self) -> dict[Operation, Hashable]:
        """The loads and stores of the reductions in memory, each with its kind."""
        found: dict[Operation, Hashable] = {}
        for effect in (statement.effect for statement in self.statements):
            if update := update_by(effect, self.aliasing):
                found |= dict.fromkeys((*update.loads, effect.op), update.kind)
        return found

    def classes(
        self, sources: Statements, sinks: Statements, depth: int, is_carried: bool = False
    ) -> Iterator[tuple[Statements, Statements]]:
        """Yield lists of sources and of sinks, where each source conflicts with each sink.

        They do so in one iteration of the first `depth` loops. With `is_carried`, the sink is in a
        later iteration of those loops.
        """

        def condition(a: _Group, b: _Group) -> str | None:
            return runs_before(
                a.first.is_parallel[:depth] if is_carried else [True] * depth, not is_carried
            )

        ours, theirs = (self._groups(x, lambda _: (depth, None)) for x in (sources, sinks))
        return self._search(ours, theirs, condition)

    def merged_dependences(
        self, place: Callable[[Statement], tuple[int, Hashable]]
    ) -> Iterator[Conflict]:
        """Yield all dependences, with one statement standing for each group of `_groups`."""
        groups = self._groups(self.statements, place)
        for a, b in self._pairs(groups, groups):
            depth = min(shared_depth(a.first, b.first), a.depth, b.depth)
            text = runs_before(a.first.is_parallel[:depth], a.may_precede(b, depth))
            if text and (relation := self._relation(a, b, text)) is not None:
                yield self.conflict(a.first, b.first, relation)

    def dependence(self, a: Statement, b: Statement, in_order: bool = False) -> Conflict | None:
        """Return the conflicts in which `a` runs first. `in_order` runs parallel loops in order."""
        depth = shared_depth(a, b)
        condition = runs_before(
            [False] * depth if in_order else a.is_parallel[:depth], a.number < b.number
        )
        return self._between(a, b, condition) if condition else None

    def _between(self, a: Statement, b: Statement, condition: str) -> Conflict | None:
        ours, theirs = (_Group([[x]], len(x.indices)) for x in (a, b))
        relation = self._relation(ours, theirs, condition)
        return None if relation is None else self.conflict(a, b, relation)

    def conflict(self, a: Statement, b: Statement, relation: Map) -> Conflict:
        return Conflict(a, b, relation, self.are_comparable(a, b))

    def are_comparable(self, a: Statement, b: Statement) -> bool:
        return a.base is not None and a.base == b.base

    def in_one_allocation(self, a: Statement, b: Statement, depth: int) -> str:
        """Return the condition that two instances see one allocation, if a loop makes it anew."""
        ours, theirs = (x.effect.memref and self.aliasing.buffer(x.effect.memref) for x in (a, b))
        if not ours or not theirs or ours.value is not theirs.value or ours.kind != "allocation":
            return "true"
        loops = (index.block.parent_op() for index in a.indices[: min(depth, shared_depth(a, b))])
        return same_iteration(sum(x is not None and is_defined_in(ours.value, x) for x in loops))

    def _groups(
        self, statements: Statements, place: Callable[[Statement], tuple[int, Hashable]]
    ) -> list[_Group]:
        """Group by buffer, by direction, and by what `place` gives: a depth, and any other key."""
        found: dict[tuple[int, Hashable], dict[str, list[Statement]]] = {}
        # A store that is read later makes the clearest reason, so stores come first.
        for x in sorted(statements, key=lambda x: not x.effect.is_write):
            (depth, key), memref = place(x), x.effect.memref
            memory = (memref and self.aliasing.buffer(memref), x.base, x.effect.is_write)
            classes = found.setdefault((depth, (key, memory, x.indices[:depth])), {})
            classes.setdefault(x.elements or x.instances, []).append(x)
        return [_Group(list(classes.values()), depth) for (depth, _), classes in found.items()]

    def _search(
        self,
        sources: Iterable[_Group],
        sinks: Sequence[_Group],
        condition: Callable[[_Group, _Group], str | None],
        done: Collection[Statement] = (),
    ) -> Iterator[tuple[Statements, Statements]]:
        """`done` holds the sinks that the caller has no more interest in. It may grow meanwhile."""
        for a, b in self._pairs(sources, sinks):
            if text := condition(a, b):
                yield from self._halving(a, b, text, done)

    def _pairs(
        self, sources: Iterable[_Group], sinks: Sequence[_Group]
    ) -> list[tuple[_Group, _Group]]:
        """Return the pairs that may share memory, where at least one of the two writes."""
        pairs, writes = list[tuple[_Group, _Group]](), [x for x in sinks if x.first.effect.is_write]
        for a in sources:
            others = sinks if a.first.effect.is_write else writes
            memref = a.first.effect.memref
            pairs += (
                (a, b) for b in others if self.aliasing.may_share(memref, b.first.effect.memref)
            )
            if len(pairs) > MOST_PAIRS:
                raise OverBudget(f"would compare more than {MOST_PAIRS:,} pairs of accesses")
        return pairs

    def _halving(
        self, a: _Group, b: _Group, text: str, done: Collection[Statement]
    ) -> Iterator[tuple[Statements, Statements]]:
        if (done and all(x in done for x in b.members)) or self._relation(a, b, text) is None:
            return
        if len(a.classes) == len(b.classes) == 1:
            yield a.members, b.members
            return
        is_larger = len(a.classes) >= len(b.classes)
        for pair in product(a.halves if is_larger else [a], [b] if is_larger else b.halves):
            yield from self._halving(*pair, text, done)

    def _relation(self, a: _Group, b: _Group, condition: str) -> Map | None:
        has_elements = self.are_comparable(a.first, b.first)
        private = self.in_one_allocation(a.first, b.first, min(a.depth, b.depth))
        with self.solver.working():
            ours, theirs = (self._map(x, has_elements) for x in (a, b))
            wanted = self.solver.pairs(a.depth, b.depth, all_of([condition, private]))
            relation = ours.apply_range(theirs.reverse()).intersect(wanted)
            return None if relation.is_empty() else relation

    def _map(self, group: _Group, has_elements: bool) -> Map:
        if has_elements not in group.maps:
            if len(group.classes) > 1:
                first, second = (self._map(half, has_elements) for half in group.halves)
                found = first.union(second).coalesce()
            else:
                x, indices = group.first, self.solver.isl.dim_type.in_
                # Parsing takes isl longer than solving, and many statements share their instances.
                found = self.solver.map(x.instances)
                if has_elements and x.subscripts:
                    found = self.solver.map(x.subscripts).intersect_domain(found.domain())
                found = found.project_out(indices, group.depth, len(x.indices) - group.depth)
            group.maps[has_elements] = found
        return group.maps[has_elements]
