"""Finds the parts that the body of a loop can be distributed into.

A *node* is an op of the body, or a loop-carried value. An op that can simply be run again in each
loop that needs its value is *repeatable*. The other nodes end up in exactly one part. Nodes that
share a value, or that depend on each other in a cycle, are in the same part.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from heapq import heappop, heappush

from xdsl.ir import Operation, SSAValue
from xdsl.utils.disjoint_set import IntDisjointSet

from ..ir.effects import is_effect_free
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, free_values, walk
from ..models import Loop, Slot
from .dependence import why_order_is_fixed
from .dependence.conflicts import Conflicts, Statements
from .memory.aliasing import Aliasing
from .memory.effects import effects_of


@dataclass(frozen=True)
class Part:
    ops: Sequence[Operation]
    """The ops of this part, including the repeatable ops that it needs, in their original order."""
    slots: Sequence[Slot]


def parts_of(loop: Loop, aliasing: Aliasing) -> list[Part] | Refusal:
    """Return two or more parts, in an order in which they can run."""
    body = _Body(loop, Conflicts([loop.op], aliasing))
    has_several = len(set(body.statements()) - body.loads) > 1
    if has_several and (refusal := why_order_is_fixed([loop.op])):
        return refusal
    if not has_several or body.tie_by_values() == 1:
        return Refusal("its body has no independent statements", is_obvious=True)
    order = body.order_by_memory()
    return order if isinstance(order, Refusal) else body.parts(order)


class _Body:
    """Nodes are numbered: first the ops, and then the loop-carried values."""

    def __init__(self, loop: Loop, conflicts: Conflicts) -> None:
        self._loop, self._conflicts, self._ops = loop, conflicts, body_ops(loop.body)
        self._size = len(self._ops) + len(loop.slots)
        self._sets = IntDisjointSet(size=self._size)
        self._sources: dict[SSAValue, int] = {
            **{result: k for k, op in enumerate(self._ops) for result in op.results},
            **{slot.iter_arg: k for k, slot in enumerate(loop.slots, len(self._ops))},
        }
        self._holders = {nested: k for k, op in enumerate(self._ops) for nested in walk(op)}
        effects = list(effects_of(loop.op))
        plain = (x.op for x in effects if x.op.parent is loop.body and x.access and not x.is_write)
        self.loads = {self._holders[op] for op in plain}
        accessing = {self._holders[effect.op] for effect in effects}
        self._repeatable = {
            k for k, op in enumerate(self._ops) if k not in accessing and is_effect_free(op)
        }

    def statements(self) -> list[int]:
        return [k for k in range(self._size) if k not in self._repeatable]

    def _inputs(self, number: int) -> list[int]:
        values: Iterable[SSAValue]
        if number < len(self._ops):
            values = free_values(self._ops[number])
        else:
            values = [self._loop.slots[number - len(self._ops)].yielded]
        return [self._sources[value] for value in values if value in self._sources]

    def _needed(self, statements: Iterable[int]) -> set[int]:
        """Return `statements` and all nodes that they use, directly or via repeatable ops."""
        needed = set(statements)
        pending = list(needed)
        while pending:
            fresh = set(self._inputs(pending.pop())) - needed
            needed |= fresh
            pending += fresh & self._repeatable
        return needed

    def tie_by_values(self) -> int:
        """Join the nodes that share a value, and return how many groups that leaves."""
        self._repeat_loads()
        statements, used = self.statements(), self._needed(self.statements())
        # An unused op is kept, as this pass removes no dead code, but it gets no loop of its own.
        unused = self._repeatable - used
        self._repeatable -= unused
        # A repeatable op joins its users if it takes a value from a node that is not repeatable.
        joins = set(self.statements())
        for number in range(self._size):
            inputs = joins.intersection(self._inputs(number))
            for other in inputs or (statements[-1:] if number in unused else ()):
                self._sets.union(number, other)
                joins.add(number)
        return len({self._sets[k] for k in self.statements()})

    def _nodes(self, statements: Statements) -> list[int]:
        return list(dict.fromkeys(self._holders[x.effect.op] for x in statements))

    def _repeat_loads(self) -> None:
        """A load is repeatable too, if the loop never writes the elements that it reads."""
        statements = self._conflicts.statements
        loads = [x for x in statements if self._holders[x.effect.op] in self.loads]
        self._repeatable |= self.loads
        for _, written in self._conflicts.classes(statements, loads, 0):
            self._repeatable.difference_update(self._nodes(written))

    def order_by_memory(self) -> list[int] | Refusal:
        conflicts, depth = self._conflicts, len(self._loop.ranges)
        fixed = [
            x for x in conflicts.statements if self._holders[x.effect.op] not in self._repeatable
        ]
        edges: list[tuple[int, int]] = []
        backward = None
        # An extra node between many sources and many sinks keeps the number of edges linear.
        for sources, sinks in conflicts.classes(fixed, fixed, depth, is_carried=True):
            hub, ours, theirs = self._sets.add(), self._nodes(sources), self._nodes(sinks)
            edges += [*((x, hub) for x in ours), *((hub, x) for x in theirs)]
            if (
                backward is None
                and self._sets[ours[-1]] != self._sets[theirs[0]]
                and theirs[0] < ours[-1]
            ):
                backward = sources[-1], sinks[0]
        for sources, sinks in conflicts.classes(fixed, fixed, depth):
            hub, ours, theirs = self._sets.add(), {*self._nodes(sources)}, {*self._nodes(sinks)}
            for number in sorted(ours | theirs):
                edges += [(hub, number)] if number in theirs else []
                if number in ours:
                    edges += [(hub, hub := self._sets.add()), (number, hub)]
        if len(order := self._sorted(edges)) > 1:
            return order
        found = backward and conflicts.dependence(*backward)
        reason = (
            found.refusal
            if found
            else Refusal("they are linked by both SSA values and memory", kind="dependence")
        )
        return reason.explained("its statements form a dependence cycle: ")

    def _sorted(self, edges: Sequence[tuple[int, int]]) -> list[int]:
        """Join each cycle into one group, and sort the groups, in program order where possible."""
        for cycle in _components([(self._sets[a], self._sets[b]) for a, b in edges]):
            for number in cycle:
                self._sets.union(number, cycle[0])
        first = {self._sets[k]: k for k in reversed(self.statements())}
        sorter = TopologicalSorter[int](dict.fromkeys(first, ()))
        for source, sink in edges:
            if not self._sets.connected(source, sink):
                sorter.add(self._sets[sink], self._sets[source])
        sorter.prepare()
        order, ready = list[int](), list[tuple[int, int]]()
        while sorter.is_active():
            for group in sorter.get_ready():
                heappush(ready, (first.get(group, -1), group))
            order.append(heappop(ready)[1])
            sorter.done(order[-1])
        return [group for group in order if group in first]

    def parts(self, order: Sequence[int]) -> list[Part]:
        members: dict[int, list[int]] = {group: [] for group in order}
        for number in self.statements():
            members[self._sets[number]].append(number)
        parts: list[Part] = []
        for numbers in members.values():
            needed, count = sorted(self._needed(numbers)), len(self._ops)
            slots = [self._loop.slots[k - count] for k in needed if k >= count]
            parts.append(Part([self._ops[k] for k in needed if k < count], slots))
        return parts


def _components(edges: Sequence[tuple[int, int]]) -> Iterator[list[int]]:
    """Yield the strongly connected components of a graph, by Kosaraju's algorithm."""
    successors, predecessors = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for source, sink in edges:
        successors[source].append(sink)
        predecessors[sink].append(source)
    seen, placed = set[int](), set[int]()
    finished = [x for start in list(successors) for x in _postorder(start, successors, seen)]
    yield from filter(None, (_postorder(x, predecessors, placed) for x in reversed(finished)))


def _postorder(start: int, graph: Mapping[int, list[int]], seen: set[int]) -> list[int]:
    order, stack = list[int](), [(start, False)]
    while stack:
        node, is_finished = stack.pop()
        if is_finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((other, False) for other in graph[node])]
    return order
