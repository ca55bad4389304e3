"""The custom forms of scf that xDSL does not read in full."""

from xdsl.dialects import scf
from xdsl.dialects.builtin import UnitAttr, i1
from xdsl.ir import Operation
from xdsl.parser import Parser

from ..ir.integers import INDEX
from ..models.scf import UNSIGNED
from . import forall
from .pieces import (
    Assignments,
    Reader,
    arrow_types,
    branches,
    indices,
    induction_variables,
    terminated,
    with_attributes,
)


def _for(parser: Parser) -> Operation:
    """Read an `scf.for`. Unlike xDSL, accept `unsigned`, and `-> T` without parentheses."""
    unsigned = parser.parse_optional_keyword("unsigned")
    index = parser.parse_argument(expect_type=False)
    bounds = [
        parser.parse_unresolved_operand()
        for word in ("=", "to", "step")
        if parser.parse_characters(word)
    ]
    slots = Assignments(parser, present=bool(parser.parse_optional_keyword("iter_args")))
    iter_args, inits = slots.resolve(arrow_types(parser))
    type = parser.parse_type() if parser.parse_optional_punctuation(":") else INDEX
    lower, upper, step = (parser.resolve_operand(bound, type) for bound in bounds)
    body = terminated(parser.parse_region([index.resolve(type), *iter_args]), scf.YieldOp)
    op = scf.ForOp(lower, upper, step, inits, body)
    op.attributes.update({UNSIGNED: UnitAttr()} if unsigned else {})
    return with_attributes(parser, op)


def _if(parser: Parser) -> Operation:
    """Read an `scf.if`.

    Unlike xDSL, accept `-> T`, and a region that ends in an unregistered op.
    """
    condition = parser.parse_operand(i1)
    types = arrow_types(parser)
    then, otherwise = branches(parser, scf.YieldOp)
    return with_attributes(parser, scf.IfOp(condition, types, then, otherwise))


def _while(parser: Parser) -> Operation:
    """Read an `scf.while`. Unlike xDSL, accept one without operands."""
    slots = Assignments(parser)
    parser.parse_punctuation(":")
    type = parser.parse_function_type()
    arguments, inits = slots.resolve(type.inputs.data)
    before = parser.parse_region(arguments)
    parser.parse_keyword("do")
    op = scf.WhileOp(inits, type.outputs.data, before, parser.parse_region())
    return with_attributes(parser, op) if parser.parse_optional_keyword("attributes") else op


def _parallel(parser: Parser) -> Operation:
    arguments = induction_variables(parser)
    lower, upper, step = (
        indices(parser) for x in ("=", "to", "step") if parser.parse_characters(x)
    )
    position = parser.pos
    names = parser.parse_op_args_list() if parser.parse_optional_keyword("init") else []
    inits = parser.resolve_operands(names, arrow_types(parser), position)
    body = terminated(parser.parse_region(arguments), scf.ReduceOp)
    return with_attributes(parser, scf.ParallelOp(lower, upper, step, body, inits))


def _execute_region(parser: Parser) -> Operation:
    """Read an `scf.execute_region`. Unlike xDSL, accept `no_inline` and keep the attributes."""
    types = arrow_types(parser)
    no_inline = parser.parse_optional_keyword("no_inline")
    op = scf.ExecuteRegionOp(types, parser.parse_region())
    op.attributes.update({"no_inline": UnitAttr()} if no_inline else {})
    return with_attributes(parser, op)


def _index_switch(parser: Parser) -> Operation:
    """Read an `scf.index_switch`. Unlike xDSL, add the yields that the text omits."""
    op = scf.IndexSwitchOp.parse(parser)
    for region in op.regions:
        terminated(region, scf.YieldOp)
    return op


READERS: dict[str, Reader] = {
    "scf.for": _for,
    "scf.if": _if,
    "scf.while": _while,
    "scf.parallel": _parallel,
    "scf.execute_region": _execute_region,
    "scf.index_switch": _index_switch,
    **forall.READERS,
}
