"""What is known of an integer at compile time: its width, or its value."""

from typing import TypeAlias

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType
from xdsl.ir import Attribute, OpResult, SSAValue

Int: TypeAlias = int | SSAValue
"""An IR value, or a constant that has no op yet."""

INDEX = IndexType()
INDEX_WIDTH = 64


def is_integer(value: SSAValue) -> bool:
    return isinstance(value.type, IntegerType | IndexType)


def width_of(type: Attribute) -> int:
    if isinstance(type, IndexType):
        return INDEX_WIDTH
    assert isinstance(type, IntegerType), type
    return type.bitwidth


def limits(width: int, unsigned: bool = False) -> tuple[int, int]:
    """The least and the greatest value of a type."""
    if unsigned:
        return 0, (1 << width) - 1
    return -(1 << (width - 1)), (1 << (width - 1)) - 1


def wrap(number: int, width: int, unsigned: bool = False) -> int:
    """The value that the low `width` bits of `number` stand for."""
    least = 0 if unsigned else -(1 << (width - 1))
    return (number - least) % (1 << width) + least


def constant_of(value: Int) -> int | None:
    """The value of a constant; of an IR constant, its bits read as signed."""
    if isinstance(value, int):
        return value
    if isinstance(value, OpResult) and value.op.name == arith.ConstantOp.name:
        attribute = value.op.properties["value"]
        if isinstance(attribute, IntegerAttr):
            return wrap(attribute.value.data, width_of(value.type))
    return None
