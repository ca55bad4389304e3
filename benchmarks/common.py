"""What the benchmarks share: xDSL in memory, MLIR's tools, and tables."""

import gc
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import PassPipeline
from xdsl.universe import Universe

from loopxform.syntax import parse_module

_MULTIVERSE = Universe.get_multiverse()
_LOWERING = (
    "--lower-affine --convert-scf-to-cf --arith-expand --convert-to-llvm"
    " --reconcile-unrealized-casts"
)


def context() -> Context:
    ctx = Context(allow_unregistered=True)
    for name, dialect in _MULTIVERSE.all_dialects.items():
        ctx.register_dialect(name, dialect)
    return ctx


def parse(text: str) -> ModuleOp:
    return parse_module(context(), text)


def apply(module: ModuleOp, pipeline: str) -> ModuleOp:
    PassPipeline.parse_spec(_MULTIVERSE.all_passes, pipeline).apply(context(), module)
    return module


def _seconds(module: ModuleOp, pipeline: str) -> float:
    copy = module.clone()
    gc.collect()
    start = time.process_time()
    apply(copy, pipeline)
    return time.process_time() - start


def seconds(jobs: Sequence[tuple[ModuleOp, str, int]], rounds: int) -> list[float]:
    """Processor time of each (module, pipeline, runs): the mean of its runs, in its best round.

    The jobs take turns, and a small one runs more often, so that noise weighs on all alike.
    """
    times = [
        [fmean(_seconds(module, pipeline) for _ in range(runs)) for module, pipeline, runs in jobs]
        for _ in range(rounds)
    ]
    return list(map(min, zip(*times, strict=True)))


@cache
def llvm() -> Path:
    if (tool := shutil.which("mlir-opt-22")) is None:
        sys.exit("This benchmark needs mlir-opt-22, from Debian's mlir-22-tools.")
    return Path(tool).resolve().parents[1]


def mlir_opt(text: str, *flags: str) -> str | None:
    """None if `mlir-opt` rejects the input, crashes, or makes invalid IR of it."""
    command = [llvm() / "bin/mlir-opt", "--allow-unregistered-dialect", *flags]
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    return None if done.returncode else done.stdout


def runner_library() -> Path:
    return next((llvm() / "lib").glob("libmlir_c_runner_utils.so*"))


def lower_to_llvm(text: str) -> str:
    if (lowered := mlir_opt(text, *_LOWERING.split())) is None:
        raise ValueError(f"mlir-opt cannot lower:\n{text}")
    return lowered


def run_natively(text: str, *flags: str, timeout: float | None = None) -> list[str]:
    """The words that `@main` prints."""
    lowered, library = lower_to_llvm(text), runner_library()
    runner = [llvm() / "bin/mlir-runner", "--entry-point-result=void", f"--shared-libs={library}"]
    done = subprocess.run(
        [*runner, *flags], input=lowered, text=True, capture_output=True, timeout=timeout
    )
    if done.returncode:
        raise ValueError(f"mlir-runner exited with {done.returncode}: {done.stderr}")
    return done.stdout.split()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [header, *([f"{x:.2f}" if isinstance(x, float) else str(x) for x in r] for r in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in (cells[0], ["-" * width for width in widths], *cells[1:]):
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
    print(flush=True)
