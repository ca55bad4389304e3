"""Counts the cases of MLIR's own tests that MLIR's pass changes, and those that ours changes."""

import argparse
from pathlib import Path

from xdsl.ir import Operation

from common import apply, mlir_opt, parse, print_table
from loopxform.models.registry import loops_around
from loopxform.syntax import print_module

GENERIC = "--mlir-print-op-generic"
# Each row has a pattern for the files of the cases, MLIR's flag, and our pipeline.
PAIRS = (
    ("SCF-loop-unroll.*", "--test-loop-unrolling=unroll-factor=2", "unroll{factor=2}"),
    ("SCF-for-loop-peeling.*", "--scf-for-loop-peeling", "peel"),
    ("SCF-for-loop-peeling-front.*", "--scf-for-loop-peeling=peel-front=true", "peel{at=front}"),
    ("Affine-affine-loop-invariant*", "--affine-loop-invariant-code-motion", "hoist-invariants"),
    ("Affine-loop-unswitch.*", "--test-affine-loop-unswitch", "unswitch"),
    ("SCF-uplift-while.*", "--test-scf-uplift-while-to-for", "while-to-for"),
    (
        "SCF-uplift-while.*",
        "--test-scf-uplift-while-to-for",
        "while-to-for{overflow=undefined positive-step=true}",
    ),
)


def work_in_loops(module: Operation) -> int:
    """Count each op once per enclosing loop. The ops that a guard adds are not counted."""
    ops = (x for x in module.walk() if not x.name.endswith((".if", ".yield", ".constant", ".cmpi")))
    return sum(len(loops_around(op)) for op in ops)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    rows: list[tuple[object, ...]] = []
    for pattern, flag, pipeline in PAIRS:
        files, theirs, ours, behind = sorted(folder.glob(pattern)), 0, 0, list[str]()
        for file in files:
            before = mlir_opt(file.read_text(), GENERIC) or ""
            after = parse(mlir_opt(before, flag, GENERIC) or before)
            old, new = parse(before), apply(parse(before), pipeline)
            they_do, we_do = (print_module(x) != print_module(old) for x in (after, new))
            theirs, ours = theirs + they_do, ours + we_do
            hoists_less = "hoist" in pipeline and work_in_loops(new) > work_in_loops(after)
            if (they_do and not we_do) or hoists_less:
                behind.append(file.stem.rpartition(".")[2])
        rows.append((pipeline, len(files), theirs, ours, ", ".join(behind) or "none"))
    print_table(("pass", "pieces", "MLIR changes", "we change", "where MLIR does more"), rows)


if __name__ == "__main__":
    main()
