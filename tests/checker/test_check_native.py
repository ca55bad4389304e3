"""Tests `--native`. Compiling is slow, so the functions of many tests share one module."""

import re
from functools import cache
from typing import NamedTuple

import pytest
from loopxform.passes.coalesce import CoalescePass

from harness.ir import read
from harness.mlir import require
from loopxform.check import check
from loopxform.tools.check import main


@pytest.fixture(autouse=True)
def _tools():
    require("bin/mlir-opt", "bin/llc")


class Case(NamedTuple):
    """A function in which `<<old|new>>` marks what differs, and a pattern for its report."""

    signature: str
    body: str
    report: str


PRELUDE = """
memref.global "private" @counter : memref<2xi32> = dense<[5, 6]>
memref.global "private" constant @table : memref<2xi32> = dense<1>
memref.global "private" @local : memref<4xi32, 1>
func.func private @tick(index) -> i32
func.func private @exit(i32)
func.func private @use(memref<4xi32>)
"""
M4, M, MM = "memref<4xi32>", "memref<?xi32>", "memref<?x8xi32>"
STRIDED = "memref<2x3xi32, strided<[?, 2], offset: 5>>"
HALO = "memref<2xi32, strided<[1], offset: 1>>"
VIEW = f"%v = memref.subview %m[1] [2] [1] : {M4} to {HALO}\n"
NEW_VIEW = f"%m = memref.alloc() : {M4}\n{VIEW}"
SUM = """%zero = arith.constant 0.0 : f32
  %last = arith.constant 99999 : index
  %r = scf.for %i = %c0 to %last step %c1 iter_args(%sum = %zero) -> f32 {
    %back = arith.subi %last, %i : index
    %j = arith.subi %back, %c1 : index
    %x = memref.load %m[<<%i|%j>>] : memref<99999xf32>
    %next = arith.addf %sum, %x FLAGS : f32
    scf.yield %next : f32
  }"""
ENDLESS = f"""scf.while : () -> () {{
    %x = memref.load %m[%c0] : {M4}
    %y = arith.muli %x, %x : i32
    memref.store %y, %m[%c0] : {M4}
    %goes_on = arith.cmpi ne, %y, %big : i32
    scf.condition(%goes_on)
  }} do {{ scf.yield }}"""
SAME, UNDEFINED = "no difference found", "the new version has undefined behaviour: "

CASES = {
    "last_partial_tile": Case(
        f"(%m: {M}, %n: index)",
        f"""%c96 = arith.constant 96 : index
        %whole = affine.apply affine_map<()[n] -> (n floordiv 96 * 96)>()[%n]
        %is_large = arith.cmpi sgt, %n, %c96 : index
        %end = arith.select %is_large, %whole, %n : index
        scf.for %i = %c0 to <<%n|%end>> step %c1 {{ memref.store %big, %m[%i] : {M} }}""",
        r"%n = 97\n  %m\[96\] was 1000, and is now",
    ),
    "narrow_result": Case(
        "() -> i24", "%r = arith.constant <<-2|3>> : i24", "result 0 was -2, and is now 3"
    ),
    "vector_result": Case(
        "() -> vector<3xf16>",
        "%r = arith.constant dense<[1.0, 2.0, <<0.0|-0.0>>]> : vector<3xf16>",
        r"result 0 was \[1.0, 2.0, 0.0\], and is now \[1.0, 2.0, -0.0\]",
    ),
    "memref_result": Case(
        f"() -> {M4}",
        f"%r = memref.alloc() : {M4}\nmemref.store <<%big|%one>>, %r[%c1] : {M4}",
        r"result 0, element \[1\] was 1000, and is now 1\b",
    ),
    "strided_argument": Case(
        f"(%m: {STRIDED})",
        f"memref.store <<%big|%one>>, %m[%c1, %c1] : {STRIDED}",
        r"%m\[1, 1\] was 1000, and is now 1\b",
    ),
    "global": Case(
        "()",
        """%g = memref.get_global @counter : memref<2xi32>
        %x = memref.load %g[<<%c0|%c1>>] : memref<2xi32>
        memref.store %x, %g[%c1] : memref<2xi32>""",
        r"@counter\[1\] was 5, and is now 6",
    ),
    "order_of_calls": Case(
        "()",
        """func.call @tick(<<%c0|%c1>>) : (index) -> i32
        func.call @tick(<<%c1|%c0>>) : (index) -> i32""",
        r"effect 1 was @tick\(0\), and is now @tick\(1\)",
    ),
    "memory_that_a_call_sees": Case(
        f"(%m: {M4})",
        f"""memref.store <<%big|%one>>, %m[%c1] : {M4}
        func.call @use(%m) : ({M4}) -> ()
        memref.store %one, %m[%c1] : {M4}""",
        r"effect 1 \(@use\(%m\)\) sees different memory: %m, element \[1\] was 1000",
    ),
    "overlap": Case(
        f"(%a: {M4}, %b: {M4}) -> i32",
        f"""<<|%r = memref.load %a[%c0] : {M4}>>
        memref.store %big, %b[%c0] : {M4}
        <<%r = memref.load %a[%c0] : {M4}|>>""",
        f"{SAME}.*differ if arguments overlap.*%b starting at",
    ),
    "index_past_a_row": Case(
        f"(%m: {MM}) -> i32",
        f"%j = arith.constant <<7|8>> : index\n%r = memref.load %m[%c0, %j] : {MM}",
        f"{UNDEFINED}index 8 is out of bounds for a dimension of size 8",
    ),
    "write_to_a_canary": Case(
        f"(%m: {M4})",
        f"{VIEW}%i = arith.constant 3 : index\n<<|memref.store %big, %v[%i] : {HALO}>>",
        f"{UNDEFINED}it writes memory past the end of %m",
    ),
    "write_to_a_guard_page": Case(
        f"(%m: {M4})",
        f"{VIEW}%i = arith.constant -5000 : index\n<<|memref.store %big, %v[%i] : {HALO}>>",
        f"{UNDEFINED}it accesses memory before the start of %m",
    ),
    "write_outside_an_allocation": Case(
        "()",
        f"{NEW_VIEW}%i = arith.constant <<2|3>> : index\nmemref.store %big, %v[%i] : {HALO}",
        f"{UNDEFINED}it writes outside an allocation",
    ),
    "write_to_the_canary_of_an_allocation": Case(
        "()",
        f"""{NEW_VIEW}%yes = arith.constant true
        %w = arith.select %yes, %v, %v : {HALO}
        %i = arith.constant <<2|3>> : index
        memref.store %big, %w[%i] : {HALO}""",
        f"{UNDEFINED}it writes outside an allocation",
    ),
    "write_outside_the_stack": Case(
        "()",
        f"""%m = memref.alloca() : {M4}
        {VIEW}%i = arith.constant <<-1|-2>> : index
        memref.store %big, %v[%i] : {HALO}""",
        f"{UNDEFINED}it writes outside an allocation",
    ),
    "vector_that_ends_outside_the_stack": Case(
        "()",
        f"""%m = memref.alloca() : {M4}
        %x = arith.constant dense<1> : vector<4xi32>
        vector.store %x, %m[<<%c0|%c1>>] : {M4}, vector<4xi32>""",
        f"{UNDEFINED}it writes outside an allocation",
    ),
    "unused_load_past_a_dynamic_extent": Case(
        f"(%m: {M}, %n: index)",
        f"""%scratch = memref.alloca() : {M4}
        scf.for %i = %c0 to %n step %c1 {{
          %next = arith.addi %i, %c1 : index
          %x = memref.load %m[<<%i|%next>>] : {M}
          memref.store %x, %scratch[%c0] : {M4}
          memref.store %big, %m[%i] : {M} }}""",
        rf"{UNDEFINED}index (\d+) is out of bounds for a dimension of size \1",
    ),
    "returned_stack": Case(
        f"() -> {M4}", f"%r = memref.<<alloc|alloca>>() : {M4}", f"{UNDEFINED}it frees, returns"
    ),
    "dead_code_after_exit": Case(
        "()",
        "func.call @exit(%one) : (i32) -> ()\n<<func.call @tick(%c0) : (index) -> i32|>>",
        SAME,
    ),
    "memory_spaces": Case(
        '(%m: memref<4xi32, "far">)',
        """%g = memref.get_global @local : memref<4xi32, 1>
        <<memref.copy %m, %g : memref<4xi32, "far"> to memref<4xi32, 1>|
        %l = memref.alloc() : memref<4xi32, "L1">
        memref.copy %m, %l : memref<4xi32, "far"> to memref<4xi32, "L1">
        memref.copy %l, %g : memref<4xi32, "L1"> to memref<4xi32, 1>
        memref.dealloc %l : memref<4xi32, "L1"> >>""",
        SAME,
    ),
    "math_function_of_what_is_now_a_constant": Case(
        "(%m: memref<f32>) -> f32",
        """%k = arith.constant 0.0371 : f32
        memref.store %k, %m[] : memref<f32>
        %x = memref.load %m[] : memref<f32>
        %r = math.log1p <<%x|%k>> : f32""",
        SAME,
    ),
    "results_that_are_all_infinite": Case(
        "(%m: memref<f32>)",
        """%k = arith.constant <<2.0|3.0>> : f32
        affine.for %t = 0 to 400 {
          %x = affine.load %m[] : memref<f32>
          %y = arith.mulf %x, %k : f32
          affine.store %y, %m[] : memref<f32> }""",
        "inconclusive.*%m was all NaN or infinite",
    ),
    "assertion_that_always_fails": Case(
        "(%n: index) -> i32",
        """%square = arith.muli %n, %n : index
        %rare = arith.constant 1522756 : index
        %holds = arith.cmpi eq, %square, %rare : index
        cf.assert %holds, "no"
        %r = arith.constant <<1|2>> : i32""",
        "inconclusive.*a cf.assert of the original failed in every run",
    ),
    "almost_full_last_tile": Case(
        "(%n: index) -> index",
        """%c96 = arith.constant 96 : index
        scf.for %i = %c0 to %n step %c96 { func.call @tick(%i) : (index) -> i32 }
        %next = arith.addi %n, %c1 : index
        %rest = arith.remsi %next, %c96 : index
        %is_full = arith.cmpi eq, %rest, %c0 : index
        %is_later = arith.cmpi sgt, %n, %c96 : index
        %is_wrong = arith.andi %is_full, %is_later : i1
        %r = arith.select %is_wrong, <<%c0|%c1>>, %c0 : index""",
        "%n = 191",
    ),
    "write_to_a_constant": Case(
        "()",
        """%g = memref.get_global @table : memref<2xi32>
        <<|memref.store %big, %g[%c0] : memref<2xi32> >>""",
        f"{UNDEFINED}it writes to the constant @table",
    ),
    "freed_before_a_call": Case(
        "()",
        f"""%m = memref.alloc() : {M4}
        <<|memref.dealloc %m : {M4}>>
        func.call @use(%m) : ({M4}) -> ()""",
        f"{UNDEFINED}it frees, returns or passes on memory",
    ),
    "division_before_a_call_that_exits": Case(
        "(%n: index) -> index",
        """%zero = arith.subi %n, %n : index
        <<|%r = arith.divui %c1, %zero : index>>
        func.call @tick(%c0) : (index) -> i32
        <<%r = arith.divui %c1, %zero : index|>>""",
        f"effect 1 ending the program\n  {UNDEFINED}arith.divui divides by zero",
    ),
    "assertion": Case(
        "()",
        '%holds = arith.constant <<true|false>>\ncf.assert %holds, "no"',
        "effect 1 was missing, and is now a failing cf.assert",
    ),
    "reordered_sum": Case(
        "(%m: memref<99999xf32>) -> f32", SUM.replace("FLAGS", ""), "result 0 was"
    ),
    "reordered_sum_with_reassoc": Case(
        "(%m: memref<99999xf32>) -> f32", SUM.replace("FLAGS", "fastmath<reassoc>"), SAME
    ),
    "wrong_sum_with_reassoc": Case(
        "(%m: memref<99999xf32>) -> f32",
        SUM.replace("FLAGS", "fastmath<reassoc>").replace("to %last", "to <<%last|%c1>>"),
        "result 0 was",
    ),
    "payload_of_a_nan": Case(
        "() -> f32", "%r = arith.constant <<0x7FC00000|0xFFC00001>> : f32", SAME
    ),
    "halo": Case(
        f"(%m: {M4})",
        f"""{VIEW}%i = arith.constant -1 : index
        <<memref.store %big, %v[%i] : {HALO}|memref.store %big, %m[%c0] : {M4}>>""",
        SAME,
    ),
    "original_wraps_into_the_next_row": Case(
        f"(%m: {MM}, %n: index)",
        f"""<<scf.for %i = %c0 to %n step %c1 {{ scf.for %j|scf.for %j = %c0 to %n step %c1 {{ scf.for %i>>
          = %c0 to %n step %c1 {{
            %x = arith.index_cast %i : index to i32
            memref.store %x, %m[%i, %j] : {MM} }} }}""",
        f"{SAME}.*one size was not raised above 8",
    ),
    "subview_hoisted_out_of_an_empty_loop": Case(
        f"(%m: {M4})",
        f"""%far = arith.index_cast %big : i32 to index
        <<scf.for %i = %c0 to %c0 step %c1 {{|>>
        %v = memref.subview %m[%far] [1] [1] : {M4} to memref<1xi32, strided<[1], offset: ?>>
        <<|scf.for %i = %c0 to %c0 step %c1 {{>>
          memref.store %big, %v[%c0] : memref<1xi32, strided<[1], offset: ?>> }}
        scf.for %i = %c0 to %c1 step %c1 {{ memref.store %big, %m[%i] : {M4} }}""",
        SAME,
    ),
    "time_tiles_of_a_skewed_static_loop": Case(
        "(%m: memref<50000xi32>, %n: index)",
        """<<affine.for %t = 0 to %n { affine.for %i = 0 to 50000 {|
        affine.for %tile = 0 to %n step 16 {
        affine.for %t = affine_map<(t) -> (t)>(%tile) to min affine_map<(t)[n] -> (t + 16, n)>(%tile)[%n] {
        affine.for %j = affine_map<(t) -> (t + 9)>(%t) to affine_map<(t) -> (t + 50009)>(%t) {
          %i = affine.apply affine_map<(j, t) -> (j - t - 9)>(%j, %t)>>
          %x = affine.load %m[%i] : memref<50000xi32>
          %y = arith.addi %x, %one : i32
          affine.store %y, %m[%i] : memref<50000xi32> } } <<|}>>""",
        SAME,
    ),
    "uninitialized_stack": Case(
        "() -> i32",
        f"%m = memref.<<alloca|alloc>>() : {M4}\n%r = memref.load %m[%c1] : {M4}",
        SAME,
    ),
    "now_initialized": Case(
        "() -> i32",
        f"""%m = memref.alloc() : {M4}
        <<|memref.store %one, %m[%c1] : {M4}>>
        %r = memref.load %m[%c1] : {M4}""",
        "inconclusive.*memory that was never written",
    ),
    "no_longer_initialized": Case(
        "() -> i32",
        f"""%m = memref.alloca() : {M4}
        <<memref.store %one, %m[%c1] : {M4}|>>
        %r = memref.load %m[%c1] : {M4}""",
        "result 0 was 1, and is now",
    ),
    "poison_refined": Case(
        "() -> i32",
        "%r = <<arith.shli %one, %big|arith.constant 77>> : i32",
        "inconclusive.*arith.shli gave an unspecified result",
    ),
    "index_outside_a_disjoint_basis": Case(
        "() -> index",
        """%c9 = arith.index_cast %big : i32 to index
        %r = <<affine.linearize_index disjoint [%c1, %c9] by (8)|arith.constant 0>> : index""",
        "inconclusive.*an affine op gave an unspecified result",
    ),
    "index_outside_the_whole_basis": Case(
        "() -> index",
        """%far = arith.index_cast %big : i32 to index
        <<%r, %s = affine.delinearize_index %far into (2, 8) : index, index|
        %r = arith.constant 0 : index>>""",
        "inconclusive.*an affine op gave an unspecified result",
    ),
    "race_in_the_original": Case(
        f"(%m: {M4})",
        f"""affine.parallel (%i) = (0) to (<<3|2>>) {{
          %x = arith.index_cast %i : index to i32
          memref.store %x, %m[%c0] : {M4} }}""",
        "inconclusive.*may have a race",
    ),
    "original_crashes": Case(
        f"(%m: {M4})",
        f"{VIEW}%i = arith.constant 0x100000000000000 : index\nmemref.store %big, %v[%i] : {HALO}",
        "inconclusive.*the original has undefined behaviour: it crashes with SIG",
    ),
    "original_needs_too_much_memory": Case(
        "()",
        """%m = memref.alloc() : memref<4000000000xi32>
        %x = memref.load %m[%c1] : memref<4000000000xi32>
        vector.print %x : i32""",
        "inconclusive.*the original needs more than 2 GiB of memory",
    ),
    "new_version_hangs": Case(
        f"(%m: {M4})",
        f"<<|{ENDLESS}>>",
        "inconclusive.*the new version was stopped, as it needs more than",
    ),
}


def versions(cases):
    functions = (
        f"""func.func private @{name}{case.signature} {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %one = arith.constant 1 : i32
          %big = arith.constant 1000 : i32
          {case.body}
          return {"".join(f"%r : {x}" for x in case.signature.split(") -> ")[1:])}
        }}"""
        for name, case in cases.items()
    )
    text = PRELUDE + "\n".join(functions)
    return [re.sub(r"(?s)<<(.*?)\|(.*?)>>(?!>)", side, text) for side in (r"\1", r"\2")]


def test_the_interpreter_too_counts_the_bound_of_a_loop_with_a_large_step_as_a_size():
    before, _ = versions({"f": CASES["almost_full_last_tile"]})
    assert check(before, before, runs=20).functions[0].largest_size > 96


@cache
def reports():
    return {x.name: x for x in check(*versions(CASES), native=True, runs=10).functions}


@pytest.mark.parametrize("name", CASES)
def test_the_report_of_each_change(name):
    assert re.search(CASES[name].report, str(reports()[f"@{name}"]), re.DOTALL), reports()[
        f"@{name}"
    ]


def test_a_function_that_cannot_be_run_gets_a_cause_and_the_others_a_verdict():
    text = """
    func.func @unknown() { "my.region"() ({ "my.end"() : () -> () }) : () -> ()
      return }
    func.func @hangs(%m: memref<4xi32>) {
      %c0 = arith.constant 0 : index
      %big = arith.constant 1000 : i32
      ENDLESS
      return }
    func.func @tensors(%t: tensor<?xi8>, %i: index, %x: i8) -> tensor<?xi8> {
      %r = tensor.insert %x into %t[%i] : tensor<?xi8>
      return %r : tensor<?xi8> }""".replace("ENDLESS", ENDLESS)
    unknown, hangs, tensors = check(text, text, native=True, runs=1, timeout=0.1).functions
    assert "the original cannot be run natively: MLIR cannot compile it" in unknown.inconclusive
    assert "the original needs more than 0.1 s; try a larger --timeout" in hangs.inconclusive
    assert (tensors.verdict, tensors.compared > 0) == ("no difference", True)


class DropLastRow(CoalescePass):
    name = "drop-last-row"

    def apply(self, ctx, op):
        op.body.block.ops.first.detach()
        read(PRODUCT.replace("to 128", "to 127", 1)).body.move_blocks(op.body)
        op.body.erase_block(0)


PRODUCT = """
func.func @f(%A: memref<128x128xf32>, %B: memref<128x128xf32>, %C: memref<128x128xf32>) {
  affine.for %i = 0 to 128 { affine.for %j = 0 to 128 { affine.for %k = 0 to 128 {
    %a = affine.load %A[%i, %k] : memref<128x128xf32>
    %b = affine.load %B[%k, %j] : memref<128x128xf32>
    %c = affine.load %C[%i, %j] : memref<128x128xf32>
    %m = arith.mulf %a, %b : f32
    %s = arith.addf %c, %m : f32
    affine.store %s, %C[%i, %j] : memref<128x128xf32> } } }
  return
}"""


def test_a_fault_in_a_large_product_is_blamed_on_the_first_pass_that_has_it():
    passes = [DropLastRow(), CoalescePass()]
    found = check(PRODUCT, passes=passes, native=True, runs=1).functions[0].difference
    assert (found.first_pass, found.observation[:14]) == ("drop-last-row", "%C[127, 0] was")


def test_a_negative_subscript_that_llvm_can_see_reads_the_halo():
    view = "memref<4x1xf32, strided<[3, 1], offset: 1>>"
    before, after = (
        f"""func.func @f(%m: memref<4x3xf32>, %n: index) -> f32 {{
          %c3 = arith.constant 3 : index
          %i = arith.andi %n, %c3 : index
          %v = memref.subview %m[0, 1] [4, 1] [1, 1] : memref<4x3xf32> to {view}
          %j = arith.constant {index} : index
          %x = memref.load {memref}[%i, %j] : {type}
          return %x : f32 }}"""
        for index, memref, type in ((-1, "%v", view), (0, "%m", "memref<4x3xf32>"))
    )
    report = check(before, after, native=True, runs=10)
    assert report.verdict == "no difference", str(report)


def test_with_noalias_the_arguments_never_overlap(tmp_path, capsys):
    files = [tmp_path / name for name in ("before.mlir", "after.mlir")]
    for file, text in zip(files, versions({"f": CASES["overlap"]}), strict=True):
        file.write_text(text)
    assert main([*map(str, files), "--native", "--noalias", "--alias=may", "--runs=4"]) == 0
    assert "native runs cannot see data races" in capsys.readouterr().out


def test_without_the_tools_one_error_names_the_packages(tmp_path, capsys, monkeypatch):
    (file := tmp_path / "f.mlir").write_text(PRODUCT)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main([str(file), "-p", "cse", "--native"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("loopxform-check: error: cannot find mlir-opt-22")
    assert "mlir-22-tools, llvm-22" in line


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf")])
def test_the_timeout_must_be_a_positive_number(timeout):
    with pytest.raises(ValueError, match="timeout must be positive"):
        check(PRODUCT, PRODUCT, native=True, timeout=timeout)
