"""Pieces of syntax that several ops share."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.traits import IsTerminator

from ..ir.forall import split_indices
from ..ir.integers import INDEX

Reader: TypeAlias = Callable[[Parser], Operation]
"""A function that reads an op's custom form, starting after the op's name."""


def arrow_types(parser: Parser) -> list[Attribute]:
    """Read nothing, `-> T` or `-> (T, U)`."""
    if not parser.parse_optional_punctuation("->"):
        return []
    types = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if types is None else list(types)


def indices(parser: Parser, delimiter: Parser.Delimiter = Parser.Delimiter.PAREN) -> list[SSAValue]:
    return parser.parse_comma_separated_list(delimiter, lambda: parser.parse_operand(INDEX))


def mixed_indices(
    parser: Parser, delimiter: Parser.Delimiter = Parser.Delimiter.PAREN
) -> tuple[list[SSAValue], Attribute]:
    """Read `(%value, 4, ...)`, and return the dynamic operands and the static array."""
    return split_indices(
        parser.parse_comma_separated_list(
            delimiter, lambda: parser.parse_optional_operand(INDEX) or parser.parse_integer()
        )
    )


def map_operands(parser: Parser) -> list[SSAValue]:
    """Read `(%dimension, ...)` and an optional `[%symbol, ...]`."""
    dimensions = indices(parser)
    symbols = parser.parse_optional_comma_separated_list(
        parser.Delimiter.SQUARE, lambda: parser.parse_operand(INDEX)
    )
    return [*dimensions, *(symbols or ())]


def induction_variables(parser: Parser) -> list[Parser.Argument]:
    return parser.parse_comma_separated_list(
        parser.Delimiter.PAREN, lambda: parser.parse_argument(expect_type=False).resolve(INDEX)
    )


class Assignments:
    """Reads an optional `(%argument = %init, ...)`, whose types are given later."""

    def __init__(self, parser: Parser, present: bool = True) -> None:
        self._parser, self._position = parser, parser.pos
        delimiter = parser.Delimiter.PAREN
        pairs = parser.parse_optional_comma_separated_list(delimiter, self._pair) if present else ()
        self._pairs = pairs or ()

    def _pair(self) -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
        argument = self._parser.parse_argument(expect_type=False)
        self._parser.parse_punctuation("=")
        return argument, self._parser.parse_unresolved_operand()

    def resolve(
        self, types: Sequence[Attribute]
    ) -> tuple[list[Parser.Argument], Sequence[SSAValue]]:
        inits = self._parser.resolve_operands([x for _, x in self._pairs], types, self._position)
        return [name.resolve(t) for (name, _), t in zip(self._pairs, types, strict=True)], inits


def terminated(region: Region, terminator: Callable[[], Operation]) -> Region:
    """Add the terminator that MLIR omits. An unregistered op does not count as a terminator."""
    if region.first_block is None:
        region.add_block(Block())
    block = region.blocks[-1]
    last = block.last_op
    if last is None or not last.has_trait(IsTerminator, value_if_unregistered=False):
        block.add_op(terminator())
    return region


def branches(parser: Parser, terminator: Callable[[], Operation]) -> list[Region]:
    """Read `{...}` and an optional `else {...}`."""
    then = terminated(parser.parse_region(), terminator)
    has_else = parser.parse_optional_keyword("else")
    return [then, terminated(parser.parse_region(), terminator) if has_else else Region()]


def with_attributes(parser: Parser, op: Operation) -> Operation:
    op.attributes.update(parser.parse_optional_attr_dict())
    return op
