"""Reads every attribute, type and location that MLIR prints, without losing information."""

# pyright: reportPrivateUsage=false

import re
from collections import Counter
from functools import cached_property
from typing import Any, Literal, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    AnyFloat,
    ArrayAttr,
    DenseResourceAttr,
    FloatAttr,
    FusedLoc,
    IndexType,
    IntegerAttr,
    IntegerType,
    LocationAttr,
    MemRefType,
    NoneAttr,
    RankedStructure,
    ShapedType,
    UnitAttr,
    UnrankedMemRefType,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.ir.affine import AffineMap, AffineSet
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError
from xdsl.utils.hints import isa
from xdsl.utils.mlir_lexer import MLIRTokenKind

from . import dense
from .dialects import MLIR_DIALECTS
from .expressions import SemiAffineParser
from .floats import exact_attribute
from .limits import require_64_bits
from .ops import PunctuationAttr
from .printer import attribute_text
from .resources import Resources
from .verbatim import RESOURCE_KEY, STRING, VerbatimAttr, VerbatimType

_ALIAS_DEFINITION = re.compile(r"^[ \t]*([#!][\w$.-]+)\s*=\s*", re.MULTILINE)
_REFERENCE = re.compile(rf"(?P<key>{RESOURCE_KEY})|{STRING}|(?P<alias>[#!][\w$-]++(?![.<]))")
_LITERAL = re.compile(rf'<\s*((?:{STRING}|//.*|[^">/]++)*+)>')
_WIDE_FLOAT = re.compile(r"-?\d[\w.+-]*\s*:\s*f(?:80|128)\b")
_PLAIN_TYPE = re.compile(r"(?:index|[if]\d+)(?![\w$.])|(?:memref|vector)<[\w?]+>", re.ASCII)
_WORD = re.compile(r"\w+|[?*]|<>")


class AttributeParser(Parser):
    _location_depth = 0

    @cached_property
    def resources(self) -> Resources:
        return Resources(self)

    @cached_property
    def _plain_types(self) -> dict[str, TypeAttribute | None]:
        return {}

    def parse_optional_type(self) -> TypeAttribute | None:
        """Read a type. A common one is built only once, as xDSL is slow to verify a new type."""
        if (found := _PLAIN_TYPE.match(self.lexer.input.content, self.pos)) is None:
            return self._parse_optional_new_type()
        if (type := self._plain_types.get(found[0])) is None:
            type = self._plain_types[found[0]] = self._parse_optional_new_type()
        else:
            self._resume_from(found.end())
        return type

    # Dialects

    def _parse_optional_new_type(self) -> TypeAttribute | None:
        if self._current_token.kind is MLIRTokenKind.EXCLAMATION_IDENT:
            return cast(TypeAttribute, self._parse_dialect_symbol(is_type=True))
        start = self._current_token.span.start
        try:
            return super().parse_optional_type()
        except ParseError as error:
            if error.msg != "Expected a MemRef layout attribute":
                raise
            # xDSL cannot tell that an attribute which it does not know is a layout.
            end = self._end_of_body(self.lexer.input.content.index("<", start))
            return VerbatimType(self._take_text(start, end))

    def parse_optional_attribute(self) -> Attribute | None:
        if self._current_token.kind is not MLIRTokenKind.HASH_IDENT:
            return super().parse_optional_attribute()
        if self.parse_optional_characters(f"#{PunctuationAttr.name}"):
            return PunctuationAttr(PunctuationAttr.parse_parameter(self))
        return self._parse_dialect_symbol(is_type=False)

    def _parse_dialect_symbol(self, is_type: bool) -> Attribute:
        """Read a dialect's attribute or type. xDSL's class is used if it reads and prints all of
        the text.

        Otherwise the text is kept verbatim.
        """
        token, name = self._current_token, self._current_token.text[1:]
        start, end = token.span.start, token.span.end
        has_body = self.lexer.input.content.startswith("<", end)
        if not has_body and (alias := self._alias(token.text)) is not None:
            self._consume_token()
            return alias

        def parse_with_xdsl() -> Attribute:
            self._consume_token()
            return self._parse_extended_type_or_attribute(name, cast(Any, is_type))

        dialect = name.partition(".")[0]
        is_known = self.ctx.get_optional_dialect(dialect) is not None
        may_lag = dialect in MLIR_DIALECTS if is_known else self.ctx.allow_unregistered
        # xDSL lacks the index dialect, but we read its ops.
        may_lag = may_lag or dialect == "index"
        if dialect == "arith" or not may_lag or not (has_body or "." in name):
            return parse_with_xdsl()
        end = self._end_of_body(end) if has_body else end
        text = self._text(start, end)
        try:
            attribute = parse_with_xdsl()
        except Exception:
            # xDSL's parsers may raise any exception on a form that they do not know.
            if not has_body and not self.ctx.allow_unregistered:
                raise
        else:
            printed = attribute_text(attribute)
            is_whole = not Counter(_WORD.findall(text)) - Counter(_WORD.findall(printed))
            if is_whole and self.pos >= end and self._expand(printed) == printed:
                return attribute
        self._resume_from(end)
        return VerbatimType(text) if is_type else VerbatimAttr(text)

    def _end_of_body(self, opening: int) -> int:
        """Return the position after the `>` that closes the `<` at `opening`.

        The `>=` and `<=` of an affine set are not brackets.
        """
        depth = 0
        marks = re.compile(rf"{STRING}|->|[<>]=(?=\s*[-\w(])|[<>]")
        for mark in marks.finditer(self.lexer.input.content, opening):
            depth += {"<": 1, ">": -1}.get(mark[0], 0)
            if depth == 0:
                return mark.end()
        self.raise_error("this '<' is not closed", opening)

    def _text(self, start: int, end: int) -> str:
        return self._expand(self.lexer.input.content[start:end], rename_resources=True)

    def _take_text(self, start: int, end: int) -> str:
        text = self._text(start, end)
        self._resume_from(end)
        return text

    # Aliases

    def _expand(self, text: str, rename_resources: bool = False) -> str:
        """Expand the aliases in text that is kept verbatim, as the output does not define them."""

        def expansion(found: re.Match[str]) -> str:
            if found["key"] and rename_resources:
                return self.resources.handle(found["key"])
            alias = self._alias(found["alias"]) if found["alias"] else None
            return found[0] if alias is None else attribute_text(alias)

        return _REFERENCE.sub(expansion, text)

    @cached_property
    def _alias_positions(self) -> dict[str, int]:
        definitions = _ALIAS_DEFINITION.finditer(self.lexer.input.content)
        return {found[1]: found.end() for found in definitions}

    @cached_property
    def _later_aliases(self) -> dict[str, Attribute | None]:
        return {}

    def _alias(self, name: str) -> Attribute | None:
        """Return the value of an alias.

        A location may use one that is defined later in the file.
        """
        if name in self.attribute_aliases or not self._location_depth:
            return self.attribute_aliases.get(name)
        if name not in self._later_aliases and name in self._alias_positions:
            self._later_aliases[name], here = None, self.pos
            self._resume_from(self._alias_positions[name])
            self._later_aliases[name] = self._parse_attribute_and_type()
            self._resume_from(here)
        return self._later_aliases.get(name)

    def _parse_alias_def(self) -> None:
        name = self._current_token.text
        super()._parse_alias_def()
        self.attribute_aliases[name] = self._with_type(self.attribute_aliases[name])

    # A string or a dialect's attribute may be followed by `: type`. This is read only where an
    # attribute is expected, as `:` has other meanings in an op's syntax.

    def _with_type(self, attribute: Attribute) -> Attribute:
        if isinstance(attribute, UnitAttr) or not self.parse_optional_punctuation(":"):
            return attribute
        return VerbatimAttr(f"{attribute_text(attribute)} : {attribute_text(self.parse_type())}")

    def _parse_attribute_and_type(self) -> Attribute:
        return self._with_type(self.parse_attribute())

    def _parse_attribute_entry(self) -> tuple[str, Attribute]:
        name, attribute = super()._parse_attribute_entry()
        return name, self._with_type(attribute)

    def _parse_optional_array_attr(self) -> ArrayAttr | None:
        square = self.Delimiter.SQUARE
        items = self.parse_optional_comma_separated_list(square, self._parse_attribute_and_type)
        return None if items is None else ArrayAttr(items)

    # Builtin attributes

    def _parse_optional_builtin_attr(self) -> Attribute | None:
        token, content = self._current_token, self.lexer.input.content
        start = token.span.start
        if wide_float := _WIDE_FLOAT.match(content, start):
            return VerbatimAttr(self._take_text(start, wide_float.end()))
        if token.text not in ("dense", "sparse", "distinct", "array"):
            return super()._parse_optional_builtin_attr()
        self._consume_token()
        if token.text == "dense":
            return self.parse_dense()
        if token.text == "distinct":
            with self.in_square_brackets():
                self.parse_integer()
        end = self._end_of_body(self.pos)
        if token.text == "array" and not re.match(r"<\s*b?f(80|128|.*0x)", content[self.pos : end]):
            return self._parse_builtin_densearray_attr()
        attribute = VerbatimAttr(self._take_text(start, end))
        return self._with_type(attribute) if token.text == "sparse" else attribute

    def parse_optional_builtin_int_or_float_attr(self) -> IntegerAttr | FloatAttr | None:
        token = self._current_token
        attribute = super().parse_optional_builtin_int_or_float_attr()
        if isinstance(attribute, IntegerAttr) and isinstance(attribute.type, IndexType):
            require_64_bits(attribute.value.data, token.span)
        elif isinstance(attribute, FloatAttr) and token.text.startswith("0x"):
            return exact_attribute(int(token.text, 16), attribute.type)
        return attribute

    def parse_dense(self, known_type: RankedStructure[Any] | None = None) -> Attribute:
        """Read what follows `dense`. The type is read first, as the literal depends on it."""
        start = self.pos
        if (found := _LITERAL.match(self.lexer.input.content, start)) is None:
            self.raise_error("expected a literal in '<' and '>'")
        literal = found[1]
        self._resume_from(found.end())
        type = known_type or self._parse_attribute_type()
        if not isa(type, RankedStructure[Attribute]) or DYNAMIC_INDEX in type.get_shape():
            self.raise_error("a dense literal needs a type with a static shape", start)
        if not dense.can_hold(type, literal):
            return VerbatimAttr(f"dense<{literal}> : {attribute_text(type)}")
        end, element, is_string = self.pos, type.element_type, literal.startswith('"')
        self._resume_from(start)
        if isinstance(element, AnyFloat) and literal and not is_string:
            attribute = dense.parse_floats(self, cast(Any, type))
        elif isa(element, IntegerType) and is_string and not dense.has_whole_width(element):
            attribute = dense.parse_packed_integers(self, cast(Any, type))
        else:
            attribute = self.parse_dense_int_or_fp_elements_attr(cast(Any, type))
        self._resume_from(end)
        return attribute

    def _parse_builtin_dense_resource_attr(self) -> DenseResourceAttr:
        return self.parse_dense_resource()

    def parse_dense_resource(self, known_type: ShapedType | None = None) -> DenseResourceAttr:
        with self.in_angle_brackets():
            handle = self.resources.handle(self.resources.parse_key())
        position = self.pos
        if not isinstance(type := known_type or self._parse_attribute_type(), ShapedType):
            self.raise_error("a resource needs a shaped type", position)
        return DenseResourceAttr.from_params(handle, type)

    def _parse_memref_attrs(self) -> MemRefType | UnrankedMemRefType:
        """Read a memref type, and drop an identity layout and memory space 0, as MLIR does."""
        type = super()._parse_memref_attrs()
        if not isinstance(type, MemRefType):
            return type
        layout, space = type.layout, type.memory_space
        if layout == AffineMapAttr(AffineMap.identity(type.get_num_dims())):
            layout = NoneAttr()
        if isa(space, IntegerAttr) and space.value.data == 0:
            space = NoneAttr()
        return MemRefType(type.element_type, type.shape, layout, space)

    def parse_affine_map(self) -> AffineMap:
        return SemiAffineParser(self._parser_state).parse_affine_map()

    def parse_affine_set(self) -> AffineSet:
        return SemiAffineParser(self._parser_state).parse_affine_set()

    # Shapes

    def parse_dimension_list(self) -> list[int]:
        """Read `2x?x3`. xDSL steps back one character to the last `x`, so it fails on `2x f32`."""
        sizes: list[int] = []
        kinds = (MLIRTokenKind.INTEGER_LIT, MLIRTokenKind.QUESTION)
        while self._current_token.kind in kinds:
            sizes.append(self.parse_shape_dimension())
            delimiter = self.pos
            if not self._parse_optional_shape_delimiter() or self._current_token.kind not in kinds:
                self._resume_from(delimiter)
                break
        return sizes

    def parse_shape_dimension(self, allow_dynamic: bool = True) -> int:
        span = self._current_token.span
        return require_64_bits(super().parse_shape_dimension(allow_dynamic), span)

    def _parse_int_or_question(self, context_msg: str = "") -> int | Literal["?"]:
        span, value = self._current_token.span, super()._parse_int_or_question(context_msg)
        return value if value == "?" else require_64_bits(value, span)

    # Locations

    def _parse_location(self) -> LocationAttr:
        """Read a location. This adds metadata on `fused`, and ranges, whose end is dropped."""
        self._location_depth += 1
        try:
            location = self._parse_optional_fused() or super()._parse_location()
        finally:
            self._location_depth -= 1
        if self.parse_optional_keyword("to"):
            self.parse_optional_integer()
            self.parse_punctuation(":")
            self.parse_integer()
        return location

    def _parse_optional_fused(self) -> FusedLoc | None:
        start = self.pos
        if not self.parse_optional_keyword("fused"):
            return None
        if not self.parse_optional_punctuation("<"):
            self._resume_from(start)
            return None
        # Keep the metadata as text, or xDSL would print a location in it without its `loc`.
        metadata = VerbatimAttr(attribute_text(self._parse_attribute_and_type()))
        self.parse_punctuation(">")
        parts = self.parse_comma_separated_list(self.Delimiter.SQUARE, self._parse_location)
        return FusedLoc(tuple(parts), metadata)
