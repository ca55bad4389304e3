"""Reads what a native run did: its effects in order, its results, and its final memory."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import isfinite, prod

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ..running.memory import Layout, row_major
from .arena import Arena, Region
from .elements import Element, element_of
from .program import NativeRun
from .stubs import RETURN

_SAMPLES = 61


@dataclass(frozen=True)
class Seen:
    """A value that a run showed, or the elements of a memref."""

    element: Element
    data: memoryview
    buffer: str | None = None
    """For a memref, the name of its memory."""
    form: str = ""
    """For a memref, all that must be the same in both versions, apart from the elements."""
    element_name: Callable[[int], str] = str

    def at(self, position: int) -> str:
        size = self.element.size
        return self.element.show(bytes(self.data[position * size : (position + 1) * size]))

    def __str__(self) -> str:
        return self.buffer or self.at(0)

    def sampled_floats(self) -> list[bool]:
        """Return, for a sample of the floats, whether each is finite."""
        size = self.element.lane_size
        lanes = len(self.data) // size if self.element.float_kind else 0
        # A large prime step spreads the sample over all rows and columns.
        starts = (k * 1_000_003 % lanes * size for k in range(min(lanes, _SAMPLES)))
        return [isfinite(self.element.decode(bytes(self.data[k : k + size]))) for k in starts]


@dataclass(frozen=True)
class Event:
    """An effect, or the return from the function, whose operands are the results."""

    key: int
    name: str
    operands: list[Seen]
    globals: dict[str, Seen]
    may_exit: bool

    def __str__(self) -> str:
        return (
            "missing"
            if self.key == RETURN
            else f"{self.name}({', '.join(map(str, self.operands))})"
        )


class _Reader:
    def __init__(self, arena: Arena) -> None:
        self._arena, self.rest = arena, arena.trace
        self.allocations: list[int] = []
        """The allocations among the operands of the current event."""

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.rest):
            raise EOFError
        data, self.rest = self.rest[:size], self.rest[size:]
        return data

    def words(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{count}q", self.take(8 * count))

    def value(self, type: Attribute, is_tensor: bool = False) -> Seen:
        if not isa(type, MemRefType | UnrankedMemRefType):
            element = element_of(type)
            return Seen(element, self.take(element.size))
        element, (address, rank) = element_of(type.element_type), self.words(2)
        sizes, strides = self.words(rank), self.words(rank)
        name = "a tensor" if is_tensor else "an allocation"
        form = f"{name} of shape {list(sizes)}"
        if not is_tensor and (region := self._arena.region_near(address)):
            # The stride of a dimension of size 1 does not matter, nor where an empty view is.
            steps = [x if n > 1 else 0 for n, x in zip(sizes, strides, strict=True)]
            place = f", offset {region.offset_of(address)} and strides {steps}" * all(sizes)
            name, form = region.name, f"a view of {region.name} with sizes {list(sizes)}{place}"
        elif not is_tensor and address:
            if address in self.allocations:
                form = f"an allocation that an earlier value has too, with shape {list(sizes)}"
            self.allocations.append(address)
        data = self.take(prod(sizes) * element.size)
        return Seen(element, data, name, form, partial(_indices, sizes))


def _indices(sizes: tuple[int, ...], position: int) -> str:
    return f"element {Layout(0, sizes, row_major(sizes)).position(position)}"


def events(run: NativeRun, tensor_results: frozenset[int]) -> Iterator[Event]:
    """Yield the complete events of a run. One that crashed may have stopped inside an event."""
    assert run.arena
    reader, executable = _Reader(run.arena), run.executable
    try:
        while reader.rest:
            reader.allocations.clear()
            if (key := reader.words(1)[0]) == RETURN:
                types = enumerate(executable.results(run.arena.control.entry))
                yield Event(
                    key, "", [reader.value(x, k in tensor_results) for k, x in types], {}, False
                )
                continue
            effect, type = executable.effects[key]
            types = enumerate(() if effect.op == "cf.assert" else type.inputs)
            operands = [reader.value(x, k in effect.tensors) for k, x in types]
            is_external = effect.op not in ("cf.assert", "vector.print")
            names = executable.stubs.open_globals if is_external else ()
            seen = {name: reader.value(run.state.definitions[name].type) for name in names}
            yield Event(key, effect.name, operands, seen, is_external)
    except EOFError:
        return


def final_memory(run: NativeRun) -> dict[str, Seen]:
    arena = run.arena
    assert arena

    def seen(region: Region) -> Seen:
        def element_name(position: int) -> str:
            return region.element_name(region.low + position)

        if arena.is_freed(region):
            return Seen(region.element, arena.data(region)[:0], region.name, "freed")
        form = f"{region.high - region.low} elements of type {region.element.type}"
        return Seen(region.element, arena.data(region), region.name, form, element_name)

    return {region.name: seen(region) for region in arena.regions if not region.is_constant}
