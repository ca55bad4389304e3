"""Helpers that the benchmarks share, to run xDSL in memory, run MLIR's tools and print tables."""

import gc
import time
from collections.abc import Iterable, Sequence
from statistics import fmean

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import PassPipeline
from xdsl.universe import Universe

from loopxform import native
from loopxform.check import full_context
from loopxform.syntax import parse_module

_MULTIVERSE = Universe.get_multiverse()


def parse(text: str) -> ModuleOp:
    return parse_module(full_context(), text)


def apply(module: ModuleOp, pipeline: str) -> ModuleOp:
    PassPipeline.parse_spec(_MULTIVERSE.all_passes, pipeline).apply(full_context(), module)
    return module


def _seconds(module: ModuleOp, pipeline: str) -> float:
    copy = module.clone()
    gc.collect()
    start = time.process_time()
    apply(copy, pipeline)
    return time.process_time() - start


def seconds(jobs: Sequence[tuple[ModuleOp, str, int]], rounds: int) -> list[float]:
    """Return the processor time of each (module, pipeline, runs), as the mean in its best round.

    The jobs take turns, and a small one runs more often, so that noise weighs on all alike.
    """
    times = [
        [fmean(_seconds(module, pipeline) for _ in range(runs)) for module, pipeline, runs in jobs]
        for _ in range(rounds)
    ]
    return list(map(min, zip(*times, strict=True)))


def mlir_opt(text: str, *flags: str) -> str | None:
    """Return the output of `mlir-opt`, or None if it fails, crashes or produces invalid IR."""
    try:
        return native.mlir_opt(text, *flags)
    except native.ToolFailed:
        return None


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [header, *([f"{x:.2f}" if isinstance(x, float) else str(x) for x in r] for r in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in (cells[0], ["-" * width for width in widths], *cells[1:]):
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
    print(flush=True)
