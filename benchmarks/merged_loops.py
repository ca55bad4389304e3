"""Counts the loops that we, MLIR and xDSL's flatten pass each merge in a folder of MLIR files."""

import argparse
from collections import defaultdict
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from common import apply, mlir_opt, print_table
from loopxform.check import full_context
from loopxform.syntax import parse_module, print_module

COLUMNS = ("loops", "coalesce", "imperfect=true", "irregular=true", "MLIR", "xDSL flatten")


def loops(generic: str) -> int:
    return sum(generic.count(f'"{name}"') for name in ("scf.for", "affine.for", "scf.while"))


def loops_after(module: ModuleOp, pipeline: str) -> int | None:
    """Return the number of loops left, or None if the pass fails or its output is invalid."""
    try:
        text = print_module(apply(module.clone(), pipeline))
    except Exception:
        return None
    generic = mlir_opt(text, "--mlir-print-op-generic")
    return None if generic is None else loops(generic)


def measure(text: str) -> list[int | None] | None:
    """Return the row for a file, with None where a tool fails, or None if it cannot be read."""
    try:
        module = parse_module(full_context(), text)
        module.verify()
    except Exception:
        return None
    if (before := loops_after(module, "")) is None:
        return None
    theirs = mlir_opt(text, "--affine-loop-coalescing", "--mlir-print-op-generic")
    left = [
        loops_after(module, "coalesce"),
        loops_after(module, "coalesce{imperfect=true}"),
        loops_after(module, "coalesce{irregular=true}"),
        None if theirs is None else loops(theirs),
        loops_after(module, "scf-for-loop-flatten"),
    ]
    return [before, *(None if count is None else before - count for count in left)]


def total(column: tuple[int | None, ...]) -> str:
    failures = column.count(None)
    return f"{sum(filter(None, column))}" + f" (fails on {failures})" * bool(failures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root: Path = parser.parse_args().folder
    folders: defaultdict[str, list[list[int | None]]] = defaultdict(list)
    notes: list[str] = []
    for file in sorted(root.rglob("*.mlir")):
        if (row := measure(file.read_text(encoding="utf-8-sig"))) is None:
            notes.append(f"not read: {file.relative_to(root)}")
            continue
        folders[file.parent.name].append(row)
        if (row[4] or 0) > (row[1] or 0):
            notes.append(f"MLIR merges more ({row[4]} to {row[1]}): {file.relative_to(root)}")
    folders["all"] = [row for rows in folders.values() for row in rows]
    print_table(
        ("folder", "files", *COLUMNS),
        [(name, len(rows), *map(total, zip(*rows, strict=True))) for name, rows in folders.items()],
    )
    print("\n".join(notes))


if __name__ == "__main__":
    main()
