"""How LLVM stores a scalar, a vector or a complex number, and tables of generated values."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress
from math import prod
from random import Random
from typing import cast

from xdsl.dialects.builtin import AnyFloat, ComplexType, VectorType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ...syntax.floats import from_bits, to_bytes
from ..generating.data import STYLES, scalars
from ..generating.inputs import Inputs
from ..running.values import Unsupported, Value, lane_count, show, signed, width_or_none

SLOT, TABLE_LANES, WIDEST_LANE = 4096, 1024, 16
"""The largest value in bytes, and the shape of a table. `runtime.c` has the same numbers."""
_FLOAT_KINDS = {"f16": 1, "bf16": 2, "f32": 3, "f64": 4}


@dataclass(frozen=True)
class Element:
    """A value in memory, as a row of scalars of the type `lane`. The sizes are in bytes."""

    type: Attribute
    lane: Attribute
    lane_size: int
    size: int

    @property
    def float_kind(self) -> int:
        """The number by which `buffers.c` knows the type of a lane, which is 0 for integers."""
        return _FLOAT_KINDS.get(self.lane.name, 0)

    def encode(self, lane: Value) -> bytes:
        if self.float_kind:
            return to_bytes(lane, cast(AnyFloat, self.lane))
        bits: int = lane % (1 << (width_or_none(self.lane) or 0))
        return bits.to_bytes(self.lane_size, "little")

    def decode(self, lane: bytes) -> Value:
        bits = int.from_bytes(lane, "little")
        if self.float_kind:
            # As a plain float, a NaN is shown without its payload.
            return from_bits(bits, cast(AnyFloat, self.lane)) * 1.0
        return signed(bits, width_or_none(self.lane) or 0)

    @property
    def used_lanes(self) -> list[bool]:
        """Whether each lane holds a value, as LLVM pads each row of a vector to a power of two."""
        row = (1, *self.type.get_shape())[-1] if isa(self.type, VectorType) else 1
        return [k % _power_of_two(row) < row for k in range(self.size // self.lane_size)]

    def show(self, data: bytes) -> str:
        starts = compress(range(0, self.size, self.lane_size), self.used_lanes)
        lanes = [show(self.decode(data[k : k + self.lane_size]), self.lane) for k in starts]
        return lanes[0] if self.lane == self.type else f"[{', '.join(lanes)}]"


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


@lru_cache(maxsize=256)
def element_of(type: Attribute) -> Element:
    """Return how `type` is stored, or raise `Unsupported`."""
    lane, lanes = type, 1
    if isa(type, VectorType) and lane_count(type):
        *rows, row = type.get_shape() or (1,)
        lane, lanes = type.element_type, prod(rows) * _power_of_two(row)
    elif isa(type, ComplexType):
        lane, lanes = type.element_type, 2
    is_float = isa(lane, AnyFloat) and lane.name in _FLOAT_KINDS
    width = lane.bitwidth if isa(lane, AnyFloat) and is_float else width_or_none(lane) or 0
    lane_size = _power_of_two(-(-width // 8))
    # LLVM packs the lanes of a vector, so a lane such as `i1` has no address of its own.
    is_packed = lane != type and width != 8 * lane_size
    if not width or is_packed or lane_size > WIDEST_LANE or lanes * lane_size > SLOT:
        raise Unsupported(f"--native cannot pass a value of type {type}")
    return Element(type, lane, lane_size, lanes * lane_size)


def table_of(element: Element, inputs: Inputs, below: int, scale: float = 1) -> bytes:
    """Return lanes in the style of `inputs`, from which native code picks the data.

    In the styles with small integers, they are less than `below`. Floats are multiplied by `scale`.
    """
    style = Inputs((), inputs.seed % STYLES, near=inputs.near, ieee=True, floats=inputs.floats)
    return _table(replace(element, type=element.lane, size=element.lane_size), style, below, scale)


@lru_cache(maxsize=256)
def _table(element: Element, style: Inputs, below: int, scale: float) -> bytes:
    value_of, random = scalars(element.lane, style, below), Random(style.seed)
    lanes = (value_of(random.getrandbits(64)) for _ in range(TABLE_LANES))
    return b"".join(element.encode(x * scale if element.float_kind else x) for x in lanes)
