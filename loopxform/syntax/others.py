"""The custom forms of other ops that often appear in programs with loops."""

# pyright: reportPrivateUsage=false

from typing import cast

from xdsl.dialects import arith, func, memref, vector
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    MemRefType,
    StringAttr,
    TensorType,
    UnitAttr,
)
from xdsl.ir import Attribute, Operation, SSAValue, TypedAttribute
from xdsl.parser import Parser
from xdsl.utils.hints import isa

from .attributes import AttributeParser
from .generic import fit
from .ops import PunctuationAttr
from .pieces import Reader
from .verbatim import Verbatim


def _constant(parser: Parser) -> Operation:
    """Read an `arith.constant`, even if its value has to be kept as text that ends in its type."""
    attributes, position = parser.parse_optional_attr_dict(), parser.pos
    if isinstance(value := parser.parse_attribute(), Verbatim):
        type = AttributeParser(parser.ctx, value.data.rpartition(":")[2]).parse_type()
    elif isinstance(value, TypedAttribute):
        type = value.get_type()
    else:
        parser.raise_error("expected a value with a type", position)
    return arith.ConstantOp.create(
        result_types=[type], properties={"value": value}, attributes=attributes
    )


def _print(parser: Parser) -> Operation:
    operands: list[SSAValue] = []
    properties: dict[str, Attribute] = {}
    # After a bare `vector.print`, a value on the next line is the result of the next op.
    line_start = parser.lexer.input.get_start_of_line(parser.pos)
    is_on_same_line = bool(parser.lexer.input.content[line_start : parser.pos].strip())
    if is_on_same_line and (name := parser.parse_optional_unresolved_operand()):
        parser.parse_punctuation(":")
        operands.append(parser.resolve_operand(name, parser.parse_type()))
    for _ in range(2):
        if parser.parse_optional_keyword("str"):
            properties["stringLiteral"] = StringAttr(parser.parse_str_literal())
        elif parser.parse_optional_keyword("punctuation"):
            properties["punctuation"] = PunctuationAttr(PunctuationAttr.parse_parameter(parser))
    attributes = parser.parse_optional_attr_dict()
    return fit(
        vector.PrintOp.create(operands=operands, properties=properties, attributes=attributes)
    )


def _global(parser: Parser) -> Operation:
    properties: dict[str, Attribute] = {}
    if visibility := parser.parse_optional_str_literal():
        properties["sym_visibility"] = StringAttr(visibility)
    if parser.parse_optional_keyword("constant"):
        properties["constant"] = UnitAttr()
    properties["sym_name"] = parser.parse_symbol_name()
    parser.parse_punctuation(":")
    position = parser.pos
    properties["type"] = type = parser.parse_type()
    if not isa(type, MemRefType):
        parser.raise_error("expected a memref type", position)
    if parser.parse_optional_punctuation("="):
        properties["initial_value"] = _initial_value(parser, type)
    attributes = parser.parse_optional_attr_dict()
    if "alignment" in attributes:
        properties["alignment"] = attributes.pop("alignment")
    return fit(memref.GlobalOp.create(properties=properties, attributes=attributes))


def _initial_value(parser: Parser, type: MemRefType) -> Attribute:
    if parser.parse_optional_keyword("uninitialized"):
        return UnitAttr()
    attributes, tensor = cast(AttributeParser, parser), TensorType(type.element_type, type.shape)
    if parser.parse_optional_keyword("dense_resource"):
        return attributes.parse_dense_resource(tensor)
    parser.parse_keyword("dense")
    return attributes.parse_dense(tensor)


def function_like(parser: Parser, kind: type[Operation] = func.FuncOp) -> Operation:
    """Read a function. Unlike xDSL, keep the attributes of arguments that have no name."""
    start = parser.pos
    op = kind.parse(parser)
    if op.regions[0].blocks:
        return op

    def argument_attributes() -> DictionaryAttr:
        if parser.parse_optional_argument() is None:
            parser.parse_type()
        attributes = parser.parse_optional_attr_dict()
        parser.parse_optional_location()
        return DictionaryAttr(attributes)

    end = parser.pos
    parser._resume_from(start)
    parser.parse_optional_visibility_keyword()
    parser.parse_symbol_name()
    attributes = parser.parse_comma_separated_list(parser.Delimiter.PAREN, argument_attributes)
    parser._resume_from(end)
    if any(x.data for x in attributes):
        op.properties["arg_attrs"] = ArrayAttr(attributes)
    return op


READERS: dict[str, Reader] = {
    "arith.constant": _constant,
    "func.func": function_like,
    "memref.global": _global,
    "vector.print": _print,
}
