"""The values that a run makes up: what is in memory, and what unknown ops give."""

from collections.abc import Callable
from math import inf, nan

from xdsl.dialects.builtin import AnyFloat, IndexType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from .inputs import FloatData, Inputs
from .rounding import rounding_of
from .values import Value, signed, width_or_none

STYLES = 4
"""A seed's remainder by this picks the data: small, wide, small, or wild."""

_SPECIAL_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, inf, -inf, nan)


def scalars(type: Attribute, inputs: Inputs, below: int | None) -> Callable[[int], Value]:
    """Makes a value of a hash.

    Small integers, `below` a limit, can serve as indices and bounds. Others show sign bugs.
    """
    style = inputs.seed % STYLES
    is_wide, is_wild, is_index = style == 1, style == 3, isinstance(type, IndexType)
    if (width := width_or_none(type)) is None:
        if inputs.ieee and isa(type, AnyFloat) and (round := rounding_of(type)):
            return lambda number: round(_float(number, style, inputs.floats))
        return int

    def integer(number: int) -> Value:
        if inputs.near is not None and number % 4:
            return signed(inputs.near + number % 4 - 2, width)
        if is_wild:
            return signed(number >> 2 if number % 4 == 0 else (number >> 2) % 19 - 9, width)
        if is_index:
            return number % 8
        return signed(number if is_wide or below is None else number % below, width)

    return integer


def _float(number: int, style: int, data: FloatData) -> float:
    fraction = (number >> 11) / (1 << 53)
    if data == "any" and style == 3 and number % 2:
        return _SPECIAL_FLOATS[(number >> 1) % len(_SPECIAL_FLOATS)]
    return 0.5 + fraction if data == "near one" or style % 2 == 0 else 8 * fraction - 4
