"""How deep the input may nest."""

import sys
from collections.abc import Generator
from contextlib import contextmanager

MAX_NESTING = 128
"""Regions within regions, those of the module and the function included."""

_FRAMES = 5000


@contextmanager
def room_to_recurse() -> Generator[None]:
    """xDSL's parser and printer take several Python frames for each level of nesting."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
