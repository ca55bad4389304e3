"""States what an affine op needs of its operands, which MLIR's lowering forgets.

A call of `BELOW` with `a` and `b` says that the op's result is unspecified unless 0 <= a < b.
"""

from functools import reduce

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import IndexType, IntegerAttr
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...ir.affine_maps import DYNAMIC, applied_maps, static_basis
from ...ir.expressions import DIVISIONS, Compound

BELOW = "lx.below"


def index_constant(number: int) -> arith.ConstantOp:
    return arith.ConstantOp(IntegerAttr(number, IndexType()))


def state_preconditions(op: Operation) -> None:
    def insert(new: Operation) -> SSAValue:
        Rewriter.insert_op(new, InsertPoint.before(op))
        return new.results[0]

    def below(index: SSAValue | None, size: SSAValue) -> None:
        call = func.CallOp(BELOW, [index or insert(index_constant(0)), size], [])
        Rewriter.insert_op(call, InsertPoint.before(op))

    expressions = (x for applied in applied_maps(op) for x in applied.expressions())
    for atom in (atom for expression in expressions for atom in expression.atoms()):
        if isinstance(atom, Compound) and atom.kind in DIVISIONS:
            for divisor in atom.operands[1].values():
                below(None, divisor)
    if op.name not in ("affine.linearize_index", "affine.delinearize_index"):
        return
    basis = static_basis(op)
    count = len(op.operands) - basis.count(DYNAMIC)
    dynamic = iter(op.operands[count:])
    sizes = [next(dynamic) if x == DYNAMIC else insert(index_constant(x)) for x in basis]
    for size in sizes:
        below(None, size)
    if op.name == "affine.delinearize_index" and len(sizes) == len(op.results):
        below(op.operands[0], reduce(lambda a, b: insert(arith.MuliOp(a, b)), sizes))
    elif str(op.properties.get("disjoint", "false")) != "false":
        for index, size in zip(reversed(op.operands[:count]), reversed(sizes), strict=False):
            below(index, size)
