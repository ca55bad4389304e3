"""Nests as front ends emit them. Each legal one is transformed, and its illegal twin is not."""

import re
from random import Random

import pytest
from xdsl.context import Context
from xdsl.dialects import affine, builtin, func
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, traits_def
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind

from generators.range_ops import write_conditional_sum, write_flat, write_range_ops
from generators.shared_buffers import write_grids
from generators.writer import program
from harness.ir import ROOT, SEARCH, apply, checked, count, read
from harness.mlir import MLIR_OPT, mlir_opt, needs_mlir, run
from loopxform import transforms
from loopxform.check import check
from loopxform.syntax import parse_module, print_module
from loopxform.transforms import Refusal, Refused, Request, find_loop, find_loops
from loopxform.transforms.parallelize import Parallelize

FOLDER = ROOT / "tests/accepted"

# Each twin is a file in `accepted`, and the replacements that make its last pass illegal.
TWINS = [
    ("after-tile-and-unroll", {"%m[%i]": "%m[%c0]"}),
    ("atomic-on-own-element", {"%a[%i]": "%a[%n]"}),
    ("constant-global", {'"private" constant': '"private"'}),
    ("copy-to-row", {"%a[%i, 0]": "%a[0, 0]", "strided<[1], offset: ?>": "strided<[1]>"}),
    ("copy-to-row", {" {llvm.noalias}": ""}),
    ("delinearized-subscript", {"%p#0, %p#1": "%p#0, %p#0"}),
    ("flat-subscript", {"%j = %c0 to %m": "%j = %c0 to %n"}),
    ("flat-subscript", {"%j = %c0 to %m": "%j = %c0 to %c1", " overflow<nsw>": ""}),
    ("flat-subscript", {"scf.for %j": "%m = arith.subi %n, %i : index\nscf.for %j", "%m: index, ": ""}),
    ("flat-subscript", {"%r = ": "%odd = arith.cmpi ult, %j, %c1 : index\nscf.if %odd { %r = ", "xf32>\n    }": "xf32> }\n    }", " overflow<nsw>": ""}),
    ("float-maximum", {"maximumf": "maxnumf"}),
    ("float-maximum", {"maximumf": "addf"}),
    ("integer-sum-in-memory", {"arith.addi %o, %v": "arith.subi %v, %o"}),
    ("integer-sum-in-memory", {"affine.store %t, %s[]": "affine.store %t, %a[%j, %i] : memref<64x64xi32>\naffine.store %t, %s[]"}),
    ("integer-sum-in-memory", {"i32": "f32", "addi": "addf"}),
    ("linalg-on-tiles", {"%arg2[%arg3, %arg4]": "%arg2[%c16, %c16]"}),
    ("linalg-on-tiles", {"constant 16": "constant 8", "constant 64": "constant 56"}),
    ("pure-call", {"  return %y": "  func.call @log(%y) : (f32) -> ()\n  return %y", "func.func private @sq": "func.func private @log(f32)\nfunc.func private @sq"}),
    ("pure-call", {"arith.mulf %x, %x : f32": "func.call @sq(%x) : (f32) -> f32"}),
    ("pure-call", {"  return %y": "  %g = memref.get_global @g : memref<f32>\n  memref.store %x, %g[] : memref<f32>\n  return %y", "func.func private @sq": "memref.global @g : memref<f32> = uninitialized\nfunc.func private @sq"}),
    ("pure-call", {"  return %y": '  %ok = arith.cmpf oeq, %x, %x : f32\n  cf.assert %ok, "nan"\n  return %y'}),
    ("row-of-strided-matrix", {"%a[0, %i]": "%a[%i, 0]"}),
    ("row-of-strided-matrix", {"affine.store": "affine.store %x, %a[1, %i] : memref<?x?xf32, strided<[?, 1]>>\naffine.store"}),
    ("same-size-asked-twice", {"%x: f32": "%x: f32, %b: memref<?xf32>", "%n2 = memref.dim %a": "%n2 = memref.dim %b"}),
    ("shift-and-mask", {"constant 7": "constant 3"}),
    ("shift-and-mask", {"constant 7": "constant 6"}),
    ("skewed-under-a-guard", {"%s - %t + 1": "%s - %t + 2"}),
    ("skewed-with-run-time-sizes", {"%s - %t + 1": "%s - %t + 2"}),
    ("subtracting-sum", {"subi %s, %v": "subi %v, %s"}),
    ("sum-under-condition", {"cmpi sgt, %v, %x": "cmpi sgt, %v, %s"}),
    ("sum-under-condition", {"scf.yield %s": "scf.yield %v"}),
    ("swapped-buffers", {"affine.yield %b, %a": "affine.yield %b, %b"}),
    ("swapped-buffers", {"%b = %v": "%b = %u"}),
    ("swapped-buffers", {"loop=i": "loop=t"}),
    ("swapped-buffers", {" noalias=true": ""}),
    ("unsigned-cast", {"%k = arith.index_castui %i : i32": "%low = arith.trunci %i : i32 to i8\n%k = arith.index_castui %low : i8"}),
    ("vector-store-to-row", {"%a[%i, 0] [1, 128]": "%a[0, %i] [1, 120]", "memref<128xf32": "memref<120xf32"}),
    ("vector-transfer", {"step 4": "step 3", "to 128": "to 124"}),
]  # fmt: skip


def before_and_after(text):
    """Return the module before and after the last pass of the pipeline that the text names."""
    *first, last = re.findall(r"[\w-]+(?:\{.*?\})?", re.search("// PIPELINE: (.*)", text)[1])
    module = apply(read(text), ",".join(first))
    return print_module(module), print_module(checked(module, last))


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.mlir")), ids=lambda file: file.stem)
def test_a_legal_nest_is_transformed(file):
    before, after = before_and_after(file.read_text())
    assert after != before
    assert file.stem in dict(TWINS)
    if MLIR_OPT:
        mlir_opt(after)
    assert check(before, after, runs=10, fuel=20_000).verdict != "difference"


@pytest.mark.parametrize(("name", "replacements"), TWINS, ids=[name for name, _ in TWINS])
def test_its_illegal_twin_is_declined(name, replacements):
    text = (FOLDER / f"{name}.mlir").read_text()
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    before, after = before_and_after(text)
    assert after == before


@needs_mlir
@pytest.mark.parametrize(
    ("write", "pipeline"),
    [
        *((write_range_ops, x) for x in ("interchange", "unroll-and-jam{factor=2}", "fuse", "distribute")),
        (write_range_ops, "tile{sizes=2,2},scalar-replace,hoist-invariants"),
        (write_flat, "interchange"),
        *((write_conditional_sum, x) for x in ("interchange", "parallelize", "unroll-and-jam{factor=2}")),
    ],
    ids=lambda x: getattr(x, "__name__", x),
)  # fmt: skip
def test_generated_nests_print_the_same(write, pipeline):
    changed = 0
    for seed in range(SEARCH or 1):
        text = program(Random(f"{pipeline} {seed}"), [write] * (16 if SEARCH else 6))
        before = print_module(module := read(text))
        after = print_module(apply(module, pipeline))
        changed += after != before
        assert run(after) == run(text), seed
    assert changed


def is_parallel(loop):
    """Ask without changing the loop."""
    return not isinstance(Parallelize(noalias=True).plan_op(loop.op, Request()), Refusal)


NESTS = [
    """%row = arith.muli %i, %c8 overflow<nsw> : index
    %end = arith.minsi %n, %c8 : index
    scf.for %j = %c0 to %end step %c1 { scf.for %k = %c0 to %n step %c1 {
      %at = arith.addi %row, %j overflow<nsw> : index
      memref.store %x, %m[%at, %k] : memref<?x?xf32> } }""",
    """%first = arith.muli %i, %c8 overflow<nsw> : index
    %next = arith.addi %first, %c8 overflow<nsw> : index
    %end = arith.minsi %n, %next : index
    scf.for %j = %first to %end step %c1 { scf.for %k = %c0 to %n step %c3 {
      memref.store %x, %m[%j, %k] : memref<?x?xf32> } }""",
    """scf.for %j = %c0 to %i step %c3 { scf.for %k = %c0 to %c8 step %c1 {
      %old = memref.load %m[%j, %i] : memref<?x?xf32>
      memref.store %old, %m[%i, %j] : memref<?x?xf32> } }""",
    """scf.for %j = %i to %n step %c1 { scf.for %k = %c0 to %n step %c1 {
      %old = memref.load %m[%i, %j] : memref<?x?xf32>
      memref.store %old, %m[%j, %i] : memref<?x?xf32> } }""",
]
INNER_TRANSFORMS = {
    "unroll": lambda loop: transforms.unroll(loop, factor=3),
    "peel": transforms.peel,
    "peel-front": lambda loop: transforms.peel(loop, at="front"),
    "tile": lambda loop: transforms.tile(loop, sizes=3),
    "tile-both": lambda loop: transforms.tile(loop, sizes=(2, 3), noalias=True),
    "jam": lambda loop: transforms.unroll_and_jam(loop, factor=2, noalias=True),
}


def parallel_nests():
    for body in NESTS:
        yield read(f"""func.func @f(%m: memref<?x?xf32>, %n: index, %x: f32) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c3 = arith.constant 3 : index
          %c8 = arith.constant 8 : index
          scf.for %i = %c0 to %n step %c1 {{ {body} }}
          func.return }}""")
    for seed in range(10 * SEARCH or 25):
        yield read(program(Random(seed), [write_grids])).ops.last.prev_op


def test_a_parallel_loop_stays_parallel_when_the_loops_in_it_are_transformed():
    applied, lost = set(), []
    for number, root in enumerate(parallel_nests()):
        if not is_parallel(find_loops(root)[0]):
            assert number >= len(NESTS)
            continue
        for name, transform in INNER_TRANSFORMS.items():
            outer = find_loops(root.clone())[0]
            for second in (transform, transforms.unroll if name == "tile" else None):
                inner = find_loops(outer)[1:]
                if not inner or not second:
                    break
                try:
                    second(inner[0]) if second is transform else second(inner[1], factor=2)
                except Refused:
                    break
                applied.add(name)
                if not is_parallel(outer):
                    lost.append((number, name, second is transform))
    assert (applied, lost) == (set(INNER_TRANSFORMS), [])


def parallelizes(body, arguments):
    text = f"""func.func @f({arguments}) {{
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      affine.for %i = 0 to 8 {{ {body} }}
      func.return }}"""
    return count(apply(read(text), "parallelize{loop=i noalias=true}"), "affine.parallel") == 1


GRID, VIEW = "memref<10x10xf32>", "memref<8x8xf32, strided<[10, 1], offset: 11>>"


@pytest.mark.parametrize(("column", "is_legal"), [(-1, True), (8, True), (-2, False), (9, False)])
def test_a_read_outside_of_a_view_may_reach_another_row_of_its_buffer(column, is_legal):
    body = f"""%v = memref.subview %m[1, 1] [8, 8] [1, 1] : {GRID} to {VIEW}
      %x = affine.load %v[%i, {column}] : {VIEW}
      affine.store %x, %m[%i + 1, 0] : {GRID}
      affine.store %x, %m[%i + 1, 9] : {GRID}"""
    assert parallelizes(body, f"%m: {GRID}") == is_legal


@pytest.mark.parametrize(("column", "is_legal"), [(0, True), (-1, False)])
def test_a_callee_may_read_outside_of_the_view_that_it_is_given(column, is_legal):
    row = "memref<10xf32, strided<[1], offset: ?>>"
    text = f"""func.func @shift(%r: {row}) {{
      %x = affine.load %r[{column}] : {row}
      affine.store %x, %r[9] : {row}
      func.return }}
    func.func @f(%m: {GRID}) {{ affine.for %i = 1 to 10 {{
      %r = memref.subview %m[%i, 0] [1, 10] [1, 1] : {GRID} to {row}
      func.call @shift(%r) : ({row}) -> () }}
      func.return }}"""
    assert count(apply(read(text), "parallelize"), "affine.parallel") == is_legal


@pytest.mark.parametrize(
    ("dialect", "length", "tag", "waits", "is_legal"),
    [
        ("affine", "%c4", "%i", True, True),
        ("memref", "%c4", "%i", True, True),
        ("memref", "%long", "%i", True, False),
        ("memref", "%c4", "%c0", True, False),
        ("memref", "%c4", "%i", False, False),
    ],
)
def test_a_dma_accesses_what_it_transfers(dialect, length, tag, waits, is_legal):
    operands = f"{length}, %tags[{tag}]" if dialect == "memref" else f"%tags[{tag}], {length}"
    wait = f"{dialect}.dma_wait %tags[{tag}], {length} : memref<8xi32>"
    body = f"""%long = arith.constant 11 : index
      {dialect}.dma_start %a[%i, %c0], %b[%i, %c0], {operands} : {GRID}, memref<10x10xf32, 1>, memref<8xi32>
      {wait * waits}"""
    arguments = f"%a: {GRID}, %b: memref<10x10xf32, 1>, %tags: memref<8xi32>"
    assert parallelizes(body, arguments) == is_legal


@pytest.mark.parametrize(
    "barrier",
    [
        "%old = memref.atomic_rmw addi %x, %flag[%i] : (i32, memref<8xi32>) -> i32",
        """memref.dma_start %flag[%i], %data[%i], %i, %tag[] : memref<8xi32>, memref<8xi32>, memref<i32>
        memref.dma_wait %tag[], %i : memref<i32>""",
    ],
    ids=["atomic", "dma"],
)
def test_a_load_is_not_hoisted_above_an_op_that_it_may_wait_for(barrier):
    module = read(f"""func.func @f(%flag: memref<8xi32>, %data: memref<8xi32>, %tag: memref<i32>, %x: i32) {{
      affine.for %i = 0 to 8 {{ {barrier}
        %y = affine.load %data[3] : memref<8xi32> }}
      func.return }}""")
    assert count(find_loop(apply(module, "hoist-invariants{noalias=true}")).op, "affine.load") == 1


@pytest.mark.parametrize(("second", "is_legal"), [("%n", True), ("%m", False)])
def test_a_quotient_and_its_remainder_are_distinct_elements(second, is_legal):
    body = f"""%row = arith.divsi %i, %n : index
      %column = arith.remsi %i, {second} : index
      memref.store %x, %a[%row, %column] : memref<?x?xf32>"""
    assert parallelizes(body, "%a: memref<?x?xf32>, %n: index, %m: index, %x: f32") == is_legal


def test_a_flat_subscript_needs_no_flag_if_it_counts_the_iterations():
    before, after = before_and_after(
        (FOLDER / "flat-subscript.mlir").read_text().replace(" overflow<nsw>", "")
    )
    assert "scf.parallel" in after
    assert "scf.parallel" not in before


SKEWED = """func.func private @printI64(i64)
func.func private @printNewline()
func.func @f(%T: index, %n: index) {
  %c0 = arith.constant 0 : i64
  %r = affine.for %t = 0 to %T iter_args(%a = %c0) -> i64 {
    %q = affine.for %s = affine_map<(d0) -> (d0 + 1)>(%t) to affine_map<(d0)[s0] -> (d0 + s0)>(%t)[%n] iter_args(%b = %a) -> i64 {
      %x = arith.index_cast %s : index to i64
      %y = arith.addi %b, %x : i64
      affine.yield %y : i64 }
    affine.yield %q : i64 }
  func.call @printI64(%r) : (i64) -> ()
  func.call @printNewline() : () -> ()
  func.return }
"""


@needs_mlir
@pytest.mark.parametrize("pipeline", ["tile{sizes=4,4}", "interchange"])
def test_a_skewed_nest_falls_back_for_absurd_sizes(pipeline):
    sizes = [(9, 7), (0, 5), (5, 0), (3, -(1 << 63)), (0, (1 << 63) - 1), (-(1 << 63), 4)]
    calls = (
        f"%t{k} = arith.constant {t} : index %n{k} = arith.constant {n} : index func.call @f(%t{k}, %n{k}) : (index, index) -> ()"
        for k, (t, n) in enumerate(sizes)
    )
    text = SKEWED + f"func.func @main() {{ {' '.join(calls)} func.return }}"
    once = print_module(checked(read(text), pipeline))
    assert once.count("loopxform.versioned") == 1
    assert "%s_fallback" in once
    assert run(once) == run(text)


def test_accesses_bound_the_sizes_without_a_test():
    _, after = before_and_after((FOLDER / "skewed-with-run-time-sizes.mlir").read_text())
    assert "scf.if" not in after


class WritesTarget(MemoryEffect):
    @classmethod
    def get_effects(cls, op):
        return {EffectInstance(MemoryEffectKind.WRITE, op.target)}


@irdl_op_definition
class FillOp(IRDLOperation):
    """A downstream op that has no model, and says with xDSL's trait that it writes `target`."""

    name = "downstream.fill"
    target = operand_def()
    traits = traits_def(WritesTarget())


@pytest.mark.parametrize(("target", "is_hoisted"), [("%b", True), ("%a", False)])
def test_an_op_with_the_memory_effect_trait_accesses_only_what_it_names(target, is_hoisted):
    ctx = Context()
    for dialect in (affine.Affine, builtin.Builtin, func.Func, Dialect("downstream", [FillOp])):
        ctx.load_dialect(dialect)
    text = f"""func.func @f(%a: memref<8xi32>, %b: memref<8xi32>) {{
      affine.for %i = 0 to 8 {{
        "downstream.fill"({target}) : (memref<8xi32>) -> ()
        %x = affine.load %a[3] : memref<8xi32> }}
      func.return }}"""
    module = apply(parse_module(ctx, text), "hoist-invariants{noalias=true}")
    assert count(find_loop(module).op, "affine.load") == (not is_hoisted)


STENCIL = """func.func @f(%u: memref<8x8xi32>, %v: memref<8x8xi32>, %n: index) {
  %r:2 = affine.for %t = 0 to %n iter_args(%a = %u, %b = %v) -> (memref<8x8xi32>, memref<8x8xi32>) {
    affine.for %i = 1 to 7 { affine.for %j = 1 to 7 {
      %x = affine.load %a[%i - 1, %j + 1] : memref<8x8xi32>
      affine.store %x, %b[%i, %j] : memref<8x8xi32> } }
    affine.yield %b, %a : memref<8x8xi32>, memref<8x8xi32> }
  func.return }"""


@pytest.mark.parametrize(
    ("pipeline", "loops"),
    [
        ("tile{sizes=2,2", "t i_tile j_tile i j"),
        ("tile{sizes=1,2,2", "t i_tile j_tile i j"),
        ("interchange{order=1,0", "t j i"),
    ],
)
def test_the_nest_in_a_time_loop_is_transformed_once_without_being_selected(pipeline, loops):
    module = apply(read(STENCIL), pipeline + " noalias=true}")
    assert [x.induction_variable.name_hint for x in find_loops(module)] == loops.split()
    assert check(STENCIL, print_module(module), runs=10).verdict == "no difference"


HALO = "memref<8x8xi64, strided<[10, 1], offset: 11>>"
TIME_STEPS = f"""func.func private @printI64(i64)
func.func private @printNewline()
func.func @main() {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %u = memref.alloc() : memref<10x10xi64>
  %v = memref.alloc() : memref<10x10xi64>
  affine.for %p = 0 to 10 {{ affine.for %q = 0 to 10 {{
    %at = affine.apply affine_map<(d0, d1) -> (d0 * 17 + d1 * 3)>(%p, %q)
    %x = arith.index_cast %at : index to i64
    affine.store %x, %u[%p, %q] : memref<10x10xi64>
    affine.store %x, %v[%q, %p] : memref<10x10xi64> }} }}
  %r:2 = scf.for %t = %c0 to %c3 step %c1 iter_args(%a = %u, %b = %v) -> (memref<10x10xi64>, memref<10x10xi64>) {{
    %from = memref.subview %a[1, 1] [8, 8] [1, 1] : memref<10x10xi64> to {HALO}
    %to = memref.subview %b[1, 1] [8, 8] [1, 1] : memref<10x10xi64> to {HALO}
    scf.for %i = %c0 to %c8 step %c1 {{ scf.for %j = %c0 to %c8 step %c1 {{
      %up = arith.subi %i, %c1 : index
      %right = arith.addi %j, %c1 : index
      %x = memref.load %from[%up, %right] : {HALO}
      %y = memref.load %from[%i, %j] : {HALO}
      %sum = arith.addi %x, %y : i64
      memref.store %sum, %to[%i, %j] : {HALO} }} }}
    scf.yield YIELDED : memref<10x10xi64>, memref<10x10xi64> }}
  affine.for %k = 0 to 100 {{
    %x = affine.load %r#0[%k floordiv 10, %k mod 10] : memref<10x10xi64>
    func.call @printI64(%x) : (i64) -> ()
    func.call @printNewline() : () -> () }}
  func.return }}"""


@needs_mlir
@pytest.mark.parametrize("yielded", ["%b, %a", "%b, %b"])
def test_a_stencil_that_reads_its_halo_is_tiled_only_while_its_buffers_stay_apart(yielded):
    text = TIME_STEPS.replace("YIELDED", yielded)
    after = print_module(apply(read(text), "tile{sizes=3,3},interchange"))
    assert ("%i_tile" in after) == (yielded == "%b, %a")
    assert run(after) == run(text) != []
