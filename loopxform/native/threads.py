"""Runs the parallel loops of a program on threads, through MLIR's OpenMP dialect."""

import ctypes
from pathlib import Path

from .libraries import compile_library
from .programs import mlir_opt, run_main
from .tools import ToolFailed, find_file

_RUN_TIME = "lib/libomp.so"
_LOWERING = (
    "--lower-affine",
    "--scf-forall-to-parallel",
    "--convert-scf-to-openmp",
    # This removes the `memref.alloca_scope`, in which no loop can be lowered to branches.
    "--canonicalize",
)


def lower_to_openmp(text: str) -> str:
    threaded = mlir_opt(text, *_LOWERING)
    if "scf.parallel" in threaded:
        raise ToolFailed("mlir-opt has not converted a parallel loop to OpenMP")
    return threaded


def run_main_on_threads(text: str, *flags: str, timeout: float | None = None) -> list[str]:
    """Do what `run_main` does, with each parallel loop on OpenMP's threads."""
    library = f"--shared-libs={find_file(_RUN_TIME)}"
    return run_main(lower_to_openmp(text), library, *flags, timeout=timeout)


def compile_threaded_library(text: str, library: Path) -> Path:
    """Do what `compile_library` does, and load the OpenMP run time that the library needs."""
    ctypes.CDLL(str(find_file(_RUN_TIME)), ctypes.RTLD_GLOBAL)
    return compile_library(lower_to_openmp(text), library)
