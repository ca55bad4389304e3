"""Tests the differences that the checker must report, and the changes that it must accept."""

import re

import pytest

from harness.ir import ROOT, apply, read
from harness.mlir import needs_mlir, run
from harness.pages import blocks
from loopxform.check import check
from loopxform.check.generating.inputs import Inputs
from loopxform.check.running.program import Program
from loopxform.tools.check import main

PAIRS = sorted((ROOT / "tests/pairs").glob("*/*.before.mlir"))


@pytest.mark.parametrize("file", PAIRS, ids=lambda file: file.name)
def test_each_pair_of_files_gets_the_verdict_of_its_folder(file):
    after = file.with_name(file.name.replace(".before.", ".after."))
    report = check(file.read_text(), after.read_text(), runs=50)
    expected = "no difference" if file.parent.name == "same" else "difference"
    assert report.verdict == ("inconclusive" if "llvm-func" in file.name else expected), report


def function(body, arguments="", results=""):
    return f"""
    memref.global @shared : memref<4xi32> = dense<1>
    func.func private @use(memref<4xi32>)
    func.func private @tick(index)
    func.func @f({arguments}) {f"-> ({results})" if results else ""} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {body}
      {f"return %r : {results}" if results else "return"}
    }}"""


def compared(body, old, new, *signature, **options):
    assert old in body
    before, after = (function(text, *signature) for text in (body, body.replace(old, new)))
    return check(before, after, **{"fuel": 500_000, **options}).functions[0]


MATRICES = ", ".join(f"%{name}: memref<?x?xi32>" for name in "abc")
MATMUL = """
  %m = memref.dim %a, %c0 : memref<?x?xi32>
  %k = memref.dim %a, %c1 : memref<?x?xi32>
  %n = memref.dim %b, %c1 : memref<?x?xi32>
  affine.for %i = 0 to %m { affine.for %j = 0 to %n { affine.for %l = 0 to %k {
    %x = affine.load %a[%i, %l] : memref<?x?xi32>
    %y = affine.load %c[%i, %j] : memref<?x?xi32>
    %z = arith.addi %x, %y : i32
    affine.store %z, %c[%i, %j] : memref<?x?xi32>
  } } }"""
STORE = "affine.store %z, %c[%i, %j] : memref<?x?xi32>"


@pytest.mark.parametrize(
    "wrong_where",
    [
        "d0 - 48 >= 0",
        "d0 - 16 >= 0, d1 - 16 >= 0, d2 - 16 >= 0",
        "d0 floordiv 32 - 2 >= 0",
        "s0 - 24 == 0",
    ],
    ids=["one size", "all at once", "third tile", "exactly at"],
)
def test_sizes_exceed_the_constants_of_the_new_version(wrong_where):
    skipping = f"affine.if affine_set<(d0, d1, d2)[s0] : ({wrong_where})>(%i, %j, %l)[%n] {{}} else {{ {STORE} }}"
    assert compared(MATMUL, STORE, skipping, MATRICES).verdict == "difference"


def test_a_size_that_is_also_in_a_lower_bound_is_made_large():
    body = """affine.for %i = 0 to %n { affine.for %j = affine_map<(d0)[s0] -> (s0 - d0)>(%i)[%n] to %n {
      func.call @tick(%j) : (index) -> () } }"""
    capped = "%i = 0 to min affine_map<()[s0] -> (s0, 48)>()[%n]"
    assert compared(body, "%i = 0 to %n", capped, "%n: index").verdict == "difference"


def test_the_report_gives_the_largest_sizes_tried():
    report = compared(
        MATMUL, "0 to %m", "0 to min affine_map<()[s0] -> (s0, s0 + 20)>()[%m]", MATRICES, runs=24
    )
    assert report.verdict == "no difference"
    assert report.largest_size > 60
    assert report.largest_together > 20
    assert f"sizes up to {report.largest_size} one at a time, and" in str(report)


def test_a_constant_that_no_size_reached_is_inconclusive():
    capped = "0 to min affine_map<()[s0] -> (s0, 4000)>()[%m]"
    report = compared(MATMUL, "0 to %m", capped, MATRICES, fuel=20_000)
    assert "uses 4000 as a size, and no run had a larger" in report.inconclusive


SHIFT = """affine.for %i = 0 to 3 { %x = affine.load %a[%i] : memref<4xi32>
  affine.store %x, %b[%i] : memref<4xi32> }"""
PARALLEL = ("affine.for %i = 0 to 3", "affine.parallel (%i) = (0) to (3)")
TWO = "%a: memref<4xi32>, %b: memref<4xi32>"


def test_a_difference_under_overlap_is_a_note_unless_alias_is_may():
    report = compared(SHIFT, *PARALLEL, TWO)
    assert report.verdict == "no difference"
    assert re.search(r"%b starting \d elements? \w+ %a.*has a race", report.notes[0])
    assert compared(SHIFT, *PARALLEL, TWO, alias="may").verdict == "difference"


def test_noalias_arguments_never_overlap_but_others_may_be_a_global():
    marked = TWO.replace(">", "> {llvm.noalias}")
    assert compared(SHIFT, *PARALLEL, marked, alias="may").verdict == "no difference"
    body = "%b = memref.get_global @shared : memref<4xi32>\n" + SHIFT
    report = compared(body, *PARALLEL, "%a: memref<4xi32>", alias="may")
    assert "@shared" in report.difference.arguments


def test_the_alias_flag_sets_the_exit_status(tmp_path):
    files = [tmp_path / "before.mlir", tmp_path / "after.mlir"]
    for file, body in zip(files, (SHIFT, SHIFT.replace(*PARALLEL)), strict=True):
        file.write_text(function(body, TWO))
    assert [main([*map(str, files), *flags]) for flags in ([], ["--alias=may"])] == [0, 1]


def test_a_race_in_the_original_discards_the_run():
    racing = SHIFT.replace(*PARALLEL).replace("%b[%i]", "%b[0]")
    report = compared(racing, "%b[0]", "%b[1]", TWO)
    assert (report.compared, report.verdict) == (0, "inconclusive")
    assert re.search(
        r"iteration \(0\) writes %.\[0\], and iteration \(1\) writes it", report.inconclusive
    )


def test_memory_private_to_an_iteration_has_no_race():
    body = "affine.for %i = 0 to 3 { %t = memref.alloca() : memref<index>\naffine.store %i, %t[] : memref<index> }"
    assert compared(body, *PARALLEL).verdict == "no difference"


def test_effects_in_a_parallel_loop_have_no_order():
    body = "affine.for %i = 0 to 3 { func.call @tick(%i) : (index) -> () }"
    assert compared(body, *PARALLEL).verdict == "difference"
    mirrored = "%j = affine.apply affine_map<(d0) -> (2 - d0)>(%i)\nfunc.call @tick(%j)"
    assert (
        compared(body.replace(*PARALLEL), "func.call @tick(%i)", mirrored).verdict == "inconclusive"
    )


@pytest.mark.parametrize(
    ("body", "old", "new", "signature", "observation"),
    [
        (
            "%r = memref.alloc() : memref<4xi32>",
            "alloc",
            "alloca",
            ("", "memref<4xi32>"),
            "after it was freed",
        ),
        (
            "%t = memref.alloc() : memref<i8>\nmemref.dealloc %t : memref<i8>",
            "alloc(",
            "alloca(",
            (),
            "stack memory is freed",
        ),
        (
            "%r = arith.divsi %x, %y : i32",
            "%y :",
            "%y {isExact} :",
            ("%x: i32, %y: i32", "i32"),
            "now poison",
        ),
        (
            "%r = arith.shli %x, %y : i8",
            "%y :",
            "%y overflow<nuw> :",
            ("%x: i8, %y: i8", "i8"),
            "now poison",
        ),
        ("%r = arith.constant 0x7FC00001 : f32", "001", "002", ("", "f32"), "was 0x7FC00001"),
        (
            "%s = arith.addf %x, %y : f32\n%r = arith.addf %s, %z : f32",
            "%x, %y : f32\n%r = arith.addf %s, %z",
            "%z, %y : f32\n%r = arith.addf %s, %x",
            ("%x: f32, %y: f32, %z: f32", "f32"),
            r"was \d\.\d+",
        ),
        (
            "%r = arith.subi %x, %y : vector<2xi8>",
            "%x, %y",
            "%y, %x",
            ("%x: vector<2xi8>, %y: vector<2xi8>", "vector<2xi8>"),
            r"was \[-?\d+, ",
        ),
        (
            "%g = memref.get_global @shared : memref<4xi32>\n//%r = affine.load %g[0] : memref<4xi32>\nfunc.call @tick(%c0) : (index) -> ()\n%r = affine.load %g[0] : memref<4xi32>",
            "//%r = affine.load %g[0] : memref<4xi32>\nfunc.call @tick(%c0) : (index) -> ()\n",
            "%r = affine.load %g[0] : memref<4xi32>\nfunc.call @tick(%c0) : (index) -> ()\n//",
            ("", "i32"),
            "is now 1",
        ),
    ],
    ids=[
        "returned stack",
        "freed stack",
        "exact",
        "nuw",
        "payload",
        "reordered sum",
        "lanes",
        "global after call",
    ],
)
def test_different_programs_are_reported_as_different(body, old, new, signature, observation):
    assert re.search(observation, compared(body, old, new, *signature).difference.observation)


SUM = "%s = arith.addf %x, %y FLAGS : f32\n%r = arith.addf %s, %z FLAGS : f32"
TENSORS = ("%x: tensor<512x512xi8>, %y: tensor<512x512xi8>", "tensor<512x512xi8>")


@pytest.mark.parametrize(
    ("body", "old", "new", "signature", "verdict"),
    [
        (
            "%r = arith.addi %x, %y : vector<2xi8>",
            "%x, %y",
            "%y, %x",
            ("%x: vector<2xi8>, %y: vector<2xi8>", "vector<2xi8>"),
            "no difference",
        ),
        (
            "%r = arith.addi %x, %y : tensor<512x512xi8>",
            "%x, %y",
            "%y, %x",
            TENSORS,
            "inconclusive",
        ),
        (
            "%t = arith.constant 2.0 : f32\n%r = arith.mulf %x, %t : f32",
            "mulf %x, %t",
            "addf %x, %x",
            ("%x: f32", "f32"),
            "no difference",
        ),
        (
            SUM.replace("FLAGS", "fastmath<reassoc>"),
            "%x, %y fastmath<reassoc> : f32\n%r = arith.addf %s, %z",
            "%z, %y : f32\n%r = arith.addf %s, %x",
            ("%x: f32, %y: f32, %z: f32", "f32"),
            "no difference",
        ),
        (
            "%t = memref.alloca() : memref<i8>\n%r = memref.load %t[] : memref<i8>",
            "memref.load %t[] : memref<i8>",
            "ub.poison : i8",
            ("", "i8"),
            "inconclusive",
        ),
        (
            '"my.region"() ({ %t = arith.addi %c0, %c1 : index\n"my.end"(%t) : (index) -> () }) : () -> ()',
            "%c0, %c1",
            "%c1, %c0",
            (),
            "inconclusive",
        ),
        (
            "%t = memref.alloc() : memref<8xi8>\n%v = memref.view %t[%c0][] : memref<8xi8> to memref<2xi32>",
            "8xi8",
            "9xi8",
            (),
            "inconclusive",
        ),
        (
            "%q, %r = affine.delinearize_index %x into (1, 8) : index, index",
            "%q, %r = affine.delinearize_index %x into (1, 8) : index, index",
            "%r = arith.addi %x, %c0 : index",
            ("%x: index", "index"),
            "no difference",
        ),
    ],
    ids=[
        "commuted vector",
        "commuted tensor",
        "fold",
        "fastmath",
        "unwritten",
        "region",
        "view",
        "outer bound",
    ],
)
def test_equivalent_programs_are_not_reported_as_different(body, old, new, signature, verdict):
    assert compared(body, old, new, *signature, runs=30).verdict == verdict


def test_a_fault_next_to_an_unknown_op_is_still_reported():
    body = "%r = arith.addi %x, %y : tensor<512x512xi8>\nfunc.call @tick(%c0) : (index) -> ()"
    assert compared(body, "@tick(%c0)", "@tick(%c1)", *TENSORS).verdict == "difference"


def test_an_op_is_run_through_its_model():
    example = {}
    exec("\n".join(blocks(ROOT / "docs/extending.md", "python")[:3]), example)
    source, ctx = example["source"], example["ctx"]
    assert check(source, example["module"], ctx=ctx).verdict == "no difference"
    assert check(source, source.replace("times = 8", "times = 7"), ctx=ctx).verdict == "difference"


@needs_mlir
@pytest.mark.parametrize("type", ["f32", "f64"])
def test_ieee_arithmetic_matches_native_execution(type):
    bits = type.replace("f", "i")
    infinity = "0x7F800000" if type == "f32" else "0x7FF0000000000000"
    numbers = ["0.0", "-0.0", "0.1", "-2.7", "3.0e38", infinity]
    lines = [f"%x{n} = arith.constant {number} : {type}" for n, number in enumerate(numbers)]
    ops = ["addf", "subf", "mulf", "divf", "maximumf", "minimumf"]
    tests = ["oeq", "olt", "une", "uge", "ord", "uno"]
    for a in range(len(numbers)):
        for b in range(len(numbers)):
            for op, test in zip(ops, tests, strict=True):
                n = len(lines)
                # The bits of a NaN are not fixed, so a NaN prints as 0.
                lines.append(f"""%r{n} = arith.{op} %x{a}, %x{b} : {type}
                  %nan{n} = arith.cmpf uno, %r{n}, %r{n} : {type}
                  %s{n} = arith.select %nan{n}, %x0, %r{n} : {type}
                  %i{n} = arith.bitcast %s{n} : {type} to {bits}
                  vector.print %i{n} : {bits}
                  %t{n} = arith.cmpf {test}, %r{n}, %x{b} : {type}
                  %u{n} = arith.extui %t{n} : i1 to i8
                  vector.print %u{n} : i8""")
    text = "\n".join(["func.func @main() {", *lines, "return }"])
    trace = Program(read(text), "exact").run("@main", Inputs((), 0, ieee=True), 10**6).state.trace
    assert [str(event.operands[0]) for event in trace] == run(text)


def test_undef_is_treated_like_uninitialized_memory():
    body = "%u = llvm.mlir.undef : i32\n%r = arith.addi %x, %x : i32"
    signature = ("%x: i32", "i32")
    assert compared(body, "%x, %x", "%x, %u", *signature).verdict == "difference"
    reading = body.replace("%x, %x", "%x, %u")
    assert compared(reading, "%x, %u", "%x, %x", *signature).verdict == "inconclusive"


FORALL = """func.func @f(%m: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  scf.forall (%i) in (4) { memref.store %i, %m[%i] : memref<4xindex> }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) { transform.yield }
}"""


def test_a_forall_is_run_and_a_transform_script_is_ignored():
    assert check(FORALL, passes="forall-to-parallel").verdict == "no difference"
    shorter = apply(read(FORALL.replace("in (4)", "in (3)")), "parallel-to-for")
    assert check(FORALL, shorter).verdict == "difference"
    assert check(FORALL, FORALL.replace("%m[%i]", "%m[%c0]")).verdict == "difference"
