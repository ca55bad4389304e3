"""Decides whether elements of a buffer can share one place in memory.

An element is *live* from a write to each read that may get the written value. Another element can
share its place only if that other element is never written meanwhile, and if sharing does not make
two iterations of a parallel loop race.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import TYPE_CHECKING, cast

from .conflicts import Conflicts
from .flow import sources_of
from .overwriting import reads_memory
from .schedules import runs_before, same_iteration, shared_depth
from .solver import all_of, any_of
from .statements import Statement
from .wording import Conflict

if TYPE_CHECKING:
    from islpy import Map, Set


class Liveness:
    def __init__(self, conflicts: Conflicts) -> None:
        """`conflicts` has all the accesses to one new buffer and no others, all comparable."""
        self._conflicts, self._solver = conflicts, conflicts.solver
        self._writes = [x for x in conflicts.statements if x.effect.is_write]
        reads = [x for x in conflicts.statements if reads_memory(x.effect)]
        # One refusal is enough for most buffers, so the distances are found only as needed.
        live = (x for read in reads for x in self._distances_for(read))
        self._pending = chain(live, self._distances_at_once())
        self._found: list[tuple[Statement, Statement, Set]] = []

    def clash(self, moduli: Sequence[int | None]) -> tuple[Statement, Statement] | None:
        """Return a write and a read whose value it would destroy, or an access it would race with.

        Each subscript is taken modulo its entry of `moduli`, unless that is None.
        """
        names = [f"d{axis}" for axis in range(len(moduli))]
        same = (f"{d} mod {m} = 0" if m else f"{d} = 0" for d, m in zip(names, moduli, strict=True))
        condition = all_of([*same, any_of(f"{d} != 0" for d in names)])
        with self._solver.working():
            sharing = self._solver.set(f"[{', '.join(names)}] : {condition}")
            for write, read, distances in self._all_distances():
                if not distances.intersect(sharing).is_empty():
                    return write, read
        return None

    def _all_distances(self) -> Iterator[tuple[Statement, Statement, Set]]:
        yield from self._found
        for each in self._pending:
            self._found.append(each)
            yield each

    def _distances_for(self, read: Statement) -> Iterator[tuple[Statement, Statement, Set]]:
        """Yield, for each write, how far its elements are from those that are live for `read`."""
        for flow in sources_of(self._conflicts, read).writes:
            yield from self._distances_during(flow)

    def _distances_during(self, flow: Conflict) -> Iterator[tuple[Statement, Statement, Set]]:
        start, end = flow.relation.domain_map(), flow.relation.range_map()
        written, read = self._elements(flow.source), self._elements(flow.sink)
        live = start.apply_range(written).intersect(end.apply_range(read))
        for write in self._writes:
            too_early, too_late = self._before(write, flow.source), self._before(flow.sink, write)
            if too_early == "(true)" or too_late == "(true)":
                continue
            after = self._pairs(write, flow.source, f"not {too_early}").reverse()
            before = self._pairs(flow.sink, write, f"not {too_late}")
            meanwhile = start.apply_range(after).intersect(end.apply_range(before))
            others = meanwhile.apply_range(self._elements(write))
            if not others.is_empty():
                yield write, flow.sink, live.reverse().apply_range(others).deltas()

    def _distances_at_once(self) -> Iterator[tuple[Statement, Statement, Set]]:
        """Yield how far apart the elements are that a parallel loop may access at the same time.

        A data race is undefined behavior even if nothing reads the stored values.
        """
        parallel = (x for x in self._conflicts.statements if any(x.is_parallel))
        distinct = {(x.indices, x.elements, x.effect.is_write): x for x in parallel}.values()
        for write, other in product((x for x in distinct if x.effect.is_write), distinct):
            shared = write.is_parallel[: shared_depth(write, other)]
            levels = (k for k, is_parallel in enumerate(shared) if is_parallel)
            if cases := [all_of([same_iteration(k), f"x{k} != y{k}"]) for k in levels]:
                others = self._pairs(write, other, any_of(cases)).apply_range(self._elements(other))
                yield write, other, self._elements(write).reverse().apply_range(others).deltas()

    def _before(self, a: Statement, b: Statement) -> str:
        """Return the condition that `a` is certain to have ended when `b` starts."""
        is_earlier = a.number < b.number and a.effect.op is not b.effect.op
        if not (depth := shared_depth(a, b)):
            return "(true)" if is_earlier else "(false)"
        return runs_before(a.is_parallel[:depth], is_earlier) or "(false)"

    def _pairs(self, a: Statement, b: Statement, condition: str) -> Map:
        return self._solver.pairs(len(a.indices), len(b.indices), condition)

    def _elements(self, statement: Statement) -> Map:
        return self._solver.map(cast(str, statement.elements))
