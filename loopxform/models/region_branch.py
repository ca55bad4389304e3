"""The region-branch model: how control, and values with it, enter and leave an op's regions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from xdsl.ir import Operation, Region, SSAValue

from .loop_like import Loop, OpT


@dataclass(frozen=True)
class Edge:
    """Control may pass from `point` to `successor`, where operands of `point` feed `inputs`."""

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
    @abstractmethod
    def edges(self, op: OpT) -> Sequence[Edge] | None:
        """The edges from `op` and from each of its terminators; None if one is unknown.

        A model promises that the op does nothing but pass control and values along these.
        """


def exits(region: Region, kind: type[Operation]) -> list[Operation] | None:
    """The terminators that leave `region`, if all are of `kind`."""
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
    """The edges of an op that runs one of the regions `entered`, once."""
    edges = [Edge(op, region if region.blocks else op) for region in entered]
    for region in op.regions:
        if (terminators := exits(region, kind)) is None:
            return None
        edges += (Edge(terminator, op, op.results) for terminator in terminators)
    return edges


def loop_edges(loop: Loop) -> list[Edge]:
    """The edges of a counted loop whose last operands are its inits, as in scf and affine."""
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
