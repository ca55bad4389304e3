"""The files in a folder that each reader takes, and whether ours keeps the program."""

import argparse
import difflib
from pathlib import Path

from xdsl.parser import Parser

from common import context, mlir_opt, print_table
from loopxform.syntax import parse_module, print_module
from loopxform.verifier import verify

GENERIC = ("--mlir-print-op-generic", "--mlir-print-local-scope")


def stock_reads(text: str) -> bool:
    try:
        Parser(context(), text).parse_module().verify()
    except Exception:
        return False
    return True


def through_ours(text: str) -> str | Exception:
    try:
        module = parse_module(context(), text)
        verify(module)
    except Exception as error:
        return error
    return print_module(module)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root: Path = parser.parse_args().folder
    files = sorted(root.rglob("*.mlir"))
    stock = read = same = coalesced = coalesced_read = 0
    for file in files:
        text, name = file.read_text(encoding="utf-8-sig"), file.relative_to(root)
        stock += stock_reads(text)
        if isinstance(ours := through_ours(text), Exception):
            print(f"not read: {name}: {str(getattr(ours, 'msg', ours)).partition(';')[0]}")
            continue
        read += 1
        before, after = ((mlir_opt(x, *GENERIC) or "rejected").splitlines() for x in (text, ours))
        same += before == after
        if changes := [line for line in difflib.unified_diff(before, after, n=0) if line[0] != "@"]:
            print(f"differs: {name}", *(line[:200] for line in changes[2:6]), sep="\n  ")
        if merged := mlir_opt(text, "--affine-loop-coalescing"):
            coalesced += 1
            if isinstance(error := through_ours(merged), Exception):
                print(f"MLIR's coalesced output not read: {name}: {getattr(error, 'msg', error)}")
            else:
                coalesced_read += 1
    header = (
        "files",
        "xDSL reads",
        "we read",
        "same generic print",
        "MLIR's coalesced output read",
    )
    print_table(header, [(len(files), stock, read, same, f"{coalesced_read} of {coalesced}")])


if __name__ == "__main__":
    main()
