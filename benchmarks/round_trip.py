"""Counts the files in a folder that each parser accepts, and checks that ours keeps the program."""

import argparse
import difflib
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.parser import Parser

from common import mlir_opt, print_table
from loopxform.check import full_context
from loopxform.syntax import parse_module, print_module
from loopxform.verifier import verify

GENERIC = ("--mlir-print-op-generic", "--mlir-print-local-scope")


def stock_reads(text: str) -> bool:
    try:
        Parser(full_context(), text).parse_module().verify()
    except Exception:
        return False
    return True


def read_with_ours(text: str) -> ModuleOp | Exception:
    try:
        module = parse_module(full_context(), text)
        verify(module)
    except Exception as error:
        return error
    return module


def same_program(name: object, text: str, outputs: list[str]) -> bool:
    """Return whether MLIR prints each output as it prints `text`, and show the first difference."""
    before = (mlir_opt(text, *GENERIC) or "rejected").splitlines()
    for output in outputs:
        after = (mlir_opt(output, *GENERIC) or "rejected").splitlines()
        if changes := [line for line in difflib.unified_diff(before, after, n=0) if line[0] != "@"]:
            print(f"differs: {name}", *(line[:200] for line in changes[2:6]), sep="\n  ")
            return False
    return True


def report_refusal(name: object, error: Exception) -> None:
    print(f"not read: {name}: {str(getattr(error, 'msg', error)).partition(';')[0]}")


def in_generic_form(root: Path, flags: list[str]) -> None:
    converted = stock = read = same = 0
    for file in sorted(root.rglob("*.mlir")):
        name = file.relative_to(root)
        text = mlir_opt(file.read_text(encoding="utf-8-sig"), "--mlir-print-op-generic", *flags)
        if text is None:
            continue
        converted += 1
        stock += stock_reads(text)
        if isinstance(module := read_with_ours(text), Exception):
            report_refusal(name, module)
            continue
        read += 1
        outputs = [print_module(module), print_module(module, generic=True)]
        same += same_program(name, text, outputs)
    header = ("files in generic form", "xDSL reads", "we read", "same print from both our forms")
    print_table(header, [(converted, stock, read, same)])


def as_written(root: Path) -> None:
    files = sorted(root.rglob("*.mlir"))
    stock = read = same = coalesced = coalesced_read = 0
    for file in files:
        text, name = file.read_text(encoding="utf-8-sig"), file.relative_to(root)
        stock += stock_reads(text)
        if isinstance(module := read_with_ours(text), Exception):
            report_refusal(name, module)
            continue
        read += 1
        same += same_program(name, text, [print_module(module)])
        if merged := mlir_opt(text, "--affine-loop-coalescing"):
            coalesced += 1
            if isinstance(error := read_with_ours(merged), Exception):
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--generic", action="store_true", help="let mlir-opt convert each file")
    parser.add_argument("--debuginfo", action="store_true", help="as --generic, with locations")
    args = parser.parse_args()
    if args.generic or args.debuginfo:
        in_generic_form(args.folder, ["--mlir-print-debuginfo"] if args.debuginfo else [])
    else:
        as_written(args.folder)


if __name__ == "__main__":
    main()
