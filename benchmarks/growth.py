"""Measures how time grows with the input, for programs that are large in one respect each."""

import argparse
import gc
import time
from collections.abc import Callable
from math import isqrt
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
    *("hoist-invariants", "scalar-replace", "unswitch", "demote-iter-args", "fold-subviews"),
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


MATRIX = "memref<?x?xf32>"


def on_matrices(body: str, type: str = MATRIX) -> str:
    matrices = "".join(f"%{name}: {type} {{llvm.noalias}}, " for name in "ABC")
    constants = "".join(f"%c{k} = arith.constant {k} : index\n" for k in range(3))
    return f"func.func @f({matrices}%n: index, %x: f32) {{\n{constants}{body}\nreturn }}"


def in_a_nest(body: str) -> str:
    loops = "scf.for %i = %c1 to %n step %c1 { scf.for %j = %c1 to %n step %c2 {"
    return on_matrices(f"{loops}\n{body} }} }}")


def else_if_chain(size: int) -> str:
    arm = """%k{0} = arith.constant {0} : index
      %t{0} = arith.cmpi eq, %j, %k{0} : index
      scf.if %t{0} {{ memref.store %x, %B[%i, %k{0}] : {1} }} else {{
      """
    return in_a_nest("".join(arm.format(k, MATRIX) for k in range(size)) + "}" * size)


def else_if_values(size: int) -> str:
    arm = """%t{0} = arith.cmpi eq, %j, %n : index
      %r{0} = scf.if %t{0} -> index {{ scf.yield %i : index }} else {{
      """
    ends = "".join(f"scf.yield %r{k + 1} : index }}\n" for k in reversed(range(size)))
    arms = "".join(map(arm.format, range(size)))
    return in_a_nest(f"{arms} %r{size} = arith.addi %i, %j : index\n{ends}")


def branches(size: int) -> str:
    branch = """%t{0} = arith.cmpi slt, %j, %n : index
      scf.if %t{0} {{ memref.store %x, %B[%i, %j] : {1} }}
      """
    return in_a_nest("".join(branch.format(k, MATRIX) for k in range(size)))


def carried_values(size: int) -> str:
    def each(text: str, separator: str = ", ") -> str:
        return separator.join(text.format(k, k + 1) for k in range(size))

    types = each("f32")
    return on_matrices(f"""
      %r:{size} = scf.for %i = %c1 to %n step %c2 iter_args({each("%a{} = %x")}) -> ({types}) {{
        %q:{size} = scf.for %j = %c1 to %n step %c2
            iter_args({each("%b{0} = %a{0}")}) -> ({types}) {{
          %s0 = memref.load %A[%i, %j] : {MATRIX}
          {each("%s{1} = arith.addf %b{0}, %s{0} : f32", " ")}
          scf.yield {each("%s{1}")} : {types} }}
        scf.yield {each("%q#{}")} : {types} }}
      memref.store %r#{size // 2}, %B[%c0, %c0] : {MATRIX}""")


def prologue(size: int) -> str:
    load = "%l{0} = memref.load %A[%i, %c0] : {1}\n%m{0} = arith.mulf %l{0}, %x : f32\n"
    loads = "".join(load.format(k, MATRIX) for k in range(size))
    stores = "".join(f"memref.store %m{k}, %B[%i, %j] : {MATRIX}\n" for k in range(size))
    return on_matrices(f"{LOOP.format('i')} {{ {loads} {LOOP.format('j')} {{ {stores} }} }}")


def affine_siblings(size: int) -> str:
    inner = f"""affine.for %j = 1 to 256 step 2 {{
      %l = affine.load %A[%i, %j] : {MATRIX}
      %s = arith.addf %l, %x : f32
      affine.store %s, %B[%i, %j] : {MATRIX} }}
      """
    return on_matrices(f"affine.for %i = 0 to 256 {{ {inner * size} }}")


def unrolled_kernel(size: int) -> str:
    """Return a matrix product whose body updates a square block of `size` elements."""
    side, type = isqrt(size), "memref<512x512xf32>"
    update = """%a{0} = affine.load %A[%i + {1}, %k] : {3}
      %b{0} = affine.load %B[%k, %j + {2}] : {3}
      %o{0} = affine.load %C[%i + {1}, %j + {2}] : {3}
      %m{0} = arith.mulf %a{0}, %b{0} : f32
      %s{0} = arith.addf %o{0}, %m{0} : f32
      affine.store %s{0}, %C[%i + {1}, %j + {2}] : {3}
      """
    body = "".join(update.format(k, *divmod(k, side), type) for k in range(side * side))
    blocks = "".join(f"affine.for %{name} = 0 to 512 step {side} {{ " for name in "ij")
    return on_matrices(f"{blocks} affine.for %k = 0 to 512 {{ {body} }} }} }}", type)


def scratch_uses(shape: str) -> Callable[[int], str]:
    """Return a program that passes values through scratch memory, in one loop or in many."""
    allocation = "%t{0} = memref.alloca() : memref<4096xf32>\n"
    use = """affine.store %x, %t{1}[{0}] : memref<4096xf32>
      %l{0} = affine.load %t{1}[{0}] : memref<4096xf32>
      affine.store %l{0}, %B[%i, {0}] : memref<?x?xf32>
      """

    def text(size: int) -> str:
        owners = [0 if shape == "elements" else k for k in range(size)]
        uses = [use.format(k, owner) for k, owner in enumerate(owners)]
        bodies = uses if shape == "loops" else ["".join(uses)]
        loops = "".join(f"affine.for %i = 0 to %n {{ {body} }}\n" for body in bodies)
        return on_matrices("".join(map(allocation.format, dict.fromkeys(owners))) + loops)

    return text


def streamed(target: str) -> Callable[[int], str]:
    """Return a loop with many loads, which are stored to `target`, half of them to its next row."""
    move = """%l{0} = affine.load %A[%i, {0}] : memref<?x?xf32>
      affine.store %l{0}, {1}[%i + {2}, {0}] : memref<?x?xf32>
      """

    def text(size: int) -> str:
        body = "".join(move.format(k, target, 2 * k // size) for k in range(size))
        return on_matrices(f"affine.for %i = 0 to %n {{ {body} }}")

    return text


def tile_body(shape: str) -> Callable[[int], str]:
    """Return a tile loop with many accesses to one buffer, many buffers, or many point loops."""
    allocation = "%t{0} = memref.alloca() : memref<8192xf32>\n"
    update = """%l{0} = affine.load %t{1}[%j + {0}] : memref<8192xf32>
      affine.store %l{0}, %t{1}[%j + {0}] : memref<8192xf32>
      """
    points = "affine.for %j = affine_map<(i) -> (i)>(%i) to affine_map<(i) -> (i + 8)>(%i)"

    def text(size: int) -> str:
        owners = [k if shape == "buffers" else 0 for k in range(size)]
        updates = [update.format(k, owner) for k, owner in enumerate(owners)]
        bodies = updates if shape == "loops" else ["".join(updates)]
        loops = "".join(f"{points} {{ {body} }}\n" for body in bodies)
        allocations = "".join(map(allocation.format, dict.fromkeys(owners)))
        return on_matrices(f"{allocations} affine.for %i = 0 to 64 step 8 {{ {loops} }}")

    return text


def index_tests(size: int) -> str:
    """Return a loop with many statements, each of which runs from another index on."""
    guarded = """affine.if affine_set<(i) : (i - {0} >= 0)>(%i) {{
      affine.store %x, %B[%i, {0}] : memref<?x?xf32> }}
      """
    return on_matrices(f"affine.for %i = 0 to %n {{ {''.join(map(guarded.format, range(size)))} }}")


ASKING_FOR_DEPENDENCES = (*REORDERINGS, "optimize-loops", "hoist-invariants", "scalar-replace")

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
    ("affine nests in a row", in_a_row(UPDATE), 200, "", "fuse{shift=true}"),
    ("affine nests in a row", in_a_row(UPDATE), 200, "", "optimize-loops"),
    *(
        ("affine nests in a row", in_a_row(UPDATE), 200, "", job)
        for job in ("skew{noalias=true}", "skew{factors=1}", "skew{factors=9 wavefront=true}")
    ),
    ("affine nests in a row", in_a_row(UPDATE), 200, "", "tile{time=true noalias=true}"),
    ("callers of the last function", callers, 1000, "", "verify"),
    ("carried values", carried_values, 640, "", "optimize-loops"),
    ("carried values", carried_values, 2000, "", "distribute"),
    ("tests on the index", index_tests, 400, "", "split"),
    *(
        (f"tile with many {shape}", tile_body(shape), 400, prepare, job)
        for shape in ("accesses", "buffers", "loops")
        for prepare, job in (("", "generate-copies"), ("generate-copies", "multi-buffer"))
    ),
    *(
        (f"scratch {shape}", scratch_uses(shape), 400, "", job)
        for shape in ("elements", "buffers", "loops")
        for job in ("privatize", "multi-buffer", "contract-buffers")
    ),
    *(
        (shape, text, size, "", "software-pipeline{stages=3}")
        for shape, text, size in (
            ("loads that can go early", streamed("%B"), 2000),
            ("loads of which half must wait", streamed("%A"), 400),
            ("unrolled kernel", unrolled_kernel, 256),
            ("carried values", carried_values, 2000),
            ("loops in a row", in_a_row(KERNEL), 300),
        )
    ),
    ("else-if chain", else_if_chain, 120, "", "legalize-for-riscv"),
    ("else-if chain with results", else_if_values, 120, "", "legalize-for-riscv"),
    *(("else-if chain", else_if_chain, 100, "", job) for job in ("peel", "scf-to-cf")),
    *(
        (shape, text, size, "", job)
        for shape, text, size in (
            ("prologue before a loop", prologue, 200),
            ("affine siblings in a loop", affine_siblings, 400),
            ("unrolled kernel", unrolled_kernel, 256),
            ("branches in a nest", branches, 200),
            ("else-if chain", else_if_chain, 100),
        )
        for job in ASKING_FOR_DEPENDENCES
    ),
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
    parser.add_argument("timed", nargs="*", default=[""], help="only the passes that start so")
    parser.add_argument("--shape", default="", help="only the shapes whose name holds this text")
    parser.add_argument("--rounds", type=int, default=3, help="how many times to measure each")
    args = parser.parse_args()
    jobs = [x for x in JOBS if args.shape in x[0] and x[-1].startswith(tuple(args.timed))]
    if not jobs:
        parser.error("no job has that shape and pass")
    rows: list[tuple[object, ...]] = []
    for shape, text, size, prepare, job in jobs:
        small, large = (apply(parse(text(n)), prepare) for n in (size // 10, size))
        rounds = [
            (fmean(seconds(small, job) for _ in range(10)), seconds(large, job))
            for _ in range(args.rounds)
        ]
        tenth, whole = map(min, zip(*rounds, strict=True))
        rows.append((shape, f"{size:,}", job, whole, whole / tenth))
    print_table(("shape", "size", "timed", "seconds", "time, 10x input"), rows)


if __name__ == "__main__":
    main()
