"""Programs aimed at one guard each. A file names its pipeline, and what `@main` must print."""

import re

import pytest
from loopxform.passes.coalesce import CoalesceLoops
from xdsl.dialects import scf
from xdsl.pattern_rewriter import PatternRewriteWalker

from loopxform.check import check
from loopxform.driver import Remarks, apply_patterns
from loopxform.syntax import parse_module, print_module
from loopxform.verifier import verify
from native import mlir_opt, needs_mlir, run
from support import ROOT, apply, checked, context, count

FILES = sorted((ROOT / "tests/faults").glob("*.mlir"))


def parse(text):
    return parse_module(context(), text)


@needs_mlir
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_the_output_is_valid_and_does_the_same(file):
    text = file.read_text()
    output = print_module(checked(parse(text), re.search("// PIPELINE: (.*)", text)[1]))
    mlir_opt(output)
    assert check(text, output, runs=40, fuel=20_000).verdict != "difference"
    if "@main" in text:
        assert run(output) == re.findall(r"// EXPECT: (\S+)", text)


@pytest.mark.parametrize(
    ("type", "a", "b", "results"),
    [
        ("f32", "0.0", "-0.0", 2),
        ("f32", "0x7FC00000", "0x7FC00001", 2),
        ("f32", "0x7FC00001", "0x7FC00001", 1),
        ("vector<2xf64>", "dense<[0.0, 0.0]>", "dense<[0.0, -0.0]>", 2),
        ("vector<2xf32>", "dense<0x7FC00000>", "dense<[0x7FC00000, 0xFFC00002]>", 2),
        ("vector<2xf32>", "dense<1.0>", "dense<[1.0, 1.0]>", 1),
    ],
)
def test_constants_are_equal_only_if_their_bits_are(type, a, b, results):
    text = f"""func.func @f(%c: i1, %x: {type}) -> ({type}, {type}) {{
      %a = arith.constant {a} : {type}
      %b = arith.constant {b} : {type}
      %r:2 = scf.if %c -> ({type}, {type}) {{ scf.yield %a, %b : {type}, {type} }}
      else {{ scf.yield %x, %x : {type}, {type} }}
      return %r#0, %r#1 : {type}, {type} }}"""
    module = apply(parse(text), "remove-dead-successor-inputs")
    assert [len(op.results) for op in module.walk() if isinstance(op, scf.IfOp)] == [results]


def test_an_imperfect_nest_in_a_plain_walker():
    module = parse("""func.func @f(%m: memref<4xindex>) {
      affine.for %i = 0 to 4 { affine.for %j = 0 to 4 {}
        affine.store %i, %m[%i] : memref<4xindex> }
      return }""")
    PatternRewriteWalker(CoalesceLoops(imperfect=True)).rewrite_module(module)
    verify(module)
    assert count(module, "affine.for") == 1


def test_branches_keep_the_location_of_their_op():
    module = parse("""func.func @f(%n: index, %c: i1) {
      scf.for %i = %n to %n step %n { scf.if %c {} loc("if") } loc("for")
      return }""")
    branches = [op for op in apply(module, "scf-to-cf").walk() if op.successors]
    assert sorted(str(op.location) for op in branches) == ['loc("for")'] * 3 + ['loc("if")'] * 2


def test_a_loop_that_a_rewrite_made_has_the_number_of_the_old_one():
    module = parse("""func.func @f(%n: index) {
      affine.for %i = 0 to %n { affine.for %j = 0 to %n {
        %end = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
        affine.for %k = 0 to affine_map<(d0) -> (d0)>(%end) { affine.for %l = 0 to affine_map<(d0) -> (d0)>(%j) {} }
      } }
      return }""")
    remarks = Remarks()
    apply_patterns(module, [CoalesceLoops(remarks=remarks)])
    assert [re.search(r"#\d+", line)[0] for line in remarks.lines()] == ["#1", "#3"]


def test_a_call_inside_an_unregistered_op_finds_its_callee():
    text = """func.func private @g(index)
    func.func @f(%n: index) { "my.region"() ({ func.call @CALLEE(%n) : (index) -> ()
      "my.end"() : () -> () }) : () -> ()
      return }"""
    verify(parse(text.replace("CALLEE", "g")))
    with pytest.raises(Exception, match="'@h' could not be found"):
        verify(parse(text.replace("CALLEE", "h")))
