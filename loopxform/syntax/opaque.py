"""Turns an op into an unregistered op if xDSL's class rejects it but MLIR may accept it.

Such an op is called *opaque* here. It is printed as it was read.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from xdsl.dialects import arith, memref, vector
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    DenseResourceAttr,
    IndexType,
    IntegerType,
    MemRefType,
    ModuleOp,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    UnregisteredOp,
    VectorType,
    f16,
    f32,
    f64,
    i1,
    i64,
)
from xdsl.ir import Attribute, Block, Operation
from xdsl.irdl import IRDLOperation, traits_def
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator, NoTerminator
from xdsl.utils.hints import isa
from xdsl.utils.type import get_element_type_or_self

from ..ir.integers import INDEX
from .dialects import MLIR_DIALECTS
from .spelling import SPELLINGS, as_written
from .verbatim import Verbatim, any_verbatim

_STRUCTURE = frozenset(("affine", "builtin", "cf", "func", "scf"))
_MEMORY = (memref.AllocOp, memref.AllocaOp, memref.DeallocOp, memref.LoadOp, memref.StoreOp)

unregistered = cache(UnregisteredOp.with_name)


def is_trusted(op: Operation) -> bool:
    """Return whether xDSL's class is known to verify and print `op` as MLIR does."""
    dialect = op.dialect_name()
    if dialect not in MLIR_DIALECTS or isinstance(op, vector.PrintOp | UnregisteredOp):
        return True
    types = (*op.operand_types, *op.result_types)
    if dialect == "arith" and not isinstance(op, arith.ConstantOp):
        return all(map(_is_common_scalar, types)) and not _is_index_carry(op)
    if dialect in _STRUCTURE and op.regions:
        return True
    is_basic = dialect in _STRUCTURE or isinstance(op, (arith.ConstantOp, *_MEMORY))
    return is_basic and not holds_opaque_data(op) and not _has_opaque_memref(op)


def may_lag_in_custom_form(op: Operation) -> bool:
    """Return whether xDSL may wrongly reject `op`, which was read in custom form.

    People write that form by hand and need their errors reported, so a memref op is excused only
    where xDSL is known to be behind MLIR.
    """
    if op.dialect_name() != "memref":
        return True
    types = (*op.operand_types, *op.result_types)
    if any_verbatim(types) or any(isinstance(x, UnrankedMemRefType) for x in types):
        return True
    if isinstance(op, memref.CopyOp):
        return any(isa(x, MemRefType) and DYNAMIC_INDEX in x.get_shape() for x in types)
    return isinstance(op, memref.DmaStartOp | memref.DmaWaitOp | memref.ReinterpretCastOp)


def holds_opaque_data(op: Operation) -> bool:
    """Return whether a property, such as a constant's value, is verbatim text or a resource.

    Few of xDSL's classes accept those.
    """
    values = () if op.regions else op.properties.values()
    return any(isinstance(x, Verbatim | DenseResourceAttr) for x in values)


def _is_common_scalar(type: Attribute) -> bool:
    return isinstance(type, IntegerType | IndexType) or type in (f16, f32, f64)


def _is_index_carry(op: Operation) -> bool:
    """Return whether `op` is `addui_extended` on `index`, which xDSL rejects and MLIR accepts."""
    return isinstance(op, arith.AddUIExtendedOp) and INDEX in map(
        get_element_type_or_self, op.operand_types
    )


def _has_opaque_memref(op: Operation) -> bool:
    is_access = isinstance(op, _MEMORY) or op.name.endswith(("load", "store"))
    return is_access and any_verbatim((*op.operand_types, *op.result_types))


def carry_through(module: ModuleOp, ops: Iterable[Operation]) -> dict[Operation, Operation]:
    """Make opaque those of `ops` that do not verify, and return the new op for each old one."""
    doubtful, replaced = set(ops), dict[Operation, Operation]()
    # Repeat, as an op may reject a parent, a terminator or a symbol that has become opaque.
    while doubtful and (
        refused := [op for op in module.walk() if op in doubtful and _is_refused(op)]
    ):
        doubtful.difference_update(refused)
        replaced |= {op: _make_opaque(op) for op in refused if not _is_bad_arithmetic(op)}
    return replaced


def _is_refused(op: Operation) -> bool:
    if not op.has_trait(NoTerminator):
        ends = [block.last_op for region in op.regions for block in region.blocks]
        if not all(end is not None and end.has_trait(IsTerminator) for end in ends):
            return True
    if op.successors and not op.has_trait(IsTerminator):
        return True
    try:
        # `verify` would print the whole module into its message.
        if op.name == "llvm.call" and isinstance(op, IRDLOperation):
            # Its trait searches the module for the callee, which our verifier finds faster.
            replace(op.get_irdl_definition(), traits=traits_def()).verify(op)
        else:
            op.verify_()
    except Exception:
        return True
    return False


def _is_bad_arithmetic(op: Operation) -> bool:
    """Return whether MLIR would reject an arith or math op too.

    It requires one shape for all operands and results, and the op must be valid on single elements.
    """
    if op.dialect_name() not in ("arith", "math") or isinstance(op, arith.ConstantOp):
        return False
    types = [*op.operand_types, *op.result_types]
    if isinstance(op, arith.SelectOp) and types and _shape(types[0]) is None:
        del types[0]
    if len(set(map(_shape, types))) > 1:
        return True
    elements = [get_element_type_or_self(x) for x in (*op.operand_types, *op.result_types)]
    if isinstance(op, arith.SelectOp):
        return len(elements) != 4 or elements[0] != i1 or len(set(types[-3:])) > 1
    if isinstance(op, arith.BitcastOp):
        return False
    # xDSL's constraints list only a few float types, so substitute those.
    floats = [x for x in dict.fromkeys(elements) if isinstance(x, AnyFloat)]
    stand_ins: dict[Attribute, Attribute] = dict(zip(floats, (f16, f32, f64), strict=False))
    stand_ins |= {INDEX: i64} if _is_index_carry(op) else {}
    elements = [stand_ins.get(x, x) for x in elements]
    count = len(op.operands)
    scalar = type(op).create(
        operands=Block(arg_types=elements[:count]).args,
        result_types=elements[count:],
        properties=op.properties,
    )
    return _is_refused(scalar)


def _shape(type: Attribute) -> object:
    if isinstance(type, VectorType):
        return type.get_shape(), type.get_scalable_dims()
    # Tensors may differ in which of their sizes are known.
    return TensorType if isinstance(type, TensorType | UnrankedTensorType) else None


def _make_opaque(op: Operation) -> Operation:
    properties, attributes = as_written(op)
    SPELLINGS.pop(op, None)
    new = unregistered(op.name).create(
        operands=op.operands[:],
        result_types=op.result_types,
        properties=properties,
        attributes=attributes,
        location=op.location,
        successors=op.successors[:],
        regions=[op.detach_region(region) for region in op.regions],
    )
    Rewriter.replace_op(op, new)
    return new
