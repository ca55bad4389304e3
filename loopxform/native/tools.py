"""Finds and starts the tools of MLIR and LLVM 22."""

import shutil
import subprocess
from pathlib import Path


class ToolMissing(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"cannot find {name}; running programs natively needs MLIR and LLVM 22, from the "
            "Debian packages mlir-22-tools, llvm-22, libomp-22-dev (for threads), "
            "gcc and libc6-dev (to link)"
        )


class ToolFailed(Exception):
    """A tool rejected its input or crashed, or the program that it ran failed."""


def find_file(pattern: str) -> Path:
    """Return a file, such as `bin/llc`, of the LLVM installation that has `mlir-opt-22`."""
    if (mlir_opt := shutil.which("mlir-opt-22")) is None:
        raise ToolMissing("mlir-opt-22 on PATH")
    root = Path(mlir_opt).resolve().parents[1]
    if (file := min(root.glob(pattern), default=None)) is None:
        raise ToolMissing(str(root / pattern))
    return file


def find_cc() -> Path:
    if (compiler := shutil.which("cc")) is None:
        raise ToolMissing("cc on PATH")
    return Path(compiler)


def run_cc(*flags: str, input: str = "") -> str:
    return run_tool(find_cc(), *flags, input=input)


def require_compilers() -> None:
    """Raise `ToolMissing` unless every tool is there that compiling a program needs."""
    for tool in ("mlir-opt", "mlir-translate", "llvm-config", "opt", "llc"):
        find_file(f"bin/{tool}")
    find_cc()


def run_tool(tool: Path, *flags: str, input: str = "", timeout: float | None = None) -> str:
    """Return the tool's output. After `timeout` seconds, raise `subprocess.TimeoutExpired`."""
    done = subprocess.run(
        [tool, *flags], input=input, encoding="utf-8", capture_output=True, timeout=timeout
    )
    if done.returncode:
        raise ToolFailed(f"{tool.name} exited with {done.returncode}: {done.stderr}")
    return done.stdout
