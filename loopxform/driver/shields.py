"""Keeps xDSL's clean-up passes from the loops that they would get wrong."""

from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects import scf
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, var_operand_def, var_result_def
from xdsl.rewriter import InsertPoint, Rewriter

from ..models.scf import UNSIGNED


@irdl_op_definition
class _Shield(IRDLOperation):
    """Passes its operands on. It has no traits, so xDSL takes it to do anything."""

    name = "loopxform.shield"

    inputs = var_operand_def()
    outputs = var_result_def()


@contextmanager
def shielding_loops(module: Operation) -> Generator[None]:
    for op in list(module.walk()):
        if isinstance(op, scf.ForOp) and UNSIGNED in op.attributes:
            # xDSL would count its trips as if constant bounds were signed.
            shield = _Shield.create(operands=[op.lb], result_types=[op.lb.type])
            Rewriter.insert_op(shield, InsertPoint.before(op))
            op.operands[0] = shield.results[0]
        elif isinstance(op, scf.WhileOp):
            # xDSL would erase one without effects, though it may never end.
            Rewriter.insert_op(_Shield.create(), InsertPoint.at_start(op.before_region.block))
    try:
        yield
    finally:
        for shield in [op for op in module.walk() if isinstance(op, _Shield)]:
            Rewriter.replace_op(shield, [], list(shield.operands))
