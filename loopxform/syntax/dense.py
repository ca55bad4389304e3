"""Dense floats: xDSL reads `0xFF800000` as an integer, and takes `[0.0, -0.0]` for a splat."""

# pyright: reportPrivateUsage=false

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerType,
)
from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.hints import isa


class HexElement(AttrParser._TensorLiteralElement):
    def to_type(self, parser: AttrParser, type: AnyFloat | IntegerType | IndexType | ComplexType):
        if not isinstance(type, AnyFloat) or not isinstance(self.value, int):
            return super().to_type(parser, type)
        if self.value.bit_length() > type.bitwidth:
            parser.raise_error(f"this bit pattern is too wide for {type}", self.span)
        return next(type.iter_unpack(self.value.to_bytes(type.compile_time_size, "little")))


def print_false_splat(printer: Printer, attribute: Attribute) -> bool:
    """Print the bytes of elements that are equal as numbers only. Returns whether it did."""
    if not isa(attribute, DenseIntOrFPElementsAttr) or not len(attribute):
        return False
    data, count = attribute.data.data, len(attribute)
    if data == data[: len(data) // count] * count or not attribute.is_splat():
        return False
    printer.print_string(f'dense<"0x{data.hex().upper()}"> : ')
    printer.print_attribute(attribute.get_type())
    return True
