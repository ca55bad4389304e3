"""Compiles and runs programs with MLIR's and LLVM's own tools. Nothing here is public.

`tools.py` finds and starts a tool, `programs.py` lowers a program and runs its `@main`, and
`libraries.py` compiles a program to a shared library and calls its functions.
"""

from .libraries import compile_library, load_function, memref_arguments, scalar_argument
from .programs import mlir_opt, run_main
from .tools import ToolFailed, ToolMissing, find_file, run_tool

__all__ = [
    "ToolFailed",
    "ToolMissing",
    "compile_library",
    "find_file",
    "load_function",
    "memref_arguments",
    "mlir_opt",
    "run_main",
    "run_tool",
    "scalar_argument",
]
