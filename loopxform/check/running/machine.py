"""What compiled ops run on: the fuel, the state, and the accesses to memory."""

from collections.abc import Sequence
from math import prod
from typing import Literal, TypeAlias

from ..generating.inputs import Inputs
from .memory import Cells, MemRef, OutOfBounds, Snapshot
from .state import State
from .tensors import Tensor, new_buffer
from .values import OPERATORS, OutOfFuel, Undefined, Value

Overflow: TypeAlias = Literal["auto", "exact", "undefined"]

_MOST_CELLS_TO_LIST, _DEEPEST_SNAPSHOT, _CELLS_COPIED_PER_OP = 4096, 3, 32


class Machine:
    def __init__(
        self, overflow: Overflow, has_parallel_loops: bool, ieee: bool, unrounded: bool
    ) -> None:
        self.overflow, self.has_parallel_loops = overflow, has_parallel_loops
        self.ieee, self.unrounded = ieee, unrounded
        self.fuel = 0
        self.state = State(Inputs((), 0), {})

    def spend(self, amount: int) -> None:
        if amount > self.fuel:
            raise OutOfFuel
        self.fuel -= amount

    def expect(self, ops: int) -> None:
        """Announce a loop that will execute at least `ops` ops, unless the run ends inside it."""
        if ops > self.fuel:
            self.state.longest_loop = max(self.state.longest_loop, ops)
            if self.state.inputs.gives_up_early:
                raise OutOfFuel

    def address(self, view: MemRef, indices: Sequence[Value]) -> int:
        """Return the address of an element, which may be outside `view` as a stencil's halo is."""
        try:
            return view.address(indices)
        except OutOfBounds:
            # The `or` raises `Undefined` if an index is poison.
            address = view.offset + sum(map(OPERATORS.mul, indices, view.strides)) or 0
            whole = view.whole if self.state.inputs.may_leave_views else None
            if whole is None or whole.position(address) is None:
                raise
            self.state.left_a_view = True
            return address

    def read(self, view: MemRef, address: int) -> Value:
        self.state.touch(view.buffer, address, writes=False)
        return view.buffer.cells[address]

    def write(self, view: MemRef, address: int, value: Value) -> None:
        self.state.touch(view.buffer, address, writes=True)
        view.buffer.cells[address] = value

    def writable(self, tensor: Tensor) -> MemRef:
        """Return a copy of `tensor` to make a new tensor of."""
        self.spend(len(tensor.cells) // _CELLS_COPIED_PER_OP)
        cells = Cells(tensor.cells.initial, tensor.cells.origin)
        cells.update(tensor.cells)
        return new_buffer(tensor.element, tensor.view.sizes, cells)

    def observe(self, value: Value, depth: int = 0, is_seen_outside: bool = True) -> Value:
        """Return `value` as it is now.

        For a memref, that is a snapshot of its identity and of the elements in its view.
        """
        if isinstance(value, Tensor):
            self.spend(len(value.cells))
        if not isinstance(value, MemRef) or depth > _DEEPEST_SNAPSHOT:
            return value
        buffer, layout = value.buffer, value.layout
        if buffer.is_freed:
            raise Undefined("a memref is passed on after it was freed")
        self.spend(len(buffer.cells))
        name = self.state.name_of(buffer) if is_seen_outside else ""
        cells = Cells(buffer.cells.initial, buffer.cells.origin)
        is_whole = layout == buffer.layout
        for address, cell in buffer.cells.items():
            if is_whole or layout.position(address) is not None:
                cells[address] = self.observe(cell, depth + 1, is_seen_outside)
        return Snapshot(name, layout, buffer.element, cells)

    def scribble(self, view: MemRef, origin: int) -> None:
        """Overwrite the elements of `view` with values that depend on `origin`."""
        buffer, size = view.buffer, prod(view.sizes)
        if buffer.kind == "constant":
            return
        cells = self.state.made_up_cells(buffer.element, origin)
        if view.layout == buffer.layout or size > _MOST_CELLS_TO_LIST:
            buffer.cells = cells
            return
        self.spend(size)
        buffer.cells.update((address, cells.initial(address)) for address in view.addresses())
