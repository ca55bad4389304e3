"""`optimize-loops{threads=true}` makes one level of parallel loops, and keeps every bit."""

import shlex
from math import prod
from random import Random

import pytest
from loopxform.passes.optimize_loops import OptimizeLoops
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.pattern_rewriter import PatternRewriter

from generators.kernels import kernel_program
from harness.ir import ROOT, SEARCH, apply, read
from harness.mlir import needs_mlir, require, run
from loopxform import native
from loopxform.analysis.parallel_nesting import parallel_depth_in
from loopxform.driver import Remarks, apply_patterns
from loopxform.syntax import print_module
from loopxform.transforms import find_loop, optimize_loops
from loopxform.transforms.optimize.nest import Nest
from loopxform.transforms.optimize.threads import Threads, levels, strips, work

CASES = (ROOT / "tests/filecheck/optimize-loops/threads.mlir").read_text()
MATMUL = (ROOT / "examples/matmul.mlir").read_text()
EXTENT = 600
HELPERS = "func.func private @printI64(i64) func.func private @printNewline()" + "".join(
    f"""func.func @fill_f{bits}(%m: memref<?xf{bits}>, %n: index) {{
      affine.for %i = 0 to %n {{
        %k = affine.apply affine_map<(i) -> (i * 37 mod 101)>(%i)
        %number = arith.index_cast %k : index to i32
        %x = arith.sitofp %number : i32 to f{bits}
        affine.store %x, %m[%i] : memref<?xf{bits}> }}
      func.return }}
    func.func @digest_f{bits}(%m: memref<?xf{bits}>, %n: index) {{
      %odd = arith.constant 6364136223846793005 : i64
      %digest = affine.for %i = 0 to %n iter_args(%old = %odd) -> (i64) {{
        %x = affine.load %m[%i] : memref<?xf{bits}>
        %raw = arith.bitcast %x : f{bits} to i{bits}
        %wide = arith.{"extui" if bits < 64 else "bitcast"} %raw : i{bits} to i64
        %scaled = arith.muli %old, %odd : i64
        %new = arith.addi %scaled, %wide : i64
        affine.yield %new : i64 }}
      func.call @printI64(%digest) : (i64) -> ()
      func.call @printNewline() : () -> ()
      func.return }}"""
    for bits in (32, 64)
)


@pytest.fixture
def threads(monkeypatch):
    require("lib/libomp.so")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


def threaded(text, **options):
    """Return the output, after checking that the reported pipelines reproduce it."""
    module, remarks = read(text), Remarks()
    apply_patterns(module, [OptimizeLoops(remarks=remarks, threads=True, **options)])
    words = (shlex.split(line.partition("; ")[0]) for line in remarks.lines())
    pipeline = ",".join(each[-1] for each in words if each[-2] == "-p")
    assert print_module(apply(read(text), pipeline)) == print_module(module)
    assert parallel_depth_in(module) <= 1
    return module


def call_of(function):
    """Return ops that fill the arguments of `function`, call it, and print their digests."""
    before, after, types = [], [], function.function_type.inputs.data
    for k, type in enumerate(types):
        if not isinstance(type, MemRefType):
            before.append(f"%a{k} = arith.constant {1.5 if 'f' in str(type) else EXTENT} : {type}")
            continue
        shape = [EXTENT if x == DYNAMIC_INDEX else x for x in type.get_shape()]
        strides, element = [prod(shape[x + 1 :]) for x in range(len(shape))], type.element_type
        flat, static = f"memref<?x{element}>", f"memref<{'x'.join(map(str, shape))}x{element}>"
        before.append(f"""%n{k} = arith.constant {prod(shape)} : index
          %f{k} = memref.alloc(%n{k}) : {flat}
          func.call @fill_{element}(%f{k}, %n{k}) : ({flat}, index) -> ()
          %s{k} = memref.reinterpret_cast %f{k} to offset: [0], sizes: {shape}, strides: {strides}
            : {flat} to {static}
          %a{k} = memref.cast %s{k} : {static} to {type}""")
        after.append(f"func.call @digest_{element}(%f{k}, %n{k}) : ({flat}, index) -> ()")
    arguments = ", ".join(f"%a{k}" for k in range(len(types)))
    call = f"func.call @{function.sym_name.data}({arguments}) : {function.function_type}"
    return "\n".join(["scf.execute_region {", *before, call, *after, "scf.yield }"])


def with_main(module):
    main = f"func.func @main() {{ {' '.join(map(call_of, module.ops))} func.return }}"
    return print_module(module).rstrip().removesuffix("}") + HELPERS + main + "}"


@needs_mlir
@pytest.mark.usefixtures("threads")
def test_each_kind_of_schedule_keeps_every_bit_on_threads():
    output = with_main(threaded(CASES, noalias=True))
    assert native.run_main_on_threads(output, timeout=60) == run(with_main(read(CASES)))


@needs_mlir
@pytest.mark.usefixtures("threads")
def test_generated_kernels_keep_every_bit_on_threads(monkeypatch):
    # The generated kernels are small, so let them have threads for very little work.
    for module in (levels, strips, work):
        monkeypatch.setattr(module, "LEAST_OPS", 64)
    first, parallel = Random().getrandbits(32) if SEARCH else 0, 0
    for seed in range(first, first + (SEARCH or 2)):
        print(f"seed {seed}")
        random = Random(seed)
        text = kernel_program(random)
        before = random.choice(["", "", "affine-to-scf", "parallelize{function=kernel}"])
        text = print_module(apply(read(text), before))
        promise = random.choice(["noalias", "versioning"])
        output = threaded(text, function="kernel", **{promise: True})
        parallel += parallel_depth_in(output)
        assert native.run_main_on_threads(print_module(output), timeout=60) == run(text)
    assert parallel


def test_versioning_tests_for_overlap_where_only_threads_gain_from_it():
    text = """func.func @copy(%a: memref<600000xf32>, %b: memref<600000xf32>) {
      affine.for %i = 0 to 600000 {
        %x = affine.load %a[%i] : memref<600000xf32>
        affine.store %x, %b[%i] : memref<600000xf32> } func.return }"""
    assert parallel_depth_in(threaded(text)) == 0
    assert parallel_depth_in(threaded(text, versioning=True)) == 1


def test_the_function_makes_the_outermost_tile_loop_of_a_matrix_product_parallel():
    """The remainder loops of unroll-and-jam must not hide that the tiles are independent."""
    loops = optimize_loops(find_loop(read(MATMUL), "i"), noalias=True, threads=True)
    assert [x.induction_variable.name_hint for x in loops if x.is_parallel][-1].endswith("_tile")


def test_a_nest_in_a_parallel_loop_gets_no_threads():
    module = read("""func.func @f(%m: memref<2x600000xf32>, %x: f32) {
      scf.forall (%i) in (2) { affine.for %j = 0 to 600000 {
        memref.store %x, %m[%i, %j] : memref<2x600000xf32> } } func.return }""")
    assert not any(x.is_parallel for x in optimize_loops(find_loop(module, "j"), threads=True))


def test_a_loop_around_one_that_is_mapped_to_processors_stays_sequential():
    module = threaded("""func.func @f(%m: memref<600x2000xf32>, %x: f32) {
      affine.for %i = 0 to 600 { scf.forall (%j) in (2000) {
        memref.store %x, %m[%i, %j] : memref<600x2000xf32> } {mapping = [#gpu.thread<x>]} }
      func.return }""")
    assert [find_loop(module, x).is_parallel for x in "ij"] == [False, True]


def test_the_size_test_reaches_a_loop_inside_one_with_two_dimensions():
    module = read("""func.func @f(%m: memref<?x?x?x?xf32>, %x: f32, %a: index, %b: index) {
      affine.for %i = 0 to %a { affine.parallel (%j, %k) = (0, 0) to (32, 32) {
        affine.for %l = 0 to %b { %y = math.sqrt %x : f32
          affine.store %y, %m[%i, %j, %k, %l] : memref<?x?x?x?xf32> } } } func.return }""")
    nest = Nest([find_loop(module, "i").op], PatternRewriter(module.ops.first))
    Threads(nest, noalias=True).run()
    outer, *parallel, inner = nest.steps[0].transform.min_trips
    assert (outer > 1, parallel, inner > 1) == (True, [1, 1], True)


def test_a_mapped_loop_in_a_parallel_loop_stays_parallel():
    module = read("""func.func @f(%m: memref<8x8xf32>, %x: f32) {
      scf.forall (%i) in (8) { scf.forall (%j) in (8) {
        memref.store %x, %m[%i, %j] : memref<8x8xf32> } {mapping = [#gpu.thread<x>]} }
      func.return }""")
    assert parallel_depth_in(apply(module, "optimize-loops{threads=true}")) == 2


def test_the_fallback_of_a_nest_keeps_no_parallel_loop_inside_another():
    module = read("""func.func @f(%m: memref<?x?xf32>, %x: f32, %n: index) {
      scf.forall (%i) in (%n) { scf.forall (%j) in (%n) {
        memref.store %x, %m[%i, %j] : memref<?x?xf32> } } func.return }""")
    branch = apply(module, "version-loops{min-trips=8}").ops.first.body.ops.last.prev_op
    Threads(Nest([branch], PatternRewriter(branch)), noalias=False).run()
    assert parallel_depth_in(module) == 1
