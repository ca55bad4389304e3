"""Runs the checker on the output of `mlir-opt`'s clean-up passes, for each file in a folder.

Each difference is printed for inspection. It is either a false alarm or a bug in MLIR.
"""

import argparse
from collections import Counter
from pathlib import Path

from common import mlir_opt, print_table
from loopxform.check import FUEL, check

FLAGS = ("--canonicalize", "--cse", "--loop-invariant-code-motion")
GENERIC = "--mlir-print-op-generic"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fuel", type=int, default=FUEL)
    args = parser.parse_args()
    tally = Counter[tuple[str, str]]()
    for file in sorted(Path(args.folder).rglob("*.mlir")):
        before = mlir_opt(file.read_text(encoding="utf-8-sig"), GENERIC)
        for flag in FLAGS:
            after = before and mlir_opt(before, flag, GENERIC)
            if not before or not after or after == before:
                continue
            for report in check(before, after, fuel=args.fuel, alias="may").functions:
                tally[flag, report.verdict] += 1
                if report.difference:
                    print(f"{file.name} {flag}: {report}", flush=True)
    verdicts = ("no difference", "inconclusive", "difference")
    rows = [(flag, *(tally[flag, verdict] for verdict in verdicts)) for flag in FLAGS]
    print_table(("functions in files that it changes", *verdicts), rows)


if __name__ == "__main__":
    main()
