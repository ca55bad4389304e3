"""Finds buffers that rotate through the iter_args of a loop, as in a time-stepping stencil.

    scf.for %t ... iter_args(%old = %a, %new = %b) { ...; scf.yield %new, %old }

If the loop only permutes its memrefs, then in any one iteration, each is a different one of the
initial values. So they are apart if the initial values are.
"""

from collections.abc import Sequence
from math import lcm
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ...ir.views import is_memref
from ...models import Loop, Slot, loop_of

MOST_ROTATING = 16


class Rotation(NamedTuple):
    loop: Operation
    inits: Sequence[SSAValue]


def rotation_of(memref: SSAValue) -> Rotation | None:
    """Return the rotation that `memref` is an iter_arg or a result of."""
    op = memref.op if isinstance(memref, OpResult) else memref.owner.parent_op()
    slots = _permuted_slots(op) if op else None
    if op is None or not slots or not any(memref in (x.iter_arg, x.result) for x in slots):
        return None
    return Rotation(op, [slot.init for slot in slots])


def _permuted_slots(op: Operation) -> Sequence[Slot] | None:
    slots = [x for x in loop.slots if is_memref(x.init)] if (loop := loop_of(op)) else []
    if not 0 < len(slots) <= MOST_ROTATING:
        return None
    values = {slot.yielded for slot in slots}
    # They may pass through inner loops that permute them too, as they do after tiling.
    while isinstance(owner := next(iter(values)).owner, Operation) and owner.parent_op() is op:
        inner = _permuted_slots(owner) or ()
        if values != {slot.result for slot in inner}:
            return None
        values = {slot.init for slot in inner}
    return slots if values == {slot.iter_arg for slot in slots} else None


def period_of(loop: Loop) -> int:
    """Return after how many iterations the memrefs that `loop` swaps are back in place."""
    sources = {slot.iter_arg: slot.yielded for slot in loop.slots if is_memref(slot.init)}
    if set(sources.values()) != set(sources):
        return 1

    def cycle_length(start: SSAValue) -> int:
        length, value = 1, sources[start]
        while value is not start:
            length, value = length + 1, sources[value]
        return length

    return lcm(*map(cycle_length, sources))
