"""Compiles and runs programs with MLIR's and LLVM's own tools. Nothing here is public.

`tools.py` finds and starts a tool, `programs.py` lowers a program and runs its `@main`, and
`libraries.py` compiles a program to a shared library and calls its functions. `threads.py` does
both with OpenMP.
"""

from .libraries import (
    compile_library,
    load_function,
    memref_arguments,
    scalar_argument,
    to_assembly,
)
from .programs import lower_to_llvm, mlir_opt, run_main
from .threads import compile_threaded_library, lower_to_openmp, run_main_on_threads
from .tools import ToolFailed, ToolMissing, find_file, require_compilers, run_cc, run_tool

__all__ = [
    "ToolFailed",
    "ToolMissing",
    "compile_library",
    "compile_threaded_library",
    "find_file",
    "load_function",
    "lower_to_llvm",
    "lower_to_openmp",
    "memref_arguments",
    "mlir_opt",
    "require_compilers",
    "run_cc",
    "run_main",
    "run_main_on_threads",
    "run_tool",
    "scalar_argument",
    "to_assembly",
]
