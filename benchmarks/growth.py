"""How time grows with the input, for shapes that are long in one direction."""

import argparse
import gc
import time
from collections.abc import Callable
from statistics import fmean

from xdsl.dialects.builtin import ModuleOp

from common import apply, parse, print_table
from loopxform.verifier import verify

HEAD = """func.func @f(%c: i1, %n: index, %m: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r0 = arith.addi %n, %n : index
"""
STORE = "memref.store %n, %m[%n] : memref<?xindex>"


def in_a_row(statement: str) -> Callable[[int], str]:
    return lambda size: HEAD + f"{statement}\n" * size + "func.return }"


def chain(step: str, nested: bool) -> Callable[[int], str]:
    def text(size: int) -> str:
        loops = "".join(
            f"""%r{k + 1} = scf.for %i = %c1 to %c2 step {step} iter_args(%a = %r{k}) -> (index) {{
              %b = arith.addi %a, %i : index
              scf.yield %b : index }}
            """
            for k in range(size)
        )
        loops += f"affine.store %n, %m[%r{size}] : memref<?xindex>" if step == "%c1" else ""
        return HEAD + (f"affine.for %o = 0 to 4 {{ {loops} }}" if nested else loops) + " return }"

    return text


def callers(size: int) -> str:
    caller = "func.func @f{}() {{ func.call @last() : () -> ()\nfunc.return }}\n"
    return "".join(map(caller.format, range(size))) + "func.func private @last()"


IFS = in_a_row(f"scf.if %c {{ {STORE} }}")
LOOP = "scf.for %{} = %c0 to %n step %c1"
NESTS = in_a_row(f"{LOOP.format('i')} {{ {LOOP.format('j')} {{ {STORE} }} }}")
KERNEL = """scf.for %i = %c0 to %n step %c2 {
  %old = memref.load %m[%c0] : memref<?xindex>
  %q = arith.divsi %r0, %n : index
  %size = affine.min affine_map<(d0)[s0] -> (2, s0 - d0)>(%i)[%n]
  %x = scf.if %c -> (index) { scf.yield %q : index } else { scf.yield %size : index }
  %new = arith.addi %old, %x : index
  memref.store %new, %m[%c0] : memref<?xindex> }"""
UPDATE = """affine.for %i = 0 to %n { affine.for %j = 0 to 64 {
  affine.store %n, %m[%i * 128 + %j] : memref<?xindex>
  affine.store %n, %m[%i * 128 + %j + 64] : memref<?xindex> } }"""
REORDERINGS = ("tile", "interchange", "unroll-and-jam", "fuse", "distribute", "parallelize")
ON_KERNELS = (
    *("unroll{factor=2}", "peel", "peel{at=front}"),
    *("hoist-invariants", "scalar-replace", "unswitch"),
)


def functions(size: int) -> str:
    return "\n".join(in_a_row(KERNEL)(1).replace("@f", f"@f{k}") for k in range(size))


def siblings(size: int) -> str:
    inner = f"scf.for %j = %c0 to %i step %c1 {{ {STORE} }}\n" * size
    return f"{HEAD} {LOOP.format('i')} {{ {inner} }} return }}"


def long_body(size: int) -> str:
    statement = """%k{0} = arith.constant {0} : index
      %a{0} = memref.load %m[%k{0}] : memref<?xindex>
      %b{0} = arith.addi %a{0}, %i : index
      memref.store %b{0}, %m[%k{0}] : memref<?xindex>
      """
    body = "".join(map(statement.format, range(size)))
    return f"{HEAD} scf.for %i = %c0 to %n step %c2 {{ {body} }} return }}"


# The shape, its text, its larger size, the passes that prepare it, and what is timed.
JOBS: list[tuple[str, Callable[[int], str], int, str, str]] = [
    ("scf.if in a row", IFS, 3000, "", "scf-to-cf"),
    ("scf.if in a row, lowered", IFS, 3000, "scf-to-cf", "verify"),
    ("nests in a row", NESTS, 1000, "", "scf-to-cf"),
    ("nests in a row, lowered", NESTS, 1000, "scf-to-cf", "verify"),
    ("nests in a row", NESTS, 1000, "", "coalesce"),
    ("siblings in a loop", siblings, 1000, "", "coalesce{irregular=true}"),
    *(
        (shape, chain(step, nested), 1000, "", pipeline)
        for shape, step, nested in (
            ("chained loops", "%c1", False),
            ("chained loops in a loop", "%c1", True),
            ("chained strided loops in a loop", "%c2", True),
        )
        for pipeline in ("for-to-while", "normalize-loops")
    ),
    *(
        (shape, text, 300, prepare, job)
        for shape, text in (("functions", functions), ("loops in a row", in_a_row(KERNEL)))
        for prepare, job in (*(("", x) for x in ON_KERNELS), ("for-to-while", "while-to-for"))
    ),
    *(("one long body", long_body, 3000, "", job) for job in ON_KERNELS),
    *(("affine nests in a row", in_a_row(UPDATE), 200, "", job) for job in REORDERINGS),
    ("affine nests in a row", in_a_row(UPDATE), 200, "", "optimize-loops"),
    ("callers of the last function", callers, 1000, "", "verify"),
]


def seconds(module: ModuleOp, job: str) -> float:
    copy = module.clone()
    gc.collect()
    start = time.process_time()
    if job == "verify":
        verify(copy)
    else:
        apply(copy, job)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timed", nargs="*", help="only the jobs that start so")
    wanted = tuple(parser.parse_args().timed or [""])
    rows: list[tuple[object, ...]] = []
    for shape, text, size, prepare, job in (x for x in JOBS if x[-1].startswith(wanted)):
        small, large = (apply(parse(text(n)), prepare) for n in (size // 10, size))
        rounds = [
            (fmean(seconds(small, job) for _ in range(10)), seconds(large, job)) for _ in range(3)
        ]
        tenth, whole = map(min, zip(*rounds, strict=True))
        rows.append((shape, f"{size:,}", job, whole, whole / tenth))
    print_table(("shape", "size", "timed", "seconds", "time, 10x input"), rows)


if __name__ == "__main__":
    main()
