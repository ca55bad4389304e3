"""Tests the checker's semantics against MLIR's, the faults it must find, and its verdicts."""

import re
from itertools import product

import pytest
from hypothesis import given

from generators import PRINTERS
from generators.nests import nests
from generators.slots import regions
from harness.cases import CASES, expected
from harness.ir import ROOT, SEARCH, apply, context, read
from harness.mlir import mlir_opt, needs_mlir, run, run_exactly
from loopxform.check import check
from loopxform.check.generating.inputs import Inputs
from loopxform.check.running.program import Program
from loopxform.native import ToolFailed
from loopxform.syntax import parse_module, print_module
from loopxform.tools.check import main

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)


def parse(text):
    return parse_module(context(), text)


def printed(module):
    result = Program(module, "exact").run("@main", Inputs((), 0, ieee=True), 10**7)
    assert result.is_complete, repr(result.stop)
    return [str(event.operands[0]) for event in result.state.trace if event.name == "@printI64"]


@each_case
def test_the_checker_computes_what_the_cases_expect(case):
    assert printed(read(case.read_text())) == expected(case)


@needs_mlir
@given(text=nests | regions)
def test_the_checker_computes_what_mlir_runner_does(text):
    native = run_exactly(text)
    assert printed(read(text)) == native
    lowered = apply(read(text), "coalesce{imperfect=true},affine-to-scf,scf-to-cf{overflow=exact}")
    assert printed(lowered) == native


@needs_mlir
def test_every_integer_op_on_every_defined_pair_of_i3():
    names = "addi subi muli andi ori xori minsi minui maxsi maxui shli shrsi shrui"
    divisions = "divsi divui remsi remui ceildivsi ceildivui floordivsi"
    ops = [f"{name} %a, %b : i3" for name in f"{names} {divisions}".split()]
    ops += [f"cmpi {p}, %a, %b : i3" for p in "eq ne slt sle sgt sge ult ule ugt uge".split()]  # noqa: SIM905
    ops += [f"{name}_extended %a, %b : i3" for name in ("mulsi", "mului")]
    functions, calls = [], []
    for number, op in enumerate(ops):
        results, type = ("%low, %r" if "extended" in op else "%r"), ("i1" if "cmpi" in op else "i3")
        functions.append(f"""func.func @f{number}(%a: i3, %b: i3) {{
          {results} = arith.{op}
          %w = arith.extui %r : {type} to i64
          func.call @printI64(%w) : (i64) -> ()
          func.call @printNewline() : () -> ()
          return }}""")
        for a, b in product(range(-4, 4), repeat=2):
            divides = op.split()[0] in divisions.split()
            if not (divides and (b == 0 or (a, b) == (-4, -1))) and not (
                op[:2] == "sh" and b not in range(3)
            ):
                calls.append(f"func.call @f{number}(%c{a}, %c{b}) : (i3, i3) -> ()")
    constants = [f"%c{n} = arith.constant {n} : i3" for n in range(-4, 4)]
    text = "\n".join([PRINTERS, *functions, "func.func @main() {", *constants, *calls, "return }"])
    assert printed(read(text)) == run(text)


@needs_mlir
def test_views_alias_as_they_do_natively():
    text = (
        PRINTERS
        + """
    memref.global @g : memref<2x3x4xi64> = dense<7>
    func.func @main() {
      %m = memref.get_global @g : memref<2x3x4xi64>
      %flat = memref.collapse_shape %m [[0, 1, 2]] : memref<2x3x4xi64> into memref<24xi64>
      %wide = memref.expand_shape %flat [[0, 1]] output_shape [4, 6] : memref<24xi64> into memref<4x6xi64>
      %part = memref.subview %wide[1, 1] [1, 3] [1, 2] : memref<4x6xi64> to memref<3xi64, strided<[2], offset: 7>>
      %tail = memref.reinterpret_cast %m to offset: [20], sizes: [3], strides: [1] : memref<2x3x4xi64> to memref<3xi64, strided<[1], offset: 20>>
      affine.for %i = 0 to 3 {
        %x = arith.index_cast %i : index to i64
        affine.store %x, %part[%i] : memref<3xi64, strided<[2], offset: 7>>
      }
      memref.copy %part, %tail : memref<3xi64, strided<[2], offset: 7>> to memref<3xi64, strided<[1], offset: 20>>
      %v = affine.vector_load %wide[1, 1] : memref<4x6xi64>, vector<3xi64>
      affine.vector_store %v, %flat[1] : memref<24xi64>, vector<3xi64>
      affine.for %i = 0 to 24 {
        %x = affine.load %m[%i floordiv 12, (%i floordiv 4) mod 3, %i mod 4] : memref<2x3x4xi64>
        func.call @printI64(%x) : (i64) -> ()
        func.call @printNewline() : () -> ()
      }
      return
    }"""
    )
    assert printed(read(text)) == run(mlir_opt(text, "--expand-strided-metadata"))


def without_main(text):
    return text[: text.index("func.func @main")]


@needs_mlir
@pytest.mark.parametrize("case", [x for x in CASES if "coalesce" in x.name], ids=lambda x: x.stem)
def test_the_checker_flags_what_mlir_coalesces_wrongly(case):
    text = case.read_text()
    try:
        merged = mlir_opt(text, "--affine-loop-coalescing")
        is_wrong = "// WRAPS" not in text and run(merged) != expected(case)
    except ToolFailed:
        # MLIR crashed, or its output did: there is no wrong value to find.
        is_wrong = False
    if is_wrong:
        assert check(text, merged, fuel=100_000).verdict == "difference"
        if "@kernel" in text:
            kernel = without_main(text)
            merged = mlir_opt(kernel, "--affine-loop-coalescing")
            assert check(kernel, merged, fuel=100_000).verdict == "difference"
    else:
        assert check(text, passes="coalesce", runs=5, fuel=20_000).verdict != "difference"


@each_case
def test_our_passes_make_no_difference(case):
    passes = "remove-dead-successor-inputs,coalesce{imperfect=true},normalize-loops,affine-to-scf,scf-to-cf"
    runs = 30 if SEARCH else 8
    assert check(case.read_text(), passes=passes, runs=runs, fuel=50_000).verdict != "difference"


def test_the_first_wrong_pass_is_blamed_with_small_arguments():
    text = without_main(
        (ROOT / "tests/cases/lower-affine-operand-order-and-negative-mod.mlir").read_text()
    )
    (function,) = check(text, passes="cse,lower-affine,dce").functions
    assert function.difference.first_pass == "lower-affine"
    assert function.difference.arguments in ("%d = 0, %s = -1", "%d = -1, %s = 0")


def kernel(body, arguments=""):
    return f"""
    func.func private @out(index)
    func.func @f(%n: index, %m: memref<?xindex>{arguments}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      {body}
      return
    }}"""


STORE = "scf.for %i = %c0 to %n step %c1 { memref.store %i, %m[%i] : memref<?xindex> }"
MARK = "%mark = arith.constant 99 : index\nmemref.store %mark, %m[%c0] : memref<?xindex>\n"
CALL = "func.call @out({}) : (index) -> ()\n"
FOREVER = "%t = arith.constant true\nscf.while : () -> () { scf.condition(%t) } do { scf.yield }"
WRAPPING = "scf.for %i = %a to %b step %s : i8 { func.call @out(%n) : (index) -> () }"
I8 = ", %a: i8, %b: i8, %s: i8"


@pytest.mark.parametrize(
    ("before", "after", "observation"),
    [
        (STORE, STORE.replace("store %i", "store %c0"), r"%m\[1\] was 1, and is now 0"),
        (
            CALL.format("%c0") + CALL.format("%c1"),
            CALL.format("%c1") + CALL.format("%c0"),
            r"effect 1 was @out\(0\), and is now @out\(1\)",
        ),
        ('"my.op"(%n) : (index) -> ()', "", r"effect 1 was my.op\(0\), and is now missing"),
        (
            MARK + '"my.op"(%m) : (memref<?xindex>) -> ()',
            '"my.op"(%m) : (memref<?xindex>) -> ()' + MARK,
            r"effect 1 \(my.op\(%m\)\) sees different memory: %m\[0\] was 99",
        ),
        ("", "%q = arith.divsi %c1, %n : index", "behaviour: division by zero"),
        (
            CALL.format("%n"),
            "%p = ub.poison : index\n" + CALL.format("%p"),
            r"is now @out\(poison\)",
        ),
        ("", FOREVER, "never ends"),
        ("", "affine.for %i = 0 to 4 { affine.for %j = 0 to %i {} }", "invalid IR"),
        (
            "",
            """%a = memref.alloc() : memref<index>
            %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%old = %a) -> (memref<index>) {
              %v = memref.load %old[] : memref<index>
              %new = memref.alloca() : memref<index>
              scf.yield %new : memref<index>
            }""",
            "after it was freed",
        ),
    ],
    ids=[
        "memory",
        "order",
        "dropped",
        "seen by an effect",
        "undefined",
        "poison",
        "endless",
        "invalid",
        "stack",
    ],
)
def test_each_kind_of_difference_is_described(before, after, observation):
    (function,) = check(kernel(before), kernel(after)).functions
    assert re.search(observation, function.difference.observation)


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        (
            '%x = memref.load %d[] : memref<i8>\n%y = arith.extsi %x : i8 to i32\n"my.op"(%y) : (i32) -> ()',
            "extsi",
            "extui",
        ),
        (
            "affine.for %i = 0 to min affine_map<()[s0] -> (s0)>()[%n] { func.call @out(%i) : (index) -> () }",
            "(s0)",
            "(s0, 100)",
        ),
        (
            "affine.for %i = 0 to %n { %x = memref.load %m[%i] : memref<?xindex> }",
            "%m[%i]",
            "%m[%n]",
        ),
        (
            "%a = memref.alloc() : memref<i8>\nmemref.dealloc %a : memref<i8> //",
            "//",
            "\nmemref.dealloc %a : memref<i8>",
        ),
    ],
    ids=["sign of data", "past a tile", "one past the end", "double free"],
)
def test_faults_that_need_unusual_arguments_are_found(body, old, new):
    before, after = (kernel(x, ", %d: memref<i8>") for x in (body, body.replace(old, new)))
    assert check(before, after).verdict == "difference"


def test_loops_in_a_callee_count_towards_coverage():
    caller = "func.func @f() { func.call @g() : () -> () return }"
    callee = "func.func private @g() { affine.for %i = 0 to 0 {} return }"
    assert "no innermost loop body ran" in str(check(caller + callee, "func.func @f() { return }"))


def test_lowering_an_unknown_op_is_inconclusive():
    opaque = '"my.fill"(%m) ({ "my.end"() : () -> () }) : (memref<?xindex>) -> ()'
    assert "they involve my.fill" in str(check(kernel(opaque), kernel(STORE)))


def test_poison_may_become_anything():
    before = kernel("%p = ub.poison : index\n%q = arith.addi %p, %n : index\n" + CALL.format("%q"))
    assert check(before, kernel(CALL.format("%n"))).verdict == "no difference"


def test_the_overflow_option_decides_which_loops_may_wrap():
    text, plain = kernel(WRAPPING, I8), "for-to-while{overflow=undefined}"
    assert check(text, passes="for-to-while").verdict == "no difference"
    assert check(text, passes=plain).verdict == "difference"
    (function,) = check(text, passes=plain, overflow="undefined").functions
    assert (function.verdict, function.discarded > 0) == ("no difference", True)


def test_dynamic_shapes_grow_to_fit_and_large_ones_cost_nothing():
    text = kernel(
        """%size = memref.dim %m, %c0 : memref<?xindex>
        affine.for %i = 0 to %size { affine.store %n, %far[%i + 100, 999999999] : memref<?x1000000000xindex> }""",
        ", %far: memref<?x1000000000xindex>",
    )
    (function,) = check(text, passes="affine-to-scf", runs=20).functions
    assert (function.verdict, function.compared) == ("no difference", 20)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (
            "%q = arith.divsi %n, %c0 : index",
            "the original has undefined behaviour: division by zero",
        ),
        (FOREVER, "no run completed: a run needs more than 1000 ops"),
        ("affine.for %i = 0 to 3 { affine.for %j = 0 to 0 {} }", "no innermost loop body ran"),
        (
            '"my.launch"() ({ affine.for %i = 0 to 3 {} "my.end"() : () -> () }) : () -> ()',
            "my.launch, which contains control flow",
        ),
    ],
    ids=["undefined", "fuel", "loops", "region"],
)
def test_too_little_coverage_is_inconclusive(body, reason):
    report = check(kernel(body), passes="coalesce", fuel=1000)
    assert report.verdict == "inconclusive"
    assert reason in str(report)


def test_recursive_functions_and_top_level_ops_are_run():
    text = """
    func.func @sum(%n: i32) -> i32 {
      %c1 = arith.constant 1 : i32
      %more = arith.cmpi sgt, %n, %c1 : i32
      %r = scf.if %more -> i32 {
        %less = arith.subi %n, %c1 : i32
        %rest = func.call @sum(%less) : (i32) -> i32
        %s = arith.addi %rest, %n : i32
        scf.yield %s : i32
      } else { scf.yield %c1 : i32 }
      return %r : i32
    }
    %c4 = arith.constant 4 : i32
    %total = func.call @sum(%c4) : (i32) -> i32
    vector.print %total : i32"""
    report = check(text, text.replace("%rest, %n", "%rest, %c1"), runs=3)
    assert "effect 1 was vector.print(10), and is now vector.print(4)" in str(report)


def test_check_does_not_change_its_arguments():
    module = parse((ROOT / "examples/scale.mlir").read_text())
    before = print_module(module)
    assert check(module, passes="coalesce", runs=2).verdict == "no difference"
    assert print_module(module) == before


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["a.mlir", "-p", "for-to-while"], 0, "@f: no difference found (200 runs compared"),
        (["a.mlir", "b.mlir"], 1, "@f: difference"),
        (["a.mlir", "-p", "nonesuch"], 2, "unknown pass 'nonesuch'"),
        (["a.mlir", "-p", "nonesuch", "-p", "cse"], 2, "unknown pass 'nonesuch'"),
        (["mod.mlir", "-p", "lower-affine", "-p", "affine-to-scf"], 1, "after lower-affine"),
        (["mod.mlir", "-p", "affine-to-scf", "-p", "lower-affine", "--runs=20"], 0, "no diff"),
        (["mod.mlir", "--lower-affine", "-p", "lower-affine", "--r=20"], 0, "no diff"),
        (["mod.mlir", "-cse", "-p", "lower-affine", "--lower-affine"], 1, "after lower-affine"),
        (["a.mlir", "--al", "--pass-pipeline=builtin.module(cse)", "--runs=5"], 0, "no diff"),
        (["a.mlir", "absent.mlir"], 2, "absent.mlir: No such file"),
        (["a.mlir", "a.mlir", "--runs", "0"], 2, "must be positive"),
        (["empty.mlir", "-p", "coalesce"], 3, "there is no function to run"),
    ],
)
def test_exit_status(arguments, status, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mod = kernel("%r = affine.apply affine_map<(d0) -> (d0 mod 8)>(%n)\n" + CALL.format("%r"))
    files = {"a": "\ufeff" + kernel(STORE), "b": kernel(""), "empty": "", "mod": mod}
    for name, text in files.items():
        (tmp_path / f"{name}.mlir").write_text(text, newline="\r\n")
    assert main(arguments) == status
    assert message in "".join(capsys.readouterr())


def test_the_command_says_when_a_pass_did_nothing(capsys):
    arguments = [str(ROOT / "examples/transpose.mlir"), "--affine-parallelize", "--runs=3"]
    assert main(arguments) == 0
    output, errors = capsys.readouterr()
    assert output.endswith("note: the program did not change\n")
    assert "if they never do, use --noalias" in errors
    assert main([*arguments, "--noalias"]) == 0
    output, errors = capsys.readouterr()
    assert ("did not change" in output, errors) == (False, "")
