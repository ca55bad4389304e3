"""Tests script ops that run, annotate or clean up other ops, against mlir-opt where possible."""

import re

import pytest
from loopxform.passes.loop_transform_interpreter import LoopTransformInterpreterPass
from xdsl.utils.exceptions import PassFailedException

from generators import PRINTERS
from harness.ir import apply, context, count, read
from harness.mlir import mlir_opt, needs_mlir, run
from loopxform.syntax import print_module

PAYLOAD = """func.func @f(%m: memref<8xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %unused = affine.load %m[0] : memref<8xindex>
  %dead = arith.muli %unused, %n : index
  affine.for %d = 0 to 8 { %x = affine.load %m[%d] : memref<8xindex> }
  %a = arith.addi %n, %n : index
  %b = arith.addi %n, %n : index
  %same = arith.subi %b, %c0 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 { memref.store %a, %m[%j] : memref<8xindex> }
  }
  scf.for %k = %c0 to %n step %c1 { memref.store %same, %m[%k] : memref<8xindex> }
  return
}"""
HELPERS = """
  transform.named_sequence @stores(%in: !op {transform.readonly}) -> !op {
    %found = transform.structured.match ops{["memref.store"]} in %in : (!op) -> !op
    transform.yield %found : !op
  }
  transform.named_sequence @failing(%in: !op {transform.readonly}) -> !op {
    transform.annotate %in "before" : !op
    transform.get_parent_op %in {op_name = "scf.while"} : (!op) -> !op
    transform.annotate %in "after" : !op
    transform.yield %in : !op
  }
  transform.named_sequence @consuming(%in: !op {transform.consumed}) { transform.yield }"""


def program(steps, payload=PAYLOAD, helpers=HELPERS):
    return f"""!op = !transform.any_op
    {payload}
    module attributes {{transform.with_named_sequence}} {{ {helpers}
      transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
        %f = transform.structured.match ops{{["func.func"]}} in %root : (!op) -> !op
        %sums = transform.structured.match ops{{["arith.addi"]}} in %root : (!op) -> !op
        %loops = transform.structured.match ops{{["scf.for"]}} in %root : (!op) -> !op
        {steps}
        transform.yield
      }}
    }}"""


def interpret(text):
    return apply(read(text), "loop-transform-interpreter")


SAME_AS_MLIR = {
    "include": """%s = transform.include @stores failures(propagate) (%f) : (!op) -> !op
      transform.annotate %s "seen" : !op""",
    "include suppresses": """%s = transform.include @failing failures(suppress) (%f) : (!op) -> !op
      transform.annotate %s "seen" : !op""",
    "an outer sequence suppresses": """transform.sequence %f : !op failures(suppress) {
      ^bb0(%g: !op):
        %s = transform.include @failing failures(propagate) (%g) : (!op) -> !op
        transform.annotate %s "never" : !op
        transform.annotate %sums "seen" : !op }""",
    "sequence yields": """%s = transform.sequence %f, %sums : !op, !op -> !op failures(propagate) {
      ^bb0(%g: !op, %h: !op): yield %h : !op }
      transform.annotate %s "seen" : !op""",
    "sequence without operands": """transform.sequence failures(propagate) {
      ^bb0(%g: !op): annotate %g "my.seen" : !op }""",
    "merge_handles": """%all = transform.merge_handles %sums, %f, %sums : !op
      %h:5 = transform.split_handle %all : (!op) -> (!op, !op, !op, !op, !op)
      transform.annotate %h#3 "seen" : !op
      %once = transform.merge_handles deduplicate %sums, %f, %sums : !op
      %o:3 = transform.split_handle %once : (!op) -> (!op, !op, !op)
      transform.annotate %o#2 "seen" : !op""",
    "annotate with values": """%p = transform.param.constant 1 : i64 -> !transform.param<i64>
      %q = transform.param.constant 2 : i64 -> !transform.param<i64>
      %both = transform.merge_handles deduplicate %p, %q, %p : !transform.param<i64>
      transform.annotate %loops "all" = %q : !op, !transform.param<i64>
      transform.annotate %sums "each" = %both : !op, !transform.param<i64>""",
    "apply_dce": """%loads = transform.structured.match ops{["affine.load"]} in %f : (!op) -> !op
      transform.apply_dce to %f : !op
      transform.annotate %loads "never" : !op""",
    "apply_cse": """%first, %second = transform.split_handle %sums : (!op) -> (!op, !op)
      transform.apply_dce to %f : !op
      transform.apply_cse to %f : !op
      transform.annotate %second "seen" : !op""",
    "clean-ups stay inside their targets": """transform.apply_dce to %loops : !op
      transform.apply_cse to %loops : !op""",
    "apply_patterns": """transform.apply_patterns to %f {
        transform.apply_patterns.canonicalization } {apply_cse} : !op
      transform.annotate %sums "seen" : !op
      transform.annotate %loops "seen" : !op""",
}


@needs_mlir
@pytest.mark.parametrize("steps", SAME_AS_MLIR.values(), ids=SAME_AS_MLIR)
def test_the_result_is_that_of_mlir_opt(steps):
    text = program(steps)
    expected = mlir_opt(text, "--transform-interpreter")
    for form in (text, mlir_opt(text, "--mlir-print-op-generic")):
        assert mlir_opt(print_module(interpret(form))) == expected


def test_a_suppressed_refusal_leaves_the_other_loops_transformed(capsys):
    steps = """%j, %i, %k = transform.split_handle %loops : (!op) -> (!op, !op, !op)
      %outer = transform.merge_handles %k, %i : !op
      transform.sequence %outer : !op failures(suppress) { ^bb0(%each: !op):
        %merged = transform.loop.coalesce %each : (!op) -> !op
        transform.annotate %merged "merged" : !op }"""
    module = apply(read(program(steps)), "loop-transform-interpreter{remarks=true}")
    assert ["merged" in op.attributes for op in module.walk() if op.name == "scf.for"] == [
        True,
        False,
    ]
    assert re.search(r"suppressed: transform.loop.coalesce: .*%k", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("transform.include @failing failures(propagate) (%f) : (!op) -> !op", "no such parent"),
        ("transform.include @missing failures(suppress) () : () -> ()", "@missing has a body"),
        ("transform.include @stores failures(suppress) () : () -> !op", "an argument for each"),
        (
            """transform.include @consuming failures(propagate) (%f) : (!op) -> ()
            transform.sequence failures(suppress) { ^bb0(%g: !op): annotate %sums "x" : !op }""",
            "%sums points to an op inside one that was consumed by transform.include",
        ),
        (
            "transform.include @__transform_main failures(suppress) (%f) : (!op) -> ()",
            "runs itself: @__transform_main includes @__transform_main",
        ),
        (
            'transform.apply_registered_pass "loop-transform-interpreter" to %f : (!op) -> !op',
            "the script runs itself",
        ),
        ("transform.apply_patterns to %f {} {max_iterations = 1} : !op", "is not supported"),
        (
            """%p = transform.param.constant 1 -> !transform.any_param
            transform.apply_dce to %p : !transform.any_param""",
            "needs a handle to ops, but got a parameter",
        ),
    ],
)
def test_a_failing_step_gives_its_error(steps, message):
    with pytest.raises(PassFailedException) as error:
        interpret(program(steps))
    assert message in str(error.value).splitlines()[0]


def test_a_cycle_of_includes_is_named_in_order():
    helpers = "".join(
        f"""transform.named_sequence @{caller}() {{
          transform.include @{callee} failures(propagate) () : () -> ()
          transform.yield }}"""
        for caller, callee in ("ab", "bc", "ca")
    )
    steps = "transform.include @a failures(propagate) () : () -> ()"
    with pytest.raises(PassFailedException, match="@a includes @b includes @c includes @a"):
        interpret(program(steps, helpers=helpers))


def test_a_script_file_that_runs_itself_is_an_error(tmp_path):
    file = tmp_path / "script.mlir"
    steps = f"""transform.apply_registered_pass "loop-transform-interpreter"
      with options = {{script = "{file}"}} to %f : (!op) -> !op"""
    file.write_text(program(steps, payload=""))
    with pytest.raises(PassFailedException, match="the script runs itself"):
        LoopTransformInterpreterPass(script=str(file)).apply(context(), read(PAYLOAD))


def test_a_declared_sequence_takes_its_body_from_the_library(tmp_path):
    (file := tmp_path / "library.mlir").write_text(f"!op = !transform.any_op {HELPERS}")
    declaration = "transform.named_sequence private @stores(!op {transform.readonly}) -> !op"
    module = read(program(SAME_AS_MLIR["include"], helpers=declaration))
    LoopTransformInterpreterPass(script=str(file)).apply(context(), module)
    assert sum("seen" in op.attributes for op in module.walk()) == 2


CLEANUPS = [
    "transform.apply_dce to %f : !op",
    "transform.apply_cse to %f : !op",
    "transform.apply_patterns to %f { transform.apply_patterns.canonicalization } {apply_cse} : !op",
]


@pytest.mark.parametrize("steps", CLEANUPS)
def test_cleanups_keep_effects_and_loops_that_may_not_end(steps):
    payload = """func.func @f(%c: i1, %n: index, %m: memref<i1>) {
      scf.for %i = %n to %n step %n {}
      scf.if %c { scf.while : () -> () { scf.condition(%c) } do { scf.yield } }
      scf.execute_region { cf.br ^again
        ^again: cf.cond_br %c, ^again, ^done
        ^done: scf.yield }
      scf.if %c { cf.assert %c, "stop" }
      scf.if %c { func.call @f(%c, %n, %m) : (i1, index, memref<i1>) -> () }
      affine.for %i = 0 to 4 { affine.store %c, %m[] : memref<i1> }
      return }"""
    module = interpret(program(steps, payload))
    kept = ("scf.while", "cf.cond_br", "cf.assert", "func.call", "affine.store")
    assert [name for name in kept if not count(module, name)] == []
    assert count(module, "scf.for") == 0


@needs_mlir
@pytest.mark.parametrize("steps", CLEANUPS)
def test_cleanups_keep_regions_that_differ_in_a_type_apart(steps):
    branch = """%r{0} = scf.if %c -> i64 {{
        %narrow = arith.trunci %x : i64 to i{0}
        %wide = arith.extui %narrow : i{0} to i64
        scf.yield %wide : i64 }} else {{ scf.yield %x : i64 }}"""
    payload = f"""{PRINTERS} func.func @f(%c: i1, %x: i64) {{
      {branch.format(8)} {branch.format(16)}
      %difference = arith.subi %r16, %r8 : i64
      func.call @printI64(%difference) : (i64) -> ()
      return }}
    func.func @main() {{
      %c = arith.constant true
      %x = arith.constant 257 : i64
      func.call @f(%c, %x) : (i1, i64) -> ()
      return }}"""
    module = interpret(program(steps, payload))
    module.body.block.erase_op(module.body.block.last_op)
    assert run(print_module(module)) == ["256"]


@needs_mlir
@pytest.mark.parametrize(
    "uppers",
    [["%n", "%i0", "%n"], ["%n", "%n", "%i1", "%i1"]],
    ids=["inner band", "two bands"],
)
def test_coalesce_merges_each_band_of_a_nest(uppers):
    nest = "".join(f"scf.for %i{k} = %c0 to {x} step %c1 {{" for k, x in enumerate(uppers))
    printing = """%x{0} = arith.index_cast %i{0} : index to i64
      func.call @printI64(%x{0}) : (i64) -> () """
    payload = f"""{PRINTERS} func.func @main() {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = arith.constant 3 : index
      {nest} {"".join(map(printing.format, range(len(uppers))))}
        func.call @printNewline() : () -> () {"}" * len(uppers)}
      return }}"""
    steps = f"""%call = transform.structured.match ops{{["func.call"]}} attributes {{callee = @printNewline}} in %root : (!op) -> !op
      %top = transform.get_parent_op %call {{nth_parent = {len(uppers)}}} : (!op) -> !op
      %merged = transform.loop.coalesce %top : (!op) -> !op
      transform.annotate %merged "result" : !op"""
    module = interpret(program(steps, payload))
    module.body.block.erase_op(module.body.block.last_op)
    marks = ["result" in op.attributes for op in module.walk() if op.name == "scf.for"]
    assert marks == [True, False]
    assert run(print_module(module)) == run(payload)


@pytest.mark.parametrize(("iterations", "stores"), [(1, 1), (3, 3)])
def test_unroll_and_jam_takes_a_factor_above_the_trip_count(iterations, stores):
    payload = f"""func.func @f(%m: memref<8x8xindex>) {{
      affine.for %i = 0 to {iterations} {{
        affine.for %j = 0 to 8 {{ affine.store %j, %m[%i, %j] : memref<8x8xindex> }} }} {{outer}}
      return }}"""
    steps = """%i = transform.structured.match attributes {outer} in %f : (!op) -> !op
      transform.loop.unroll_and_jam %i {factor = 4} : !op"""
    assert count(interpret(program(steps, payload)), "affine.store") == stores


@needs_mlir
def test_coalesce_accepts_a_single_affine_loop():
    text = program("""%d = transform.structured.match ops{["affine.for"]} in %f : (!op) -> !op
      %same = transform.loop.coalesce %d : (!op) -> !op
      transform.annotate %same "seen" : !op""")
    assert mlir_opt(print_module(interpret(text))) == mlir_opt(text, "--transform-interpreter")


def test_a_handle_loses_a_loop_that_canonicalization_replaces():
    payload = """func.func @f(%n: index) -> index {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%a = %n) -> index {
        %twice = arith.addi %a, %a : index
        scf.yield %twice : index }
      return %r : index }"""
    steps = f"""{CLEANUPS[-1]}
      transform.annotate %loops "seen" : !op
      transform.annotate %sums "seen" : !op"""
    module = interpret(program(steps, payload))
    assert [op.name for op in module.walk() if "seen" in op.attributes] == ["arith.addi"]
