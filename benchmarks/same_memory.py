"""Runs each kernel in a folder natively, before and after pipelines, and compares its memory.

A file holds one function of scalars and memrefs, as PolyBench's do.
"""

import argparse
import sys
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from common import apply, mlir_opt, parse, print_table
from kernel_driver import with_main
from loopxform.native import run_main

SIZE_ARGUMENT, DYNAMIC_EXTENT = 13, 400


def digest_of(module: ModuleOp) -> list[str]:
    return run_main(with_main(module, [SIZE_ARGUMENT], DYNAMIC_EXTENT))


def count(module: ModuleOp, *prefixes: str) -> int:
    return sum(op.name.startswith(prefixes) for op in module.walk())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pipelines", nargs="+")
    args = parser.parse_args()
    files: list[Path] = sorted(args.folder.glob("*.mlir"))
    modules = [parse(mlir_opt(file.read_text(), "--mlir-print-op-generic") or "") for file in files]
    expected = list(map(digest_of, modules))
    rows: list[tuple[str, int, str, int]] = []
    for pipeline in args.pipelines:
        outputs = [apply(module.clone(), pipeline) for module in modules]
        results = zip(files, outputs, expected, strict=True)
        wrong = [file.stem for file, output, digest in results if digest_of(output) != digest]
        left = sum(count(output, "affine.", "scf.") for output in outputs)
        rows.append((pipeline, len(files) - len(wrong), ", ".join(wrong) or "none", left))
    print_table(("pipeline", "same memory", "other memory", "affine and scf ops left"), rows)
    sys.exit(any(same < len(files) for _, same, _, _ in rows))


if __name__ == "__main__":
    main()
