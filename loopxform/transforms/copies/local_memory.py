"""Reads the memory space that a user gives, and counts the bytes of buffers."""

from functools import cache
from math import prod

from xdsl.context import Context
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    ComplexType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    NoneAttr,
    StringAttr,
    VectorType,
    i64,
)
from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.universe import Universe
from xdsl.utils.exceptions import ParseError
from xdsl.utils.hints import isa


def memory_space_of(given: object) -> Attribute:
    """Return the attribute for a number, a name, or the text of an attribute of a dialect."""
    if isinstance(given, Attribute):
        return memory_space_of(given.value.data) if isa(given, IntegerAttr) else given
    if isinstance(given, str) and given.isdecimal():
        given = int(given)
    if given is None or (type(given) is int and 0 <= given < 1 << 63):
        return IntegerAttr(given, i64) if given else NoneAttr()
    if isinstance(given, str) and given:
        if not given.startswith("#"):
            return StringAttr(given)
        if parsed := _parsed(given):
            return parsed
    expected = "a number, a name, or an attribute such as #gpu.address_space<workgroup>"
    raise ValueError(f"option 'memory-space' must be {expected}, but got {given!r}")


@cache
def _parsed(text: str) -> Attribute | None:
    context = Context(allow_unregistered=True)
    for name, dialect in Universe.get_multiverse().all_dialects.items():
        context.register_dialect(name, dialect)
    try:
        attribute = (parser := Parser(context, text)).parse_attribute()
    except ParseError:
        return None
    return attribute if parser.pos >= len(text) else None


def is_same_space(a: Attribute, b: Attribute) -> bool:
    """Compare two memory spaces. MLIR ignores the type of a number."""
    if isa(a, IntegerAttr) and isa(b, IntegerAttr):
        return a.value == b.value
    return str(a) == str(b)


def bytes_of(type: Attribute) -> int | None:
    """Return the bytes that LLVM gives a value or a buffer, or None if they are not known."""
    if isa(type, MemRefType):
        # An element that is a memref is a descriptor, whose size depends on the lowering.
        each = None if isa(type.element_type, MemRefType) else bytes_of(type.element_type)
        shape = type.get_shape()
        return None if each is None or DYNAMIC_INDEX in shape else each * prod(shape)
    if isa(type, VectorType) and not any(type.get_scalable_dims()):
        *rows, lanes = type.get_shape() or [1]
        return (each := bytes_of(type.element_type)) and prod(rows) * _power_of_two(lanes * each)
    if isa(type, ComplexType):
        return (each := bytes_of(type.element_type)) and 2 * each
    if isa(type, IntegerType | AnyFloat):
        return _power_of_two(-(-type.bitwidth // 8))
    return 8 if isinstance(type, IndexType) else None


def _power_of_two(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()
