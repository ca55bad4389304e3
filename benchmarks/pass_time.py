"""Time and memory of the passes, against xDSL's `convert-scf-to-cf` and against input size."""

import tracemalloc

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


def measure(functions: int, extents: tuple[str, ...]) -> tuple[float, float, int]:
    module = parse("".join(NEST.format(*extents, number=n) for n in range(functions)))
    ours, peer = seconds(module, OURS), seconds(module, PEER)
    tracemalloc.start()
    apply(module, OURS)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return ours, peer, peak


def main() -> None:
    rows: list[tuple[object, ...]] = []
    for name, extents in {"constant": ("%c30",) * 3, "run-time": ("%a", "%b", "%c")}.items():
        small, _, small_peak = measure(200, extents)
        ours, peer, peak = measure(2000, extents)
        rows.append((name, ours, peer, ours / peer, ours / small, peak / small_peak))
    header = ("extents", "ours (s)", f"{PEER} (s)", "ratio", "time, 10x input", "memory, 10x input")
    print_table(header, rows)


if __name__ == "__main__":
    main()
