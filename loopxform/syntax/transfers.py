"""The custom forms of affine's DMA and prefetch ops."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import AffineMapAttr, BoolAttr, IntegerAttr, i32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser, UnresolvedOperand

from ..ir.affine_maps import AppliedMap
from ..ir.integers import INDEX
from .expressions import ExpressionsOfValues
from .ops import DmaStartOp, DmaWaitOp, PrefetchOp
from .pieces import Reader


class _Place(NamedTuple):
    memref: UnresolvedOperand
    subscripts: AppliedMap


def _place(parser: Parser) -> _Place:
    """Read `%memref[...],`."""
    memref, expressions = parser.parse_unresolved_operand(), ExpressionsOfValues(parser)
    results = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, expressions.parse)
    parser.parse_punctuation(",")
    return _Place(memref, expressions.applied(results))


def _operands(parser: Parser, places: Sequence[_Place]) -> list[SSAValue]:
    """Read the types of the memrefs, and return each memref followed by its indices."""
    parser.parse_punctuation(":")
    position = parser.pos
    types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    memrefs = parser.resolve_operands([place.memref for place in places], types, position)
    pairs = zip(memrefs, places, strict=True)
    return [x for memref, place in pairs for x in (memref, *place.subscripts.operands)]


def _dma(kind: type[Operation], *maps: str) -> Reader:
    def read(parser: Parser) -> Operation:
        places = [_place(parser) for _ in maps]
        sizes = parser.parse_comma_separated_list(
            parser.Delimiter.NONE, lambda: parser.parse_operand(INDEX)
        )
        attributes = {x: AffineMapAttr(y.subscripts.map) for x, y in zip(maps, places, strict=True)}
        return kind.create(operands=[*_operands(parser, places), *sizes], attributes=attributes)

    return read


def _is_first_of(parser: Parser, first: str, second: str) -> Attribute:
    word = parser.parse_optional_keyword(first) or parser.parse_keyword(second, f" or '{first}'")
    return BoolAttr.from_bool(word == first)


def _prefetch(parser: Parser) -> Operation:
    place = _place(parser)
    properties = {"isWrite": _is_first_of(parser, "write", "read")}
    parser.parse_punctuation(",")
    parser.parse_keyword("locality")
    with parser.in_angle_brackets():
        properties["localityHint"] = IntegerAttr(parser.parse_integer(), i32)
    parser.parse_punctuation(",")
    properties["isDataCache"] = _is_first_of(parser, "data", "instr")
    properties["map"] = AffineMapAttr(place.subscripts.map)
    attributes = parser.parse_optional_attr_dict()
    return PrefetchOp.create(
        operands=_operands(parser, [place]), properties=properties, attributes=attributes
    )


READERS: dict[str, Reader] = {
    DmaStartOp.name: _dma(DmaStartOp, "src_map", "dst_map", "tag_map"),
    DmaWaitOp.name: _dma(DmaWaitOp, "tag_map"),
    PrefetchOp.name: _prefetch,
}
