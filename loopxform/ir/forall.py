"""The bounds of `scf.forall`, each of which is a constant in an array, or an operand."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import DenseArrayBase, IntegerType, i64
from xdsl.ir import Attribute, Operation, SSAValue

from .affine_maps import DYNAMIC
from .integers import Int

BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


def split_indices(indices: Sequence[Int]) -> tuple[list[SSAValue], Attribute]:
    """The operands, and an array with `DYNAMIC` in their places."""
    numbers = [index if isinstance(index, int) else DYNAMIC for index in indices]
    return [x for x in indices if not isinstance(x, int)], DenseArrayBase.from_list(i64, numbers)


def static_indices(op: Operation, name: str) -> Sequence[int]:
    return cast(DenseArrayBase[IntegerType], op.properties[name]).get_values()


def forall_bounds(op: Operation) -> list[list[Int]]:
    """The lower bounds, the upper ones and the steps."""
    operands = iter(op.operands)
    return [[next(operands) if x == DYNAMIC else x for x in static_indices(op, y)] for y in BOUNDS]


def is_mapped(op: Operation) -> bool:
    """Whether each dimension of a loop is assigned to processors, and so has to stay what it is."""
    return "mapping" in op.properties
