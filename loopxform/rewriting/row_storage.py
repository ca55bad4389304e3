"""Keeps values in temporary arrays that have an element for each iteration of a loop."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, AnyFloat, IntegerType, MemRefType
from xdsl.ir import SSAValue

from ..ir.builder import Emitter
from ..ir.expressions import IndexExpr
from ..ir.integers import INDEX
from ..ir.names import name_of
from ..ir.refusal import Refusal
from ..models import Loop
from ..models.loop_like import loop_name
from ..models.registry import builder_of
from .building import derived_name, index_for

MOST_ROWS = 1 << 30
"""The original nest needs no memory for each iteration, so a larger array is not worth the risk."""


@dataclass(frozen=True)
class RowStorage:
    loop: Loop
    arrays: Mapping[SSAValue, SSAValue]
    """The array for each value of the original program."""

    def load(self, edit: Emitter, value: SSAValue, row: SSAValue) -> SSAValue:
        loaded = edit.insert(memref.LoadOp.get(self.arrays[value], [self._position(edit, row)])).res
        loaded.name_hint = value.name_hint
        return loaded

    def store(self, edit: Emitter, value: SSAValue, row: SSAValue, new: SSAValue) -> None:
        edit.insert(memref.StoreOp.get(new, self.arrays[value], [self._position(edit, row)]))

    def _position(self, edit: Emitter, row: SSAValue) -> SSAValue:
        position, builder = IndexExpr.of(row) - self.loop.ranges[0].lower, builder_of(self.loop.op)
        if builder and builder.is_affine:
            return index_for(edit, self.loop, position)
        return edit.ints(never_wraps=True).value(position)


def why_not_storable(loop: Loop, values: Sequence[SSAValue]) -> Refusal | None:
    """Return why `row_storage` cannot keep `values` for `loop`, which has a step of 1."""
    (bounds,) = loop.ranges
    for value in values:
        needs = f"{name_of(value, 'value')} would need a temporary array, but"
        if not isinstance(value.type, IntegerType | AnyFloat):
            return Refusal(f"{needs} has the type {value.type}", kind="carried-value")
        if bounds.type != INDEX:
            return Refusal(f"{needs} {loop_name(loop)} has the type {bounds.type}, not index")
        if not IndexExpr.of(bounds.lower).is_affine:
            return Refusal(f"{needs} the lower bound of {loop_name(loop)} is a max or not affine")
        if bounds.min_count > MOST_ROWS:
            return Refusal(f"{needs} it would have over {MOST_ROWS:,} elements", kind="limit")
    return None


@contextmanager
def row_storage(edit: Emitter, loop: Loop, values: Sequence[SSAValue]) -> Generator[RowStorage]:
    """Allocate an array for each of `values`, and free it after the ops that the caller emits.

    The arrays are on the heap, as an alloca in an enclosing loop would keep growing the stack.
    """
    (bounds,), ints, sizes = loop.ranges, edit.ints(), list[SSAValue]()
    if values and bounds.count is None:
        runs = bounds.emit_runs(edit)
        sizes.append(ints.value(ints.select(runs, bounds.emit_count(edit, runs, INDEX), 0)))
    shape, arrays = [DYNAMIC_INDEX if sizes else bounds.count or 0], dict[SSAValue, SSAValue]()
    for value in values:
        arrays[value] = edit.insert(memref.AllocOp(sizes, [], MemRefType(value.type, shape))).memref
        arrays[value].name_hint = derived_name(value, "rows")
    yield RowStorage(loop, arrays)
    for array in arrays.values():
        edit.insert(memref.DeallocOp.get(array))
