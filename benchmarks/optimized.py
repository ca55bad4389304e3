"""Times whole kernels: untouched, after optimize-loops, after MLIR's passes, and with Polly.

Each version is compiled by LLVM at -O3 for this processor. The versions run in turn on the same
buffers, and all their memory is compared. A version that is wrong or fails counts as a speedup of
1.

With --overlap, nothing is timed. Each kernel is called with buffers that overlap in many ways, and
all of its memory is compared with what the untouched kernel leaves.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, permutations
from pathlib import Path
from statistics import geometric_mean

from common import apply, mlir_opt, parse, print_table
from compiled import Call, compile_kernel
from loopxform.syntax import print_module
from workloads import Workload, as_scf, linalg, polybench, with_constant_sizes

OURS = ("optimize-loops{noalias=true}", "optimize-loops{versioning=true}")
MLIR = (
    *("--affine-loop-fusion", "--affine-loop-tile=tile-size=32"),
    *("--affine-scalrep", "--affine-loop-invariant-code-motion"),
)
POLLY = ("-polly", "-polly-ignore-aliasing")
PEERS = ("noalias", "versioning", "MLIR", "Polly")
FORMS: dict[str, Callable[[Workload], Workload]] = {
    "as-written": lambda workload: workload,
    "scf": as_scf,
    "constant": with_constant_sizes,
}
MOST_ROUNDS, SECONDS = 30, 2.0
OVERLAP_EXTENT = 23
"""fdtd2d reads one element for each time step, so this must be at least their number."""

Speed = float | str


def versions(workload: Workload, folder: Path, peers: int) -> tuple[list[Path | None], list[float]]:
    """Return the libraries, with the untouched kernel first, and the seconds that we took."""
    ours, seconds = list[str](), list[float]()
    for pipeline in OURS:
        module, start = parse(workload.text), time.process_time()
        ours.append(print_module(apply(module, pipeline)))
        seconds.append(time.process_time() - start)
    theirs = mlir_opt(workload.text, *MLIR)
    jobs = [(workload.text, ()), *((x, ()) for x in ours), (theirs, ()), (workload.text, POLLY)]
    libraries = [
        compile_kernel(text, folder / f"{workload.name}{number}.so", *flags) if text else None
        for number, (text, flags) in enumerate(jobs[: 1 + peers])
    ]
    return libraries, seconds


def run_apart(call: Call, library: Path) -> tuple[float, str] | None:
    """Run the kernel in its own process, as the code from another compiler may crash."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    if (child := os.fork()) == 0:
        sender.send(call.run(library))
        os._exit(0)
    return receiver.recv() if os.waitpid(child, 0)[1] == 0 else None


def speeds(call: Call, libraries: Sequence[Path | None]) -> tuple[float, list[Speed]]:
    """Return the untouched kernel's best time, and the speedup of each other version's best."""
    start = time.perf_counter()
    first = [library and run_apart(call, library) for library in libraries]
    assert first[0] is not None
    best = {x: run[0] for x, run in zip(libraries, first, strict=True) if x and run}
    for _ in range(MOST_ROUNDS):
        if time.perf_counter() - start < SECONDS:
            best = {library: min(time, call.run(library)[0]) for library, time in best.items()}
    untouched, *_ = best.values()
    found: list[Speed] = []
    for library, run in zip(libraries[1:], first[1:], strict=True):
        is_right = library and run and run[1] == first[0][1]
        found.append(
            untouched / best[library] if library and is_right else "wrong" if run else "fails"
        )
    return untouched, found


def table(workloads: Iterable[Workload], sizes: Sequence[int], peers: int) -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads:
            libraries, seconds = versions(workload, Path(folder), peers)
            rows.append([workload.name, *seconds])
            for extent in (workload.extents[size] for size in sizes):
                untouched, found = speeds(workload.call(extent), libraries)
                rows[-1] += [f"{extent:,}", f"{1000 * untouched:,.1f}", *found]
    header = [
        "kernel",
        "noalias pass (s)",
        "versioning pass (s)",
        *["extent", "-O3 (ms)", *PEERS[:peers]] * len(sizes),
    ]
    means: list[object] = [
        geometric_mean(x if isinstance(x, float) else 1 for x in column) if name in PEERS else ""
        for name, column in zip(header, zip(*rows, strict=True), strict=bool(rows))
    ]
    if rows:
        print_table(header, [*rows, ["geometric mean", *means[1:]]])


def placements(call: Call) -> Iterator[list[int]]:
    """Yield a start in bytes for each buffer: all adjacent, all equal, and then one in another."""
    sizes = [len(each.memory) for each in call.buffers]
    # Gaps keep the buffer that is moved from reaching a third one.
    apart = [(2 * k + 1) * 8 * max(sizes) for k in range(len(sizes))]
    yield [0, *accumulate(-(-size // 8) * 8 for size in sizes[:-1])]
    yield [0] * len(sizes)
    for host, guest in permutations(range(len(sizes)), 2):
        element = max(call.buffers[k].element_size for k in (host, guest))
        for shift in (0, 1, OVERLAP_EXTENT + 1, (sizes[host] - 1) // element):
            yield [*apart[:guest], apart[host] + shift * element, *apart[guest + 1 :]]


def overlap_table(workloads: Iterable[Workload]) -> None:
    """Count the calls that differ. Those of noalias=true show that the overlaps matter."""
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads:
            call, (libraries, _) = (
                workload.call(OVERLAP_EXTENT),
                versions(workload, Path(folder), 2),
            )
            assert None not in libraries, f"a version of {workload.name} does not compile"
            runs = [[call.run_at(x, at) for x in libraries if x] for at in placements(call)]
            wrong = [sum(run[k] != run[0] for run in runs) for k in (1, 2)]
            rows.append([workload.name, len(runs), *wrong])
    totals = [sum(x for x in column if isinstance(x, int)) for column in zip(*rows, strict=True)]
    header = ["kernel", "calls", "differ with noalias", "differ with versioning"]
    if rows:
        print_table(header, [*rows, ["total", *totals[1:]]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the PolyBench kernels, each a @kernel")
    parser.add_argument("kernels", nargs="*", help="only these")
    parser.add_argument("--size", type=int, choices=(0, 1), help="only the small or the large one")
    parser.add_argument("--only-ours", action="store_true")
    parser.add_argument("--form", choices=FORMS, default="as-written")
    parser.add_argument("--overlap", action="store_true", help="check overlapping buffers instead")
    args = parser.parse_args()
    sizes, peers = [0, 1] if args.size is None else [args.size], 2 if args.only_ours else 4
    for workloads in (polybench(args.folder), linalg()):
        chosen = (x for x in workloads if not args.kernels or x.name in args.kernels)
        if args.overlap:
            overlap_table(chosen)
        else:
            table(map(FORMS[args.form], chosen), [0] if args.form == "constant" else sizes, peers)


if __name__ == "__main__":
    main()
