"""Tests each gap in xDSL's parser and printer.

When a `still_has` test fails, xDSL has closed that gap, and our workaround can be deleted.
"""

import subprocess
import sys
from pathlib import Path

import pytest

from generators import PRINTERS
from generators.syntax_gaps import GAPS
from harness import ir
from harness.ir import apply, checked, context
from harness.mlir import mlir_opt, needs_mlir, run
from loopxform.syntax import parse_module, print_module
from loopxform.verifier import verify

GENERIC = ("--mlir-print-op-generic", "--mlir-print-local-scope")

each_gap = pytest.mark.parametrize("gap", GAPS)


def parse(text):
    module = parse_module(context(), text)
    verify(module)
    return module


@each_gap
def test_our_output_reads_back(gap):
    once = print_module(parse(GAPS[gap]))
    assert print_module(parse(once)) == once


@needs_mlir
@each_gap
def test_mlir_sees_the_same_program(gap):
    generic = mlir_opt(GAPS[gap], *GENERIC)
    forms = [(GAPS[gap], False), (generic, False), (generic, True)]
    # One run of mlir-opt reads all the forms, as starting it costs more than they do.
    ours = [print_module(parse(text), generic=print_generic) for text, print_generic in forms]
    seen = mlir_opt("\n// -----\n".join(ours), "--split-input-file", *GENERIC)
    assert [each.strip() for each in seen.split("// -----\n")] == [generic.strip()] * len(forms)


@needs_mlir
@each_gap
def test_xdsl_still_has_the_gap(gap):
    try:
        module = ir.parse(GAPS[gap])
        module.verify()
        stock = mlir_opt(ir.show(module), *GENERIC)
    except Exception:
        stock = None
    assert stock != mlir_opt(GAPS[gap], *GENERIC)


def test_a_location_alias_is_resolved():
    assert str(parse(GAPS["location aliases"]).ops.first.location) == 'loc("a.c":1:2)'


def test_a_bare_print_does_not_take_the_next_result():
    module = parse("vector.print\n%x = arith.constant 1 : i32")
    assert [len(op.operands) for op in module.ops] == [0, 0]


@needs_mlir
def test_ir_from_the_xdsl_parser_is_printed_correctly():
    """xDSL's parser makes an induction variable a symbol of the access, which is invalid."""
    text = "func.func @f(%m: memref<4xf32>) { affine.for %i = 0 to 4 { %r = affine.load %m[%i] : memref<4xf32> } func.return }"
    printed = print_module(ir.parse(text), generic=True)
    assert mlir_opt(printed, *GENERIC) == mlir_opt(text, *GENERIC)


def test_stock_xdsl_opt_has_the_frontend_and_target():
    command = [Path(sys.executable).parent / "xdsl-opt", "-f", "loopxform", "-t", "loopxform"]
    output = subprocess.check_output(command, input=GAPS["symbol"], text=True)
    assert "(d0)[s0] -> ((d0 + s0))" in output


@needs_mlir
@pytest.mark.parametrize("step", [2, 3])
def test_a_loop_whose_increment_wraps_runs_once(step):
    text = f"""
    func.func @main() {{
      %from = arith.constant 126 : i8
      %to = arith.constant 127 : i8
      %by = arith.constant {step} : i8
      %none = arith.constant 0 : i32
      %1 = arith.constant 1 : i32
      %trips = scf.for %i = %from to %to step %by iter_args(%n = %none) -> (i32) : i8 {{
        %more = arith.addi %n, %1 : i32
        scf.yield %more : i32
      }}
      scf.for %i = %from to %to step %by : i8 {{}}
      vector.print str "trips: "
      vector.print %trips : i32
      return
    }}"""
    assert run(print_module(apply(parse(text), "for-to-while"))) == ["trips:", "1"]


@needs_mlir
@pytest.mark.parametrize(
    "pipeline",
    [
        "affine-to-scf",
        "coalesce{imperfect=true}",
        "normalize-loops",
        "remove-dead-successor-inputs",
    ],
)
def test_affine_ops_that_only_we_read_keep_their_values(pipeline):
    text = (
        PRINTERS
        + """
    func.func @show(%v: index) {
      %w = arith.index_cast %v : index to i64
      func.call @printI64(%w) : (i64) -> ()
      func.call @printNewline() : () -> ()
      return
    }
    func.func @kernel(%n: index) {
      affine.for %i = -14 to 14 step 3 {
        affine.for %j = 1 to affine_map<()[s0] -> (s0 * s0 - 5)>()[%n] {
          %d:3 = affine.delinearize_index %i into (%n, 2) : index, index, index
          %l = affine.linearize_index [%d#2, %j, %d#0] by (2, %n, 7) : index
          %m = affine.max affine_map<(d0, d1)[s0] -> (d0 mod s0, d0 floordiv s0 + d1, d0 ceildiv s0 + 2)>(%i, %d#1)[%n]
          func.call @show(%l) : (index) -> ()
          func.call @show(%m) : (index) -> ()
        }
      }
      %r:3 = affine.parallel (%i, %j) = (max(-3, symbol(%n) - 9), 0) to (5, min(symbol(%n), 7)) step (2, 1)
          reduce ("addi", "muli", "andi") -> (i64, i64, i64) {
        %v = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1 * 2 + 1)>(%i, %j)
        %w = arith.index_cast %v : index to i64
        affine.yield %w, %w, %w : i64, i64, i64
      }
      %s = arith.addi %r#0, %r#1 : i64
      %t = arith.addi %s, %r#2 : i64
      func.call @printI64(%t) : (i64) -> ()
      return
    }
    func.func @main() {
      %n = arith.constant 3 : index
      func.call @kernel(%n) : (index) -> ()
      return
    }"""
    )
    output = print_module(checked(parse(text), pipeline))
    assert pipeline != "affine-to-scf" or "affine." not in output
    assert run(output) == run(text)
