"""Measures the time and memory of the passes, against `convert-scf-to-cf` and the input size."""

import tracemalloc

from xdsl.dialects.builtin import ModuleOp

from common import apply, parse, print_table, seconds

OURS, PEER = "coalesce,for-to-while", "convert-scf-to-cf"

NEST = """
func.func @f{number}(%m: memref<?x?x?xf32>, %x: f32, %a: index, %b: index, %c: index) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c30 = arith.constant 30 : index
  scf.for %i = %c0 to {0} step %c1 {{
    scf.for %j = %c0 to {1} step %c1 {{
      scf.for %k = %c0 to {2} step %c1 {{
        %old = memref.load %m[%i, %j, %k] : memref<?x?x?xf32>
        %new = arith.addf %old, %x : f32
        memref.store %new, %m[%i, %j, %k] : memref<?x?x?xf32>
      }}
    }}
  }}
  func.return
}}"""


def peak_memory(module: ModuleOp) -> int:
    tracemalloc.start()
    apply(module, OURS)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main() -> None:
    rows: list[tuple[object, ...]] = []
    for name, extents in {"constant": ("%c30",) * 3, "run-time": ("%a", "%b", "%c")}.items():
        small, large = (
            parse("".join(NEST.format(*extents, number=n) for n in range(functions)))
            for functions in (200, 2000)
        )
        jobs = [(small, OURS, 10), (large, OURS, 1), (large, PEER, 1)]
        tenth, ours, peer = seconds(jobs, rounds=3)
        growth = peak_memory(large) / peak_memory(small)
        rows.append((name, ours, peer, ours / peer, ours / tenth, growth))
    header = ("extents", "ours (s)", f"{PEER} (s)", "ratio", "time, 10x input", "memory, 10x input")
    print_table(header, rows)


if __name__ == "__main__":
    main()
