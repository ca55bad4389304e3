"""The state of one run: its memory, its side effects so far, and what it has covered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    MemRefType,
    TensorType,
    UnrankedMemRefType,
    VectorType,
)
from xdsl.ir import Attribute, Block, Operation
from xdsl.utils.hints import isa

from ..generating.data import scalars
from ..generating.inputs import Inputs
from .memory import Buffer, Cells, MemRef, Snapshot, layout_of
from .races import ParallelRun
from .tensors import Tensor, new_buffer
from .values import Value, lane_count, token, width_or_none


class Event(NamedTuple):
    """An external call, or an op with side effects that the checker does not know."""

    name: str
    key: int
    operands: tuple[Value, ...]
    types: Sequence[Attribute]
    globals: Sequence[Snapshot] = ()
    may_exit: bool = False


@dataclass(frozen=True)
class Global:
    type: MemRefType
    initial: Sequence[Value]
    """The initial values, repeated to fill the global. Empty if the module gives none."""
    origin: int
    is_public: bool
    is_constant: bool


@dataclass
class State:
    inputs: Inputs
    definitions: Mapping[str, Global]
    trace: list[Event] = field(default_factory=list[Event])
    views: dict[str, MemRef] = field(default_factory=dict[str, MemRef])
    """The memory that outlives the run, keyed by a name that both versions share."""
    stack: list[Buffer] = field(default_factory=list[Buffer])
    parallel: list[ParallelRun] = field(default_factory=list[ParallelRun])
    """The parallel loops that are running."""
    entered: set[Operation | Block] = field(default_factory=set[Operation | Block])
    """The loops whose bodies ran, and the blocks that a branch led to."""
    uninterpreted: dict[str, None] = field(default_factory=dict[str, None])
    """The unknown ops that ran as an arbitrary function of their operands."""
    used_seed: bool = False
    read_garbage: bool = False
    had_parallel_effects: bool = False
    left_a_view: bool = False
    """Whether an access was outside its view, but inside the view's buffer."""
    first_poison: str | None = None
    """Why the first op on tensors that gave poison did so."""
    longest_loop: int = 0
    """The most fuel that any loop needed, of those that needed more than was left."""
    _addressed: int = 0
    _escaped: dict[int, Buffer] = field(default_factory=dict[int, Buffer])

    def invent(self, type: Attribute, source: int, below: int | None = None) -> Value:
        """Return a value of `type` that depends only on `source` and the seed."""
        self.used_seed = True
        if isa(type, MemRefType | UnrankedMemRefType):
            shape = type.get_shape() if isa(type, MemRefType) else (DYNAMIC_INDEX,)
            shape = tuple(8 if size == DYNAMIC_INDEX else size for size in shape)
            return self.outside_memory(f"memref #{source & 0xFFFFFFFF:08x}", type, shape)
        if isa(type, TensorType):
            # A dynamic size is invented too, so that no difference can rest on it unnoticed.
            sizes = enumerate(type.get_shape())
            shape = [1 + token(source, n) % 8 if x == DYNAMIC_INDEX else x for n, x in sizes]
            return self.invent_tensor(type.element_type, shape, source)
        if isa(type, VectorType) and (lanes := lane_count(type)) is not None:
            sources = (token(source, lane) for lane in range(lanes))
            return tuple(self.invent(type.element_type, x, below) for x in sources)
        return scalars(type, self.inputs, below)(token(self.inputs.seed, source))

    def invent_tensor(self, element: Attribute, shape: Sequence[int], source: int) -> Tensor:
        return Tensor.of(new_buffer(element, shape, self.made_up_cells(element, token(source))))

    def made_up_cells(self, element: Attribute, origin: int) -> Cells:
        if not (width_or_none(element) or isa(element, AnyFloat)):
            return Cells(lambda offset: self.invent(element, origin + offset, below=61), origin)
        # Look at the type only once. Doing so for each element would take most of the time of a
        # streaming kernel.
        seed, value_of = self.inputs.seed, scalars(element, self.inputs, below=61)

        def initial(offset: int) -> Value:
            self.used_seed = True
            return value_of(token(seed, origin + offset))

        return Cells(initial, origin)

    def outside_memory(
        self, name: str, type: MemRefType | UnrankedMemRefType | TensorType, shape: tuple[int, ...]
    ) -> MemRef:
        if name not in self.views:
            self.used_seed = True
            layout, element = layout_of(type, shape, self.padding), type.element_type
            cells = self.made_up_cells(element, token(name))
            self.views[name] = MemRef.of(Buffer(layout, element, cells, "argument", name))
        return self.views[name]

    @cached_property
    def open_globals(self) -> list[str]:
        """Return the globals that code outside the module can read and write."""
        return sorted(k for k, x in self.definitions.items() if x.is_public and not x.is_constant)

    @property
    def padding(self) -> int:
        return self.inputs.seed // 4 % 3

    def global_memory(self, name: str) -> MemRef:
        if name not in self.views:
            definition = self.definitions[name]
            type, values = definition.type, definition.initial
            layout = layout_of(type, type.get_shape())
            cells = self.made_up_cells(type.element_type, token(name, definition.origin))
            if values:
                cells = Cells(lambda offset: values[offset % len(values)], definition.origin)
            kind = "constant" if definition.is_constant else "global"
            self.views[name] = MemRef.of(Buffer(layout, type.element_type, cells, kind, name))
        return self.views[name]

    def garbage(self, element: Attribute) -> Cells:
        """Return elements that were never written."""
        garbage = self.made_up_cells(element, token("garbage", self.inputs.garbage))

        def read_unwritten(offset: int) -> Value:
            self.read_garbage = True
            return garbage.initial(offset)

        return Cells(read_unwritten, garbage.origin)

    def allocate(self, type: MemRefType, shape: tuple[int, ...], on_stack: bool) -> MemRef:
        cells, kind = self.garbage(type.element_type), "stack" if on_stack else "heap"
        buffer = Buffer(layout_of(type, shape), type.element_type, cells, kind)
        if on_stack:
            self.stack.append(buffer)
        return MemRef.of(buffer)

    def undefined(self, type: Attribute) -> Value:
        """Return an arbitrary value, like one read from uninitialized memory."""
        self.read_garbage = True
        return self.invent(type, token("undef", self.inputs.garbage), below=61)

    def touch(self, buffer: Buffer, address: int, writes: bool) -> None:
        for loop in self.parallel:
            loop.touch(buffer, address, writes)

    def address_of(self, buffer: Buffer) -> int:
        """Return an aligned address that is almost surely far from that of any other buffer."""
        if buffer.address is None:
            is_allocated = buffer.kind in ("heap", "stack")
            self._addressed += is_allocated
            buffer.address = token(self._addressed if is_allocated else buffer.name) & -4096
        return buffer.address

    def name_of(self, buffer: Buffer) -> str:
        """Return the name of `buffer`.

        An allocation gets the lowest number that no live one has, as freed memory may be reused.
        """
        if buffer.name is None:
            escaped = self._escaped
            number = next(n for n in count(1) if n not in escaped or escaped[n].is_freed)
            escaped[number], buffer.name = buffer, f"allocation {number}"
        return buffer.name
