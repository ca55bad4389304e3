"""Plants faults in the output of our passes, and counts how many the checker finds.

A mutant counts only if its native output differs from the original's. The checker gets the kernel
alone, without the `@main` whose arguments showed the fault. Kernels come from a folder, and from
the generators.

With --last-tile, it instead gives `--native` each program of the folder after optimize-loops: first
as it is, and then with wrong results in the last tile of its last nest.
"""

import argparse
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from pathlib import Path
from random import Random

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp

from common import apply, parse, print_table
from compiled import final_memories
from generators.nests import write_nest
from generators.writer import program
from loopxform.check import check
from loopxform.check.comparing.versions import Alias
from loopxform.check.native.program import processor_time
from loopxform.check.running.values import Unsupported
from loopxform.native import ToolFailed, run_main
from loopxform.syntax import print_module
from loopxform.verifier import InvalidIRError, verify
from mutations import MUTATIONS, wrong_in_last_tile

PIPELINES = (
    "coalesce",
    "coalesce{imperfect=true}",
    "coalesce{imperfect=true indices=count}",
    "normalize-loops",
    "affine-to-scf",
    "affine-to-scf,for-to-while{overflow=exact}",
)
OPTIMIZED: dict[str, Alias] = {"optimize-loops{noalias=true}": "none", "optimize-loops": "note"}
SIZES, EXTENT = ((5, 7, 6), (51, 50, 53)), 60


@dataclass(frozen=True)
class Mutant:
    kind: str
    original: ModuleOp
    mutated: ModuleOp


def functions(module: ModuleOp, prefix: str) -> list[func.FuncOp]:
    return [
        x for x in module.ops if isinstance(x, func.FuncOp) and x.sym_name.data.startswith(prefix)
    ]


def behaviour(module: ModuleOp) -> Sequence[object] | str:
    try:
        if functions(module, "main"):
            return run_main(print_module(module), timeout=2)
        verify(module)
        memories = final_memories(module, "@kernel", SIZES, EXTENT)
        return "crash or hang" if None in memories else memories
    except (ToolFailed, Unsupported, InvalidIRError):
        return "invalid"
    except subprocess.SubprocessError:
        return "crash or hang"


def sources(folder: Path, random: Random) -> Iterator[ModuleOp]:
    for file in cycle(sorted(folder.glob("*.mlir"))):
        yield parse(file.read_text())
        yield parse(program(random, [write_nest]))


def mutants(folder: Path, random: Random) -> Iterator[Mutant]:
    for original in sources(folder, random):
        output = apply(original.clone(), random.choice(PIPELINES))
        if isinstance(expected := behaviour(output), str):
            continue
        for mutation in MUTATIONS:
            mutated = output.clone()
            is_planted = mutation(functions(mutated, "kernel")[0], random)
            if is_planted and behaviour(mutated) not in (expected, "invalid"):
                yield Mutant(mutation.__name__.replace("_", " "), original, mutated)


def without_main(module: ModuleOp) -> str:
    module = module.clone()
    for main in functions(module, "main"):
        module.body.block.erase_op(main)
    return print_module(module)


def native_verdict(before: ModuleOp, after: ModuleOp, alias: Alias) -> tuple[str, float]:
    start = processor_time()
    report = check(before, after, native=True, alias=alias)
    return report.verdict, processor_time() - start


def last_tiles(files: Sequence[Path]) -> None:
    rows: list[Sequence[object]] = []
    for file, (pipeline, alias) in product(files, OPTIMIZED.items()):
        original, start = parse(file.read_text()), processor_time()
        output = apply(original.clone(), pipeline)
        optimizing = processor_time() - start
        verdict, seconds = native_verdict(original, output, alias)
        mutated = apply(output, "affine-to-scf,parallel-to-for")
        wrong_in_last_tile(functions(mutated, "kernel")[0])
        faulty = native_verdict(original, mutated, alias)
        rows.append((file.stem, pipeline, verdict, optimizing + seconds, *faulty))
    print_table(("program", "pipeline", "verdict", "time (s)", "with a fault", "time (s)"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="kernels whose sizes are arguments")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", type=Path, help="a folder to save what was not found in")
    parser.add_argument("--last-tile", action="store_true")
    parser.add_argument("--only", default="*", help="with --last-tile, a pattern for the files")
    args = parser.parse_args()
    if args.last_tile:
        last_tiles(sorted(Path(args.folder).glob(f"{args.only}.mlir")))
        return
    tally = Counter[tuple[str, str]]()
    stream = mutants(args.folder, Random(args.seed))
    for number, mutant in zip(range(args.count), stream, strict=False):
        before, after = without_main(mutant.original), without_main(mutant.mutated)
        reports = check(before, after, overflow="exact").functions
        (report,) = (x for x in reports if x.name.startswith("@kernel"))
        tally.update([(mutant.kind, report.verdict), ("all", report.verdict)])
        if report.verdict != "difference":
            print(f"{number}, {mutant.kind}: {report}", flush=True)
            if args.misses:
                Path(args.misses, f"{number}.before.mlir").write_text(before)
                Path(args.misses, f"{number}.after.mlir").write_text(after)
    verdicts = ("difference", "inconclusive", "no difference")
    kinds = [*sorted({kind for kind, _ in tally} - {"all"}), "all"]
    counts = {kind: [tally[kind, verdict] for verdict in verdicts] for kind in kinds}
    header = ("fault", "differ natively", "found", "inconclusive", "missed")
    print_table(header, [(kind, sum(row), *row) for kind, row in counts.items()])


if __name__ == "__main__":
    main()
