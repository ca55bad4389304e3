"""Runs `loopxform-check` with its default flags on each file in a folder."""

import argparse
import time
from collections import Counter
from pathlib import Path

from common import print_table
from loopxform.check import FUEL, check, full_context
from loopxform.syntax import parse_module
from loopxform.verifier import verify


def is_readable(file: Path) -> bool:
    try:
        verify(parse_module(full_context(), file.read_text(encoding="utf-8-sig")))
    except Exception:
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pipelines", nargs="+")
    parser.add_argument("--fuel", type=int, help="less than the default, for a quick look")
    parser.add_argument("--alias", choices=("note", "may"), default="note")
    args = parser.parse_args()
    root: Path = args.folder
    files = list(filter(is_readable, sorted(root.rglob("*.mlir"))))
    rows: list[tuple[object, ...]] = []
    for pipeline in args.pipelines:
        verdicts, slowest = Counter[str](), 0.0
        for file in files:
            text, start = file.read_text(encoding="utf-8-sig"), time.perf_counter()
            report = check(text, passes=pipeline, fuel=args.fuel or FUEL, alias=args.alias)
            slowest = max(slowest, time.perf_counter() - start)
            verdicts[report.verdict] += 1
            if report.verdict != "no difference":
                first = (x for x in report.functions if x.verdict == report.verdict)
                print(f"{file.relative_to(root)}: {next(first, report)}", flush=True)
        counts = [verdicts[x] for x in ("no difference", "inconclusive", "difference")]
        rows.append((pipeline, *counts, slowest))
    print_table(("pipeline", "no difference", "inconclusive", "difference", "slowest (s)"), rows)


if __name__ == "__main__":
    main()
