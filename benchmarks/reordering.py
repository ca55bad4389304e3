"""Runs the reordering passes on each kernel in a folder, and reports their rewrites and time."""

import argparse
import time
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from common import apply, mlir_opt, parse, print_table
from loopxform.syntax import print_module

PASSES = ("tile", "interchange", "unroll-and-jam", "fuse", "distribute", "parallelize")


def parallel_loops(module: ModuleOp) -> int:
    return sum(op.name.endswith(".parallel") for op in module.walk())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    texts = {file.stem: file.read_text() for file in sorted(folder.glob("*.mlir"))}
    affine = {name: parse(text) for name, text in texts.items()}
    scf = {name: apply(module.clone(), "affine-to-scf") for name, module in affine.items()}
    theirs = sum(
        parallel_loops(parse(mlir_opt(x, "--affine-parallelize") or "")) for x in texts.values()
    )
    ours = [
        sum(parallel_loops(apply(x.clone(), "parallelize{noalias=true}")) for x in modules.values())
        for modules in (affine, scf)
    ]
    print_table(("parallel loops: MLIR", "ours", "ours, after affine-to-scf"), [(theirs, *ours)])
    rows: list[tuple[object, ...]] = []
    for name in PASSES:
        changed, slowest = 0, (0.0, "")
        for option in ("true", "false"):
            for kernel, module in affine.items():
                copy, start = module.clone(), time.process_time()
                apply(copy, f"{name}{{noalias={option}}}")
                slowest = max(slowest, (time.process_time() - start, kernel))
                changed += option == "true" and print_module(copy) != print_module(module)
        rows.append((name, changed, *slowest))
    print_table(("pass", "kernels changed", "slowest (s)", "on"), rows)


if __name__ == "__main__":
    main()
