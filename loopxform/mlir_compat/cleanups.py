"""xDSL's `cse` and `canonicalize`, guarded against the IR that they would miscompile."""

from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects import scf
from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, var_operand_def, var_result_def
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.transforms.common_subexpression_elimination import cse

from ..models.scf import UNSIGNED

_RESULT_TYPES = "loopxform.result_types"


@irdl_op_definition
class _Shield(IRDLOperation):
    """An op that returns its operands. It has no traits, so xDSL assumes that it has any effect."""

    name = "loopxform.shield"

    inputs = var_operand_def()
    outputs = var_result_def()


def eliminate_common_subexpressions(root: Operation) -> None:
    """Do what `--cse` does, in the regions of any op."""
    with guarding_cleanup(root):
        cse(root)


@contextmanager
def guarding_cleanup(root: Operation) -> Generator[None]:
    """Make it safe to run xDSL's CSE, canonicalization or dead-code removal inside `root`."""
    with _shielding_loops(root), _showing_result_types(root):
        yield


@contextmanager
def _showing_result_types(root: Operation) -> Generator[None]:
    """Add each op's result types to its attributes for a while.

    xDSL's CSE compares the ops in two regions by their attributes, but not by their result types.
    Canonicalization needs this too, because it runs CSE on the body of a `stencil.apply`.
    """
    for op in root.walk():
        if op.results:
            op.attributes[_RESULT_TYPES] = ArrayAttr(op.result_types)
    try:
        yield
    finally:
        for op in root.walk():
            op.attributes.pop(_RESULT_TYPES, None)


@contextmanager
def _shielding_loops(root: Operation) -> Generator[None]:
    for op in [op for op in root.walk() if op is not root]:
        if isinstance(op, scf.ForOp) and UNSIGNED in op.attributes:
            # Hide the lower bound, or xDSL would compute the trip count as if it were signed.
            shield = _Shield.create(operands=[op.lb], result_types=[op.lb.type])
            Rewriter.insert_op(shield, InsertPoint.before(op))
            op.operands[0] = shield.results[0]
        elif isinstance(op, scf.WhileOp):
            # xDSL would erase a while loop without side effects, even if it never ends.
            Rewriter.insert_op(_Shield.create(), InsertPoint.at_start(op.before_region.block))
    try:
        yield
    finally:
        for shield in [op for op in root.walk() if isinstance(op, _Shield)]:
            Rewriter.replace_op(shield, [], list(shield.operands))
