"""Formats the names of ops and values for messages."""

from collections.abc import Collection
from itertools import islice

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue


def op_name(op: Operation) -> str:
    """Return the name of `op` as the user wrote it, even if the op is unregistered."""
    if op.name == UnregisteredOp.name and isinstance(op, UnregisteredOp):
        return op.op_name.data.encode("unicode_escape").decode()
    return op.name


def name_of(value: SSAValue, otherwise: str = "an unnamed value") -> str:
    return f"%{value.name_hint}" if value.name_hint else otherwise


def names_of(values: Collection[SSAValue], most: int = 6) -> str:
    """Return the names of results and block arguments, with positions for the unnamed ones."""
    names = [
        name_of(value, f"{'result' if isinstance(value, OpResult) else 'argument'} {value.index}")
        for value in islice(values, most)
        if isinstance(value, OpResult | BlockArgument)
    ]
    return ", ".join(names) + (f" and {len(values) - most} more" if len(values) > most else "")


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
