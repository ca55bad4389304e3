"""Runs each file's transform script with loopxform and with MLIR, and checks our result."""

import argparse
import io
from collections import Counter
from contextlib import redirect_stderr
from pathlib import Path

from xdsl.utils.exceptions import ParseError, PassFailedException

from common import apply, mlir_opt, print_table
from loopxform.check import check, full_context
from loopxform.syntax import parse_module, print_module

NOT_OURS = "does not run this op"


def outcome(name: str, text: str, noalias: bool) -> tuple[str, str]:
    """Return the outcome of running the script with loopxform, and its details."""
    try:
        before, after = (parse_module(full_context(), text, name) for _ in range(2))
    except ParseError as error:
        return "not read", error.msg
    try:
        # Scripts print remarks of their own.
        with redirect_stderr(io.StringIO()):
            apply(after, f"loop-transform-interpreter{{noalias={str(noalias).lower()}}}")
    except PassFailedException as error:
        reason = str(error).splitlines()[0].rpartition("error: ")[2]
        return "has an op that we do not run" if NOT_OURS in reason else "refused", reason
    output = print_module(after)
    if mlir_opt(output) is None:
        return "invalid IR", ""
    if output == print_module(before):
        return "valid, unchanged", ""
    report = check(before, after)
    return f"valid, {report.verdict}", "" if report.verdict == "no difference" else str(report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--noalias", action="store_true", help="as MLIR takes arguments")
    args, counts = parser.parse_args(), Counter[tuple[str, bool]]()
    for file in sorted(Path(args.folder).rglob("*.mlir")):
        text = file.read_text(encoding="utf-8-sig")
        if "transform.named_sequence" not in text:
            continue
        ours, details = outcome(file.name, text, args.noalias)
        mlir_accepts = mlir_opt(text, "--transform-interpreter") is not None
        counts[ours, mlir_accepts] += 1
        if details or not mlir_accepts or ours == "invalid IR":
            theirs = "accepts" if mlir_accepts else "refuses"
            print(f"{file.name}: {ours}; MLIR {theirs}\n  {details}", flush=True)
    rows = [(x, counts[x, True], counts[x, False]) for x in sorted({x for x, _ in counts})]
    print_table(("here", "MLIR accepts", "MLIR refuses"), rows)


if __name__ == "__main__":
    main()
