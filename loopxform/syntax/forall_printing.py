"""Prints the custom forms of `scf.forall` and its terminator ops, starting after the op's name."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from xdsl.ir import Operation, SSAValue
from xdsl.printer import Printer

from ..ir.affine_maps import DYNAMIC
from ..ir.forall import forall_bounds, static_indices
from ..ir.integers import Int
from .forall import SLICE, ForallOp, InParallelOp, ParallelInsertSliceOp


def _list(printer: Printer, opening: str, items: Iterable[Int], closing: str = ")") -> None:
    def print_item(x: Int) -> object:
        return printer.print_int(x) if isinstance(x, int) else printer.print_ssa_value(x)

    printer.print_string(opening)
    printer.print_list(items, print_item)
    printer.print_string(closing)


def _forall(printer: Printer, op: ForallOp) -> None:
    lowers, uppers, steps = forall_bounds(op)
    arguments = op.body.block.args
    _list(printer, " (", arguments[: len(steps)])
    if all(x == 0 for x in lowers) and all(x == 1 for x in steps):
        _list(printer, " in (", uppers)
    else:
        for opening, bounds in ((" = (", lowers), (" to (", uppers), (" step (", steps)):
            _list(printer, opening, bounds)
    if op.outputs:
        _shared_outs(printer, arguments[len(steps) :], op.outputs)
    end = op.body.block.last_op
    assert end is not None
    printer.print_string(" ")
    printer.print_region(
        op.body,
        print_entry_block_args=False,
        print_block_terminators=bool(end.regions[0].ops or end.attributes),
    )
    mapping = {} if op.mapping is None else {"mapping": op.mapping}
    printer.print_op_attributes(op.attributes | mapping)


def _shared_outs(printer: Printer, names: Sequence[SSAValue], inits: Sequence[SSAValue]) -> None:
    for position, (name, init) in enumerate(zip(names, inits, strict=True)):
        printer.print_string(", " if position else " shared_outs(")
        printer.print_ssa_value(name)
        printer.print_string(" = ")
        printer.print_ssa_value(init)
    printer.print_string(") -> ")
    with printer.in_parens():
        printer.print_list((init.type for init in inits), printer.print_attribute)


def _in_parallel(printer: Printer, op: InParallelOp) -> None:
    printer.print_string(" ")
    printer.print_region(op.body, print_empty_block=False)
    printer.print_op_attributes(op.attributes)


def _parallel_insert_slice(printer: Printer, op: ParallelInsertSliceOp) -> None:
    _list(printer, " ", [op.source], " into ")
    printer.print_ssa_value(op.dest)
    dynamic = iter(op.operands[2:])
    for position, name in enumerate(SLICE):
        indices = [next(dynamic) if x == DYNAMIC else x for x in static_indices(op, name)]
        _list(printer, " [" if position else "[", indices, "]")
    printer.print_op_attributes(op.attributes)
    for word, value in ((" : ", op.source), (" into ", op.dest)):
        printer.print_string(word)
        printer.print_attribute(value.type)


WRITERS: dict[type[Operation], Callable[[Printer, Any], None]] = {
    ForallOp: _forall,
    InParallelOp: _in_parallel,
    ParallelInsertSliceOp: _parallel_insert_slice,
}
