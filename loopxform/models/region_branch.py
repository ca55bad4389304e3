"""The model of control flow: how control and values enter and leave the regions of an op."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from xdsl.ir import Operation, Region, SSAValue

from .loop_like import Loop, OpT


@dataclass(frozen=True)
class Edge:
    """A possible transfer of control from `point` to `successor`, with values for `inputs`."""

    point: Operation
    """The op itself, or a terminator in one of its regions."""
    successor: Region | Operation
    """One of the op's regions, or the op itself when control leaves it."""
    inputs: Sequence[SSAValue] = ()
    """Arguments of the region's entry block, or results of the op."""
    first_operand: int = 0
    """The operand of `point` that feeds `inputs[0]`. The others follow it."""

    @property
    def operands(self) -> Sequence[SSAValue]:
        return self.point.operands[self.first_operand : self.first_operand + len(self.inputs)]


class RegionBranchModel(ABC, Generic[OpT]):
    """Tells the passes how control flows through an op, like MLIR's `RegionBranchOpInterface`."""

    @abstractmethod
    def edges(self, op: OpT) -> Sequence[Edge] | None:
        """Return the edges from `op` and from its terminators, or None if a terminator is unknown.

        By returning edges, a model promises that the op only passes control and values along them.
        """


def exits(region: Region, kind: type[Operation]) -> list[Operation] | None:
    """Return the terminators that leave `region`, or None if one of them is not of `kind`."""
    found: list[Operation] = []
    for block in region.blocks:
        if isinstance(block.last_op, kind):
            found.append(block.last_op)
        elif block.last_op is None or not block.last_op.successors:
            return None
    return found


def branch_edges(
    op: Operation, entered: Sequence[Region], kind: type[Operation]
) -> list[Edge] | None:
    """Return the edges of an op that runs exactly one of the regions in `entered`, once."""
    edges = [Edge(op, region if region.blocks else op) for region in entered]
    for region in op.regions:
        if (terminators := exits(region, kind)) is None:
            return None
        edges += (Edge(terminator, op, op.results) for terminator in terminators)
    return edges


def loop_edges(loop: Loop) -> list[Edge]:
    """Return the edges of a counted loop whose last operands are its inits, as in scf."""
    op, body, (bounds,) = loop.op, loop.op.regions[0], loop.ranges
    min_count, max_count = 0, None
    if not bounds.has_bad_step:
        min_count, max_count = bounds.min_count, bounds.max_count
    iter_args, terminator = body.block.args[1:], body.block.last_op
    assert terminator is not None
    first_init = len(op.operands) - len(op.results)
    edges = [Edge(terminator, op, op.results)]
    if max_count != 0:
        edges.append(Edge(op, body, iter_args, first_init))
    if min_count == 0:
        edges.append(Edge(op, op, op.results, first_init))
    if max_count != 1:
        edges.append(Edge(terminator, body, iter_args))
    return edges
