"""Times the result of optimize-loops{threads=true} under OpenMP against the serial result.

Both are compiled by LLVM at -O3 for this processor, and run in turn on the same buffers. All of
their memory is compared bit for bit, and the exit status is 1 if it differs. Needs Debian's
libomp-22-dev.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

from common import apply, parse, print_table
from compiled import Call
from loopxform.analysis.parallel_nesting import is_parallel, parallel_depth_in
from loopxform.native import compile_library, compile_threaded_library
from loopxform.syntax import print_module
from optimized import FORMS, Speed
from workloads import Workload, polybench, program

MOST_ROUNDS, SECONDS = 20, 1.0


def speedup(call: Call, serial: Path, threaded: Path) -> tuple[float, Speed]:
    """Return the best time of the serial library, and how much faster the threaded one's is.

    The kernels run in this process, as OpenMP's threads do not survive a fork.
    """
    start, rounds = time.perf_counter(), [(call.run(serial), call.run(threaded))]
    while len(rounds) < MOST_ROUNDS and time.perf_counter() - start < SECONDS:
        rounds.append((call.run(serial), call.run(threaded)))
    before, after = (min(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True))
    is_right = len({digest for runs in rounds for _, digest in runs}) == 1
    return before, before / after if is_right else "wrong"


def measure(workload: Workload, options: str, sizes: Sequence[int], folder: Path) -> list[object]:
    serial = print_module(apply(parse(workload.text), f"optimize-loops{{{options}}}"))
    module, start = parse(workload.text), time.process_time()
    apply(module, f"optimize-loops{{{options} threads=true}}")
    seconds = time.process_time() - start
    assert parallel_depth_in(module) <= 1, f"{workload.name} has nested parallel loops"
    row: list[object] = [workload.name, seconds, sum(map(is_parallel, module.walk()))]
    libraries = (
        compile_library(serial, folder / f"{workload.name}-serial.so"),
        compile_threaded_library(print_module(module), folder / f"{workload.name}-threaded.so"),
    )
    for size in sizes:
        before, found = speedup(workload.call(workload.extents[size]), *libraries)
        row += [f"{1000 * before:,.1f}", found]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, help="the folder of the PolyBench kernels")
    parser.add_argument("programs", type=Path, help="the folder of the whole programs")
    parser.add_argument("names", nargs="*", help="only these")
    parser.add_argument("--size", type=int, choices=(0, 1), help="only the small or the large one")
    parser.add_argument("--form", choices=FORMS, default="as-written", help="of PolyBench")
    parser.add_argument("--versioning", action="store_true", help="instead of noalias=true")
    args = parser.parse_args()
    # The scheduler may otherwise leave two threads on one core for a whole short run. Waiting
    # threads soon sleep, so that they do not slow the serial version down.
    os.environ.setdefault("OMP_PROC_BIND", "true")
    os.environ.setdefault("KMP_BLOCKTIME", "5")
    sizes = [0] if args.form == "constant" else [0, 1] if args.size is None else [args.size]
    options, is_wrong = "versioning=true" if args.versioning else "noalias=true", False
    groups = (
        (polybench(args.kernels), FORMS[args.form], sizes),
        (map(program, sorted(args.programs.glob("*.mlir"))), FORMS["as-written"], [0]),
    )
    for workloads, form, sizes in groups:
        chosen = (form(x) for x in workloads if not args.names or x.name in args.names)
        with tempfile.TemporaryDirectory() as folder:
            rows = [measure(workload, options, sizes, Path(folder)) for workload in chosen]
        header = ["kernel", "pass (s)", "parallel loops", *["serial (ms)", "speedup"] * len(sizes)]
        means = [
            geometric_mean(x if isinstance(x, float) else 1 for x in column)
            if x == "speedup"
            else ""
            for x, column in zip(header, zip(*rows, strict=True), strict=False)
        ]
        if rows:
            print_table(header, [*rows, ["geometric mean", *means[1:]]])
        is_wrong |= any("wrong" in row for row in rows)
    raise SystemExit(is_wrong)


if __name__ == "__main__":
    main()
