"""The parts that the body of a loop can be split into.

A *statement* is a slot, or an op that cannot simply be run again in each loop that needs its value.
Statements that share a value, or depend on each other in a circle, are in one *part*.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush

from xdsl.ir import Operation, SSAValue
from xdsl.utils.disjoint_set import IntDisjointSet

from ..ir.editing import body_ops, free_values
from ..ir.effects import is_effect_free
from ..models import Loop, Slot
from .dependence import why_order_is_fixed
from .dependence.conflicts import Conflicts
from .dependence.instances import Instances
from .effects import Touch
from .refusals import Refusal


@dataclass(frozen=True)
class Part:
    ops: Sequence[Operation]
    """Its statements, and what they compute again, in the order of the text."""
    slots: Sequence[Slot]


def parts_of(loop: Loop, conflicts: Conflicts) -> list[Part] | Refusal:
    """Two or more, in an order in which they can run."""
    body = _Body(loop, conflicts)
    has_several = len(set(body.statements()) - set(body.loads.values())) > 1
    if has_several and (refusal := why_order_is_fixed([loop.op])):
        return refusal
    if not has_several or body.tie_by_values() == 1:
        return Refusal("its body is one statement", is_obvious=True)
    order = body.order_by_memory()
    return order if isinstance(order, Refusal) else body.parts(order)


class _Body:
    """Ops, and then slots, go by their number."""

    def __init__(self, loop: Loop, conflicts: Conflicts) -> None:
        self._loop, self._conflicts, self._ops = loop, conflicts, body_ops(loop.body)
        self._sets = IntDisjointSet(size=len(self._ops) + len(loop.slots))
        self._sources: dict[SSAValue, int] = {
            **{result: k for k, op in enumerate(self._ops) for result in op.results},
            **{slot.iter_arg: k for k, slot in enumerate(loop.slots, len(self._ops))},
        }
        holders = {nested: k for k, op in enumerate(self._ops) for nested in op.walk()}
        self._holders = {touch: holders[touch.op] for touch in conflicts.touches(loop.op)}
        self.loads = {
            touch: number
            for touch, number in self._holders.items()
            if touch.op is self._ops[number] and touch.access and not touch.is_write
        }
        touching = set(self._holders.values())
        self._repeatable = {
            k for k, op in enumerate(self._ops) if k not in touching and is_effect_free(op)
        }

    def statements(self) -> list[int]:
        return [k for k in range(self._sets.value_count()) if k not in self._repeatable]

    def _inputs(self, number: int) -> list[int]:
        values: Iterable[SSAValue]
        if number < len(self._ops):
            values = free_values(self._ops[number])
        else:
            values = [self._loop.slots[number - len(self._ops)].yielded]
        return [self._sources[value] for value in values if value in self._sources]

    def _needed(self, statements: Iterable[int]) -> set[int]:
        """With all that they take a value from, through what can be repeated."""
        needed = set(statements)
        pending = list(needed)
        while pending:
            fresh = set(self._inputs(pending.pop())) - needed
            needed |= fresh
            pending += fresh & self._repeatable
        return needed

    def tie_by_values(self) -> int:
        """Returns how many groups that leaves."""
        self._repeat_loads()
        statements, used = self.statements(), set[int]()
        for number in statements:
            needed = self._needed([number])
            used |= needed
            for other in needed - self._repeatable:
                self._sets.union(number, other)
        # What nothing needs is not ours to remove, nor worth a loop of its own.
        for unused in sorted(self._repeatable - used):
            self._repeatable.remove(unused)
            anchors = self._needed([unused]) - self._repeatable - {unused}
            for other in anchors or statements[-1:]:
                self._sets.union(unused, other)
        return len({self._sets[k] for k in self.statements()})

    def _repeat_loads(self) -> None:
        """A load can be repeated too, if the loop never writes its cells."""
        writes = [touch for touch in self._holders if touch.is_write]
        for load, number in self.loads.items():
            if next(self._conflicts.relations(writes, [load], "true"), None) is None:
                self._repeatable.add(number)

    def order_by_memory(self) -> list[int] | Refusal:
        touches = [x for x, number in self._holders.items() if number not in self._repeatable]
        edges: set[tuple[int, int]] = set()
        backward: list[tuple[Touch, Touch]] = []

        def precedes(a: Instances, b: Instances) -> str | None:
            source, sink = self._holders[a.touch], self._holders[b.touch]
            if (
                self._sets.connected(source, sink)
                or (self._sets[source], self._sets[sink]) in edges
            ):
                return None
            if self._loop.is_parallel:
                return "true" if source < sink else None
            return "x0 <= y0" if source < sink else "x0 < y0"

        for a, b, _ in self._conflicts.relations(touches, touches, precedes):
            source, sink = self._holders[a.touch], self._holders[b.touch]
            edges.add((self._sets[source], self._sets[sink]))
            if sink < source:
                backward.append((a.touch, b.touch))
        if len(order := self._sorted(edges)) > 1:
            return order
        source, sink = (backward or [(None, None)])[0]
        found = source and sink and self._conflicts.first([source], [sink], "x0 < y0")
        reason = found.refusal if found else Refusal("a value and memory tie them together")
        return reason.explained("its statements depend on each other in a circle: ")

    def _sorted(self, edges: set[tuple[int, int]]) -> list[int]:
        """Ties each circle together, and then keeps to the order of the text where it can."""
        while True:
            sorter = TopologicalSorter[int]({self._sets[k]: () for k in self.statements()})
            for source, sink in sorted(edges):
                if not self._sets.connected(source, sink):
                    sorter.add(self._sets[sink], self._sets[source])
            try:
                sorter.prepare()
                break
            except CycleError as error:
                for number in error.args[1]:
                    self._sets.union(number, error.args[1][0])
        first = {self._sets[k]: k for k in reversed(self.statements())}
        order, ready = list[int](), list[tuple[int, int]]()
        while sorter.is_active():
            for group in sorter.get_ready():
                heappush(ready, (first[group], group))
            order.append(heappop(ready)[1])
            sorter.done(order[-1])
        return order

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
