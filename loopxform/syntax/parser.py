"""xDSL's parser, extended to read the forms that it lacks."""

# pyright: reportPrivateUsage=false

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from typing import Any, cast

from xdsl.context import Context
from xdsl.dialects.builtin import DictionaryAttr, IndexType, LocationAttr, ModuleOp, UnregisteredOp
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.parser import Parser, ParserState
from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ..ir.errors import message_of
from ..ir.names import op_name
from . import affine, linalg, others, scf, transform
from .attributes import AttributeParser
from .expressions import ExpressionsOfValues
from .form_table import FORMS
from .forms import read_form
from .generic import Parts
from .lexer import LoopLexer
from .limits import MAX_NESTING, ExplainedError, require_64_bits, room_to_recurse
from .opaque import carry_through, holds_opaque_data, may_lag_in_custom_form, unregistered
from .ops import MISSING_OPS, WHOLE_PROPERTIES
from .pieces import Reader
from .resources import OTHER_SECTIONS
from .spelling import SPELLINGS

_READERS = affine.READERS | scf.READERS | others.READERS | transform.READERS
_MISSING_OPS = MISSING_OPS | transform.MISSING_OPS
TRY_GENERIC = "`mlir-opt --mlir-print-op-generic` writes a form that needs no custom syntax"
_RESULT = r"%[\w$.-]+\s*(?::\s*\d+\s*)?"
_NEXT_OP = re.compile(rf'[}}^#!"]|\{{-#|\Z|loc\b|\w+\.|{_RESULT}(?:,\s*{_RESULT})*=')
"""Matches the text that may follow an op, except an op whose name has no dialect prefix."""


@dataclass
class _LocatedArgument(Parser.UnresolvedArgument):
    location: LocationAttr

    def resolve(self, type: Attribute) -> Parser.Argument:
        return Parser.Argument(self.name, type, self.location)


def _advice(name: str) -> str:
    if not name.startswith("transform."):
        return TRY_GENERIC
    for close in get_close_matches(name, transform.READERS, n=1, cutoff=0.93):
        return f"did you mean '{close}'?"
    return f"loopxform does not run it. To parse it anyway, {TRY_GENERIC}"


@dataclass(frozen=True)
class _NamedOp:
    """Takes the place of an op class, so that xDSL calls our reader when it calls `parse`."""

    name: str
    op_class: type[Operation] | None
    span: Span

    def dialect_name(self) -> str:
        return self.op_class.dialect_name() if self.op_class else ""

    def parse(self, parser: "LoopParser") -> Operation:
        read = self._reader()
        try:
            op = read(parser)
            linalg.complete_hidden_body(op)
            parser.expect_end_of_op()
        except (ExplainedError, RecursionError):
            raise
        except Exception as error:
            span, message = parser.explain(error, self.span)
            message += f", in '{self.name}'; if this is valid MLIR, {TRY_GENERIC}"
            raise ExplainedError(span, message) from None
        op.attributes.update(parser.take_access_attributes())
        if op in SPELLINGS and not may_lag_in_custom_form(op):
            del SPELLINGS[op]
        elif op in SPELLINGS:
            parser.custom.append(op)
        return op

    def _reader(self) -> Reader:
        kind = self.op_class
        for name in (self.name, kind.name) if kind else ():
            if kind and name in FORMS:
                return partial(read_form, name=name, kind=kind)
            if name in _READERS:
                return _READERS[name]
        if kind and getattr(kind.parse, "__func__", None) is not vars(Operation)["parse"].__func__:
            return kind.parse
        unknown = kind is None or issubclass(kind, UnregisteredOp)
        what = "unknown op" if unknown else "no custom syntax is known for"
        raise ExplainedError(self.span, f"{what} '{self.name}'; {_advice(self.name)}")


class LoopParser(AttributeParser):
    def __init__(self, ctx: Context, text: str, name: str, line_offset: int = 0) -> None:
        super().__init__(ctx, "", name)
        self._resume_from(ParserState(LoopLexer(Input(text, name))))
        self.spans: dict[Operation, Span] = {}
        """Where each op starts."""
        self._line_offset = line_offset
        self._nesting = 0
        self._name_span = self._current_token.span
        self._access_attributes: dict[str, Attribute] = {}
        self._last_region_start = -1
        self.custom: list[Operation] = []
        """The ops of `_doubtful` that were in custom form, which they keep unless made opaque."""
        self._doubtful: list[Operation] = []
        """The ops that MLIR may accept even if xDSL's classes reject them."""

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        try:
            with room_to_recurse():
                module = self._parse_top_level(allow_implicit_module)
                for old, new in carry_through(module, self._doubtful).items():
                    self.spans[new] = self.spans.pop(old)
                for op in self.custom:
                    SPELLINGS.pop(op, None)
        except ParseError:
            raise
        except RecursionError:
            self.raise_error("a type, an attribute or an expression nests too deeply")
        except Exception as error:
            # xDSL's parsers and constructors may raise any exception on malformed input.
            self.raise_error(message_of(error))
        if self.resources.other_sections:
            OTHER_SECTIONS[module] = self.resources.other_sections
        for op, span in self.spans.items():
            if op_name(op).startswith("transform."):
                transform.SCRIPT_SPANS[op] = replace(span, line_offset=self._line_offset)
        return module

    def _parse_top_level(self, allow_implicit_module: bool) -> ModuleOp:
        self._parse_definitions()
        if self._current_token.kind is MLIRTokenKind.EOF:
            return ModuleOp([])
        module = super().parse_module(allow_implicit_module)
        # Without an implicit module, xDSL stops after the first op.
        self._parse_definitions()
        self._parse_token(MLIRTokenKind.EOF, "expected the end of the file after the module")
        return module

    def _parse_definitions(self) -> None:
        while self._current_token.text.startswith(("#", "!", "{-#")):
            if self._current_token.kind is MLIRTokenKind.FILE_METADATA_BEGIN:
                self._parse_file_metadata_dictionary()
            else:
                self._parse_alias_def()

    def _parse_file_metadata_dictionary(self) -> None:
        self.resources.read_section()

    def parse_operation(self) -> Operation:
        span = self._current_token.span
        try:
            op = super().parse_operation()
        except (ExplainedError, RecursionError):
            raise
        except Exception as error:
            # Mark the error as complete, so that it is not blamed on the enclosing op's custom
            # form.
            raise ExplainedError(*self.explain(error, span)) from None
        self.spans[op] = span
        if op in SPELLINGS or holds_opaque_data(op):
            self._doubtful.append(op)
        return op

    def explain(self, error: Exception, op: Span) -> tuple[Span[Any], str]:
        """Return the place and the message for an error in reading the op that starts at `op`."""
        at_end = self._current_token.kind is MLIRTokenKind.EOF
        if not isinstance(error, ParseError):
            return op, message_of(error, "the file ends too early" if at_end else None)
        message = error.msg.strip()
        if error.span.input is not self.lexer.input:
            return op, message
        if at_end and not error.span.text:
            is_whole_phrase = not message.startswith("in ")
            message = f"the file ends too early{':' if is_whole_phrase else ','} {message}"
        # If part of an op is missing, its reader fails on the next op, on a later line. Point at
        # the incomplete op instead.
        is_later = "\n" in self.lexer.input.content[op.start : error.span.start]
        has_region = self._last_region_start > op.start
        return op if is_later and not has_region else error.span, message

    def expect_end_of_op(self) -> None:
        """Reject text that the op's reader left unread, which would be blamed on the next op."""
        token, text = self._current_token, self.lexer.input
        if _NEXT_OP.match(text.content, self.pos):
            return
        starts_line = not text.content[text.get_start_of_line(self.pos) : self.pos].strip()
        if token.kind is MLIRTokenKind.BARE_IDENT:
            stack = self._parser_state.dialect_stack
            is_clause = re.compile(r"\s*[(=\[]").match(text.content, token.span.end)
            if (starts_line and not is_clause) or any(
                self.ctx._get_known_op(f"{dialect}.{token.text}") for dialect in stack
            ):
                return
        elif starts_line and token.text not in ("{", "->", ":", ","):
            return
        self.raise_error(f"unexpected '{token.text}'")

    def _parse_op_result_list(self) -> list[tuple[Span, int]]:
        results = super()._parse_op_result_list()
        self._name_span = self._current_token.span
        return results

    def _get_op_by_name(self, name: str) -> type[Operation]:
        is_in_script = self._parser_state.dialect_stack[-1] == "transform"
        if is_in_script and "." not in name and f"transform.{name}" in _READERS:
            name = f"transform.{name}"
        kind = _MISSING_OPS.get(name) or self.ctx.get_optional_op(
            name, dialect_stack=self._parser_state.dialect_stack
        )
        if kind is None and name in FORMS:
            kind = unregistered(name)
        return cast(type[Operation], _NamedOp(name, kind, self._name_span))

    def _parse_generic_operation(self, op_type: type[Operation]) -> Operation:
        named = cast(_NamedOp, op_type)
        if named.op_class is None:
            message = f"unknown op {named.name!r}; --allow-unregistered-dialect lets it through"
            raise ExplainedError(named.span, message)
        parts = super()._parse_generic_operation(cast(type[Operation], Parts))
        return cast(Parts, parts).build(named.op_class)

    def parse_optional_properties_dict(self) -> dict[str, Attribute]:
        if not self.parse_optional_punctuation("<"):
            return {}
        whole = self._parse_attribute_and_type()
        self.parse_punctuation(">")
        return dict(whole.data) if isinstance(whole, DictionaryAttr) else {WHOLE_PROPERTIES: whole}

    def parse_integer(
        self, allow_boolean: bool = True, allow_negative: bool = True, context_msg: str = ""
    ) -> int:
        """Read an integer. In a loop op it must fit in 64 bits, as xDSL would wrap it."""
        span = self._current_token.span
        value = super().parse_integer(allow_boolean, allow_negative, context_msg)
        is_of_loop = self._parser_state.dialect_stack[-1] in ("affine", "scf")
        return require_64_bits(value, span) if is_of_loop else value

    def parse_optional_argument(self, expect_type: bool = True) -> Any:
        """Read an argument, with the location that MLIR prints after an induction variable."""
        argument = super().parse_optional_argument(expect_type)
        if argument and not expect_type and (location := self.parse_optional_location()):
            return _LocatedArgument(argument.name, location)
        return argument

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        if self._nesting == MAX_NESTING and self._current_token.text == "{":
            message = f"nesting is deeper than the limit of {MAX_NESTING} regions"
            raise ExplainedError(self._current_token.span, message)
        if self._current_token.text == "{":
            self._last_region_start = self.pos
        self._nesting += 1
        try:
            return super().parse_optional_region(arguments)
        finally:
            self._nesting -= 1

    def parse_affine_map_of_ssa_ids(self) -> tuple[AffineMap, Sequence[SSAValue[IndexType]]]:
        """Read the indices of an access, and then its attributes, which xDSL's ops do not read."""
        expressions = ExpressionsOfValues(self)
        results = self.parse_comma_separated_list(self.Delimiter.SQUARE, expressions.parse)
        self._access_attributes = self.parse_optional_attr_dict()
        applied = expressions.applied(results)
        return applied.map, cast(Sequence[SSAValue[IndexType]], applied.operands)

    def take_access_attributes(self) -> dict[str, Attribute]:
        attributes, self._access_attributes = self._access_attributes, {}
        return attributes
