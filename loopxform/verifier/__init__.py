"""A verifier as strict as MLIR's about loops and branches. xDSL's lets much through."""

from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

from ..ir.affine_validity import AffineValidity
from ..ir.names import op_name
from .calls import Calls
from .dominance import first_undominated_use
from .structure import structure_fault

__all__ = ["InvalidIRError", "verify"]


class InvalidIRError(VerifyException):
    def __init__(self, op: Operation, reason: str) -> None:
        super().__init__(f"'{op_name(op)}' op: {reason}")
        self.op = op


def verify(root: Operation) -> None:
    """Raise `InvalidIRError` unless `root`, a module or a function, is valid."""
    _verify(root, AffineValidity())


def verify_as_written(root: Operation) -> None:
    """For IR from our own parser, in which the symbols of an access are those of the text."""
    _verify(root, AffineValidity(as_written=True))


def _verify(root: Operation, validity: AffineValidity) -> None:
    if use := first_undominated_use(root):
        op, position = use
        raise InvalidIRError(op, f"operand {position} is not defined ahead of this use")
    ops, calls = list(root.walk(region_first=True)), Calls()
    for op in ops:
        if reason := structure_fault(op, calls):
            raise InvalidIRError(op, reason)
    for op in ops:
        if reason := validity.fault(op):
            raise InvalidIRError(op, reason)
