"""`optimize-loops` keeps results bit for bit, and its remarks are pipelines that reproduce it."""

import functools
import re
import shlex
from random import Random

import pytest
from loopxform.passes.optimize_loops import OptimizeLoops, OptimizeLoopsPass

from generators.kernels import kernel_program
from harness.ir import ROOT, SEARCH, apply, context, read
from harness.mlir import MLIR_OPT, run
from loopxform.check import check
from loopxform.driver import Remarks, apply_patterns
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loop, optimize_loops

HOISTS_A_LOOP = 652523405
MATMUL = (ROOT / "examples/matmul.mlir").read_text()
SCHEDULES = (ROOT / "tests/filecheck/optimize-loops/schedules.mlir").read_text()
PROGRAMS = (ROOT / "tests/filecheck/optimize-loops/programs.mlir").read_text().split("// -----")


@functools.cache
def optimized(text, **options):
    """Return the output, and the pipeline for each nest that changed."""
    module, remarks = read(text), Remarks()
    apply_patterns(module, [OptimizeLoops(remarks=remarks, **options)])
    words = (shlex.split(line.partition("; ")[0]) for line in remarks.lines())
    return print_module(module), [each[-1] for each in words if each[-2] == "-p"]


def test_generated_kernels_keep_every_bit_and_their_pipelines_reproduce_them():
    first, passes = Random().getrandbits(32) if SEARCH else 0, set()
    for seed in [*range(first, first + (SEARCH or 6)), HOISTS_A_LOOP]:
        print(f"seed {seed}")
        random = Random(seed)
        text = kernel_program(random)
        if random.random() < 0.3:
            text = print_module(apply(read(text), "affine-to-scf"))
        cache = random.choice([1 << 15, 1 << 20])
        output, pipelines = optimized(text, noalias=True, cache=cache, function="kernel")
        assert print_module(apply(read(text), ",".join(pipelines))) == output
        assert not MLIR_OPT or run(output) == run(text)
        passes.update(step.partition("{")[0] for x in pipelines for step in x.split("},"))
    assert passes >= {"distribute", "interchange", "unroll-and-jam", "scalar-replace"}


def test_each_pipeline_also_works_alone_on_the_input():
    body = MATMUL[MATMUL.index("  affine.for %i") : MATMUL.index("  func.return")]
    twice = MATMUL.replace(body, body * 2)
    _, (second, first) = optimized(twice, noalias=True)
    assert print_module(apply(read(twice), first)) == optimized(twice, noalias=True, loop=1)[0]
    assert print_module(apply(read(twice), second)) == optimized(twice, noalias=True, loop=4)[0]


def test_the_reported_pipelines_reproduce_every_kind_of_schedule():
    output, pipelines = optimized(SCHEDULES, noalias=True)
    assert print_module(apply(read(SCHEDULES), ",".join(pipelines))) == output


@pytest.mark.parametrize("text", PROGRAMS, ids=lambda text: re.search(r"func @(\w+)", text)[1])
def test_whole_programs_keep_every_bit_and_their_pipelines_reproduce_them(text):
    output, pipelines = optimized(text, noalias=True)
    assert print_module(apply(read(text), ",".join(pipelines))) == output
    if pipelines and MLIR_OPT:
        report = check(text, output, alias="none", native=True, runs=200 if SEARCH else 40)
        assert report.verdict == "no difference"


def test_versioning_makes_the_steps_of_noalias_and_its_pipelines_reproduce_it():
    for text in (MATMUL, SCHEDULES):
        output, pipelines = optimized(text, versioning=True)
        assert print_module(apply(read(text), ",".join(pipelines))) == output
    (tested,), (promised,) = (optimized(MATMUL, **{x: True})[1] for x in ("versioning", "noalias"))
    version = 'version-loops{function="matmul" loop=1 all-pairs=true},'
    assert tested == version + promised.replace(" noalias=true", "")
    module = read(MATMUL)
    optimize_loops(find_loop(module, "i"), versioning=True)
    assert print_module(module) == optimized(MATMUL, versioning=True)[0]


def test_versioning_leaves_the_fallback_as_it_was():
    def fallback(text):
        return [line.split("%")[0] for line in text.partition("} else {")[2].splitlines()]

    versioned = print_module(apply(read(MATMUL), "version-loops"))
    assert fallback(versioned)
    assert fallback(optimized(MATMUL, versioning=True)[0]) == fallback(versioned)
    assert fallback(optimized(versioned, noalias=True)[0]) == fallback(versioned)


@pytest.mark.parametrize(("trip_count", "pays"), [(20, False), (2000, True)])
def test_a_nest_is_versioned_only_if_the_gain_pays_for_the_test(trip_count, pays):
    text = f"""func.func @f(%a: memref<1xf32>, %b: memref<2000xf32>) {{
      affine.for %i = 0 to {trip_count} {{
        %x = affine.load %a[0] : memref<1xf32>
        affine.store %x, %b[%i] : memref<2000xf32> }} func.return }}"""
    assert optimized(text, noalias=True)[1]
    assert ("scf.if" in optimized(text, versioning=True)[0]) == pays


def test_one_warning_names_both_options(capsys):
    each = OptimizeLoopsPass()
    for _ in range(2):
        each.apply(context(), read(MATMUL))
    (line,) = capsys.readouterr().err.splitlines()
    assert "versioning=true" in line
    assert "noalias=true" in line
    apply(read(MATMUL), "optimize-loops{versioning=true}")
    assert not capsys.readouterr().err


def _program(name):
    return next(text for text in PROGRAMS if f"func @{name}(" in text)


def test_overlap_that_only_prevents_fusion_is_named(capsys):
    apply(read(_program("channels")), "optimize-loops{remarks=true}")
    assert "noalias=true would allow fusing it" in capsys.readouterr().err
    OptimizeLoopsPass().apply(context(), read(_program("channels")))
    assert "arguments may overlap" in capsys.readouterr().err


def test_replaying_one_test_for_two_nests_prints_no_remark(capsys):
    _, (pipeline,) = optimized(_program("channels"), versioning=True)
    assert pipeline.startswith('version-loops{function="channels" loop=1,4 ')
    apply(read(_program("channels")), pipeline)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(("name", "rows"), [("rows_above", 2), ("own_row", 1)])
def test_a_temporary_shrinks_under_the_test_and_overlapping_calls_keep_every_bit(name, rows):
    output, _ = optimized(_program(name), versioning=True)
    assert f"memref.alloc() : memref<{rows}x2500xf32>" in output
    if MLIR_OPT:
        assert check(_program(name), output, native=True, runs=20).verdict == "no difference"


def test_trying_schedules_does_not_change_the_ir():
    """With remarks, the whole search also runs on a copy, as if with `noalias`."""
    assert optimized(MATMUL) == (print_module(read(MATMUL)), [])


def test_the_function_does_what_the_pass_does():
    module = read(SCHEDULES)
    loops = optimize_loops(find_loop(module, "i", function="dot"), noalias=True)
    assert [x.induction_variable.name_hint for x in loops] == ["i", "j", "i_rest", "j"]
    assert print_module(module) == optimized(SCHEDULES, noalias=True, function="dot")[0]


def test_a_very_large_nest_is_refused_at_once():
    body = "affine.store %i, %m[%i] : memref<8xindex>\n" * 2000
    module = read(
        f"func.func @f(%m: memref<8xindex>) {{ affine.for %i = 0 to 8 {{ {body} }} return }}"
    )
    with pytest.raises(Refused, match="the nest has 2,002 ops, and the limit is 2,000"):
        optimize_loops(find_loop(module, "i"))
