"""Ops of other dialects, which are run as their registered models describe them."""

from xdsl.ir import Operation, SSAValue

from ...ir.expressions import Compound, Index, IndexExpr
from ...models import loop_of
from ...models.registry import access_of, edges_of, is_loop
from ..running.compiler import Compiler
from .affine import emit_operation, extremum
from .loops import counted
from .memref import access_cells


def is_modelled(op: Operation) -> bool:
    return is_loop(op) or access_of(op) is not None or (bool(op.regions) and bool(edges_of(op)))


def modelled(c: Compiler, op: Operation) -> None:
    loop = loop_of(op)
    if access := access_of(op):
        indices = [_evaluate(c, subscript) for subscript in access.subscripts]
        access_cells(c, op, access.memref, indices, access.stored, access.extent)
    elif loop is None or loop.is_parallel or len(loop.ranges) != 1:
        c.refuse(f"the model of {op.name} does not say enough to run it")
    else:
        (bounds,) = loop.ranges
        registers = [_evaluate(c, x) for x in (bounds.lower, bounds.upper, bounds.step)]
        counted(c, op, registers, bounds.type, bounds.unsigned, loop.induction_variable, loop.slots)


def _evaluate(c: Compiler, index: Index) -> int:
    if isinstance(index, int):
        return c.constant(index)
    if not isinstance(index, IndexExpr):
        return c.register(index)
    total = c.constant(index.offset)
    for atom, coefficient in index.terms.items():
        term = emit_operation(c, "*", _evaluate_atom(c, atom), c.constant(coefficient))
        total = emit_operation(c, "+", total, term)
    return total


def _evaluate_atom(c: Compiler, atom: SSAValue | Compound) -> int:
    if isinstance(atom, SSAValue):
        return c.register(atom)
    operands = [_evaluate(c, operand) for operand in atom.operands]
    if atom.kind in ("min", "max"):
        return extremum(c, min if atom.kind == "min" else max, operands)
    return emit_operation(c, "*" if atom.kind == "product" else atom.kind, *operands)
