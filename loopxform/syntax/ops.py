"""Ops that xDSL lacks, and forms of ops that its classes cannot hold. All print in generic form.

Nothing here is registered in a context: only our parser knows these classes.
"""

from enum import auto

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    BoolAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    StringAttr,
    UnitAttr,
    i64,
)
from xdsl.ir import Data
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    attr_def,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.traits import NoMemoryEffect, Pure, SymbolOpInterface
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.str_enum import StrEnum
from xdsl.utils.type import get_element_type_or_self

from ..ir.affine_maps import DYNAMIC, static_basis
from .forall import FORALL_OPS


@irdl_op_definition
class MaxOp(IRDLOperation):
    name = "affine.max"
    arguments = var_operand_def(IndexType)
    map = prop_def(AffineMapAttr)
    result = result_def(IndexType)
    traits = traits_def(NoMemoryEffect())


def _verify_basis(op: IRDLOperation, indices: int, dynamic: int) -> None:
    basis = static_basis(op)
    if indices == 0 or len(basis) not in (indices, indices - 1):
        raise VerifyException(f"a basis of {len(basis)} elements does not fit {indices} indices")
    if basis.count(DYNAMIC) != dynamic:
        raise VerifyException("it needs one operand for each dynamic element of the basis")
    if isinstance(op, DelinearizeIndexOp) and any(n <= 0 for n in basis if n != DYNAMIC):
        raise VerifyException("the basis must be positive")


@irdl_op_definition
class DelinearizeIndexOp(IRDLOperation):
    name = "affine.delinearize_index"
    linear_index = operand_def(IndexType)
    dynamic_basis = var_operand_def(IndexType)
    static_basis = prop_def(DenseArrayBase.constr(i64))
    indices = var_result_def(IndexType)
    traits = traits_def(NoMemoryEffect())

    def verify_(self) -> None:
        _verify_basis(self, len(self.indices), len(self.dynamic_basis))


@irdl_op_definition
class LinearizeIndexOp(IRDLOperation):
    name = "affine.linearize_index"
    indices = var_operand_def(IndexType)
    dynamic_basis = var_operand_def(IndexType)
    static_basis = prop_def(DenseArrayBase.constr(i64))
    disjoint = opt_prop_def(UnitAttr | BoolAttr)
    linear_index = result_def(IndexType)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        _verify_basis(self, len(self.indices), len(self.dynamic_basis))


@irdl_op_definition
class ReducingParallelOp(IRDLOperation):
    """An `affine.parallel` with results. xDSL's class requires an operand per result and reductions
    given by name, unlike MLIR.
    """

    name = "affine.parallel"
    map_operands = var_operand_def(IndexType)
    reductions = prop_def(ArrayAttr[IntegerAttr])
    lowerBoundsMap = prop_def(AffineMapAttr)
    lowerBoundsGroups = prop_def(DenseIntElementsAttr)
    upperBoundsMap = prop_def(AffineMapAttr)
    upperBoundsGroups = prop_def(DenseIntElementsAttr)
    steps = prop_def(ArrayAttr[IntegerAttr])
    res = var_result_def()
    body = region_def("single_block")


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    name = "affine.prefetch"
    memref = operand_def()
    indices = var_operand_def(IndexType)
    isWrite = prop_def(BoolAttr)
    localityHint = prop_def(IntegerAttr)
    isDataCache = prop_def(BoolAttr)
    map = prop_def(AffineMapAttr)


@irdl_op_definition
class DmaStartOp(IRDLOperation):
    name = "affine.dma_start"
    arguments = var_operand_def()
    src_map = attr_def(AffineMapAttr)
    dst_map = attr_def(AffineMapAttr)
    tag_map = attr_def(AffineMapAttr)


@irdl_op_definition
class DmaWaitOp(IRDLOperation):
    name = "affine.dma_wait"
    arguments = var_operand_def()
    tag_map = attr_def(AffineMapAttr)


@irdl_op_definition
class IndexCastUIOp(IRDLOperation):
    name = "arith.index_castui"
    input = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    def verify_(self) -> None:
        types = [get_element_type_or_self(x.type) for x in (self.input, self.result)]
        if {type(x) for x in types} != {IndexType, IntegerType}:
            raise VerifyException("it must cast between index and an integer type")


class Punctuation(StrEnum):
    NO_PUNCTUATION = auto()
    NEWLINE = auto()
    COMMA = auto()
    OPEN = auto()
    CLOSE = auto()


@irdl_attr_definition
class PunctuationAttr(Data[Punctuation]):
    name = "vector.punctuation"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Punctuation:
        with parser.in_angle_brackets():
            return parser.parse_str_enum(Punctuation)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_op_definition
class PrintOp(IRDLOperation):
    """A `vector.print` in any form. xDSL's class only prints one value and a newline."""

    name = "vector.print"
    source = opt_operand_def()
    punctuation = opt_prop_def(PunctuationAttr)
    stringLiteral = opt_prop_def(StringAttr)


@irdl_op_definition
class ExternalGlobalOp(IRDLOperation):
    """A `memref.global` without an initial value, which xDSL's class requires."""

    name = "memref.global"
    sym_name = prop_def(StringAttr)
    sym_visibility = opt_prop_def(StringAttr)
    type = prop_def(MemRefType)
    constant = opt_prop_def(UnitAttr)
    alignment = opt_prop_def(IntegerAttr)
    traits = traits_def(SymbolOpInterface())


WHOLE_PROPERTIES = "properties__"
"""The key for the properties of an unregistered op that are not a dictionary, as in `<"a">`."""

_AFFINE_OPS = (MaxOp, DelinearizeIndexOp, LinearizeIndexOp, PrefetchOp, DmaStartOp, DmaWaitOp)
MISSING_OPS = {op.name: op for op in (*_AFFINE_OPS, *FORALL_OPS, IndexCastUIOp)}
