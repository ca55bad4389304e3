"""Runs each pipeline on every file in a folder, and has `mlir-opt` verify what changed."""

import argparse
from collections import Counter
from pathlib import Path

from common import apply, mlir_opt, print_table
from loopxform.check import full_context
from loopxform.syntax import parse_module, print_module

PIPELINES = (
    "coalesce",
    "coalesce{imperfect=true}",
    "coalesce{indices=count}",
    "coalesce{irregular=true attributes=innermost}",
    "parallel-to-for",
    "for-to-while",
    "normalize-loops",
    "remove-dead-successor-inputs",
    "affine-to-scf",
    "affine-to-scf,scf-to-cf",
    "unroll",
    "unroll{factor=3}",
    "peel",
    "peel{at=front}",
    "split",
    "split{at=2 isolate=true}",
    "split{dependences=true}",
    "hoist-invariants{noalias=true}",
    "scalar-replace{noalias=true}",
    "scalar-replace{noalias=true},demote-iter-args{noalias=true},fold-subviews",
    "unswitch",
    "for-to-while,while-to-for",
    "tile{sizes=4,3,2 noalias=true}",
    "tile{time=true sizes=4,3 noalias=true}",
    "interchange{noalias=true}",
    "skew{noalias=true},tile{noalias=true}",
    "skew{wavefront=true noalias=true}",
    "unroll-and-jam{noalias=true}",
    "fuse{noalias=true}",
    "fuse{shift=true noalias=true}",
    "fuse{shift=true ends=guard noalias=true}",
    "fuse{shift=true noalias=true},contract-buffers",
    "distribute{noalias=true}",
    "parallelize{noalias=true}",
    "optimize-loops{noalias=true threads=true}",
    "parallelize{noalias=true max-nested=2},coalesce{chunk=64}",
    "privatize{noalias=true}",
    "multi-buffer",
    "tile{sizes=4,4 noalias=true},generate-copies{noalias=true},multi-buffer",
    "software-pipeline{noalias=true}",
    "software-pipeline{stages=3}",
    "version-loops,tile,hoist-invariants",
    "optimize-loops{noalias=true}",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pipelines", nargs="*", default=PIPELINES)
    args = parser.parse_args()
    pipelines: list[str] = args.pipelines
    files, changed, invalid = 0, Counter[str](), Counter[str]()
    for file in sorted(Path(args.folder).rglob("*.mlir")):
        generic = mlir_opt(file.read_text(encoding="utf-8-sig"), "--mlir-print-op-generic")
        if generic is None:
            continue
        files += 1
        module = parse_module(full_context(), generic)
        before = print_module(module.clone())
        for pipeline in pipelines:
            try:
                after = print_module(apply(module.clone(), pipeline))
            except Exception as error:
                after = f"raised {error}"
            changed[pipeline] += after != before
            if after != before and mlir_opt(after) is None:
                invalid[pipeline] += 1
                print(f"{pipeline}: {file.name}: {after.splitlines()[0]}", flush=True)
    rows = [(each, files, changed[each], invalid[each]) for each in pipelines]
    print_table(("pipeline", "files", "changed", "invalid or failed"), rows)


if __name__ == "__main__":
    main()
