"""Keeps the exact bits of floats. xDSL converts them to Python floats, which loses NaN payloads."""

import math
import struct

from xdsl.dialects.builtin import AnyFloat, FloatAttr, FloatData

_MANTISSA_BITS = {
    "f64": 52,
    "f32": 23,
    "tf32": 10,
    "f16": 10,
    "bf16": 7,
    "f8E3M4": 4,
    "f8E4M3": 3,
    "f8E5M2": 2,
}
"""The widths of the mantissas, for the types that have several NaNs of each sign."""


class ExactNaN(float):
    """A NaN that remembers its bits in the type that it was read as."""

    bits: int


def from_bits(bits: int, type: AnyFloat) -> float:
    value = next(type.iter_unpack(bits.to_bytes(type.compile_time_size, "little")))
    if not math.isnan(value):
        return value
    # xDSL compares floats by their bits as doubles, so the payload must show there too.
    width = _MANTISSA_BITS.get(type.name)
    payload = (bits % (1 << width)) << (52 - width) if width else 1 << 51
    double = (bits >> (type.bitwidth - 1)) << 63 | 0x7FF << 52 | payload
    nan = ExactNaN(struct.unpack("<d", double.to_bytes(8, "little"))[0])
    nan.bits = bits
    return nan


def to_bytes(value: float, type: AnyFloat) -> bytes:
    if isinstance(value, ExactNaN):
        return value.bits.to_bytes(type.compile_time_size, "little")
    return type.pack((type.round(value),))


def exact_attribute(bits: int, type: AnyFloat) -> FloatAttr:
    """Return a float attribute with these bits. The constructor would quiet a signalling NaN."""
    return FloatAttr.new((FloatData(from_bits(bits, type)), type))
