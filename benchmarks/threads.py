"""Times a parallel nest under OpenMP, merged and unmerged, with fewer outer iterations than
threads.

Needs Debian's libomp-22-dev.
"""

import os
from statistics import median

from common import apply, mlir_opt, parse, print_table
from loopxform.native import find_file, run_main
from loopxform.syntax import print_module

THREADS, CELLS, ROUNDS = os.cpu_count() or 1, 1 << 16, 25
STEPS = (1, 30, 1000)
"""The work per element, as the trip count of a loop with a multiplication and an addition."""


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


def program(rows: int, steps: int) -> str:
    timings = "".join(
        f"""%start_{name} = func.call @rtclock() : () -> f64
        func.call @{name}(%m, %rows, %columns) : (memref<?x?xf32>, index, index) -> ()
        %end_{name} = func.call @rtclock() : () -> f64
        %time_{name} = arith.subf %end_{name}, %start_{name} : f64
        func.call @printF64(%time_{name}) : (f64) -> ()
        func.call @printNewline() : () -> ()
        """
        for name in ("unmerged", "merged")
    )
    return f"""
    {kernel("unmerged", steps)} {kernel("merged", steps)}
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


def milliseconds(rows: int, steps: int) -> tuple[float, float]:
    module = apply(parse(program(rows, steps)), "coalesce{function=merged}")
    threaded = mlir_opt(print_module(module), "--convert-scf-to-openmp", "--canonicalize") or ""
    words = run_main(threaded, "-O3", f"--shared-libs={find_file('lib/libomp.so')}")
    times = [1000 * float(word) for word in words]
    return median(times[0::2]), median(times[1::2])


def main() -> None:
    table: list[tuple[object, ...]] = []
    for steps in STEPS:
        for rows in (max(THREADS // 2, 1), THREADS * 8):
            unmerged, merged = milliseconds(rows, steps)
            table.append((steps, THREADS, rows, unmerged, merged, unmerged / merged))
    header = ("multiply-adds", "threads", "outer loop", "nest (ms)", "coalesced (ms)", "speed")
    print_table(header, table)


if __name__ == "__main__":
    main()
