"""Compiles a program to a shared library, and calls its functions with scalars and memrefs."""

import ctypes
import shutil
from collections.abc import Callable, Sequence
from math import prod
from mmap import mmap
from pathlib import Path
from typing import Any

from .programs import lower_to_llvm
from .tools import ToolMissing, find_file, run_tool

_SCALARS: dict[str, Callable[[Any], object]] = {
    "f32": ctypes.c_float,
    "f64": ctypes.c_double,
    "i8": ctypes.c_int8,
    "i16": ctypes.c_int16,
    "i32": ctypes.c_int32,
    "i64": ctypes.c_int64,
    "index": ctypes.c_int64,
}


def compile_library(text: str, library: Path, *opt_flags: str) -> Path:
    """Compile `text` at `-O3` for this processor. `opt_flags` are passed to LLVM's `opt`."""
    if (linker := shutil.which("cc")) is None:
        raise ToolMissing("cc on PATH")
    triple = run_tool(find_file("bin/llvm-config"), "--host-target").strip()
    target = ("-O3", f"-mtriple={triple}", "-mcpu=native")
    code = run_tool(find_file("bin/mlir-translate"), "--mlir-to-llvmir", input=lower_to_llvm(text))
    code = run_tool(find_file("bin/opt"), "-S", *target, *opt_flags, input=code)
    code = run_tool(find_file("bin/llc"), *target, "--relocation-model=pic", input=code)
    run_tool(Path(linker), "-shared", "-x", "assembler", "-", "-lm", "-o", str(library), input=code)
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
