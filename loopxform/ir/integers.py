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
    """Return the smallest and the largest value of an integer type."""
    if unsigned:
        return 0, (1 << width) - 1
    return -(1 << (width - 1)), (1 << (width - 1)) - 1


def wrap(number: int, width: int, unsigned: bool = False) -> int:
    """Return the value of the low `width` bits of `number`."""
    least = 0 if unsigned else -(1 << (width - 1))
    return (number - least) % (1 << width) + least


def constant_of(value: Int) -> int | None:
    """Return the value of a constant, or else None. An IR constant is read as signed."""
    if isinstance(value, int):
        return value
    if isinstance(value, OpResult) and value.op.name == arith.ConstantOp.name:
        attribute = value.op.properties["value"]
        if isinstance(attribute, IntegerAttr):
            return wrap(attribute.value.data, width_of(value.type))
    return None
