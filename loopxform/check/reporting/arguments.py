"""Describes the inputs of a run, as in "%n = 3, %b starting 1 element after %a"."""

from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ...ir.names import counted
from ..generating.arguments import declared_shape
from ..generating.inputs import Inputs
from ..running.program import Entry
from ..running.state import State
from ..running.values import lane_count, show


def describe(entry: Entry, inputs: Inputs) -> str:
    parts: list[str] = []
    given = zip(entry.names, entry.argument_types, inputs.values, strict=True)
    for position, (name, type, value) in enumerate(given):
        if isinstance(value, int):
            parts.append(f"{name} = {show(value, type)}")
        elif value is None and _is_number(type):
            parts.append(f"{name} = {show(State(inputs, {}).invent(type, position), type)}")
        elif value is not None and value != declared_shape(type):
            parts.append(f"{name} of shape {'x'.join(map(str, value))}")
    for position, length, has_starts in inputs.lengths:
        held = f"0 and {length} alternately" if has_starts else length
        parts.append(f"{entry.names[position]} holding {held}")
    if inputs.near is not None:
        parts.append(f"integer data within 1 of {inputs.near}")
    if inputs.dominant:
        parts.append("diagonally dominant matrices")
    if inputs.last_effect is not None:
        parts.append(f"effect {inputs.last_effect} ending the program")
    for position, host, shift, side in inputs.overlaps:
        if side:
            ours, theirs = ("first", "last")[::side]
            name = entry.names[position]
            parts.append(f"the {ours} element of {name} at the {theirs} of {host}")
            continue
        where = (
            f"{counted(abs(shift), 'element')} {'after' if shift > 0 else 'before'}"
            if shift
            else "at"
        )
        parts.append(f"{entry.names[position]} starting {where} {host}")
    return ", ".join(parts)


def _is_number(type: Attribute) -> bool:
    return lane_count(type) is not None or isa(type, AnyFloat)
