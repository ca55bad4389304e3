"""Counts, by running each kernel of a folder, the iterations after `coalesce{irregular=true}`.

The merged loop should have one iteration per innermost iteration of the original, and at most one
more for each time that a loop is empty.
"""

import argparse
import struct
import sys
from pathlib import Path

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from common import apply, mlir_opt, parse, print_table
from compiled import final_memories
from loopxform.syntax import print_module

SIZE_ARGUMENT, DYNAMIC_EXTENT = 13, 400
LOOPS = ("scf.for", "affine.for", "scf.while")
COUNTERS = """
memref.global @counts : memref<3xi64> = dense<0>
func.func @add(%counter: index, %amount: i64) -> i64 {
  %counts = memref.get_global @counts : memref<3xi64>
  %old = memref.load %counts[%counter] : memref<3xi64>
  %new = arith.addi %old, %amount : i64
  memref.store %new, %counts[%counter] : memref<3xi64>
  return %new : i64
}
func.func @innermost_trip() -> i64 { COUNT(0, 1) return %total : i64 }
func.func @any_trip() -> i64 { COUNT(1, 1) return %total : i64 }
func.func @loop_starts() -> i64 { COUNT(1, 0) return %total : i64 }
func.func @loop_ends(%before: i64) {
  %after = func.call @loop_starts() : () -> i64
  %is_empty = arith.cmpi eq, %before, %after : i64
  scf.if %is_empty { COUNT(2, 1) }
  return
}
"""


def counters() -> str:
    text = COUNTERS
    for counter in range(3):
        for amount in range(2):
            count = f"""%counter = arith.constant {counter} : index
              %amount = arith.constant {amount} : i64
              %total = func.call @add(%counter, %amount) : (index, i64) -> i64\n"""
            text = text.replace(f"COUNT({counter}, {amount})", count)
    return text


def _instrument(loop: Operation) -> None:
    start = InsertPoint.at_start(loop.regions[-1].block)
    if not any(op.name in LOOPS for op in loop.regions[-1].walk()):
        Rewriter.insert_op(func.CallOp("innermost_trip", [], [i64]), start)
    Rewriter.insert_op(func.CallOp("any_trip", [], [i64]), start)
    before = func.CallOp("loop_starts", [], [i64])
    Rewriter.insert_op(before, InsertPoint.before(loop))
    Rewriter.insert_op(func.CallOp("loop_ends", before.results, []), InsertPoint.after(loop))


def trips(module: ModuleOp) -> tuple[int, int]:
    """Return the number of innermost iterations, and how often a loop was empty."""
    for loop in [op for op in module.walk() if op.name in LOOPS]:
        _instrument(loop)
    kernel = next(op for op in module.ops if isinstance(op, func.FuncOp))
    counting = parse(print_module(module).rstrip().removesuffix("}") + counters() + "}")
    (memory,) = final_memories(
        counting, f"@{kernel.sym_name.data}", [[SIZE_ARGUMENT]], DYNAMIC_EXTENT
    )
    assert memory, "the kernel did not finish"
    innermost, _, empty = struct.unpack("3q", memory["@counts"])
    return innermost, empty


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows: list[tuple[str, int, int, int]] = []
    for file in sorted(Path(parser.parse_args().folder).glob("*.mlir")):
        module = parse(mlir_opt(file.read_text(), "--mlir-print-op-generic") or "")
        merged, _ = trips(apply(module.clone(), "coalesce{irregular=true}"))
        rows.append((file.stem, *trips(module), merged))
    totals = [sum(column) for column in zip(*(row[1:] for row in rows), strict=True)]
    print_table(
        ("kernel", "innermost iterations", "empty loops", "merged"), [*rows, ("all", *totals)]
    )
    sys.exit(any(not inner <= merged <= inner + empty for _, inner, empty, merged in rows))


if __name__ == "__main__":
    main()
