"""The state of one run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from .memory import Buffer, Cells, MemRef
from .values import OutOfFuel, Value, key_of, signed, token, width_or_none

Overflow: TypeAlias = Literal["auto", "exact", "undefined"]


class Event(NamedTuple):
    """An external call, or an op with effects that have no semantics here."""

    name: str
    key: int
    operands: tuple[Value, ...]
    types: Sequence[Attribute]


@dataclass
class State:
    seed: int = 0
    trace: list[Event] = field(default_factory=list[Event])
    buffers: dict[str, MemRef] = field(default_factory=dict[str, MemRef])
    """The memory that outlives the run, by a name that both versions share."""
    stack: list[Buffer] = field(default_factory=list[Buffer])
    entered: set[Operation] = field(default_factory=set[Operation])
    """The loops whose bodies ran."""
    used_seed: bool = False


class Machine:
    def __init__(self, overflow: Overflow) -> None:
        self.overflow = overflow
        self.fuel = 0
        self.state = State()

    def spend(self, amount: int) -> None:
        if amount > self.fuel:
            raise OutOfFuel
        self.fuel -= amount

    def observe(self, value: Value) -> Value:
        if not isinstance(value, MemRef):
            return value
        self.spend(len(value.buffer.cells))
        return value.snapshot()

    def invent(self, type: Attribute, source: int, small: bool) -> Value:
        """A value of `type` that depends on `source` and the seed alone."""
        self.state.used_seed = True
        number = token(self.state.seed, source)
        if isa(type, MemRefType | UnrankedMemRefType):
            shape = type.get_shape() if isa(type, MemRefType) else (DYNAMIC_INDEX,)
            shape = tuple(8 if size == DYNAMIC_INDEX else size for size in shape)
            return self.shared_buffer(
                f"memref #{source & 0xFFFFFFFF:08x}", shape, type.element_type
            )
        is_small = isinstance(type, IndexType) or (small and not self._has_wide_data)
        return _scalar(number, width_or_none(type), 8 if is_small else None)

    @property
    def _has_wide_data(self) -> bool:
        """Small integers can serve as indices and bounds; those of any size show sign bugs."""
        return self.state.seed % 2 == 1

    def shared_buffer(self, name: str, shape: tuple[int, ...], element: Attribute) -> MemRef:
        if name not in self.state.buffers:
            self.state.used_seed = True
            source = token(self.state.seed, key_of(name))
            self.state.buffers[name] = new_memref(shape, element, source, self._has_wide_data)
        return self.state.buffers[name]


def _scalar(number: int, width: int | None, below: int | None) -> int:
    return number if width is None else signed((number >> 30) % below if below else number, width)


def new_memref(
    shape: tuple[int, ...], element: Attribute, source: int, wide: bool = False
) -> MemRef:
    width, below = (
        width_or_none(element),
        8 if isinstance(element, IndexType) else None if wide else 61,
    )
    cells = Cells(lambda offset: _scalar(token(source, offset), width, below))
    return MemRef.whole(Buffer(shape, element, cells))
