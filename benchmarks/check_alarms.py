"""Runs the checker on the output of `mlir-opt`'s clean-up passes, for each file in a folder.

Each difference is printed for inspection. It is either a false alarm or a bug in MLIR.

With --native, it instead compares each file natively before and after each of our own pipelines,
and counts the files that get a verdict. It fails if any differs.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from xdsl.utils.exceptions import DiagnosticException, ParseError

from common import mlir_opt, print_table
from loopxform import native
from loopxform.check import FUEL, RUNS, check
from loopxform.check.native.program import processor_time

FLAGS = ("--canonicalize", "--cse", "--loop-invariant-code-motion")
VERDICTS = ("no difference", "inconclusive", "difference")
CHANGED = "changed, with a verdict"
GENERIC = "--mlir-print-op-generic"


def mlir_can_run(text: str) -> bool:
    """Return whether MLIR alone lowers the text to LLVM IR that defines a function."""
    bufferize = "--one-shot-bufferize=bufferize-function-boundaries"
    try:
        loops = native.mlir_opt(
            text, *[bufferize] * ("tensor<" in text), "--convert-linalg-to-loops"
        )
        translate = native.find_file("bin/mlir-translate")
        code = native.run_tool(translate, "--mlir-to-llvmir", input=native.lower_to_llvm(loops))
    except native.ToolFailed:
        return False
    return "\ndefine " in code


def native_verdicts(files: Sequence[Path], pipelines: Sequence[str], runs: int) -> bool:
    """Print the verdicts on the files that MLIR can run, and return whether any is a difference."""
    texts = {x: mlir_opt(x.read_text(encoding="utf-8-sig"), GENERIC) for x in files}
    runnable = {file: text for file, text in texts.items() if text and mlir_can_run(text)}
    tally, longest = Counter[tuple[str, str]](), dict.fromkeys(pipelines, 0.0)
    for pipeline, (file, text) in product(pipelines, runnable.items()):
        start, alias = processor_time(), "none" if "noalias=true" in pipeline else "note"
        try:
            report = check(text, passes=pipeline, native=True, alias=alias, runs=runs)
            verdict = report.verdict
            details = [x for x in report.functions if x.verdict != VERDICTS[0]]
            tally[pipeline, CHANGED] += not report.is_unchanged and verdict != "inconclusive"
        except (ParseError, DiagnosticException) as error:
            verdict, details = "inconclusive", [str(error).strip().splitlines()[-1]]
        tally[pipeline, verdict] += 1
        longest[pipeline] = max(longest[pipeline], processor_time() - start)
        for each in details:
            print(f"{file.name} {pipeline}: {each}", flush=True)
    columns = (*VERDICTS, CHANGED)
    rows = [(x, *(tally[x, column] for column in columns), longest[x]) for x in pipelines]
    title = f"{len(runnable)} of {len(files)} files that MLIR can run"
    print_table((title, *columns, "longest (s)"), rows)
    return any(verdict == "difference" for _, verdict in tally)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fuel", type=int, default=FUEL)
    parser.add_argument("--native", nargs="+", metavar="PIPELINE")
    parser.add_argument("--runs", type=int, default=RUNS, help="with --native")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    args = parser.parse_args()
    files = sorted(Path(args.folder).rglob("*.mlir"))[:: args.every]
    if args.native:
        sys.exit(native_verdicts(files, args.native, args.runs))
    tally = Counter[tuple[str, str]]()
    for file in files:
        before = mlir_opt(file.read_text(encoding="utf-8-sig"), GENERIC)
        for flag in FLAGS:
            after = before and mlir_opt(before, flag, GENERIC)
            if not before or not after or after == before:
                continue
            for report in check(before, after, fuel=args.fuel, alias="may").functions:
                tally[flag, report.verdict] += 1
                if report.difference:
                    print(f"{file.name} {flag}: {report}", flush=True)
    rows = [(flag, *(tally[flag, verdict] for verdict in VERDICTS)) for flag in FLAGS]
    print_table(("functions in files that it changes", *VERDICTS), rows)


if __name__ == "__main__":
    main()
