"""Generates the initial contents of memory, and the results of unknown ops."""

from collections.abc import Callable
from math import inf, nan

from xdsl.dialects.builtin import AnyFloat, IndexType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ..running.rounding import rounding_of
from ..running.values import Value, signed, width_or_none
from .inputs import FloatData, Inputs

STYLES = 4
"""The seed modulo this number picks the style of data: small, full-width, small, or extreme."""

_SPECIAL_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, inf, -inf, nan)


def scalars(type: Attribute, inputs: Inputs, below: int | None) -> Callable[[int], Value]:
    """Return a function that turns a hash into a value of `type`.

    Integers that are less than `below` can serve as indices and bounds. The other styles of data
    expose mistakes with signs.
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
