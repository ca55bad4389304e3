"""Completes the hidden body of a named linalg op whose operands differ in their element types."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IntegerType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.hints import isa

_CASTING = ("linalg.conv", "linalg.copy", "linalg.matmul", "linalg.pooling")


def complete_hidden_body(op: Operation) -> None:
    """Cast each input to the element type of the output, which MLIR does and xDSL does not."""
    if not op.name.startswith(_CASTING) or not op.regions:
        return
    body = op.regions[0].block
    output, is_unsigned = body.args[-1], "cast_unsigned" in str(op.attributes.get("cast"))
    for user in list(body.ops):
        if len(user.operands) == len(user.results):
            # xDSL has made this cast itself.
            continue
        for position, value in enumerate(user.operands[:]):
            if value.owner is body and (cast := _cast(value, output.type, is_unsigned)):
                Rewriter.insert_op(cast, InsertPoint.before(user))
                user.operands[position] = cast.results[0]
        if isinstance(user, arith.AddfOp | arith.AddiOp) and user.rhs is output:
            # MLIR has the accumulator first.
            user.operands = [output, user.lhs]
        for result in user.results:
            if result.type != output.type:
                Rewriter.replace_value_with_new_type(result, output.type)


def _cast(value: SSAValue, new: Attribute, is_unsigned: bool) -> Operation | None:
    kinds: tuple[type[Operation], ...]
    old = value.type
    if isa(old, AnyFloat) and isa(new, AnyFloat) and old.bitwidth != new.bitwidth:
        kinds = (arith.ExtFOp if old.bitwidth < new.bitwidth else arith.TruncFOp,)
    elif isa(old, IntegerType) and isa(new, IntegerType) and old.bitwidth != new.bitwidth:
        widens = old.bitwidth < new.bitwidth
        kinds = (arith.ExtSIOp, arith.ExtUIOp) if widens else (arith.TruncIOp,)
    elif isa(old, IntegerType) and isa(new, AnyFloat):
        kinds = (arith.SIToFPOp, arith.UIToFPOp)
    elif isa(old, AnyFloat) and isa(new, IntegerType):
        kinds = (arith.FPToSIOp, arith.FPToUIOp)
    else:
        return None
    return kinds[-1 if is_unsigned else 0].create(operands=[value], result_types=[new])
