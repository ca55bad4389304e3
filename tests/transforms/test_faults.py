"""Programs that each test one guard. A file names its pipeline, and what `@main` must print."""

import re

import pytest
from loopxform.passes.coalesce import CoalesceLoops
from xdsl.dialects import scf
from xdsl.pattern_rewriter import PatternRewriteWalker

from harness.ir import ROOT, apply, checked, context, count
from harness.mlir import mlir_opt, needs_mlir, run
from loopxform.analysis import dependences
from loopxform.check import check
from loopxform.driver import Remarks, apply_patterns
from loopxform.syntax import parse_module, print_module
from loopxform.transforms import find_loop
from loopxform.verifier import verify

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


def test_an_imperfect_nest_is_merged_in_a_plain_walker():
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


@needs_mlir
@pytest.mark.parametrize(
    ("body", "pipeline", "attribute"),
    [
        ("%x = affine.load %m[0] {alignment = 64} : memref<4xi32>", "affine-to-scf", "alignment"),
        (
            "%x = affine.apply affine_map<(a) -> (a + 1)>(%n) {overflowFlags = #arith.overflow<nuw>}\n"
            '"my.use"(%x) : (index) -> ()',
            "affine-to-scf",
            "nuw",
        ),
        ("affine.for %i = 0 to 4 {} {unsignedCmp}", "affine-to-scf", "unsigned"),
        ('affine.for %i = 0 to 4 {} {steps = "x"}', "parallelize", '"x"'),
        ('affine.parallel (%i) = (0) to (4) {} {step = "x"}', "parallel-to-for", '"x"'),
        ('scf.for %i = %n to %n step %n {} {operandSegmentSizes = "x"}', "parallelize", '"x"'),
        ('scf.if %c { func.call @g() : () -> () } {branch_weights = "x"}', "scf-to-cf", '"x"'),
    ],
)
def test_an_attribute_is_not_copied_to_an_op_that_would_interpret_it(body, pipeline, attribute):
    text = f"func.func private @g() func.func @f(%m: memref<4xi32>, %n: index, %c: i1) {{ {body}\nreturn }}"
    assert attribute in mlir_opt(text)
    assert attribute not in mlir_opt(print_module(apply(parse(text), pipeline)))


@pytest.mark.parametrize(
    "pipeline", ["interchange", "tile{sizes=2,2}", "parallelize", "unroll-and-jam"]
)
def test_a_reordered_sum_loses_its_nnan_and_ninf_flags(pipeline):
    module = parse("""func.func @f(%x: f32) -> f32 {
      %r = affine.for %i = 0 to 8 iter_args(%a = %x) -> f32 {
        %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> f32 {
          %t = arith.addf %b, %x fastmath<reassoc,nnan,ninf,nsz> : f32
          affine.yield %t : f32 }
        affine.yield %s : f32 }
      return %r : f32 }""")
    output = print_module(apply(module, pipeline))
    assert set(re.findall("fastmath<(.*?)>", output)) == {"reassoc,nsz"}


@pytest.mark.parametrize(
    ("stride", "view", "is_parallel"),
    [("%n", "%w", True), ("%c1", "%w", False), ("%k", "%w", False), ("%k", "%cast", False)],
)
def test_a_reinterpret_cast_is_judged_by_its_own_strides(stride, view, is_parallel):
    text = f"""func.func @f(%m: memref<?xf32>, %n: index, %k: index, %x: f32) {{
      %c1 = arith.constant 1 : index
      %w = memref.reinterpret_cast %m to offset: [0], sizes: [%n, %n], strides: [{stride}, 1] : memref<?xf32> to memref<?x?xf32>
      %cast = memref.memory_space_cast %w : memref<?x?xf32> to memref<?x?xf32>
      affine.for %i = 0 to %n {{ affine.for %j = 0 to %n {{ affine.store %x, {view}[%i, %j] : memref<?x?xf32> }} }}
      return }}"""
    assert count(apply(parse(text), "parallelize{loop=i}"), "affine.parallel") == is_parallel


def remarks_on(text, pipeline, capsys):
    apply(parse(text), pipeline)
    return capsys.readouterr().err


def test_noalias_is_not_suggested_where_it_would_not_help(capsys):
    text = """func.func @f(%m: memref<8xi64>, %o: memref<8xi64>, %k: index) {
      affine.for %i = 0 to 3 {
        %x = memref.load %m[%k] : memref<8xi64>
        %y = arith.addi %x, %x : i64
        %one = memref.subview %m[%k] [1] [1] : memref<8xi64> to memref<i64, strided<[], offset: ?>>
        memref.store %y, %one[] : memref<i64, strided<[], offset: ?>>
        memref.store %y, %o[%i] : memref<8xi64> }
      return }"""
    remarks = remarks_on(text, "scalar-replace{remarks=true}", capsys)
    assert "cannot be computed before the loop" in remarks
    assert "noalias" not in remarks


@pytest.mark.parametrize(
    ("around", "cause"),
    [
        ("scf.if %loaded", "the condition of an scf.if is not affine"),
        ("scf.for %j = %i to %bound step %n", "a bound or the step of loop %j is not affine"),
    ],
)
def test_a_dependence_is_reported_as_uncertain_if_the_analysis_skipped_something(
    around, cause, capsys
):
    text = f"""func.func @f(%m: memref<8xindex> {{llvm.noalias}}, %b: memref<8xindex>, %n: index) {{
      affine.for %i = 0 to 8 {{
        %bound = affine.load %b[%i] : memref<8xindex>
        %loaded = arith.cmpi eq, %bound, %n : index
        {around} {{ affine.store %i, %m[0] : memref<8xindex> }} }}
      return }}"""
    remarks = remarks_on(text, "parallelize{loop=i remarks=true}", capsys)
    assert "may be overwritten by the same op in a later iteration, at distance" in remarks
    assert cause in remarks


def test_a_store_to_rows_that_may_overlap_is_not_named_twice(capsys):
    text = """func.func @f(%m: memref<8x8xf32, strided<[?, 1]>>, %x: f32) {
      affine.for %i = 0 to 8 { affine.store %x, %m[%i, 0] : memref<8x8xf32, strided<[?, 1]>> }
      return }"""
    remarks = remarks_on(text, "parallelize{remarks=true}", capsys)
    assert "may access the same memory again in a later iteration" in remarks


@pytest.mark.parametrize("loop", ["affine.parallel (%i) = (0) to (64)", "affine.for %i = 0 to 64"])
def test_optimize_loops_says_why_it_leaves_a_nest(loop, capsys):
    text = f"func.func @f(%m: memref<64xindex>) {{ {loop} {{ affine.store %i, %m[%i] : memref<64xindex> }} return }}"
    assert "the cost model expects no" in remarks_on(text, "optimize-loops{remarks=true}", capsys)


@pytest.mark.parametrize(
    ("end", "is_parallel"), [("%size", True), ("%n", False)], ids=["own size", "any size"]
)
def test_a_callee_stays_in_its_view_only_if_its_bounds_show_it(end, is_parallel):
    row = "memref<?xf32, strided<[1], offset: ?>>"
    text = f"""func.func private @fill(%row: {row}, %n: index, %x: f32) {{
      %c0 = arith.constant 0 : index
      %size = memref.dim %row, %c0 : {row}
      affine.for %j = 0 to {end} {{ affine.store %x, %row[%j] : {row} }}
      return }}
    func.func @f(%m: memref<?x?xf32>, %n: index, %x: f32) {{
      affine.for %i = 0 to 8 {{
        %row = memref.subview %m[%i, 0] [1, %n] [1, 1] : memref<?x?xf32> to {row}
        func.call @fill(%row, %n, %x) : ({row}, index, f32) -> () }}
      return }}"""
    assert count(apply(parse(text), "parallelize{loop=i}"), "affine.parallel") == is_parallel


@pytest.mark.parametrize(
    ("on_argument", "on_load"), [("{llvm.align = 64}", ""), ("", "{alignment = 64}")]
)
def test_a_private_copy_has_the_alignment_that_a_callee_relies_on(on_argument, on_load):
    text = f"""func.func private @first(%t: memref<16xi32> {on_argument}) -> i32 {{
      %c0 = arith.constant 0 : index
      %x = memref.load %t[%c0] {on_load} : memref<16xi32>
      return %x : i32 }}
    func.func @f(%t: memref<16xi32>, %out: memref<8xi32>, %x: i32) {{
      affine.for %i = 0 to 8 {{
        linalg.fill ins(%x : i32) outs(%t : memref<16xi32>)
        %y = func.call @first(%t) : (memref<16xi32>) -> i32
        affine.store %y, %out[%i] : memref<8xi32> }}
      return }}"""
    module = apply(parse(text), "privatize{noalias=true}")
    (copy,) = (op for op in module.walk() if op.name == "memref.alloc")
    assert copy.alignment.value.data == 64


@pytest.mark.parametrize(("data", "loops"), [("%shared", 2), ("%private", 1)])
def test_fusion_moves_no_shared_access_across_an_atomic_op(data, loops):
    text = f"""func.func @f(%shared: memref<8xi32>, %ready: memref<8xi32>, %x: i32) {{
      %private = memref.alloca() : memref<8xi32>
      affine.for %i = 0 to 8 {{ affine.store %x, {data}[%i] : memref<8xi32> }}
      affine.for %j = 0 to 8 {{
        %old = memref.atomic_rmw assign %x, %ready[%j] : (i32, memref<8xi32>) -> i32 }}
      return }}"""
    assert count(apply(parse(text), "fuse{noalias=true}"), "affine.for") == loops


@pytest.mark.parametrize("outer", ["%argument", "%allocation"])
def test_an_argument_of_a_closure_may_be_a_buffer_of_the_function_around_it(outer):
    text = f"""func.func @f(%argument: memref<8xf32>) {{
      %allocation = memref.alloc() : memref<8xf32>
      "my.apply"({outer}) ({{ ^bb0(%same: memref<8xf32>):
        affine.for %i = 0 to 7 {{
          %x = affine.load {outer}[%i] : memref<8xf32>
          affine.store %x, %same[%i + 1] : memref<8xf32> }}
        "my.end"() : () -> () }}) {{function_type = (memref<8xf32>) -> ()}} : (memref<8xf32>) -> ()
      return }}"""
    assert count(apply(parse(text), "version-loops,parallelize"), "affine.parallel") == 0


def test_a_callee_is_read_again_once_it_has_changed():
    module = parse("""func.func private @g(%m: memref<8xf32>, %x: f32) {
      %own = memref.alloca() : memref<8xf32>
      affine.store %x, %own[0] : memref<8xf32>
      return }
    func.func @f(%m: memref<8xf32>, %x: f32) {
      affine.for %i = 0 to 8 { func.call @g(%m, %x) : (memref<8xf32>, f32) -> () }
      return }""")
    loop = find_loop(module, "i")
    assert not dependences(loop)
    (store,) = (op for op in module.walk() if op.name == "affine.store")
    store.operands[1] = store.parent.args[0]
    assert dependences(loop)


def test_a_subscript_that_is_a_tower_of_products_is_not_expanded_in_full():
    power = "affine.apply affine_map<()[a, b] -> ((a * a + b) * (a + b * a) * (a + 1) * a)>()"
    tower = "\n".join(f"%v{k + 1} = {power}[%v{k}, %n]" for k in range(9))
    text = f"""func.func @f(%m: memref<?xf32>, %v0: index, %n: index, %x: f32) {{
      {tower}
      affine.for %i = 0 to %n {{
        %k = arith.muli %v9, %i : index
        memref.store %x, %m[%k] : memref<?xf32> }}
      return }}"""
    assert count(apply(parse(text), "parallelize"), "affine.parallel") == 0
