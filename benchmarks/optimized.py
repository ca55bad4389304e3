"""Times whole kernels: untouched, after optimize-loops, after MLIR's passes, and with Polly.

Each version is compiled by LLVM at -O3 for this processor. The versions run in turn on the same
buffers, and all their memory is compared. A version that is wrong or fails counts as a speedup of
1. With --form, the passes get the kernel in another form, such as the output of one of our passes.

With --overlap, nothing is timed. Each kernel is called with buffers that overlap in many ways, and
all of its memory is compared with what the untouched kernel leaves.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, permutations
from pathlib import Path
from statistics import geometric_mean

from common import apply, mlir_opt, parse, print_table
from compiled import Call, compile_kernel
from loopxform.syntax import print_module
from revision import Revision
from workloads import (
    Workload,
    after,
    as_scf,
    convolutions,
    linalg,
    polybench,
    program,
    short_loops,
    with_constant_sizes,
)

MLIR = (
    *("--affine-loop-fusion", "--affine-loop-tile=tile-size=32"),
    *("--affine-scalrep", "--affine-loop-invariant-code-motion"),
)
POLLY = ("-polly", "-polly-ignore-aliasing")
FORMS: dict[str, Callable[[Workload], Workload]] = {
    "as-written": lambda workload: workload,
    "scf": as_scf,
    "constant": with_constant_sizes,
    "parallel": partial(after, "parallelize{noalias=true}"),
    "fused": partial(after, "fuse{noalias=true}"),
    "scalars": partial(after, "scalar-replace{noalias=true}"),
    "fused-scalars": partial(after, "fuse{noalias=true},scalar-replace{noalias=true}"),
}
MOST_ROUNDS, SECONDS = 30, 2.0
OVERLAP_EXTENT = 23
"""fdtd2d reads one element for each time step, so this must be at least their number."""

Speed = float | str


@dataclass(frozen=True)
class Peer:
    """One way to optimize a kernel."""

    name: str
    optimize: Callable[[str], tuple[str | None, float | None]]
    """Returns the new text, and the seconds that it took if this is a pass of ours."""
    opt_flags: Sequence[str] = ()


def _ours(option: str, text: str) -> tuple[str, float]:
    module, start = parse(text), time.process_time()
    apply(module, f"optimize-loops{{{option}=true}}")
    seconds = time.process_time() - start
    return print_module(module), seconds


NOALIAS, VERSIONING = (Peer(x, partial(_ours, x)) for x in ("noalias", "versioning"))
OTHERS = (
    Peer("MLIR", lambda text: (mlir_opt(text, *MLIR), None)),
    Peer("Polly", lambda text: (text, None), POLLY),
)


def versions(
    workload: Workload, folder: Path, peers: Sequence[Peer], form: str = "as-written"
) -> tuple[list[Path | None], dict[str, float]]:
    """Return the libraries, with the untouched kernel first, and the seconds that we took."""
    text, seconds = FORMS[form](workload).text, dict[str, float]()
    # Our own passes must not speed up the kernel that all are compared with.
    untouched = text if form in ("scf", "constant") else workload.text
    libraries = [compile_kernel(untouched, folder / f"{workload.name}.so")]
    for peer in peers:
        (output, taken), library = peer.optimize(text), f"{workload.name}{len(libraries)}.so"
        libraries.append(
            compile_kernel(output, folder / library, *peer.opt_flags) if output else None
        )
        seconds |= {} if taken is None else {peer.name: taken}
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


def table(workloads: Iterable[Workload], sizes: slice, peers: Sequence[Peer], form: str) -> None:
    rows, header, names = list[list[object]](), list[str](), [peer.name for peer in peers]
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads:
            libraries, seconds = versions(workload, Path(folder), peers, form)
            header = ["kernel", *(f"{name} pass (s)" for name in seconds)]
            rows.append([workload.name, *seconds.values()])
            for extent in workload.extents[sizes] or workload.extents:
                untouched, found = speeds(workload.call(extent), libraries)
                header += ["extent", "-O3 (ms)", *names]
                rows[-1] += [f"{extent:,}", f"{1000 * untouched:,.1f}", *found]
    means: list[object] = [
        geometric_mean(x if isinstance(x, float) else 1 for x in column) if name in names else ""
        for name, column in zip(header, zip(*rows, strict=True), strict=True)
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
                versions(workload, Path(folder), (NOALIAS, VERSIONING)),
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
    parser.add_argument("--programs", type=Path, help="a folder of whole programs to time as well")
    parser.add_argument(
        "--suite",
        choices=("polybench", "linalg", "programs", "convolutions", "short-loops"),
        action="append",
        help="only these tables",
    )
    parser.add_argument("--size", type=int, choices=(0, 1), help="only the small or the large one")
    parser.add_argument("--only-ours", action="store_true")
    parser.add_argument("--against", metavar="COMMIT", help="also time this commit's noalias=true")
    parser.add_argument("--form", choices=FORMS, default="as-written")
    parser.add_argument("--overlap", action="store_true", help="check overlapping buffers instead")
    args = parser.parse_args()
    size = 0 if args.form == "constant" else args.size
    sizes = slice(None) if size is None else slice(size, size + 1)
    suites = {
        "polybench": polybench(args.folder),
        "linalg": linalg(),
        "programs": map(program, sorted(args.programs.glob("*.mlir")) if args.programs else ()),
        "convolutions": convolutions(),
        "short-loops": short_loops(),
    }
    with tempfile.TemporaryDirectory() as folder:
        peers = [NOALIAS, VERSIONING, *(() if args.only_ours else OTHERS)]
        if args.against:
            peers.append(Peer(args.against, Revision(args.against, Path(folder)).optimize))
        for suite in args.suite or (["polybench", "linalg"] if args.overlap else suites):
            chosen = (x for x in suites[suite] if not args.kernels or x.name in args.kernels)
            overlap_table(chosen) if args.overlap else table(chosen, sizes, peers, args.form)


if __name__ == "__main__":
    main()
