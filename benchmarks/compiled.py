"""Compiles a function `@kernel` of scalars and memrefs with LLVM, and calls it on filled buffers.

Needs Debian's llvm-22, and a C compiler to link with.
"""

import hashlib
import mmap
import struct
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import prod
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp
from xdsl.ir import Attribute

from loopxform import native
from loopxform.check import full_context
from loopxform.check.generating.arguments import declared_shape
from loopxform.check.generating.inputs import Inputs
from loopxform.check.native.program import UNLIMITED, NativeProgram
from loopxform.check.native.trace import final_memory
from loopxform.check.running.values import width_or_none

_FORMATS = {"f64": "d", "f32": "f", "i32": "i", "i8": "b"}
_PERIOD = 4099


def compile_kernel(text: str, library: Path, *opt_flags: str) -> Path | None:
    """Return the compiled library, or None if a tool fails."""
    try:
        return native.compile_library(text, library, *opt_flags)
    except native.ToolFailed:
        return None


class Buffer:
    """A buffer of small positive numbers.

    A matrix is diagonally dominant, so solvers stay finite.
    """

    def __init__(self, element: str, shape: Sequence[int], seed: int) -> None:
        random, format = Random(seed), _FORMATS[element]
        is_float = element.startswith("f")
        numbers = [
            random.uniform(0.2, 0.9) / shape[-1] if is_float else random.randrange(4)
            for _ in range(_PERIOD)
        ]
        size = prod(shape) * struct.calcsize(format)
        period = struct.pack(f"{_PERIOD}{format}", *numbers)
        self._first = bytearray(period * (size // len(period) + 1))[:size]
        if is_float and len(shape) == 2:
            cells = memoryview(self._first).cast(format)  # pyright: ignore
            for k in range(min(shape)):
                cells[k * shape[1] + k] += 2  # pyright: ignore
        self.element_size = struct.calcsize(format)
        self.shape, self.memory = shape, mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)

    def reset(self) -> None:
        self.memory[:] = self._first


@dataclass(frozen=True)
class Call:
    arguments: Sequence[Buffer | tuple[str, float]]
    """A scalar argument is given as its type and its value."""

    @property
    def buffers(self) -> list[Buffer]:
        return [each for each in self.arguments if isinstance(each, Buffer)]

    def run_at(self, library: Path, starts: Sequence[int]) -> bytes:
        """Call the kernel with its buffers at these offsets in one memory, and return its bytes."""
        placed = dict(zip(self.buffers, starts, strict=True))
        memory = bytearray(max(start + len(each.memory) for each, start in placed.items()))
        flat: list[object] = []
        for each in self.arguments:
            if isinstance(each, Buffer):
                each.reset()
                view = memoryview(memory)[placed[each] :]
                view[: len(each.memory)] = each.memory
                flat += native.memref_arguments(view, each.shape)
            else:
                flat.append(native.scalar_argument(*each))
        native.load_function(library, "kernel")(*flat)
        return bytes(memory)

    def run(self, library: Path) -> tuple[float, str]:
        """Return the seconds for one call on fresh data, and a digest of all memory after it."""
        flat: list[object] = []
        for each in self.arguments:
            if isinstance(each, Buffer):
                each.reset()
                flat += native.memref_arguments(each.memory, each.shape)
            else:
                flat.append(native.scalar_argument(*each))
        kernel = native.load_function(library, "kernel")
        start = time.perf_counter()
        kernel(*flat)
        seconds, digest = time.perf_counter() - start, hashlib.sha1()
        for each in self.arguments:
            digest.update(each.memory if isinstance(each, Buffer) else b"")
        return seconds, digest.hexdigest()


def final_memories(
    module: ModuleOp, name: str, calls: Sequence[Sequence[int]], extent: int
) -> list[dict[str, bytes] | None]:
    """Call a function in a process of its own, as `loopxform-check --native` does.

    Each call is given as its integer arguments, which repeat, and each `?` is `extent`. Return the
    arguments and the globals after each call, or None if it crashed or took more than 2 s.
    """
    with TemporaryDirectory() as folder:
        program = NativeProgram(module, "exact", full_context(), Path(folder), module)
        entry, memories = program.entries[name], list[dict[str, bytes] | None]()
        for integers in map(cycle, calls):
            values = [_value(type, integers, extent) for type in entry.argument_types]
            inputs = Inputs(tuple(values), seed=0, ieee=True)
            run = program.run_natively(name, inputs, entry.names, UNLIMITED, seconds=2)
            memories.append(
                None if run.stop else {key: bytes(x.data) for key, x in final_memory(run).items()}
            )
        return memories


def _value(type: Attribute, integers: Iterator[int], extent: int) -> int | tuple[int, ...] | None:
    if (shape := declared_shape(type)) is not None:
        return tuple(extent if size == DYNAMIC_INDEX else size for size in shape)
    return next(integers) if width_or_none(type) else None
