"""`scf.forall` and its terminator ops, which xDSL lacks, with their custom forms."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IndexType, TensorType, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.traits import HasParent, IsTerminator, NoTerminator
from xdsl.utils.exceptions import VerifyException

from ..ir.affine_maps import DYNAMIC
from ..ir.forall import BOUNDS, split_indices, static_indices
from ..ir.integers import INDEX
from .pieces import Assignments, Reader, arrow_types, induction_variables, mixed_indices, terminated

SLICE = ("static_offsets", "static_sizes", "static_strides")


def _verify_indices(
    op: Operation, names: Sequence[str], operands: Sequence[Sequence[SSAValue]], rank: int
) -> None:
    for name, dynamic in zip(names, operands, strict=True):
        static = static_indices(op, name)
        if len(static) != rank or static.count(DYNAMIC) != len(dynamic):
            raise VerifyException(f"{name} needs {rank} entries, and an operand per dynamic one")


@irdl_op_definition
class ForallOp(IRDLOperation):
    name = "scf.forall"
    lowers = var_operand_def(IndexType)
    uppers = var_operand_def(IndexType)
    steps = var_operand_def(IndexType)
    outputs = var_operand_def(TensorType)
    staticLowerBound = prop_def(DenseArrayBase.constr(i64))
    staticUpperBound = prop_def(DenseArrayBase.constr(i64))
    staticStep = prop_def(DenseArrayBase.constr(i64))
    mapping = opt_prop_def(ArrayAttr)
    res = var_result_def(TensorType)
    body = region_def("single_block")
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def verify_(self) -> None:
        rank, types = len(self.staticStep), self.outputs.types
        _verify_indices(self, BOUNDS, (self.lowers, self.uppers, self.steps), rank)
        if tuple(self.result_types) != tuple(types):
            raise VerifyException("it needs a result of the type of each shared output")
        if tuple(self.body.block.arg_types) != (*[INDEX] * rank, *types):
            raise VerifyException("its body needs an index per dimension, then the shared outputs")
        if not isinstance(self.body.block.last_op, InParallelOp):
            raise VerifyException(f"its body must end in {InParallelOp.name}")
        if self.mapping and len(self.mapping) != rank:
            raise VerifyException("its mapping needs an entry per dimension")


@irdl_op_definition
class InParallelOp(IRDLOperation):
    name = "scf.forall.in_parallel"
    body = region_def("single_block")
    traits = traits_def(IsTerminator(), NoTerminator(), HasParent(ForallOp))


@irdl_op_definition
class ParallelInsertSliceOp(IRDLOperation):
    name = "tensor.parallel_insert_slice"
    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def verify_(self) -> None:
        rank = len(self.static_sizes)
        _verify_indices(self, SLICE, (self.offsets, self.sizes, self.strides), rank)


def _forall(parser: Parser) -> Operation:
    indices = induction_variables(parser)
    if parser.parse_optional_keyword("in"):
        zeros, ones = (split_indices([number] * len(indices)) for number in (0, 1))
        bounds = [zeros, mixed_indices(parser), ones]
    else:
        bounds = [mixed_indices(parser) for x in ("=", "to", "step") if parser.parse_characters(x)]
    shared = Assignments(parser, present=bool(parser.parse_optional_keyword("shared_outs")))
    types = arrow_types(parser)
    arguments, outputs = shared.resolve(types)
    body = terminated(parser.parse_region([*indices, *arguments]), _empty_end)
    properties: dict[str, Attribute] = dict(zip(BOUNDS, (x for _, x in bounds), strict=True))
    attributes = parser.parse_optional_attr_dict()
    if "mapping" in attributes:
        properties["mapping"] = attributes.pop("mapping")
    return ForallOp.build(
        operands=[*(dynamic for dynamic, _ in bounds), outputs],
        result_types=[types],
        properties=properties,
        attributes=attributes,
        regions=[body],
    )


def _empty_end() -> Operation:
    return InParallelOp.create(regions=[Region(Block())])


def _in_parallel(parser: Parser) -> Operation:
    body = parser.parse_region()
    regions = [body if body.blocks else Region(Block())]
    return InParallelOp.create(regions=regions, attributes=parser.parse_optional_attr_dict())


def _parallel_insert_slice(parser: Parser) -> Operation:
    position, source = parser.pos, parser.parse_unresolved_operand()
    parser.parse_keyword("into")
    dest = parser.parse_unresolved_operand()
    parts = [mixed_indices(parser, parser.Delimiter.SQUARE) for _ in SLICE]
    attributes = parser.parse_optional_attr_dict()
    types = [parser.parse_type() for word in (":", "into") if parser.parse_characters(word)]
    return ParallelInsertSliceOp.build(
        operands=[
            *parser.resolve_operands([source, dest], types, position),
            *(x for x, _ in parts),
        ],
        properties=dict(zip(SLICE, (static for _, static in parts), strict=True)),
        attributes=attributes,
    )


FORALL_OPS = (ForallOp, InParallelOp, ParallelInsertSliceOp)
READERS: dict[str, Reader] = {
    ForallOp.name: _forall,
    InParallelOp.name: _in_parallel,
    ParallelInsertSliceOp.name: _parallel_insert_slice,
}
