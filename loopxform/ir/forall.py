"""Reads the bounds of `scf.forall`. Each is either a constant in an array, or an operand."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import DenseArrayBase, IntegerType, i64
from xdsl.ir import Attribute, Operation, SSAValue

from .affine_maps import DYNAMIC
from .integers import Int

BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


def split_indices(indices: Sequence[Int]) -> tuple[list[SSAValue], Attribute]:
    """Split `indices` into operands, and an array of constants with `DYNAMIC` for each operand."""
    numbers = [index if isinstance(index, int) else DYNAMIC for index in indices]
    return [x for x in indices if not isinstance(x, int)], DenseArrayBase.from_list(i64, numbers)


def static_indices(op: Operation, name: str) -> Sequence[int]:
    return cast(DenseArrayBase[IntegerType], op.properties[name]).get_values()


def forall_bounds(op: Operation) -> list[list[Int]]:
    """Return three lists: the lower bounds, the upper bounds and the steps."""
    operands = iter(op.operands)
    return [[next(operands) if x == DYNAMIC else x for x in static_indices(op, y)] for y in BOUNDS]


def is_mapped(op: Operation) -> bool:
    """Return whether the loop's dimensions are mapped to processors, and so must be kept."""
    return "mapping" in op.properties
