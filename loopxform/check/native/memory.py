"""Lays out and fills the arguments and the globals of one run."""

from collections.abc import Mapping, Sequence
from itertools import count, cycle, islice

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ..generating.inputs import Inputs
from ..reporting import causes
from ..running.memory import layout_of
from ..running.state import Global, State
from ..running.values import OutOfFuel, token
from .arena import MOST_BYTES, Arena, Region
from .buffers import fill
from .building import Executable
from .elements import element_of, table_of

GARBAGE = (0x3F, 0x00, 0xFF, 0x7E, 0xC2)
"""What uninitialized bytes hold. As floats they are small, 0, NaN, huge and negative."""
_DATA_BELOW, _RESULTS_BELOW = 61, 8
"""The limits on small integers in memory and from external calls, as in the interpreter."""


def arena_for(
    executable: Executable,
    globals: Mapping[str, Global],
    arguments: Sequence[tuple[str, Attribute]],
    inputs: Inputs,
) -> Arena:
    """Return the initial memory of a run, or raise `OutOfFuel` if it is too large."""
    state, tables = State(inputs, {}), executable.stubs.tables
    homes = _homes(globals, arguments, state)
    # The arguments come first, so that they have the same addresses in every version.
    regions = sorted({x.name: x for x in homes.values()}.values(), key=lambda x: x.name in globals)
    if sum(region.size for region in regions) > MOST_BYTES:
        raise OutOfFuel(causes.not_native(f"more than {MOST_BYTES >> 30} GiB of memory"))
    slots, guards_ends = len(globals) + len(arguments), inputs.seed // 4 % 2 == 0
    arena = Arena(regions, slots, len(tables), len(executable.marks), guards_ends)
    held = {arguments[x.position][0]: x for x in inputs.lengths}
    for region in regions:
        data, definition = arena.data(region), globals.get(region.name)
        for margin in arena.margins(region):
            margin[:] = bytes([GARBAGE[inputs.garbage]]) * len(margin)
        if definition and definition.initial and region.element.type == region.element.lane:
            _repeat(data, region, definition.initial)
        elif lengths := held.get(region.name):
            _repeat(data, region, [lengths.at(0), lengths.at(1)])
        else:
            _generate(data, region, inputs, definition.origin if definition else 0)
    for slot, name in enumerate(globals):
        arena.set_slot(slot, homes[name].descriptor(name))
    for position, (name, type) in enumerate(arguments):
        data = homes[name].descriptor(name) if name in homes else _scalar(state, position, type)
        arena.set_slot(len(globals) + position, data)
    for number, element in enumerate(tables):
        arena.set_table(number, table_of(element, inputs, _RESULTS_BELOW))
    return arena


def _homes(
    globals: Mapping[str, Global], arguments: Sequence[tuple[str, Attribute]], state: State
) -> dict[str, Region]:
    """Return the region that each global and each memref argument is in."""
    homes: dict[str, Region] = {}
    for name, each in globals.items():
        layout = layout_of(each.type, each.type.get_shape())
        homes[name] = Region(name, element_of(each.type.element_type), layout, each.is_constant)
        homes[name].add(name, layout)
    guests = {overlap.position: overlap for overlap in state.inputs.overlaps}
    for position, (name, type) in enumerate(arguments):
        shape = state.inputs.values[position]
        if isa(type, MemRefType | UnrankedMemRefType) and isinstance(shape, tuple):
            layout, overlap = layout_of(type, shape, state.padding), guests.get(position)
            own = Region(name, element_of(type.element_type), layout)
            homes[name] = homes[overlap.host] if overlap else own
            homes[name].add(name, layout, overlap)
    return homes


def _repeat(data: memoryview, region: Region, values: Sequence[object]) -> None:
    start = region.low % len(values)
    period = b"".join(map(region.element.encode, islice(cycle(values), start, start + len(values))))
    data[:] = (period * (len(data) // len(period) + 1))[: len(data)]


def _generate(data: memoryview, region: Region, inputs: Inputs, origin: int) -> None:
    element, layout = region.element, region.layout
    is_dominant = inputs.dominant and element.float_kind and len(layout.sizes) == 2
    table = table_of(
        element, inputs, _DATA_BELOW, 0.5 / max(*layout.sizes, 1) if is_dominant else 1
    )
    fill(data, element, table, token(inputs.seed, region.name, origin))
    for k in range(min(layout.sizes) if is_dominant else 0):
        at = (layout.offset + k * sum(layout.strides) - region.low) * element.size
        data[at : at + element.lane_size] = element.encode(2.0)


def _scalar(state: State, position: int, type: Attribute) -> bytes:
    """Return the value that the interpreter would use too, and that the report shows."""
    element, given = element_of(type), state.inputs.values[position]
    if element.lane == type:
        return element.encode(state.invent(type, position) if given is None else given)
    lanes = (state.invent(element.lane, token(position, k)) for k in count())
    zero = 0.0 if element.float_kind else 0
    return b"".join(element.encode(next(lanes) if x else zero) for x in element.used_lanes)
