"""Reads and prints dense constants bit for bit, with MLIR's packing of hexadecimal strings."""

# pyright: reportPrivateUsage=false

import math
from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerType,
    RankedStructure,
)
from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from .floats import from_bits, to_bytes

_WHOLE_WIDTHS = (8, 16, 32, 64)
"""Elements of these widths have the same layout in xDSL and in MLIR."""
_LONGEST_LIST = 100
_LARGEST_SPLAT = 1 << 24
"""A larger splat is kept as text, because xDSL stores each of its elements."""


def can_hold(type: RankedStructure[Any], literal: str) -> bool:
    """Return whether xDSL's class can represent `dense<literal>`."""
    element: Attribute = type.element_type
    if math.prod(type.get_shape()) > max(_LARGEST_SPLAT, len(literal) * 4):
        return False
    if isinstance(element, ComplexType):
        part = cast(ComplexType, element).element_type
        return part.bitwidth in _WHOLE_WIDTHS and "0x" not in literal
    if isinstance(element, AnyFloat) and literal.startswith('"'):
        return element.bitwidth in _WHOLE_WIDTHS
    if isinstance(element, IntegerType | AnyFloat):
        return 0 < element.bitwidth <= 64
    return isinstance(element, IndexType)


def parse_packed_integers(
    parser: AttrParser, type: RankedStructure[IntegerType]
) -> DenseIntOrFPElementsAttr:
    """Read `<"0x...">`. MLIR packs an `i1` in one bit, and other integers in whole bytes."""
    position = parser.pos
    with parser.in_angle_brackets():
        data = bytes.fromhex(parser.parse_str_literal().removeprefix("0x"))
    count, width = math.prod(type.get_shape()), type.element_type.bitwidth
    if width == 1 and data in (b"\x00", b"\xff"):
        values = [data[0] & 1] * count
    elif width == 1 and len(data) == (count + 7) // 8:
        values = [data[i // 8] >> i % 8 & 1 for i in range(count)]
    else:
        # The second size is the one that xDSL prints.
        sizes = ((width + 7) // 8, type.element_type.compile_time_size)
        size = next((n for n in sizes if len(data) in (n, n * count)), None)
        if size is None:
            parser.raise_error(f"{len(data)} bytes of data do not fit {type}", position)
        values = [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]
        values *= count // len(values) if values else 0
    values = [type.element_type.normalized_value(x, truncate_bits=True) for x in values]
    return DenseIntOrFPElementsAttr.from_list(type, cast(list[int], values))


def parse_floats(parser: AttrParser, type: RankedStructure[AnyFloat]) -> DenseIntOrFPElementsAttr:
    """Read `<[...]>` or `<splat>`. xDSL would take the bit pattern `0xFF800000` for a number."""
    position, element_type = parser.pos, type.element_type
    with parser.in_angle_brackets():
        elements, shape = parser._parse_tensor_literal()
    if shape and tuple(shape) != type.get_shape():
        parser.raise_error(f"a literal of shape {shape} does not fit {type}", position)

    def packed(element: AttrParser._TensorLiteralElement) -> bytes:
        if not element.span.text.startswith("0x"):
            return to_bytes(element.to_float(parser), element_type)
        if (bits := element.to_int(parser)).bit_length() > element_type.bitwidth:
            parser.raise_error(f"this bit pattern is too wide for {element_type}", element.span)
        return bits.to_bytes(element_type.compile_time_size, "little")

    data = b"".join(map(packed, elements)) * (1 if shape else math.prod(type.get_shape()))
    return DenseIntOrFPElementsAttr(type, BytesAttr(data))


def has_whole_width(element: IntegerType | AnyFloat) -> bool:
    return element.bitwidth in _WHOLE_WIDTHS


def print_dense(printer: Printer, attribute: DenseIntOrFPElementsAttr) -> None:
    """Print a dense constant. xDSL's printer takes `[0.0, -0.0]` for a splat, loses NaN payloads,
    and packs odd widths differently from MLIR.
    """
    element, data, count = attribute.get_element_type(), attribute.data.data, len(attribute)
    size = element.compile_time_size
    is_splat = data == data[:size] * count
    is_complex = isinstance(element, ComplexType)
    if not count or isinstance(element, IndexType):
        return attribute.print_builtin(printer)
    printer.print_string("dense")
    with printer.in_angle_brackets():
        if is_splat:
            attribute._print_one_elem(_values(attribute, data[:size])[0], printer)
        elif count > _LONGEST_LIST and (is_complex or has_whole_width(element)):
            printer.print_string(f'"0x{data.hex().upper()}"')
        else:
            attribute._print_dense_list(_values(attribute, data), attribute.get_shape(), printer)
    printer.print_string(" : ")
    printer.print_attribute(attribute.get_type())


def _values(attribute: DenseIntOrFPElementsAttr, data: bytes) -> Sequence[Any]:
    element = attribute.get_element_type()
    if not isinstance(element, AnyFloat):
        return list(element.iter_unpack(data))
    size = element.compile_time_size
    patterns = (int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size))
    return [from_bits(bits, element) for bits in patterns]
