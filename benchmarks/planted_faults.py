"""Plants faults in the output of our passes, and counts how many the checker finds.

A mutant counts only if its native output differs from the original's. The checker gets the kernel
alone, without the `@main` whose arguments showed the fault. Kernels come from a folder, and from
the generators.
"""

import argparse
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from random import Random

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp

from common import apply, parse, print_table
from generators.nests import write_nest
from generators.writer import program
from kernel_driver import with_main
from loopxform.check import check
from loopxform.native import ToolFailed, run_main
from loopxform.syntax import print_module
from mutations import MUTATIONS

PIPELINES = (
    "coalesce",
    "coalesce{imperfect=true}",
    "coalesce{imperfect=true indices=count}",
    "normalize-loops",
    "affine-to-scf",
    "affine-to-scf,for-to-while{overflow=exact}",
)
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


def behaviour(module: ModuleOp) -> list[list[str]] | str:
    has_main = functions(module, "main")
    texts = [print_module(module)] if has_main else [with_main(module, x, EXTENT) for x in SIZES]
    try:
        return [run_main(text, timeout=2) for text in texts]
    except ToolFailed:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="kernels whose sizes are arguments")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", type=Path, help="a folder to save what was not found in")
    args = parser.parse_args()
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
