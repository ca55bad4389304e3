"""Fills and compares buffers at native speed, by calling `buffers.c`."""

import ctypes
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ...native import run_cc
from ..comparing.leeway import Leeway
from .elements import Element


@cache
def _library() -> ctypes.CDLL:
    with TemporaryDirectory() as folder:
        source, file = Path(__file__).with_suffix(".c"), Path(folder, "buffers.so")
        run_cc("-O1", "-shared", "-fPIC", str(source), "-lm", "-o", str(file))
        library = ctypes.CDLL(str(file))
    word, pointer = ctypes.c_int64, ctypes.c_void_p
    library.fill.argtypes = [pointer, word, word, ctypes.c_char_p, ctypes.c_uint64]
    sizes, leeway = [word] * 3, [ctypes.c_double, word]
    library.first_difference.argtypes = [pointer, pointer, *sizes, *leeway, pointer, word]
    library.first_difference.restype = word
    return library


def _address(data: memoryview) -> int:
    return ctypes.addressof((ctypes.c_char * len(data)).from_buffer(data)) if data else 0


def fill(data: memoryview, element: Element, table: bytes, seed: int) -> None:
    _library().fill(_address(data), len(data) // element.lane_size, element.lane_size, table, seed)


def first_difference(
    element: Element, old: memoryview, new: memoryview, leeway: Leeway, noise: Sequence[memoryview]
) -> int | None:
    """Return the position of the first element that differs by more than `leeway` allows.

    `noise` holds pairs of buffers. An element may also differ as much as it does within a pair.
    """
    assert {len(x) for x in (new, *noise)} == {len(old)}
    pointers = (ctypes.c_void_p * len(noise))(*map(_address, noise))
    size = element.lane_size
    lane: int = _library().first_difference(
        *(_address(old), _address(new), len(old) // size, size, element.float_kind),
        *(leeway.tolerance, leeway.ignores_special_values, pointers, len(noise) // 2),
    )
    return None if lane < 0 else lane * size // element.size
