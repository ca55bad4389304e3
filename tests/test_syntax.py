"""One entry per gap in xDSL's text. When a `still_has` test fails, delete our piece for that gap."""

import subprocess
import sys
from pathlib import Path

import pytest

import support
from loopxform.syntax import parse_module, print_module
from loopxform.verifier import verify
from native import PRINTERS, mlir_opt, needs_mlir, run
from support import apply, checked, context

GENERIC = ("--mlir-print-op-generic", "--mlir-print-local-scope")

IN_A_FUNCTION = {
    "for unsigned": "scf.for unsigned %i = %n to %n step %n {} {tag}",
    "for, bare type": "%r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> f32 { scf.yield %a : f32 }",
    "if, bare type": "%r = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %x : f32 }",
    "if, unregistered op last": 'scf.if %c { "unknown.op"() : () -> () }',
    "yield attributes": "scf.for %i = %n to %n step %n { scf.yield {tag} }",
    "while, no operands": "scf.while : () -> () { scf.condition(%c) } do { scf.yield } attributes {tag}",
    "parallel": "scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {} {tag}",
    "parallel, reductions": """%r:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x, %n) -> (f32, index) {
        scf.reduce(%x, %i : f32, index) { ^bb0(%a: f32, %b: f32): scf.reduce.return %a : f32 },
        { ^bb0(%a: index, %b: index): scf.reduce.return %b : index } }""",
    "execute_region, no result": "scf.execute_region { scf.yield }",
    "execute_region, attributes": "%r = scf.execute_region -> f32 no_inline { scf.yield %x : f32 } {tag}",
    "index_switch, no yield": "scf.index_switch %n case 2 { scf.yield } default { }",
    "affine.if": "%r = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>(%n)[%n] -> f32 { affine.yield %x : f32 } else { affine.yield %x : f32 } {tag}",
    "affine.if, no else": "affine.if affine_set<(d0) : (d0 >= 0)>(%n) {}",
    "affine.parallel": "affine.parallel (%i, %j) = (max(0, %n), 0) to (min(symbol(%n), 9), %n) step (2, 1) {} {tag}",
    "affine.parallel, reduction": '%r = affine.parallel (%i) = (0) to (4) reduce ("mulf") -> f32 { affine.yield %x : f32 }',
    "affine.max": "%r = affine.max affine_map<(d0)[s0] -> (d0, s0)>(%n)[%n] {tag}",
    "symbol": "affine.for %i = 0 to 4 { %r = affine.load %m[%i + symbol(%n)] : memref<4xf32> }",
    "semi-affine": "%r = affine.apply affine_map<(d0)[s0, s1] -> (d0 mod s0 + (d0 * s1) floordiv s0)>(%n)[%n, %n]",
    "delinearize": "%r:3 = affine.delinearize_index %n into (4, %n, 3) {tag} : index, index, index",
    "linearize": "%r = affine.linearize_index disjoint [%n, %n] by (4, %n) {tag} : index",
    "load attributes": "%r = affine.load %m[%n] {tag} : memref<4xf32>",
    "store attributes": "affine.store %x, %m[%n] {tag} : memref<4xf32>",
    "vector_load attributes": "%r = affine.vector_load %m[%n] {tag} : memref<4xf32>, vector<2xf32>",
    "apply attributes": "%r = affine.apply affine_map<(d0) -> (d0 + 1)>(%n) {tag}",
    "min attributes": "%r = affine.min affine_map<(d0) -> (d0, 1)>(%n) {tag}",
    "print value": "vector.print %x : f32",
    "print text": 'vector.print str "say \\"hi\\"\\n"',
    "print punctuation": "vector.print %x : f32 punctuation <comma>\nvector.print punctuation <newline>",
    "memref.cast": "%r = memref.cast %m {tag} : memref<4xf32> to memref<?xf32>",
    "memref.copy": "memref.copy %m, %m : memref<4xf32> to memref<4xf32>",
    "hex floats": "%r = arith.constant dense<[0xFF800000, 1.0]> : tensor<2xf32>",
    "signed zeros": "%r = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>",
    "newer properties": '%r = "arith.divsi"(%n, %n) <{isExact}> : (index, index) -> index',
    "index_castui": "%r = arith.index_castui %n : index to i32",
    "matmul maps": """%t = memref.alloc() : memref<2x2xf32>
        "linalg.matmul"(%t, %t, %t) <{operandSegmentSizes = array<i32: 2, 1>, indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}> ({
        ^bb0(%a: f32, %b: f32, %o: f32):
          %p = arith.mulf %a, %b : f32
          %s = arith.addf %o, %p : f32
          linalg.yield %s : f32
        }) : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()""",
}
GAPS = {
    name: f"func.func @f(%n: index, %x: f32, %c: i1, %m: memref<4xf32>) {{\n{body}\nfunc.return\n}}"
    for name, body in IN_A_FUNCTION.items()
} | {
    "global": 'memref.global "private" constant @g : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}',
    "global, public": "memref.global @g : memref<2xi32> = uninitialized",
    "global, external": 'memref.global "private" @g : memref<2xi32>',
    "declaration attributes": '"func.func"() <{sym_name = "f", sym_visibility = "private", function_type = (i32) -> (), arg_attrs = [{a.b}]}> ({}) : () -> ()',
    "location aliases": 'func.func @f() { func.return loc(#later) } loc(#first)\n#first = loc("a.c":1:2 to :9)\n#later = loc(callsite(#first at #first))',
}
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
    for text, print_generic in forms:
        assert mlir_opt(print_module(parse(text), generic=print_generic), *GENERIC) == generic


@needs_mlir
@each_gap
def test_xdsl_still_has_the_gap(gap):
    try:
        module = support.parse(GAPS[gap])
        module.verify()
        stock = mlir_opt(support.show(module), *GENERIC)
    except Exception:
        stock = None
    assert stock != mlir_opt(GAPS[gap], *GENERIC)


def test_a_location_alias_keeps_its_place():
    assert str(parse(GAPS["location aliases"]).ops.first.location) == 'loc("a.c":1:2)'


def test_a_bare_print_does_not_take_the_next_result():
    module = parse("vector.print\n%x = arith.constant 1 : i32")
    assert [len(op.operands) for op in module.ops] == [0, 0]


@needs_mlir
def test_what_xdsl_read_prints_rightly_too():
    """xDSL's parser calls a loop index a symbol."""
    text = "func.func @f(%m: memref<4xf32>) { affine.for %i = 0 to 4 { %r = affine.load %m[%i] : memref<4xf32> } func.return }"
    printed = print_module(support.parse(text), generic=True)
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
