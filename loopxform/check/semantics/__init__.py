"""What each op does."""

from xdsl.ir import Operation

from ..compiler import Semantics
from ..values import width_or_none
from . import affine, arith, control, loops, memref, views
from .opaque import opaque

_BY_NAME: dict[str, Semantics] = {
    "arith.constant": arith.constant,
    "ub.poison": arith.constant,
    "arith.select": arith.select,
    **affine.SEMANTICS,
    **control.SEMANTICS,
    **loops.SEMANTICS,
    **memref.SEMANTICS,
    **views.SEMANTICS,
}


def semantics_of(op: Operation) -> Semantics:
    if op.name in arith.ON_INTEGERS and all(
        map(width_or_none, (*op.operand_types, *op.result_types))
    ):
        return arith.ON_INTEGERS[op.name]
    return _BY_NAME.get(op.name, opaque)


def is_opaque(op: Operation) -> bool:
    return semantics_of(op) is opaque
