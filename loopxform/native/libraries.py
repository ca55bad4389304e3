"""Compiles a program to a shared library, and calls its functions with scalars and memrefs."""

import ctypes
from collections.abc import Callable, Sequence
from math import prod
from mmap import mmap
from pathlib import Path
from typing import Any

from .programs import lower_to_llvm
from .tools import find_file, run_cc, run_tool

_SCALARS: dict[str, Callable[[Any], object]] = {
    "f32": ctypes.c_float,
    "f64": ctypes.c_double,
    "i8": ctypes.c_int8,
    "i16": ctypes.c_int16,
    "i32": ctypes.c_int32,
    "i64": ctypes.c_int64,
    "index": ctypes.c_int64,
}


def to_assembly(lowered: str, level: str, *opt_flags: str, timeout: float | None = None) -> str:
    """Compile a module of the `llvm` dialect for this processor, at a `level` such as `-O3`."""

    def run(tool: str, *flags: str, input: str = "") -> str:
        return run_tool(find_file(f"bin/{tool}"), *flags, input=input, timeout=timeout)

    target = (level, f"-mtriple={run('llvm-config', '--host-target').strip()}", "-mcpu=native")
    code = run("mlir-translate", "--mlir-to-llvmir", input=lowered)
    code = run("opt", "-S", *target, *opt_flags, input=code)
    return run("llc", *target, "--relocation-model=pic", input=code)


def compile_library(text: str, library: Path, *opt_flags: str) -> Path:
    """Compile `text` at `-O3` for this processor. `opt_flags` are passed to LLVM's `opt`."""
    code = to_assembly(lower_to_llvm(text), "-O3", *opt_flags)
    run_cc("-shared", "-x", "assembler", "-", "-lm", "-o", str(library), input=code)
    return library


def load_function(library: Path, name: str) -> Callable[..., object]:
    """Return a function of the library.

    It runs in this process, which ends if it crashes. Each path is loaded only once.
    """
    return ctypes.CDLL(str(library.resolve()))[name]


def scalar_argument(type: str, value: float) -> object:
    return _SCALARS[type](value)


def memref_arguments(memory: mmap | bytearray | memoryview, shape: Sequence[int]) -> list[object]:
    """Return the C arguments for one row-major memref. `memory` must outlive the call."""
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    strides = [prod(shape[k + 1 :]) for k in range(len(shape))]
    return [ctypes.c_int64(word) for word in (address, address, 0, *shape, *strides)]
