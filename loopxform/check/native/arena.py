"""The memory that the checker shares with the process of one run.

It is one file: a `Control` with the table of regions, the slots with the arguments, the tables of
made-up values, the marks, each region, and last the trace. A *region* holds one buffer, or several
that overlap.
"""

import ctypes
import mmap
import os
import struct
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import accumulate

from ..generating.inputs import Overlap
from ..running.memory import Layout
from .elements import SLOT, TABLE_LANES, WIDEST_LANE, Element

MOST_BYTES = 2 << 30
"""The limit on a run's arguments and globals, on its allocations, and on its trace."""
_FIRST_ADDRESS, _SPACING = 1 << 44, 1 << 34
_ALIGNMENT = 64


class Ending(IntEnum):
    """How a run ended. `runtime.c` has the same numbers."""

    KILLED, RETURNED, ABORTED, UNDEFINED, WRAPPED, CRASHED = range(6)
    OVERRAN, FREED, FUEL, TIME, MEMORY, EVENTS = range(6, 12)


class Control(ctypes.Structure):
    """The settings of a run, followed by what the run reports. See `runtime.c`."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            *("entry", "fuel", "microseconds", "memory", "garbage", "rounding", "seed"),
            *("effects_write", "last_effect", "regions", "marks"),
            *("slots_at", "tables_at", "marks_at", "trace_at"),
            *("stop", "site", "index", "size", "work", "unspecified", "used_seed", "trace_length"),
        )
    ]


_REGION = struct.Struct("5q")


def _ends(layout: Layout) -> tuple[int, int]:
    """Return the offsets of the lowest element and of the highest."""
    spans = [max(n - 1, 0) * step for n, step in zip(layout.sizes, layout.strides, strict=True)]
    return layout.offset + sum(min(x, 0) for x in spans), layout.offset + sum(
        max(x, 0) for x in spans
    )


def _pages(size: int) -> int:
    return -(-size // mmap.PAGESIZE) * mmap.PAGESIZE


@dataclass
class Region:
    """The memory of the buffer `name`, from the offset `low` up to `high`, counted in elements."""

    name: str
    element: Element
    layout: Layout
    is_constant: bool = False
    low: int = 0
    high: int = 0
    members: dict[str, tuple[int, Layout]] = field(default_factory=dict[str, tuple[int, Layout]])
    """The base offset and the layout of each memref that is in the region."""
    address: int = 0
    """The address of the first page in the process that runs the program."""
    lead: int = 0
    """The bytes between the start of the first page and the element at `low`."""

    def add(self, name: str, layout: Layout, overlap: Overlap | None = None) -> None:
        base, (first, last) = 0, _ends(layout)
        if overlap:
            base, host = self.members[overlap.host]
            if overlap.side:
                base += _ends(host)[overlap.side > 0] - (first, last)[overlap.side < 0]
            base += overlap.shift
        self.members[name] = base, layout
        self.low = min(self.low, base, base + first)
        self.high = max(self.high, base + (last + 1 if all(layout.sizes) else 0))

    @property
    def size(self) -> int:
        return (self.high - self.low) * self.element.size

    @property
    def length(self) -> int:
        return _pages(self.size or 1)

    def address_of(self, offset: int) -> int:
        return self.address + self.lead + (offset - self.low) * self.element.size

    def offset_of(self, address: int) -> int:
        return (address - self.address_of(0)) // self.element.size

    def element_name(self, offset: int) -> str:
        for name, (base, layout) in self.members.items():
            if (position := layout.position(offset - base)) is not None:
                return f"{name}{position}"
        return f"{self.name} at offset {offset}"

    def descriptor(self, name: str) -> bytes:
        base, layout = self.members[name]
        words = [*[self.address_of(base)] * 2, layout.offset, *layout.sizes, *layout.strides]
        return struct.pack(f"{len(words)}q", *words)


class Arena:
    def __init__(
        self, regions: Sequence[Region], slots: int, tables: int, marks: int, guards_ends: bool
    ) -> None:
        """With `guards_ends`, each region ends near a page boundary. Else it starts at one."""
        self.regions = regions
        head = ctypes.sizeof(Control) + len(regions) * _REGION.size
        sizes = [head, slots * SLOT, tables * TABLE_LANES * WIDEST_LANE, marks]
        starts = list(accumulate(map(_pages, [*sizes, *(x.length for x in regions)])))
        self.file = os.memfd_create("loopxform-check")
        self.close = weakref.finalize(self, os.close, self.file)
        # The file takes memory only where it is written.
        os.ftruncate(self.file, starts[-1] + MOST_BYTES)
        self._memory = memoryview(mmap.mmap(self.file, 0))
        self.control = control = Control.from_buffer(self._memory)
        control.slots_at, control.tables_at, control.marks_at = starts[:3]
        control.trace_at, control.regions, control.marks = starts[-1], len(regions), marks
        self._starts = {region.name: at for region, at in zip(regions, starts[3:], strict=False)}
        for number, region in enumerate(regions):
            region.address = _FIRST_ADDRESS + number * _SPACING
            unit = max(_ALIGNMENT, region.element.size & -region.element.size)
            region.lead = (region.length - region.size) // unit * unit if guards_ends else 0
            row = region.address, self._starts[region.name], region.length, region.is_constant, 0
            _REGION.pack_into(self._memory, self._row(number), *row)

    def _row(self, number: int) -> int:
        return ctypes.sizeof(Control) + number * _REGION.size

    def _part(self, start: int, size: int) -> memoryview:
        return self._memory[start : start + size]

    def set_slot(self, number: int, data: bytes) -> None:
        self._part(self.control.slots_at + number * SLOT, len(data))[:] = data

    def set_table(self, number: int, data: bytes) -> None:
        self._part(self.control.tables_at + number * TABLE_LANES * WIDEST_LANE, len(data))[:] = data

    def data(self, region: Region) -> memoryview:
        return self._part(self._starts[region.name] + region.lead, region.size)

    def margins(self, region: Region) -> tuple[memoryview, memoryview]:
        """Return the parts of the region's pages that are before and after its elements."""
        pages = self._part(self._starts[region.name], region.length)
        return pages[: region.lead], pages[region.lead + region.size :]

    def is_freed(self, region: Region) -> bool:
        number = (region.address - _FIRST_ADDRESS) // _SPACING
        return bool(_REGION.unpack_from(self._memory, self._row(number))[-1])

    def region_near(self, address: int) -> Region | None:
        number = (address - _FIRST_ADDRESS + _SPACING // 2) // _SPACING
        return self.regions[number] if 0 <= number < len(self.regions) else None

    @property
    def marks(self) -> memoryview:
        return self._part(self.control.marks_at, self.control.marks)

    @property
    def trace(self) -> memoryview:
        return self._part(self.control.trace_at, self.control.trace_length)
