"""xDSL's parser, with the gaps filled."""

# pyright: reportPrivateUsage=false

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import IndexType, LocationAttr, ModuleOp, UnregisteredOp
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap, AffineSet
from xdsl.parser import Parser, ParserState
from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from . import affine, others, scf
from .dense import HexElement
from .expressions import ExpressionsOfValues, SemiAffineParser
from .generic import fit
from .lexer import LoopLexer
from .limits import MAX_NESTING, room_to_recurse
from .ops import MISSING_OPS, PunctuationAttr

_READERS = affine.READERS | scf.READERS | others.READERS
_LOCATION_ALIAS = re.compile(r"^[ \t]*(#[\w$.-]+)\s*=\s*(?=loc\s*\()", re.MULTILINE)
TRY_GENERIC = "`mlir-opt --mlir-print-op-generic` writes a form that needs no custom syntax"


class _ExplainedError(ParseError):
    """Complete as it is: the ops around it add nothing."""


@dataclass(frozen=True)
class _NamedOp:
    """Stands in for an op class, where xDSL is about to call its `parse`."""

    name: str
    op_class: type[Operation] | None
    span: Span

    def dialect_name(self) -> str:
        return self.op_class.dialect_name() if self.op_class else ""

    def parse(self, parser: "LoopParser") -> Operation:
        kind = self.op_class
        read = kind and _READERS.get(kind.name, kind.parse)
        if not read or getattr(read, "__func__", None) is vars(Operation)["parse"].__func__:
            unknown = kind is None or issubclass(kind, UnregisteredOp)
            what = "unknown op" if unknown else "no custom syntax is known for"
            raise _ExplainedError(self.span, f"{what} '{self.name}'; {TRY_GENERIC}")
        try:
            op = read(parser)
        except _ExplainedError:
            raise
        except ParseError as error:
            message = f"{error.msg.strip()}, in '{self.name}'; if this is valid MLIR, {TRY_GENERIC}"
            raise _ExplainedError(error.span, message) from None
        op.attributes.update(parser.take_access_attributes())
        return op


class LoopParser(Parser):
    def __init__(self, ctx: Context, text: str, name: str) -> None:
        super().__init__(ctx, "", name)
        self._resume_from(ParserState(LoopLexer(Input(text, name))))
        self.spans: dict[Operation, Span] = {}
        """Where each op starts."""
        self._nesting = 0
        self._name_span = self._current_token.span
        self._access_attributes: dict[str, Attribute] = {}
        self._later_locations: dict[str, LocationAttr | None] = {}

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        try:
            with room_to_recurse():
                while self._current_token.text.startswith(("#", "!")):
                    self._parse_alias_def()
                if self._current_token.kind is MLIRTokenKind.EOF:
                    return ModuleOp([])
                module = super().parse_module(allow_implicit_module)
        except ParseError:
            raise
        except RecursionError:
            self.raise_error("a type, an attribute or an expression nests too deeply")
        except Exception as error:
            # xDSL's parsers and constructors answer some malformed input with any exception.
            self.raise_error(str(error).strip() or f"malformed input ({type(error).__name__})")
        return module

    def parse_operation(self) -> Operation:
        span = self._current_token.span
        op = super().parse_operation()
        self.spans[op] = span
        return op

    def _parse_op_result_list(self) -> list[tuple[Span, int]]:
        results = super()._parse_op_result_list()
        self._name_span = self._current_token.span
        return results

    def _get_op_by_name(self, name: str) -> type[Operation]:
        kind = MISSING_OPS.get(name) or self.ctx.get_optional_op(
            name, dialect_stack=self._parser_state.dialect_stack
        )
        return cast(type[Operation], _NamedOp(name, kind, self._name_span))

    def _parse_generic_operation(self, op_type: type[Operation]) -> Operation:
        named = cast(_NamedOp, op_type)
        if named.op_class is None:
            message = f"unknown op {named.name!r}; --allow-unregistered-dialect lets it through"
            raise _ExplainedError(named.span, message)
        return fit(super()._parse_generic_operation(named.op_class))

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        if self._nesting == MAX_NESTING and self._current_token.text == "{":
            message = f"nesting is deeper than the limit of {MAX_NESTING} regions"
            raise _ExplainedError(self._current_token.span, message)
        self._nesting += 1
        try:
            return super().parse_optional_region(arguments)
        finally:
            self._nesting -= 1

    def parse_affine_map(self) -> AffineMap:
        return SemiAffineParser(self._parser_state).parse_affine_map()

    def parse_affine_set(self) -> AffineSet:
        return SemiAffineParser(self._parser_state).parse_affine_set()

    def parse_affine_map_of_ssa_ids(self) -> tuple[AffineMap, Sequence[SSAValue[IndexType]]]:
        """The indices of an access, then its attributes, for which xDSL's ops have no place."""
        expressions = ExpressionsOfValues(self)
        results = self.parse_comma_separated_list(self.Delimiter.SQUARE, expressions.parse)
        self._access_attributes = self.parse_optional_attr_dict()
        applied = expressions.applied(results)
        return applied.map, cast(Sequence[SSAValue[IndexType]], applied.operands)

    def take_access_attributes(self) -> dict[str, Attribute]:
        attributes, self._access_attributes = self._access_attributes, {}
        return attributes

    def parse_optional_attribute(self) -> Attribute | None:
        if self.parse_optional_characters(f"#{PunctuationAttr.name}"):
            return PunctuationAttr(PunctuationAttr.parse_parameter(self))
        return super().parse_optional_attribute()

    def _parse_tensor_literal_element(self) -> Parser._TensorLiteralElement:
        element = super()._parse_tensor_literal_element()
        is_hex = element.span.text.startswith("0x")
        return HexElement(False, element.value, element.span) if is_hex else element

    @cached_property
    def _location_aliases(self) -> dict[str, int]:
        return {
            found[1]: found.end() for found in _LOCATION_ALIAS.finditer(self.lexer.input.content)
        }

    def _parse_location(self) -> LocationAttr:
        """With aliases that are defined further down, and with ranges, whose end is dropped."""
        alias = self._current_token.text
        if alias.startswith("#") and alias not in self.attribute_aliases:
            if alias not in self._later_locations and alias in self._location_aliases:
                self._later_locations[alias], here = None, self.pos
                self._resume_from(self._location_aliases[alias])
                self._later_locations[alias] = self.parse_optional_location()
                self._resume_from(here)
            if location := self._later_locations.get(alias):
                self._consume_token()
                return location
        location = super()._parse_location()
        if self.parse_optional_keyword("to"):
            self.parse_optional_integer()
            self.parse_punctuation(":")
            self.parse_integer()
        return location
