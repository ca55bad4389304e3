"""Reads an op's custom form from a one-line description of it.

The words of a description are read in order, and the result types follow its `=>`.

| word        | reads                                                                    |
|-------------|--------------------------------------------------------------------------|
| `T`         | a type, which the capital letter then stands for                         |
| `%T`        | an operand of that type                                                  |
| `name=kind` | the property `name`, with the reader that `_PROPERTIES` has for `kind`   |
| `{}`        | the attribute dictionary, if there is one; `_PIECES` has more such words |
| any other   | that keyword or punctuation                                              |

Three types are not written: `i` is `index`, `e` is the element type of the memref `M`, and `b` is
`i1` in the shape of `T`.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import (
    AffineMapAttr,
    BoolAttr,
    DenseArrayBase,
    IntegerAttr,
    IntegerType,
    MemRefType,
    TensorType,
    UnitAttr,
    UnrankedTensorType,
    VectorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.hints import isa

from ..ir.affine_parallel import REDUCTIONS
from ..ir.integers import INDEX
from .attributes import AttributeParser
from .form_table import FORMS
from .generic import Parts
from .limits import require_64_bits
from .pieces import arrow_types, mixed_indices, terminated
from .verbatim import VerbatimAttr, VerbatimType

_ROUNDING = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
_SEGMENTS = "operandSegmentSizes"


class _Reading:
    """The parts of an op read so far.

    An operand is kept with its type's letter until that is read.
    """

    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.groups: list[Sequence[SSAValue | tuple[UnresolvedOperand, str]]] = []
        self.types: dict[str, Attribute] = {"i": INDEX}
        self.results: list[Attribute] = []
        self.properties: dict[str, Attribute] = {}
        self.attributes: dict[str, Attribute] = {}
        self.regions: list[Region] = []

    def type(self, letter: str) -> Attribute:
        if letter == "b":
            return _boolean_like(self.types.get("T", i1))
        return _element_of(self.parser, self.types["M"]) if letter == "e" else self.types[letter]

    def operands(self) -> list[SSAValue]:
        return [
            self.parser.resolve_operand(x[0], self.type(x[1])) if isinstance(x, tuple) else x
            for group in self.groups
            for x in group
        ]


_Step: TypeAlias = Callable[[_Reading], object]
_Property: TypeAlias = Callable[[_Reading], Attribute]


def read_form(parser: Parser, name: str, kind: type[Operation]) -> Operation:
    """Read the op `name` from after its name, and build it as if it had come in generic form."""
    steps, results = _compiled(FORMS[name])
    reading = _Reading(parser)
    for step in steps:
        step(reading)
    if issubclass(kind, IRDLOperation) and _SEGMENTS in kind.get_irdl_definition().properties:
        reading.properties[_SEGMENTS] = DenseArrayBase.from_list(i32, [*map(len, reading.groups)])
    return Parts.create(
        operands=reading.operands(),
        result_types=[*reading.results, *map(reading.type, results)],
        # Unlike in generic form, MLIR lets the attribute dictionary override the rest.
        properties={k: v for k, v in reading.properties.items() if k not in reading.attributes},
        attributes=reading.attributes,
        regions=reading.regions,
    ).build(kind)


@cache
def _compiled(form: str) -> tuple[list[_Step], list[str]]:
    syntax, _, results = form.partition("=>")
    return [_step(word) for word in syntax.split()], results.split()


def _step(word: str) -> _Step:
    if word in _PIECES:
        return _PIECES[word]
    if word.startswith("%"):
        return lambda r: r.groups.append([(r.parser.parse_unresolved_operand(), word[1:])])
    if word.isupper():
        return lambda r: r.types.update({word: r.parser.parse_type()})
    name, _, kind = word.partition("=")
    if kind:
        return lambda r: r.properties.update({name: _PROPERTIES[kind](r)})
    return lambda r: r.parser.parse_characters(word)


# Types that are not written


def _boolean_like(type: Attribute) -> Attribute:
    if isa(type, VectorType):
        return VectorType(i1, type.shape, type.scalable_dims)
    if isa(type, TensorType):
        return TensorType(i1, type.shape, type.encoding)
    return UnrankedTensorType(i1) if isinstance(type, UnrankedTensorType) else i1


def _element_of(parser: Parser, type: Attribute) -> Attribute:
    if isa(type, MemRefType):
        return type.element_type
    if isinstance(type, VerbatimType) and (shape := re.match(r"memref<[\d?x\s]*", type.data)):
        return AttributeParser(parser.ctx, type.data[shape.end() :]).parse_type()
    raise ValueError(f"expected a ranked memref type, but got {type}")


# Properties


def _choice(parser: Parser, words: Sequence[str]) -> int:
    position = parser.pos
    if (word := parser.parse_optional_identifier_or_str_literal()) not in words:
        parser.raise_error(f"expected one of {', '.join(words)}", position)
    return words.index(word)


def _enum(words: Sequence[str], type: IntegerType) -> _Property:
    return lambda r: IntegerAttr(_choice(r.parser, words), type)


def _index_predicate(r: _Reading) -> Attribute:
    words = arith.CMPI_COMPARISON_OPERATIONS
    return VerbatimAttr(f"#index<cmp_predicate {words[_choice(r.parser, words)]}>")


def _index(r: _Reading) -> Attribute:
    span = r.parser._current_token.span  # pyright: ignore[reportPrivateUsage]
    return IntegerAttr(require_64_bits(r.parser.parse_integer(allow_boolean=False), span), INDEX)


def _mixed(r: _Reading) -> Attribute:
    dynamic, static = mixed_indices(r.parser, Parser.Delimiter.SQUARE)
    r.groups.append(dynamic)
    return static


_PROPERTIES: dict[str, _Property] = {
    "attribute": lambda r: r.parser.parse_attribute(),
    "map": lambda r: AffineMapAttr(r.parser.parse_affine_map()),
    "bool": lambda r: BoolAttr.from_bool(r.parser.parse_boolean()),
    "i32": lambda r: IntegerAttr(r.parser.parse_integer(allow_boolean=False), i32),
    "index": _index,
    "mixed": _mixed,
    "cmpi": _enum(arith.CMPI_COMPARISON_OPERATIONS, i64),
    "cmpf": _enum(arith.CMPF_COMPARISON_OPERATIONS, i64),
    "index-cmp": _index_predicate,
    "atomic": _enum([reduction.name for reduction in REDUCTIONS], i64),
    "access": _enum(("read", "write"), i1),
    "cache": _enum(("instr", "data"), i1),
}


# Pieces that are optional, or that vary in length


def _after(keyword: str, name: str, value: _Property = lambda _: UnitAttr()) -> _Step:
    def read(r: _Reading) -> None:
        if r.parser.parse_optional_keyword(keyword):
            r.properties[name] = value(r)

    return read


def _flags(kind: type[arith.FastMathFlagsAttr | arith.IntegerOverflowAttr]) -> _Property:
    return lambda r: kind.new(kind.parse_parameter(r.parser))  # pyright: ignore


def _rounding(r: _Reading) -> None:
    for number, word in enumerate(_ROUNDING):
        if r.parser.parse_optional_keyword(word):
            r.properties["roundingmode"] = IntegerAttr(number, i32)
            return


def _indices(delimiter: Parser.Delimiter, optional: bool = False) -> _Step:
    def read(r: _Reading) -> None:
        p = r.parser
        parse = p.parse_optional_comma_separated_list if optional else p.parse_comma_separated_list
        r.groups.append(parse(delimiter, lambda: p.parse_operand(INDEX)) or ())

    return read


def _more_indices(r: _Reading) -> None:
    while r.parser.parse_optional_punctuation(","):
        r.groups.append([r.parser.parse_operand(INDEX)])


def _types(parser: Parser) -> list[Attribute]:
    return parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type)


def _select_types(r: _Reading) -> None:
    """Read the types of a select, which omits the type of the condition if it is `i1`."""
    first = r.parser.parse_type()
    has_second = r.parser.parse_optional_punctuation(",")
    r.types["U"], r.types["T"] = (first, r.parser.parse_type()) if has_second else (i1, first)


def _values(r: _Reading) -> list[Attribute]:
    """Read nothing, or `%a, %b {attributes} : A, B`, and return the types."""
    p, position = r.parser, r.parser.pos
    names = p.parse_optional_undelimited_comma_separated_list(
        p.parse_optional_unresolved_operand, p.parse_unresolved_operand
    )
    if not names:
        return []
    r.attributes.update(p.parse_optional_attr_dict())
    p.parse_punctuation(":")
    r.groups.append(p.resolve_operands(names, types := _types(p), position))
    return types


def _scope(r: _Reading) -> None:
    end = memref.AllocaScopeReturnOp
    r.regions.append(terminated(r.parser.parse_region(), end.create))


_PIECES: dict[str, _Step] = {
    "{}": lambda r: r.attributes.update(r.parser.parse_optional_attr_dict()),
    "[%i]": _indices(Parser.Delimiter.SQUARE),
    "(%i)": _indices(Parser.Delimiter.PAREN),
    "[%i]?": _indices(Parser.Delimiter.SQUARE, optional=True),
    "(%i)?": _indices(Parser.Delimiter.PAREN, optional=True),
    "more-indices": _more_indices,
    "fastmath?": _after("fastmath", "fastmath", _flags(arith.FastMathFlagsAttr)),
    "overflow?": _after("overflow", "overflowFlags", _flags(arith.IntegerOverflowAttr)),
    "exact?": _after("exact", "isExact"),
    **{f"{word}?": _after(word, word) for word in ("restrict", "writable", "read_only")},
    "rounding?": _rounding,
    "select-types": _select_types,
    "values": _values,
    "distinct-values": lambda r: r.results.extend(_values(r)),
    "arrow-types": lambda r: r.results.extend(arrow_types(r.parser)),
    "result-types": lambda r: r.results.extend(_types(r.parser)),
    "region": lambda r: r.regions.append(r.parser.parse_region()),
    "scope": _scope,
}
