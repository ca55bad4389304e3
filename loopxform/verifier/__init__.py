"""A verifier as strict as MLIR's about loops and branches. xDSL's lets much through."""

from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

from ..affine_validity import AffineValidity
from ..remarks import op_name
from .dominance import first_undominated_use
from .structure import structure_fault

__all__ = ["InvalidIRError", "verify"]


class InvalidIRError(VerifyException):
    def __init__(self, op: Operation, reason: str) -> None:
        super().__init__(f"'{op_name(op)}' op: {reason}")
        self.op = op


def verify(root: Operation) -> None:
    """Raise `InvalidIRError` unless `root`, a module or a function, is valid."""
    if use := first_undominated_use(root):
        op, position = use
        raise InvalidIRError(op, f"operand {position} is not defined ahead of this use")
    ops = list(root.walk(region_first=True))
    for op in ops:
        if reason := structure_fault(op):
            raise InvalidIRError(op, reason)
    validity = AffineValidity()
    for op in ops:
        if reason := validity.fault(op):
            raise InvalidIRError(op, reason)
