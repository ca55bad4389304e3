"""MLIR's spellings on the command line of `loopxform-opt`, and `--noalias`."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from loopxform.passes import UNIVERSE

from harness.ir import MULTIVERSE, ROOT
from harness.mlir import MLIR_OPT, needs_mlir
from loopxform.mlir_compat.pass_table import COUNTERPARTS, WITHOUT_COUNTERPART
from loopxform.tools.flags import SWITCHES, _respelt
from loopxform.tools.opt import LoopxformOptMain, main

PAGE = (ROOT / "docs/from-mlir.md").read_text()


def function(*body):
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 3, 8))
    return f"""func.func @f(%a: memref<?x?xi32>, %b: memref<?x?xi32>, %x: i32, %n: index, %t: i1) {{
      {constants}
      {" ".join(body)}
      return
    }}"""


def affine(body, i="0 to 8", j="0 to 16"):
    return f"affine.for %i = {i} {{ affine.for %j = {j} {{ {body} }} }}"


def scf(body, i="%c0 to %c8 step %c1", j="%c0 to %c8 step %c3"):
    return f"scf.for %i = {i} {{ scf.for %j = {j} {{ {body} }} }}"


STORE = "memref.store %x, %a[%i, %j] : memref<?x?xi32>"
INVARIANT = "%y = arith.muli %x, %x : i32 " + STORE.replace("%x", "%y")
COPY = "%y = affine.load %b[%j, %i] : memref<?x?xi32> affine.store %y, %a[%i, %j] : memref<?x?xi32>"
GAIN = "%y = affine.load %b[0, 0] : memref<?x?xi32> affine.store %y, %a[%i, %j] : memref<?x?xi32>"
PARALLEL = f"scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {{ {STORE} }}"
AFFINE_PARALLEL = f"affine.parallel (%i, %j) = (0, 0) to (8, 8) {{ {STORE} }}"
FORALL = f"scf.forall (%i, %j) in (8, 8) {{ {STORE} }}"
SUM = """%r = affine.for %i = 0 to 8 iter_args(%s = %x) -> i32 {
  %next = arith.addi %s, %x : i32  affine.yield %next : i32 }"""
NEST = function(affine(STORE))


@pytest.fixture
def opt(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, *flags):
        Path("in.mlir").write_text(text)
        try:
            status = main([*flags, "in.mlir"])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def out(opt):
    def run(text, *flags):
        status, output, error = opt(text, *flags)
        assert (status, error) == (0, "")
        return output

    return run


BRANCH = f"scf.if %t {{ {STORE} }}"
LOOK_AHEAD = """%m = memref.alloc() : memref<8xi32>
  affine.for %i = 0 to 8 { affine.store %x, %m[%i] : memref<8xi32> }
  affine.for %i = 0 to 7 {
    %y = affine.load %m[%i + 1] : memref<8xi32>  affine.store %y, %a[%i, 0] : memref<?x?xi32> }"""
SHIFTED = "%c1 to %c8 step %c3"
WHILE = """scf.while (%i = %c0) : (index) -> index {
  %more = arith.cmpi slt, %i, %n : index  scf.condition(%more) %i : index
} do { ^bb0(%j: index): %next = arith.addi %j, %c1 : index  scf.yield %next : index }"""

# Each row has a flag, the equivalent `-p` pipeline, code that both change, and code that only the
# pipeline changes.
MEANINGS = [
    ("affine-loop-coalescing", "coalesce", scf(STORE), None),
    ("affine-loop-fusion", "fuse", affine(STORE) * 2, PARALLEL * 2),
    ("affine-loop-fusion", "fuse{shift=true},contract-buffers", LOOK_AHEAD, None),
    (
        "affine-loop-fusion=mode=producer maximal",
        "fuse{shift=true},contract-buffers",
        LOOK_AHEAD,
        None,
    ),
    ("affine-loop-fusion=mode=sibling", "fuse", LOOK_AHEAD + affine(STORE, "0 to 7"), None),
    ("affine-loop-invariant-code-motion", "hoist-invariants", affine(INVARIANT), scf(INVARIANT)),
    ("affine-loop-normalize", "normalize-loops", affine(STORE, "1 to 8"), scf(STORE, SHIFTED)),
    ("affine-loop-tile", "tile{sizes=4,4}", affine(STORE), scf(STORE)),
    ("affine-loop-tile=tile-sizes=2", "tile{sizes=2,4}", affine(STORE), None),
    ("affine-loop-tile=tile-sizes={2,8,3}", "tile{sizes=2,8}", affine(STORE), None),
    ("affine-loop-tile=tile-sizes=2 tile-sizes=8", "tile{sizes=2,8}", affine(STORE), None),
    ("affine-loop-tile=tile-size=0x2 tile-sizes=8", "tile{sizes=2,2}", affine(STORE), None),
    ("affine-loop-tile=separate=0 cache-size=512", "tile{sizes=4,4}", affine(STORE), None),
    ("affine-loop-unroll", "unroll{factor=4}", affine(STORE), affine(STORE, j="0 to 3")),
    ("affine-loop-unroll=unroll-up-to-factor", "unroll", affine(STORE, j="0 to 3"), scf(STORE)),
    (
        "affine-loop-unroll=unroll-factor=-1",
        "unroll{max-trips=65}",
        affine(STORE, j="0 to 65"),
        None,
    ),
    (
        "affine-loop-unroll=unroll-factor=-1 unroll-full-threshold=8",
        "unroll{loop=i}",
        affine(STORE),
        affine(STORE, "0 to 9"),
    ),
    (
        "affine-loop-unroll=unroll-factor=2 unroll-num-reps=2",
        "unroll{factor=2},unroll{factor=2}",
        affine(STORE),
        None,
    ),
    ("affine-loop-unroll-jam", "unroll-and-jam{factor=4}", affine(STORE), scf(STORE)),
    ("affine-loop-unroll-jam=unroll-jam-factor=2", "unroll-and-jam{factor=2}", affine(STORE), None),
    ("affine-parallelize", "parallelize", affine(STORE), scf(STORE)),
    ("affine-parallelize=max-nested=1", "parallelize{loop=i}", affine(STORE), SUM),
    ("affine-parallelize=parallel-reductions", "parallelize", SUM, None),
    ("affine-scalrep", "scalar-replace", affine(STORE + " " + STORE), None),
    ("canonicalize", "canonicalize", scf(STORE, "%c0 to %c1 step %c1"), None),
    ("convert-scf-to-cf", "scf-to-cf", scf(STORE), None),
    ("cse", "cse", scf(INVARIANT.replace("%i,", "%c1,")) + "%z = arith.constant 1 : index", None),
    ("loop-invariant-code-motion", "hoist-invariants", scf(INVARIANT) + affine(INVARIANT), None),
    ("lower-affine", "affine-to-scf", affine(STORE), None),
    ("remove-dead-values", "remove-dead-successor-inputs", SUM, None),
    ("scf-for-loop-peeling", "peel", scf(STORE), affine(STORE, "0 to 8 step 3")),
    ("scf-for-loop-peeling=peel-front=true", "peel{at=front}", scf(STORE), affine(STORE)),
    ("scf-for-to-while", "for-to-while", scf(STORE), None),
    ("scf-forall-to-for", "parallel-to-for", FORALL, PARALLEL),
    ("scf-forall-to-parallel", "forall-to-parallel", FORALL, None),
    ("scf-parallel-for-to-nested-fors", "parallel-to-for", PARALLEL, AFFINE_PARALLEL),
    ("scf-parallel-loop-fusion", "fuse", PARALLEL * 2, scf(STORE) * 2),
    (
        "scf-parallel-loop-tiling=parallel-loop-tile-sizes=2,4,8",
        "tile{sizes=2,4}",
        PARALLEL,
        affine(STORE),
    ),
    ("test-affine-loop-unswitch", "unswitch", affine(BRANCH), scf(BRANCH)),
    (
        "test-loop-permutation=permutation-map=1,2,0",
        "interchange{order=2,0,1}",
        affine(f"affine.for %k = 0 to 2 {{ {STORE} }}"),
        None,
    ),
    ("test-loop-unrolling=unroll-factor=2", "unroll{loop=i factor=2}", scf(STORE), affine(STORE)),
    ("test-loop-unrolling=unroll-factor=-1 loop-depth=1", "unroll", scf(STORE), None),
    ("test-scf-uplift-while-to-for", "while-to-for", WHILE, None),
]


@pytest.mark.parametrize(
    ("flag", "pipeline", "taken", "left"), MEANINGS, ids=[row[0] for row in MEANINGS]
)
def test_a_flag_matches_its_pipeline_on_the_loops_that_mlir_takes(out, flag, pipeline, taken, left):
    text = function(taken)
    assert out(text, f"--{flag}") == out(text, "-p", pipeline) != out(text)
    if left:
        text = function(left)
        assert out(text, f"--{flag}") == out(text) != out(text, "-p", pipeline)


def test_one_tile_size_is_for_every_affine_loop_of_each_band(out):
    deep = affine(f"affine.for %k = 0 to 6 {{ {STORE} }}")
    mixed = f"affine.for %i = 0 to 8 {{ scf.for %j = %c0 to %c8 step %c1 {{ {STORE} }} }}"
    output = out(function(deep, mixed), "--affine-loop-tile=tile-size=2")
    assert re.findall(r"for %(\w)_tile", output) == ["i", "j", "k", "i"]


NESTED = """func.func @host() { LOOP return }
module @inner { func.func @device() { LOOP return }
  module @deep { func.func @deepest() { LOOP return } } }
LOOP""".replace("LOOP", 'affine.for %i = 1 to 9 { "test.op"() : () -> () }')


@pytest.mark.parametrize(
    ("flag", "changed"),
    [
        ("--pass-pipeline=builtin.module(lower-affine)", [0, 1, 2, 3]),
        ("--pass-pipeline=any(lower-affine)", [0, 1, 2, 3]),
        ("--pass-pipeline=builtin.module(func.func(lower-affine))", [0]),
        ("--pass-pipeline=builtin.module(func.func(func.func(lower-affine)))", []),
        ("--pass-pipeline=builtin.module(any(lower-affine))", [0, 1, 2]),
        ("--pass-pipeline=builtin.module(builtin.module(lower-affine))", [1, 2]),
        ("--pass-pipeline=builtin.module(builtin.module(func.func(affine-loop-unroll)))", [1]),
        ("--affine-loop-normalize", [0]),
    ],
)
def test_a_pass_runs_on_the_ops_that_it_is_nested_in(out, flag, changed):
    loops = re.findall(r"\.for (.*) \{", out(NESTED, flag))
    assert len(loops) == 4
    assert [k for k, loop in enumerate(loops) if loop != "%i = 1 to 9"] == changed


@pytest.mark.parametrize("name", ["cse", "canonicalize"])
def test_xdsl_passes_can_be_nested_in_functions(out, name):
    text = NESTED.replace("affine.for", "%dead = arith.constant 0 : i32 affine.for")
    output = out(text, f"--pass-pipeline=builtin.module(func.func({name}))")
    assert output == out(text.replace("%dead = arith.constant 0 : i32", "", 1))


@pytest.mark.parametrize(
    ("body", "order"),
    [
        (affine(f"affine.for %k = 0 to 2 {{ {STORE} }}"), "ikj"),
        (affine(f"%y = arith.addi %x, %x : i32 affine.for %k = 0 to 2 {{ {STORE} }}"), "jik"),
    ],
)
def test_a_permutation_takes_each_perfect_nest_of_its_depth(out, body, order):
    output = out(function(body), "--test-loop-permutation=permutation-map=1,0")
    assert "".join(re.findall(r"for %(\w)", output)) == order


def test_tiling_takes_only_nests_directly_in_a_function(out):
    text = function(f"scf.if %t {{ {affine(STORE)} }}")
    assert out(text, "--affine-loop-tile") == out(text) != out(text, "-p", "tile{sizes=4,4}")


def test_max_nested_counts_the_loops_that_mlir_would_make_affine_parallel(out):
    flag = "--affine-parallelize=max-nested=1 parallel-reductions"
    inner = "affine.for %j = 0 to 8 {}"
    text = function(f"scf.parallel (%i) = (%c0) to (%n) step (%c1) {{ {inner} }}")
    assert "affine.parallel" in out(text, flag)
    output = out(function(SUM.replace("%next =", f"{inner} %next =")), flag)
    assert "scf.parallel" in output
    assert "affine.parallel" not in output


def test_unroll_options_that_mlir_ignores_are_ignored(out):
    text = function(scf(STORE))
    flag = "--test-loop-unrolling=unroll-factor=4 loop-depth=1 unroll-up-to-factor"
    assert out(text, flag) == out(text)
    full = "--affine-loop-unroll=unroll-factor=-1 unroll-full-threshold="
    assert out(NEST, f"{full}8 unroll-num-reps=0") == out(NEST, f"{full}8") != out(NEST)
    assert out(NEST, f"{full}0") == out(NEST)


@pytest.mark.parametrize(
    "flag",
    [
        "affine-loop-fusion=compute-tolerance=0.3 fast-mem-space=0x0 mode=greedy maximal=0",
        "affine-loop-fusion=compute-tolerance=3.000000e-01",
        "affine-loop-tile=cache-size=0x200 tile-size=0 tile-sizes=",
        "affine-parallelize=max-nested=4294967295",
        "canonicalize=max-iterations=012 max-num-rewrites=-1 enable-patterns={}",
        "transform-preload-library=transform-library-paths=",
    ],
)
def test_an_option_may_be_given_its_default_value(out, flag):
    assert out(NEST, f"--{flag}") == out(NEST, f"--{flag.partition('=')[0]}")


def test_without_an_implicit_module_any_one_op_is_the_top_level(opt, out):
    output = out(NEST, "--no-implicit-module", "--pass-pipeline=func.func(lower-affine)")
    assert output.startswith("func.func @f")
    assert out(output) == out(NEST, "--lower-affine")
    assert out(out(NEST), "--no-implicit-module") == out(NEST)
    status, _, error = opt("module {}\nmodule {}", "--no-implicit-module")
    assert status == 1
    assert re.match(r"in.mlir:2:1: error: .*single top-level op", error)


def test_splitting_goes_on_after_an_error(opt):
    pieces = ["module @a {}", "func.func @f() -> i32 { return }", "???", "module @b {}"]
    status, output, error = opt("\n// -----\n".join(pieces), "--split-input-file")
    assert status == 1
    assert re.findall(r"@\w|// -----", output) == ["@a", *["// -----"] * 3, "@b"]
    assert re.findall(r"in.mlir:(\d)", error) == ["3", "5"]


def test_split_markers_can_be_chosen(out):
    output = out("module {}\n// cut\n", "--split-input-file=// cut", "-output-split-marker=next")
    assert output == "next\n".join([out("")] * 2)


def test_debug_info_gives_ops_their_location_in_the_file(out):
    text = '// -----\n"test.op"() : () -> () loc(unknown)\n  "test.op"() : () -> ()'
    output = out(text, "--mlir-print-debuginfo", "--split-input-file")
    assert re.findall(r"test.op.*loc\((.*)\)", output) == ["unknown", '"in.mlir":3:3']


def test_passes_run_in_the_order_given(out):
    expected = out(NEST, "-p", "tile{sizes=2,8},affine-to-scf,coalesce,for-to-while")
    pipeline = "builtin.module(func.func(affine-loop-tile{tile-sizes=2,8}), any(lower-affine))"
    for start in (
        ["-affine-loop-tile=tile-sizes=2,8", "-lower-affine"],
        [f"-pass-pipeline={pipeline}"],
        ["--pass-pipeline", pipeline, "--pass-pipeline=builtin.module()"],
    ):
        assert out(NEST, *start, "-p", "coalesce", "--scf-for-to-while") == expected


def test_canonicalize_keeps_the_trip_count_of_an_unsigned_loop(out):
    text = """func.func @f() {
      %one = arith.constant 1 : i8  %many = arith.constant 200 : i8
      scf.for unsigned %i = %one to %many step %one : i8 { "test.op"(%i) : (i8) -> () }
      return }"""
    assert "test.op" not in out(text, "-p", "canonicalize")
    assert out(text, "--canonicalize") == out(text)


@pytest.mark.parametrize("name", ["canonicalize", "cse"])
def test_a_clean_up_keeps_a_loop_that_may_not_end(out, name):
    text = """func.func @f(%t: i1) {
      scf.while : () -> () { scf.condition(%t) } do { scf.yield }
      return }"""
    assert "scf.while" not in out(text, "-p", name)
    assert out(text, f"--{name}") == out(text)


def truncations(*widths):
    return "".join(
        f"""%r{k} = scf.if %t -> i32 {{
          %cut = arith.trunci %x : i32 to i{width}  %wide = arith.extui %cut : i{width} to i32
          scf.yield %wide : i32 }} else {{ scf.yield %x : i32 }}
        "test.op"(%r{k}) : (i32) -> ()"""
        for k, width in enumerate(widths)
    )


def test_cse_merges_only_regions_with_the_same_types(out):
    output = out(function(truncations(8, 16, 16, 8)), "--cse")
    assert re.findall(r"trunci.* to (i\d+)", output) == ["i8", "i16"]
    assert re.findall(r'test.op"\((%\w+)', output) == ["%r0", "%r1", "%r1", "%r0"]
    assert "loopxform" not in output


# xDSL calls one of its own deprecated methods on this path.
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_canonicalize_keeps_regions_with_different_types_in_a_stencil(out):
    text = function(f"""
      %s = stencil.apply(%u = %t : i1, %p = %x : i32, %q = %x : i32) -> (!stencil.temp<?xi32>) {{
        {truncations(8, 16).replace("%x", "%p").replace("%t", "%u")}
        stencil.return %q : i32 }}
      "test.op"(%s) : (!stencil.temp<?xi32>) -> ()""")
    assert "i16" not in out(text, "-p", "canonicalize")
    assert re.findall(r"trunci.* to (i\d+)", out(text, "--canonicalize")) == ["i8", "i16"]


SCRIPT = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @NAME(%root: !transform.any_op {transform.readonly}) {
    %loop = transform.structured.match ops{["affine.for"]} in %root
      : (!transform.any_op) -> !transform.any_op
    transform.loop.unroll %loop {factor = 2} : !transform.any_op
    transform.yield
  }
}"""


def test_a_script_in_the_input_file_is_run(out):
    text = function(SUM) + SCRIPT.replace("NAME", "__transform_main")
    output = out(text, "--transform-interpreter", "--test-transform-dialect-erase-schedule")
    assert "0 to 8 step 2" in output
    assert "transform.loop" not in output


def test_a_preloaded_script_is_run(out):
    Path("my script.mlir").write_text(SCRIPT.replace("NAME", "go"))
    preload = "--transform-preload-library=transform-library-paths='my script.mlir'"
    assert "0 to 8 step 2" in out(function(SUM), preload, "-transform-interpreter=entry-point=go")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--affine-loop-tile=separate", "option 'separate' has no counterpart.*takes tile-size,"),
        ("--affine-loop-fusion=mode=all", "must be greedy, producer or sibling"),
        ("--affine-loop-tile=sizes=4", "affine-loop-tile: option 'sizes' is not one of MLIR's"),
        ("--affine-loop-tile=tile-size=x", "'tile-size' must be an integer.*but got 'x'"),
        ("--affine-loop-tile=tile-sizes=4,0", "'tile-sizes' must be integers from 1"),
        ("--affine-loop-tile=tile-sizes={4", "missing '}'"),
        ("--affine-loop-unroll=unroll-factor=0", "positive integer, or -1"),
        ("--scf-for-loop-peeling=peel-front=yes", "must be true or false"),
        ("--test-loop-permutation=permutation-map=1,1", "must be a permutation"),
        ("--transform-preload-library=transform-library-paths=a,b", "must be one file"),
        ("--transform-preload-library=transform-library-paths=a", "needs a --transform-interp"),
        ("--affine-super-vectorize=virtual-vector-size=4", "has no counterpart.*with mlir-opt"),
        ("-one-shot-bufferize", "'one-shot-bufferize' has no counterpart"),
        ("--convert-scf-to-openmp", "-p convert-scf-to-openmp runs xDSL's"),
        ("--affine-loop-tiling=tile-size=4 separate", "did you mean --affine-loop-tile\\?"),
        ("--split-input-files", "did you mean --split-input-file\\?"),
        ("--hoist-invariant", "did you mean -p hoist-invariants\\?"),
        ("-optimize-loops", "did you mean -p optimize-loops\\?"),
        ("-test-loop-unroling", "did you mean --test-loop-unrolling"),
        ("--frobnicate", "unknown flag or MLIR pass 'frobnicate'; --help"),
        ("--no-implicit-module=often", "must be true or false"),
        ("-output-file=x", "unknown flag or MLIR pass 'output-file'"),
        ("-pcse{x=1}", "cse has no option 'x'; it has none$"),
        ("-pscf-parallel-loop-tiling{parallel-loop-tile-sizes=a}", "expected an integer$"),
        pytest.param("-ptile{sizes=" + "9" * 5000 + "}", "has too many digits$", id="digits"),
        ("--affine-loop-fusion=compute-tolerance=0.4", "'compute-tolerance' has no counterpart"),
        ("other.mlir", "unrecognized arguments: in.mlir"),
        ("-paffine-loop-til", "did you mean 'tile', or .* --affine-loop-tile\\?"),
        ("-paffine-super-vectorize", "has no counterpart"),
        ("--mlir-print-ir-after-all", "has --print-between-passes"),
        ("-pbuiltin.module(cse)", "takes as --pass-pipeline"),
        ("-pcoalesce{loop=%i}", "without its first character: loop=i"),
        ("-pcoalesce{depth=2,remarks=true}", "separated by spaces"),
        ("-ptile{sizes=[4,4]}", "without brackets or spaces"),
        ("-ploop-transform-interpreter{script=a.mlir}", 'needs quotes: script="a.mlir"'),
        ("-ploop-transform-interpreter{function=f}", "has no option 'function'; it has entry"),
        ("--transform-interpreter", "or --transform-preload-library"),
        ("--pass-pipeline=cse", r"expected builtin.module\(...\)"),
        ("--pass-pipeline=builtin.module(cse", r"missing '\)'"),
        ("--pass-pipeline=builtin.module(cse))", r"unexpected '\)'"),
        ("--pass-pipeline=builtin.module(cse,)", "expected a pass"),
        ("--pass-pipeline=builtin.module(gpu.module(cse))", "cannot be confined to 'gpu.module'"),
        ("--pass-pipeline=builtin.module(tile)", "did you mean -p tile"),
    ],
)
def test_a_bad_flag_gives_its_error(opt, flag, message):
    status, output, error = opt(NEST, flag)
    assert (status > 0, output) == (True, "")
    assert re.search(message, error.splitlines()[-1]), error


def parsed(*flags):
    return vars(LoopxformOptMain(args=flags).args)


@pytest.mark.parametrize(("name", "ours"), SWITCHES.items())
def test_a_switch_takes_one_dash_or_two(name, ours):
    assert (parsed(f"-{name}") != parsed()) == bool(ours)
    assert parsed(f"-{name}") == parsed(f"--{name}=1") == parsed(*filter(None, [ours]))
    assert parsed(f"--{name}=false") == parsed()


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("--pass cse", "-p cse"),
        ("-pcse", "-p cse"),
        ("--no", "--no-implicit-module"),
        ("--affine", "--affine-loop-coalescing"),
        ("--scf", "--scf-for-to-while"),
        ("--mlir", "--print-op-generic"),
        ("--veri", "--verify-diagnostics"),
        ("-split", "--split-input-file"),
        ("-tloopxform", "--target loopxform"),
    ],
)
def test_an_abbreviated_flag_means_the_full_one(short, full):
    assert parsed(*short.split()) == parsed(*full.split())


def test_a_file_may_be_named_like_a_flag():
    assert parsed("--", "-cse")["input_file"] == "-cse"


@pytest.mark.parametrize(
    ("flag", "pipeline", "body"),
    [
        ("--affine-loop-tile", "tile{sizes=4,4 noalias=true}", COPY),
        ("-pparallelize", "parallelize{noalias=true}", COPY),
        ("--loop-invariant-code-motion", "hoist-invariants{noalias=true}", GAIN),
        ("-poptimize-loops", "optimize-loops{noalias=true}", GAIN),
    ],
)
def test_noalias_and_the_warning_without_it(opt, out, flag, pipeline, body):
    text = function(affine(body, "0 to %n", "0 to %n"))
    status, held, error = opt(text, flag)
    assert (status, held) == (0, out(text))
    advice = "versioning=true.*noalias=true" if "optimize" in flag else "--noalias"
    assert re.fullmatch(rf"warning: [a-z-]+: a loop in @f was declined .*{advice}.*\n", error)
    assert out(text, flag, "--noalias", "-p", "dce") == out(text, "-p", f"{pipeline},dce")
    assert out(text, flag, "--noalias") != held


def test_a_pass_warns_once(opt):
    text = "\n// -----\n".join([function(affine(COPY) * 2)] * 2)
    error = opt(text, "-split-input-file", "-p", "tile,parallelize,tile")[2]
    assert re.findall(r"warning: (\w+)", error) == ["tile", "parallelize"]


@pytest.mark.parametrize("name", ["tile", "optimize-loops"])
def test_no_warning_if_noalias_would_not_help(out, name):
    text = function(affine(COPY + ' "test.op"() : () -> ()'))
    assert out(text, "-p", name) == out(text)


def test_a_remark_replaces_the_overlap_warning(opt):
    error = opt(function(affine(COPY)), "-p", "tile{remarks=true}")[2]
    assert "noalias=true" in error
    assert "warning" not in error


def test_help_lists_each_of_our_passes_and_of_mlirs_flags_on_its_own_line(opt):
    status, output, _ = opt("", "--help")
    lines = {" ".join(line.split()) for line in output.splitlines()}
    summaries = {name: load().__doc__.splitlines()[0] for name, load in UNIVERSE.all_passes.items()}
    assert status == 0
    assert {f"{name} {summary}" for name, summary in summaries.items()} <= lines
    assert {"--affine-loop-tile runs tile", "--mlir-print-op-generic"} <= lines
    others = output.partition("other installed passes")[2].replace(",", " ").split()
    assert "dce" in others
    assert "coalesce" not in others


def test_the_docs_match_the_table_of_mlir_passes():
    def shown(name, option):
        return f"`{name}={option.default}`" if type(option.default) is int else f"`{name}`"

    def pass_cell(name):
        return f"[{name}]" if name in UNIVERSE.all_passes else f"xDSL's `{name}`"

    expected = [
        [
            pass_cell(ours.name),
            f"`--{flag}`",
            ", ".join(shown(*option) for option in ours.options.items()),
            ", ".join(f"`{op}`" for op in ours.on),
            ours.note,
        ]
        for flag, ours in COUNTERPARTS.items()
    ]
    mapped = {ours.name for ours in COUNTERPARTS.values()}
    expected += ([f"[{name}]", "none", "", "", ""] for name in UNIVERSE.all_passes.keys() - mapped)
    rows = re.findall(r"^\| ((?:\[|xDSL's).*)\|$", re.sub(r"\]\(.*?\)", "]", PAGE), re.MULTILINE)
    assert sorted([cell.strip() for cell in row.split("|")] for row in rows) == sorted(expected)
    assert mapped <= MULTIVERSE.all_passes.keys()
    assert [name for name in SWITCHES if f"`--{name}`" not in PAGE] == []


@needs_mlir
def test_the_table_has_the_passes_and_options_of_mlir():
    help = subprocess.check_output([MLIR_OPT, "--help"], text=True)
    sections = re.findall(r"^ {6}--([\w-]+).*((?:\n(?: {8}| {4}=).*)*)", help, re.MULTILINE)
    theirs = {name: set(re.findall(r"\n {8}--([\w-]+)", options)) for name, options in sections}
    ours = {name: {*each.options, *each.lacks} for name, each in COUNTERPARTS.items()}
    assert ours == {name: theirs[name] for name in ours}
    on_loops = {name for name in theirs if name.startswith(("affine-", "scf-", "loop-"))}
    assert on_loops <= {*ours, *WITHOUT_COUNTERPART} <= theirs.keys()


@needs_mlir
def test_no_flag_of_mlir_is_read_as_a_one_letter_flag_with_a_value():
    help = subprocess.check_output([MLIR_OPT, "--help"], text=True)
    names = re.findall(r"^(?:  | {6})--([fhoptv][\w-]+)", help, re.MULTILINE)
    assert "output-split-marker" in names
    for name in names:
        with suppress(ValueError):
            assert f"-{name}" not in _respelt([f"-{name}"], ())
