"""Decides which ops may be repeated, erased or run early. It corrects some of xDSL's traits."""

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    MemRefType,
    ShapedType,
    UnregisteredOp,
)
from xdsl.ir import Attribute, Operation
from xdsl.traits import NoMemoryEffect, is_speculatable
from xdsl.utils.hints import isa

from .affine_maps import applied_maps, may_divide_by_zero
from .integers import constant_of
from .names import op_name
from .traversal import walk

_BRANCHES = (scf.IfOp, scf.IndexSwitchOp, scf.ExecuteRegionOp, affine.IfOp)
_AFFINE_ARITHMETIC = ("affine.apply", "affine.min", "affine.max")
_SIGNED_DIVISIONS = ("arith.divsi", "arith.remsi", "arith.ceildivsi", "arith.floordivsi")
_UNSIGNED_DIVISIONS = ("arith.divui", "arith.remui", "arith.ceildivui")
# xDSL marks these as pure, but they are undefined out of range, or assert what may be false.
_NOT_SPECULATABLE = (
    "linalg.index",
    "tensor.",
    "memref.",
    "vector.extract",
    "vector.insert",
    "math.ipowi",
)
_ALWAYS_RETURN = (
    *("affine.", "linalg.", "memref.", "tensor.", "vector."),
    *("scf.for", "scf.parallel", "scf.reduce", "llvm.alloca", "llvm.load", "llvm.store"),
)


def acts_only_through_regions(op: Operation) -> bool:
    if op.name.startswith("arith.") or op.name in _AFFINE_ARITHMETIC:
        return True
    if isinstance(op, UnregisteredOp):
        return False
    return isinstance(op, _BRANCHES) or (not op.successors and op.has_trait(NoMemoryEffect))


def is_effect_free(op: Operation) -> bool:
    """Return whether `op` has no side effects and terminates. It may still trap.

    A loop is never considered free of effects.
    """
    if not op.regions:
        return acts_only_through_regions(op)
    return all(acts_only_through_regions(nested) for nested in walk(op))


def returns_if_its_regions_do(op: Operation) -> bool:
    return op_name(op).startswith(_ALWAYS_RETURN) or acts_only_through_regions(op)


def may_trap(op: Operation) -> bool:
    """Return whether an op without side effects has undefined behavior for some operands."""
    return any(_traps(nested) for nested in walk(op))


def divides(op: Operation) -> bool:
    """Return whether `op` divides integers, or will do so once it is lowered."""
    if op.name in _AFFINE_ARITHMETIC:
        return not all(index.is_linear for index in applied_maps(op)[0].expressions())
    return op.name in (*_SIGNED_DIVISIONS, *_UNSIGNED_DIVISIONS)


def _traps(op: Operation) -> bool:
    if op.name in _SIGNED_DIVISIONS:
        return constant_of(op.operands[1]) in (None, 0, -1)
    if op.name in _UNSIGNED_DIVISIONS:
        return constant_of(op.operands[1]) in (None, 0)
    if op.name.startswith("arith."):
        return False
    if op.name in _AFFINE_ARITHMETIC:
        map = op.properties.get("map")
        return not isinstance(map, AffineMapAttr) or may_divide_by_zero(map.data.results)
    if op.name in ("memref.dim", "tensor.dim"):
        shaped, axis = op.operands[0].type, constant_of(op.operands[1])
        return not isinstance(shaped, ShapedType) or axis not in range(shaped.get_num_dims())
    if op.name == "memref.get_global":
        return False
    if op.name == "memref.cast":
        return not _only_forgets(op.operands[0].type, op.results[0].type)
    # A branch on poison is undefined.
    if isinstance(op, _BRANCHES) or op.name.startswith(_NOT_SPECULATABLE):
        return True
    return not is_speculatable(op)


def _only_forgets(source: Attribute, result: Attribute) -> bool:
    """Return whether a cast only drops static information, so that it cannot fail."""
    if not isa(source, MemRefType) or not isa(result, MemRefType):
        return False
    sizes = zip(source.get_shape(), result.get_shape(), strict=False)
    return source.layout == result.layout and all(new in (old, DYNAMIC_INDEX) for old, new in sizes)
