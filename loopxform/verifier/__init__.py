"""A verifier that is as strict as MLIR's about loops and branches, which xDSL's is not."""

from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

from ..ir.affine_validity import AffineValidity
from ..ir.names import op_name
from .calls import Calls
from .dominance import first_undominated_use
from .structure import structure_fault

__all__ = ["InvalidIRError", "verify"]


class InvalidIRError(VerifyException):
    """Raised by `verify`. The message says what is wrong, and `op` is the invalid op."""

    def __init__(self, op: Operation, reason: str) -> None:
        super().__init__(f"'{op_name(op)}' op: {reason}")
        self.op = op


def verify(root: Operation) -> None:
    """Check that IR is valid, as strictly as MLIR does for loops and branches.

    Beyond each op's own verifier, this checks dominance, terminators, the number and types of the
    values that regions and blocks pass to each other, calls, and the rules for affine dimensions
    and symbols.

    Args:
        root: The module or the function to check.

    Returns:
        None, if the IR is valid.

    Raises:
        InvalidIRError: An op is invalid. Only the first one found is reported.
    """
    _verify(root, AffineValidity())


def verify_as_written(root: Operation) -> None:
    """Verify IR from our own parser, which keeps an access's symbols as they were written."""
    _verify(root, AffineValidity(as_written=True))


def _verify(root: Operation, validity: AffineValidity) -> None:
    if use := first_undominated_use(root):
        op, position = use
        raise InvalidIRError(op, f"operand {position} is not defined before this use")
    ops, calls = list(root.walk(region_first=True)), Calls()
    for op in ops:
        if reason := structure_fault(op, calls):
            raise InvalidIRError(op, reason)
    for op in ops:
        if reason := validity.fault(op):
            raise InvalidIRError(op, reason)
