"""Defines how the checker executes each op."""

from xdsl.ir import Operation

from ...ir.names import op_name
from ..running.compiler import Semantics
from ..running.values import width_or_none
from . import (
    affine,
    arith,
    constants,
    control,
    floats,
    linalg,
    loops,
    masks,
    memref,
    parallel,
    tensors,
    vectors,
    views,
)
from .modelled import is_modelled, modelled
from .opaque import opaque

_OF_REGISTERED_OPS: dict[str, Semantics] = {
    **affine.SEMANTICS,
    **control.SEMANTICS,
    **loops.SEMANTICS,
    **parallel.SEMANTICS,
}
# These read an op's properties by name, so they also work if it is unregistered.
_BY_NAME: dict[str, Semantics] = {
    "arith.constant": constants.constant,
    "index.constant": constants.constant,
    "ub.poison": constants.poison,
    "llvm.mlir.poison": constants.poison,
    "llvm.mlir.undef": constants.undef,
    **memref.SEMANTICS,
    **views.SEMANTICS,
}
_RUN_BY_THEIR_PARENT = ("scf.forall.in_parallel", parallel.PARALLEL_INSERT)
_ELEMENTWISE = ("arith.", "math.", "vector.fma")
NAMES = frozenset(
    [
        *(*_OF_REGISTERED_OPS, *_BY_NAME, *arith.ON_INTEGERS, *floats.NAMES, *masks.NAMES),
        *(*tensors.SEMANTICS, *vectors.SEMANTICS, *_RUN_BY_THEIR_PARENT),
        *("arith.select", "linalg.fill", "linalg.generic", "linalg.index"),
    ]
)
"""The ops that have semantics, at least on the usual types. So do most named ops of linalg."""


def semantics_of(op: Operation) -> Semantics:
    name, types = op_name(op), [*op.operand_types, *op.result_types]
    if known := _OF_REGISTERED_OPS.get(op.name) or _BY_NAME.get(name):
        return opaque if any(type.name == "loopxform.verbatim_type" for type in types) else known
    if name == "arith.select" and width_or_none(types[0]):
        return arith.select
    if name in arith.ON_INTEGERS and all(map(width_or_none, types)):
        return arith.ON_INTEGERS[name]
    if floats.is_float_op(op, types):
        return floats.float_op
    if tensors.has_tensors(op):
        if name in tensors.SEMANTICS:
            return tensors.SEMANTICS[name]
        if name.startswith(_ELEMENTWISE) and tensors.is_small(op):
            return opaque if is_opaque(vectors.on_one_lane(op)) else tensors.elementwise
    if vectors.has_lanes(op):
        if name.startswith(_ELEMENTWISE) and not is_opaque(vectors.on_one_lane(op)):
            return vectors.elementwise
        if known := vectors.SEMANTICS.get(name) or masks.semantics_of(op):
            return known
    if linalg.is_index(op):
        return linalg.index
    if linalg.is_structured(op):
        return linalg.structured
    return modelled if is_modelled(op) else opaque


def is_opaque(op: Operation) -> bool:
    return semantics_of(op) is opaque and op.name not in _RUN_BY_THEIR_PARENT
