"""The custom forms of affine that xDSL does not read in full. Accesses are in `parser.py`."""

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    ArrayAttr,
    DenseIntElementsAttr,
    IntegerAttr,
    TensorType,
    UnitAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineExpr
from xdsl.parser import Parser

from ..ir.affine_parallel import REDUCTIONS
from ..ir.integers import INDEX
from . import transfers
from .expressions import ExpressionsOfValues, constants
from .limits import require_64_bits
from .ops import DelinearizeIndexOp, LinearizeIndexOp, MaxOp, ReducingParallelOp
from .pieces import (
    Reader,
    arrow_types,
    branches,
    indices,
    induction_variables,
    map_operands,
    mixed_indices,
    terminated,
    with_attributes,
)


def _map_op(kind: type[Operation]) -> Reader:
    def read(parser: Parser) -> Operation:
        properties = {"map": parser.parse_attribute()}
        op = kind.create(operands=map_operands(parser), result_types=[INDEX], properties=properties)
        return with_attributes(parser, op)

    return read


def _for(parser: Parser) -> Operation:
    """Read an `affine.for`, and reject bounds and steps beyond 64 bits, which xDSL accepts."""
    span = parser._current_token.span  # pyright: ignore[reportPrivateUsage]
    op = affine.ForOp.parse(parser)
    bounds = (*op.lowerBoundMap.data.results, *op.upperBoundMap.data.results)
    for number in (op.step.value.data, *(n for bound in bounds for n in constants(bound))):
        require_64_bits(number, span)
    return op


def _if(parser: Parser) -> Operation:
    position = parser.pos
    if not isinstance(condition := parser.parse_attribute(), AffineSetAttr):
        parser.raise_error("expected an affine set", position)
    op = affine.IfOp.create(
        operands=map_operands(parser),
        result_types=arrow_types(parser),
        properties={"condition": condition},
        regions=branches(parser, affine.YieldOp.get),
    )
    return with_attributes(parser, op)


def _parallel_bounds(
    parser: Parser, side: str, keyword: str, properties: dict[str, Attribute]
) -> list[SSAValue]:
    """Read `(e, keyword(e, e), ...)`, and return its operands.

    The map and the groups of this side are added to `properties`.
    """
    expressions = ExpressionsOfValues(parser)

    def group() -> list[AffineExpr]:
        if parser.parse_optional_keyword(keyword):
            return parser.parse_comma_separated_list(parser.Delimiter.PAREN, expressions.parse)
        return [expressions.parse()]

    groups = parser.parse_comma_separated_list(parser.Delimiter.PAREN, group)
    applied = expressions.applied([result for results in groups for result in results])
    properties[f"{side}BoundsMap"] = AffineMapAttr(applied.map)
    properties[f"{side}BoundsGroups"] = DenseIntElementsAttr.from_list(
        TensorType(i32, [len(groups)]), list(map(len, groups))
    )
    return list(applied.operands)


def _reduction(parser: Parser) -> int:
    position, names = parser.pos, [reduction.name for reduction in REDUCTIONS]
    if (name := parser.parse_str_literal()) not in names:
        parser.raise_error(f"unknown reduction {name!r}", position)
    return names.index(name)


def _parallel(parser: Parser) -> Operation:
    arguments = induction_variables(parser)
    properties: dict[str, Attribute] = {}
    parser.parse_punctuation("=")
    operands = _parallel_bounds(parser, "lower", "max", properties)
    parser.parse_keyword("to")
    operands += _parallel_bounds(parser, "upper", "min", properties)
    steps, reductions = [1] * len(arguments), list[int]()
    if parser.parse_optional_keyword("step"):
        steps = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_integer)
    if parser.parse_optional_keyword("reduce"):
        reductions = parser.parse_comma_separated_list(
            parser.Delimiter.PAREN, lambda: _reduction(parser)
        )
    for name, numbers in (("steps", steps), ("reductions", reductions)):
        properties[name] = ArrayAttr(IntegerAttr(number, i64) for number in numbers)
    types = arrow_types(parser)
    op = (ReducingParallelOp if types else affine.ParallelOp).create(
        operands=operands,
        result_types=types,
        properties=properties,
        regions=[terminated(parser.parse_region(arguments), affine.YieldOp.get)],
    )
    return with_attributes(parser, op)


def _basis(parser: Parser) -> tuple[list[SSAValue], dict[str, Attribute]]:
    dynamic, static = mixed_indices(parser)
    return dynamic, {"static_basis": static}


def _delinearize_index(parser: Parser) -> Operation:
    linear = parser.parse_operand(INDEX)
    parser.parse_keyword("into")
    dynamic, properties = _basis(parser)
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    return DelinearizeIndexOp.create(
        operands=[linear, *dynamic],
        result_types=types,
        properties=properties,
        attributes=attributes,
    )


def _linearize_index(parser: Parser) -> Operation:
    disjoint = parser.parse_optional_keyword("disjoint")
    multi_index = indices(parser, parser.Delimiter.SQUARE)
    parser.parse_keyword("by")
    dynamic, properties = _basis(parser)
    properties.update({"disjoint": UnitAttr()} if disjoint else {})
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return LinearizeIndexOp.build(
        operands=[multi_index, dynamic],
        result_types=[parser.parse_type()],
        properties=properties,
        attributes=attributes,
    )


READERS: dict[str, Reader] = {
    "affine.apply": _map_op(affine.ApplyOp),
    "affine.min": _map_op(affine.MinOp),
    "affine.max": _map_op(MaxOp),
    "affine.for": _for,
    "affine.if": _if,
    "affine.parallel": _parallel,
    "affine.delinearize_index": _delinearize_index,
    "affine.linearize_index": _linearize_index,
    **transfers.READERS,
}
