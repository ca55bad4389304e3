"""Times a parallel nest under OpenMP, as it is, merged, and merged in chunks.

The outer loop has either one iteration, or eight for each thread. Needs Debian's libomp-22-dev.
"""

import os

from common import apply, parse, print_table
from loopxform.native import run_main_on_threads
from loopxform.syntax import print_module

THREADS, CELLS, ROUNDS = os.cpu_count() or 1, 1 << 16, 5
STEPS = (1, 30, 1000)
"""The work per element, as the trip count of a loop with a multiplication and an addition."""
CHUNK = 1536
"""This does not divide the length of a row, so that chunks start and end within rows."""
VERSIONS = ("nest", "merged", "chunked")
PIPELINE = f"coalesce{{function=merged}},coalesce{{function=chunked chunk={CHUNK}}}"


def kernel(name: str, steps: int) -> str:
    return f"""
    func.func @{name}(%m: memref<?x?xf32>, %rows: index, %columns: index)
        attributes {{passthrough = ["noinline"]}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %steps = arith.constant {steps} : index
      %half = arith.constant 0.5 : f32
      scf.parallel (%i) = (%c0) to (%rows) step (%c1) {{
        scf.parallel (%j) = (%c0) to (%columns) step (%c1) {{
          %x0 = memref.load %m[%i, %j] : memref<?x?xf32>
          %y = scf.for %k = %c0 to %steps step %c1 iter_args(%x = %x0) -> (f32) {{
            %scaled = arith.mulf %x, %half : f32
            %next = arith.addf %scaled, %half : f32
            scf.yield %next : f32
          }}
          memref.store %y, %m[%i, %j] : memref<?x?xf32>
        }}
      }}
      func.return
    }}"""


def runs(steps: int) -> int:
    return max(2, min(100, 2000 // steps))


def program(rows: int, steps: int) -> str:
    # Each version runs several times in a row. Its first run is slow, because the version before it
    # may have left the data in the cache of another core.
    timings = "".join(
        f"""affine.for %run = 0 to {runs(steps)} {{
        %start_{name} = func.call @rtclock() : () -> f64
        func.call @{name}(%m, %rows, %columns) : (memref<?x?xf32>, index, index) -> ()
        %end_{name} = func.call @rtclock() : () -> f64
        %time_{name} = arith.subf %end_{name}, %start_{name} : f64
        func.call @printF64(%time_{name}) : (f64) -> ()
        func.call @printNewline() : () -> ()
        }}"""
        for name in VERSIONS
    )
    return f"""
    {" ".join(kernel(name, steps) for name in VERSIONS)}
    func.func private @rtclock() -> f64
    func.func private @printF64(f64)
    func.func private @printNewline()
    func.func @main() {{
      %rows = arith.constant {rows} : index
      %columns = arith.constant {CELLS // rows} : index
      %one = arith.constant 1.0 : f32
      %m = memref.alloc(%rows, %columns) : memref<?x?xf32>
      affine.for %i = 0 to %rows {{
        affine.for %j = 0 to %columns {{ affine.store %one, %m[%i, %j] : memref<?x?xf32> }}
      }}
      affine.for %round = 0 to {ROUNDS} {{ {timings} }}
      func.return
    }}"""


def milliseconds(rows: int, steps: int) -> list[float]:
    """Return the best time of each version."""
    module = apply(parse(program(rows, steps)), PIPELINE)
    times = [1000 * float(word) for word in run_main_on_threads(print_module(module), "-O3")]
    best = [min(times[k : k + runs(steps)]) for k in range(0, len(times), runs(steps))]
    return [min(best[k :: len(VERSIONS)]) for k in range(len(VERSIONS))]


def main() -> None:
    # The scheduler may otherwise leave two threads on one core for a whole short run.
    os.environ.setdefault("OMP_PROC_BIND", "true")
    table: list[tuple[object, ...]] = []
    for steps in STEPS:
        for rows in (1, THREADS * 8):
            nest, *merged = milliseconds(rows, steps)
            table.append((steps, THREADS, rows, f"{nest:.3f}", *(nest / x for x in merged)))
    speeds = ("speedup of coalesce", f"speedup with chunk={CHUNK}")
    print_table(("multiply-adds", "threads", "outer loop", "nest (ms)", *speeds), table)


if __name__ == "__main__":
    main()
