"""Finds the ops and values that a block needs, working backwards from its side effects.

Values that only feed each other in a cycle are never reached, and so count as dead.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import IsTerminator

from loopxform.ir.effects import is_effect_free
from loopxform.ir.traversal import free_values
from loopxform.models.registry import ties_of

from .flow import Flow


class Liveness:
    """The live ops and values of a block, and of the blocks of its ops that have a model."""

    def __init__(self, block: Block, may_change: Callable[[Operation], bool]) -> None:
        self.flows: dict[Operation, Flow] = {}
        self.needs: dict[Operation, Sequence[SSAValue]] = {}
        """For each op, in order, the values that it reads and does not just pass along an edge."""
        self.live_ops: set[Operation] = set()
        self.live_values: set[SSAValue] = set()
        self._implied: defaultdict[SSAValue, list[SSAValue]] = defaultdict(list)
        self._definers: dict[SSAValue, Operation] = {}
        self._mark([*self._scan(block, set()), *_used_by_other_blocks(block)])
        for op, flow in self.flows.items():
            if not may_change(op):
                self._mark([op, *self.dead_inputs(flow)])
        # xDSL prints an `scf.execute_region` without results incorrectly, so keep one result.
        for op in reversed(self.flows):
            needs_result = isinstance(op, scf.ExecuteRegionOp) and op in self.live_ops
            if needs_result and self.live_values.isdisjoint(op.results):
                self._mark(list(op.results[:1]))

    def dead_inputs(self, flow: Flow) -> list[SSAValue]:
        inputs = [input for edge in flow.edges for input in edge.inputs]
        inputs += (input for tie in ties_of(flow.op) for input in tie)
        return [input for input in dict.fromkeys(inputs) if input not in self.live_values]

    def _scan(self, block: Block, points: set[Operation]) -> Iterator[Operation]:
        """Record the dependences between values, and yield the ops that stay even if unused."""
        for op in block.ops:
            if op in points:
                continue
            self._definers.update(dict.fromkeys(op.results, op))
            if (flow := Flow.of(op)) is None:
                self.needs[op] = list(free_values(op))
                if op.has_trait(IsTerminator) or not is_effect_free(op):
                    yield op
                continue
            self._record(flow)
            if not flow.ends:
                yield op
            own_points = {edge.point for edge in flow.edges}
            for region in op.regions:
                for nested in region.blocks:
                    self._definers.update(dict.fromkeys(nested.args, op))
                    yield from self._scan(nested, own_points)

    def _record(self, flow: Flow) -> None:
        self.flows[flow.op] = flow
        ties = list(ties_of(flow.op))
        fed: dict[Operation, dict[int, SSAValue]] = {flow.op: {}}
        for edge in flow.edges:
            by_position = fed.setdefault(edge.point, {})
            pairs = zip(edge.inputs, edge.operands, strict=True)
            for position, (input, operand) in enumerate(pairs, edge.first_operand):
                self._implied[input].append(operand)
                # Inputs that are fed by the same operand are tied: all are removed, or none is.
                ties.append((input, by_position.setdefault(position, input)))
        for a, b in ties:
            self._implied[a].append(b)
            self._implied[b].append(a)
        self.needs[flow.op] = [
            operand
            for point, by_position in fed.items()
            for position, operand in enumerate(point.operands)
            if position not in by_position
        ]

    def _mark(self, stack: list[Operation | SSAValue]) -> None:
        while stack:
            item = stack.pop()
            if isinstance(item, SSAValue):
                if item not in self.live_values:
                    self.live_values.add(item)
                    stack += self._implied.get(item, ())
                    stack += [self._definers[item]] if item in self._definers else []
            elif item in self.needs and item not in self.live_ops:
                self.live_ops.add(item)
                stack += self.needs[item]
                stack += filter(None, [item.parent_op()])


def _used_by_other_blocks(block: Block) -> Iterator[SSAValue]:
    if block.next_block or block.prev_block:
        for op in block.ops:
            yield from (
                result
                for result in op.results
                if not all(block.is_ancestor(use.operation) for use in result.uses)
            )
