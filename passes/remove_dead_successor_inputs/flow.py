"""Answers questions about the control flow of one op, from the edges that its model gives."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from xdsl.ir import Operation, Region, SSAValue

from loopxform.ir.traversal import walk
from loopxform.models import Edge, edges_of, loop_of


@dataclass(frozen=True)
class Flow:
    op: Operation
    edges: Sequence[Edge]

    @staticmethod
    def of(op: Operation) -> "Flow | None":
        edges = edges_of(op) if op.regions else None
        return None if edges is None else Flow(op, edges)

    def origin(self, edge: Edge) -> Region | Operation:
        return self.op if edge.point is self.op else edge.point.parent_region() or self.op

    @cached_property
    def taken(self) -> dict[Region | Operation, list[Edge]]:
        """The reachable edges, grouped by the region they leave. Those from the op come first."""
        leaving: defaultdict[Region | Operation, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            leaving[self.origin(edge)].append(edge)
        taken: dict[Region | Operation, list[Edge]] = {}
        stack: list[Region | Operation] = [self.op]
        while stack:
            if (place := stack.pop()) not in taken:
                taken[place] = leaving[place]
                stack += (edge.successor for edge in leaving[place])
        return taken

    @cached_property
    def feeders(self) -> dict[SSAValue, list[SSAValue]]:
        """The operands that can reach each input, one for each reachable edge."""
        feeders: dict[SSAValue, list[SSAValue]] = {}
        for edges in self.taken.values():
            for edge in edges:
                for input, operand in zip(edge.inputs, edge.operands, strict=True):
                    feeders.setdefault(input, []).append(operand)
        return feeders

    def nested_feeders(self) -> dict[SSAValue, list[SSAValue]]:
        """Return the `feeders` of this op and of all ops nested in it."""
        flows = filter(None, map(Flow.of, walk(self.op)))
        return {input: operands for flow in flows for input, operands in flow.feeders.items()}

    @property
    def ends(self) -> bool:
        """Whether the op is known to terminate, provided that the ops in it do."""
        if loop := loop_of(self.op):
            return not any(bounds.has_bad_step for bounds in loop.ranges)
        graph = {
            place: [edge.successor for edge in edges if edge.successor is not self.op]
            for place, edges in self.taken.items()
        }
        try:
            TopologicalSorter(graph).prepare()
        except CycleError:
            return False
        return True

    def path(self) -> list[Edge] | None:
        """Return the only path that control can take through the op, or None if there are more."""
        if any(len(edges) != 1 for edges in self.taken.values()):
            return None
        path = [edge for (edge,) in self.taken.values()]
        return path if path[-1].successor is self.op else None
