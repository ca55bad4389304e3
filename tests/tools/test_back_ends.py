"""Merged nests give the right result when xDSL compiles them to RISC-V."""

import io
import re
from itertools import product

import pytest
from riscemu.config import RunConfig
from riscemu.core import UserModeCPU
from riscemu.instructions import RV32F, RV32I, RV32M
from riscemu.parser import AssemblyFileLoader
from xdsl.dialects.riscv import riscv_code

from harness.ir import ROOT, apply, read
from loopxform.check import check

PAGE = (ROOT / "docs/back-ends.md").read_text()
TO_RISCV = re.search(r"RISCV=([^;]*)", PAGE.replace("\\\n", ""))[1]
HEAD = """func.func @f(%m: memref<8xi32>, %rows: index, %columns: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
"""
PERFECT = f"""{HEAD}
  %total = scf.for %i = %c0 to %rows step %c1 iter_args(%outer = %one) -> (i32) {{
    %row = scf.for %j = %c0 to %columns step %c1 iter_args(%acc = %outer) -> (i32) {{
      %x = arith.index_cast %i : index to i32
      %y = arith.index_cast %j : index to i32
      %scaled = arith.muli %acc, %y : i32
      %next = arith.addi %scaled, %x : i32
      scf.yield %next : i32
    }}
    scf.yield %row : i32
  }}
  func.return %total : i32
}}"""
IMPERFECT = f"""{HEAD}
  memref.store %one, %m[%c0] : memref<8xi32>
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %rows step %c1 {{
    %row = scf.for %j = %c0 to %c3 step %c1 iter_args(%acc = %one) -> (i32) {{
      %x = memref.load %m[%c0] : memref<8xi32>
      %next = arith.addi %acc, %x : i32
      scf.yield %next : i32
    }}
    memref.store %row, %m[%c0] : memref<8xi32>
  }}
  %total = memref.load %m[%c0] : memref<8xi32>
  func.return %total : i32
}}"""
DEEP = f"""{HEAD}
  %c2 = arith.constant 2 : index
  memref.store %one, %m[%c0] : memref<8xi32>
  scf.for %i = %c0 to %rows step %c1 {{
    scf.for %j = %c0 to %columns step %c1 {{
      scf.for %k = %c0 to %c2 step %c1 {{
        %old = memref.load %m[%c0] : memref<8xi32>
        %ij = arith.muli %i, %j : index
        %ijk = arith.addi %ij, %k : index
        %x = arith.index_cast %ijk : index to i32
        %new = arith.subi %x, %old : i32
        %twice = arith.addi %new, %x : i32
        memref.store %twice, %m[%c0] : memref<8xi32>
      }}
    }}
  }}
  %total = memref.load %m[%c0] : memref<8xi32>
  func.return %total : i32
}}"""
SWAPS = f"""{HEAD}
  %zero = arith.constant 0 : i32
  %r:2 = scf.for %i = %c0 to %rows step %c1 iter_args(%a = %zero, %b = %one) -> (i32, i32) {{
    %sum = arith.addi %a, %b : i32
    %is_late = arith.cmpi sge, %i, %columns : index
    %next = arith.select %is_late, %sum, %a : i32
    scf.yield %b, %next : i32, i32
  }}
  func.return %r#0 : i32
}}"""


def perfect(rows, columns):
    total = 1
    for i in range(rows):
        for j in range(columns):
            total = total * j + i
    return total


def imperfect(rows, columns):
    total = 1
    for _ in range(rows):
        total = 1 + 3 * total
    return total


def deep(rows, columns):
    total = 1
    for i, j, k in product(range(rows), range(columns), range(2)):
        total = 2 * (i * j + k) - total
    return total


def swaps(rows, columns):
    a, b = 0, 1
    for i in range(rows):
        a, b = b, a + b if i >= columns else a
    return a


def emulate(assembly, rows, columns):
    start = f""".text
    .globl main
    main:
        addi a0, sp, -64
        li a1, {rows}
        li a2, {columns}
        jal f
        li a7, 93
        ecall
    """
    cpu = UserModeCPU([RV32I, RV32M, RV32F], RunConfig())
    cpu.setup_stack(1024)
    cpu.load_program(AssemblyFileLoader("f", io.StringIO(start + assembly), {}).parse())
    cpu.launch()
    return cpu.exit_code


@pytest.mark.parametrize(
    ("text", "pipeline", "expected"),
    [
        (PERFECT, "coalesce", perfect),
        (PERFECT, "coalesce{indices=count}", perfect),
        (DEEP, "coalesce{indices=count}", deep),
        (IMPERFECT, "coalesce{imperfect=true}", imperfect),
        (SWAPS, "normalize-loops", swaps),
    ],
    ids=["divide", "count", "deep", "imperfect", "swaps"],
)
def test_the_riscv_code_gives_the_expected_result(text, pipeline, expected):
    module = apply(read(text), f"{pipeline},legalize-for-riscv")
    assert check(text, module, runs=20).functions[0].difference is None
    assembly = riscv_code(apply(module, TO_RISCV))
    assert "count" not in pipeline or not re.search(r"\b(div|rem)", assembly)
    for rows, columns in [(3, 4), (5, 1), (1, 3), (0, 2), (2, 0), (-1, -1), (7, 2)]:
        assert emulate(assembly, rows, columns) == expected(rows, columns), (rows, columns)
