"""Attributes and types that xDSL cannot hold without loss, kept as their text."""

import re
from collections.abc import Iterable

from xdsl.ir import Attribute, BuiltinAttribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

STRING = r'"(?:[^"\\]++|\\.)*+"'
RESOURCE_KEY = rf"(?<=dense_resource<)(?:{STRING}|[^>]+)"


class Verbatim(Data[str], BuiltinAttribute):
    """An attribute kept as text. Its aliases are expanded, so it means the same in any file."""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return parser.parse_str_literal()

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string_literal(self.data)

    def print_builtin(self, printer: Printer) -> None:
        for position, piece in enumerate(re.split(f"({RESOURCE_KEY})", self.data)):
            if position % 2:
                printer.print_resource_handle("builtin", piece)
            else:
                printer.print_string(piece)


@irdl_attr_definition
class VerbatimAttr(Verbatim):
    name = "loopxform.verbatim"


@irdl_attr_definition
class VerbatimType(Verbatim, TypeAttribute):
    name = "loopxform.verbatim_type"


def any_verbatim(attributes: Iterable[Attribute]) -> bool:
    return any(
        isinstance(x, Verbatim)
        or (isinstance(x, ParametrizedAttribute) and any_verbatim(x.parameters))
        for x in attributes
    )
