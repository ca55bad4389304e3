"""How deep the input may nest, and how large its numbers may be."""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span

MAX_NESTING = 128
"""The greatest depth of nested regions, counting those of the module and the function."""

MAX_TERMS = 500
"""The most constants, dimensions and symbols in one affine expression, as xDSL recurses on them."""

_FRAMES = 5000


class ExplainedError(ParseError):
    """A parse error whose message is complete, so the enclosing ops add no context to it."""


def fits_64_bits(value: int) -> bool:
    return -(2**63) <= value < 2**63


def require_64_bits(value: int, span: Span[Any]) -> int:
    if not fits_64_bits(value):
        raise ExplainedError(span, f"{value} does not fit in a signed integer of 64 bits")
    return value


@contextmanager
def room_to_recurse() -> Generator[None]:
    """Raise the recursion limit, as xDSL's parser and printer need several frames per region."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
