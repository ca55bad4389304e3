"""Times stencils and whole programs after split, skew, shifted fusion and buffer contraction.

Each row of `ROWS` names a program, a size and a pipeline. The untouched and the transformed program
are compiled by LLVM at -O3 for this processor, and run in turn on the same buffers. All of their
memory is compared bit for bit, and the exit status is 1 if it differs or if a program fails.
"""

import argparse
import re
import tempfile
import time
from dataclasses import dataclass
from math import prod
from pathlib import Path

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp

from common import apply, parse, print_table
from compiled import Buffer, Call, compile_kernel
from loopxform.native import compile_threaded_library
from loopxform.syntax import print_module
from optimized import speeds


@dataclass(frozen=True)
class Row:
    program: str
    """The name of a file in either folder, without `.mlir`."""
    size: int | None
    """The value of each run-time size, or None if the program has only constant ones."""
    pipeline: str
    steps: int | None = None
    """The number of time steps, if the program's first integer argument counts them."""
    openmp: bool = False
    """Whether the parallel loops of the transformed program run in threads."""


CONTRACTION = "fuse{shift=true noalias=true},contract-buffers"
TIME_TILING = (
    "fuse{shift=true ends=guard inner=false noalias=true},skew{noalias=true},"
    "tile{loop=%s sizes=10,8 noalias=true}"
)
ROWS = [
    Row("jacobi2d", 2500, TIME_TILING % "arg4", steps=20),
    Row("fdtd2d", 2500, TIME_TILING % "arg7", steps=20),
    Row("heat2d", None, "unroll{loop=t factor=2}," + TIME_TILING % "t", steps=16),
    Row("jacobi1d", 4_000_000, "tile{time=true sizes=32,1024 noalias=true}", steps=20),
    Row("heat3d", 180, "tile{time=true sizes=32,8,32 noalias=true}", steps=20),
    Row(
        "seidel2d",
        1000,
        "skew,tile{sizes=4,32,64},skew{wavefront=true},parallelize{loop=arg3_tile}",
        steps=20,
        openmp=True,
    ),
    Row("floydwarshall", 1000, "split{loop=arg3,arg4 at=arg2 isolate=true},hoist-invariants"),
    Row("blur", None, CONTRACTION),
    Row("mlp", None, CONTRACTION),
    Row("attention", None, CONTRACTION),
]


def call_of(text: str, row: Row) -> Call:
    """Return arguments for the `@kernel` in `text`."""
    signature = text[text.index("@kernel(") :].partition(")")[0]
    arguments: list[Buffer | tuple[str, float]] = []
    size, steps = row.size or 0, [row.steps] if row.steps else []
    for axes, type in re.findall(r": (?:memref<([?\dx]+))?([fi]\d+|index)", signature):
        if axes:
            shape = [size if x == "?" else int(x) for x in axes.split("x")[:-1]]
            arguments.append(Buffer(type, shape, len(arguments)))
        else:
            arguments.append((type, 1.5 if type[0] == "f" else steps.pop() if steps else size))
    return Call(arguments)


def largest_temporary(module: ModuleOp) -> str:
    """Return the number of elements of the largest allocation, or "?" if a size is dynamic."""
    allocations = (op for op in module.walk() if isinstance(op, memref.AllocOp | memref.AllocaOp))
    shapes = [op.memref.type.get_shape() for op in allocations]
    if any(DYNAMIC_INDEX in shape for shape in shapes):
        return "?"
    return f"{max(map(prod, shapes), default=0):,}"


def measure(row: Row, text: str, stem: Path) -> list[object]:
    """Return the cells of one row of the table. The last is the speedup, "wrong" or "fails"."""
    module = parse(text)
    before, start = largest_temporary(module), time.process_time()
    transformed = print_module(apply(module, row.pipeline))
    seconds = time.process_time() - start
    compile = compile_threaded_library if row.openmp else compile_kernel
    libraries = [
        compile_kernel(text, Path(f"{stem}-0.so")),
        compile(transformed, Path(f"{stem}-1.so")),
    ]
    untouched, (speedup,) = speeds(call_of(text, row), libraries)
    size, temporary = f"{row.size:,}" if row.size else "", largest_temporary(module)
    return [row.program, size, before, temporary, seconds, f"{1000 * untouched:,.1f}", speedup]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, help="the folder of the PolyBench kernels")
    parser.add_argument("programs", type=Path, help="the folder of the whole programs")
    parser.add_argument("names", nargs="*", help="only the rows of these programs")
    args = parser.parse_args()
    if unknown := set(args.names) - {row.program for row in ROWS}:
        parser.error(f"there is no row for {', '.join(sorted(unknown))}")
    table: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for row in (x for x in ROWS if not args.names or x.program in args.names):
            paths = (x / f"{row.program}.mlir" for x in (args.kernels, args.programs))
            if (path := next(filter(Path.exists, paths), None)) is None:
                parser.error(f"neither folder has {row.program}.mlir")
            table.append(measure(row, path.read_text(), Path(folder, str(len(table)))))
    temporaries = ("largest temporary (elements)", "after")
    print_table(("program", "size", *temporaries, "passes (s)", "-O3 (ms)", "speedup"), table)
    raise SystemExit(any(isinstance(cells[-1], str) for cells in table))


if __name__ == "__main__":
    main()
