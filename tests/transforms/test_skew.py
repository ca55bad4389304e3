"""Skewed nests compute the same, and the transforms that they are skewed for accept them."""

from functools import partial
from random import Random

import pytest

from generators import PRINTERS
from generators.stencils import write_stencil
from generators.writer import program
from harness.ir import SEARCH, apply, checked, count, read
from harness.mlir import needs_mlir, require, run
from harness.oracle import outputs_agree
from loopxform import native
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loop, parallelize, skew, tile


@pytest.mark.parametrize(
    ("pipeline", "depth"),
    [
        ("skew,tile{sizes=2,3},skew{wavefront=true}", 2),
        ("skew{factors=1,-2,3}", 3),
        ("skew{wavefront=true factors=20,3}", 3),
    ],
)
def test_generated_stencils_keep_their_output(pipeline, depth):
    first = Random().getrandbits(32) if SEARCH else 0
    print(f"seeds from {first}")
    changed = 0
    for seed in range(first, first + (SEARCH // 4 or 1)):
        text = program(Random(f"{pipeline} {seed}"), [partial(write_stencil, depth=depth)] * 3)
        module = checked(read(text), pipeline)
        changed += "_old" in print_module(module)
        outputs_agree(text, module)
    assert changed


def sweep(dialect):
    """Return a Gauss-Seidel sweep with run-time sizes, and a `@main` that prints a checksum."""
    grid, step = "memref<40x50xi64>", " step %c1" * (dialect == "scf")
    return f"""{PRINTERS}
    func.func @sweep(%a: {grid}, %steps: index, %m: index, %n: index) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {dialect}.for %t = %c0 to %steps{step} {{
        {dialect}.for %i = %c1 to %m{step} {{
          {dialect}.for %j = %c1 to %n{step} {{
            %up = arith.subi %i, %c1 : index
            %down = arith.addi %i, %c1 : index
            %right = arith.addi %j, %c1 : index
            %left = arith.subi %j, %c1 : index
            %x = memref.load %a[%up, %right] : {grid}
            %y = memref.load %a[%down, %j] : {grid}
            %z = memref.load %a[%i, %left] : {grid}
            %sum = arith.addi %x, %y : i64
            %new = arith.xori %sum, %z : i64
            memref.store %new, %a[%i, %j] : {grid}
      }} }} }}
      func.return
    }}
    func.func @main() {{
      %a = memref.alloc() : {grid}
      %seed = arith.constant 1000003 : i64
      affine.for %k = 0 to 2000 {{
        %number = arith.index_cast %k : index to i64
        %x = arith.muli %number, %seed : i64
        affine.store %x, %a[%k floordiv 50, %k mod 50] : {grid}
      }}
      %steps = arith.constant 13 : index
      %m = arith.constant 39 : index
      %n = arith.constant 49 : index
      func.call @sweep(%a, %steps, %m, %n) : ({grid}, index, index, index) -> ()
      %sum = affine.for %k = 0 to 2000 iter_args(%old = %seed) -> (i64) {{
        %x = affine.load %a[%k floordiv 50, %k mod 50] : {grid}
        %scaled = arith.muli %old, %seed : i64
        %new = arith.addi %scaled, %x : i64
        affine.yield %new : i64
      }}
      func.call @printI64(%sum) : (i64) -> ()
      func.return
    }}"""


@needs_mlir
@pytest.mark.parametrize("dialect", ["affine", "scf"])
def test_a_wavefront_of_tiles_is_right_in_threads(dialect, monkeypatch):
    require("lib/libomp.so")
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    module = read(sweep(dialect))
    tiles = tile(skew(find_loop(module, "t"))[0], sizes=(4, 8, 16)).tiles
    _, *inner = skew(tiles[0], wavefront=True)
    assert len(inner) == 2
    parallelize(inner[0])
    assert count(module, f"{dialect}.parallel") == 1
    assert native.run_main_on_threads(print_module(module), timeout=60) == run(sweep(dialect))


def nest(subscript="%i + 1", source="%a", more=""):
    return read(f"""func.func @f(%a: memref<?xf32>, %b: memref<?xf32>, %v: f32) {{
      affine.for %t = 0 to 64 {{ affine.for %i = 0 to 100 {{
        %x = affine.load {source}[{subscript}] : memref<?xf32>
        affine.store %x, %a[%i] : memref<?xf32>
        {more}
      }} }}
      func.return }}""")


def why_not_tiled(module):
    before = print_module(module)
    with pytest.raises(Refused) as refused:
        tile(find_loop(module, "t"))
    assert print_module(module) == before
    return refused.value.reason


@pytest.mark.parametrize("distance", [1, 2, 3, 7, 16])
def test_the_factor_is_the_smallest_that_allows_tiling(distance, capsys):
    module = nest(f"%i + {distance}")
    assert why_not_tiled(module).endswith("; try skew on this loop first")
    apply(module, "skew{remarks=true}")
    assert f"skewed with factors={distance}\n" in capsys.readouterr().err
    assert tile(find_loop(module, "t"))
    assert why_not_tiled(apply(nest(f"%i + {distance}"), f"skew{{factors={distance - 1}}}"))


def test_tile_suggests_noalias_too_if_skew_needs_it():
    module = nest(more="affine.store %v, %b[%i] : memref<?xf32>")
    assert why_not_tiled(module).endswith("loop first, with noalias=true for both passes")


def test_tile_does_not_suggest_skew_where_it_would_not_help():
    assert "skew" not in why_not_tiled(nest("99 - %i"))
    assert "skew" not in why_not_tiled(nest(source="%b"))


def test_a_second_run_changes_nothing():
    for pipeline in ("skew", "skew{wavefront=true}"):
        once = print_module(module := apply(nest(), pipeline))
        assert once != print_module(nest())
        assert print_module(apply(module, pipeline)) == once


def test_given_factors_must_make_a_wavefront():
    with pytest.raises(Refused, match="at distance"):
        skew(find_loop(nest(), "t"), wavefront=True, factors=1)
    assert skew(find_loop(nest(), "t"), wavefront=True, factors=2)


@pytest.mark.parametrize(("upper", "fits"), [(120, True), (121, False)])
def test_the_skewed_bound_may_reach_the_end_of_its_type(upper, fits):
    module = read(f"""func.func @f() {{
      %c0 = arith.constant 0 : i8
      %c8 = arith.constant 8 : i8
      %step = arith.constant 1 : i8
      %n = arith.constant {upper} : i8
      scf.for %t = %c0 to %c8 step %step : i8 {{ scf.for %i = %c0 to %n step %step : i8 {{}} }}
      func.return }}""")
    assert count(apply(module, "skew{factors=1}"), "arith.addi") == fits


@pytest.mark.parametrize(("upper", "step"), [(-56, 1), (-1, -100)])
def test_unsigned_values_past_the_signed_range_are_declined(upper, step):
    module = read(f"""func.func @f(%a: memref<i8>) {{
      %c0 = arith.constant 0 : i8
      %c1 = arith.constant 1 : i8
      %c4 = arith.constant 4 : i8
      %step = arith.constant {step} : i8
      %n = arith.constant {upper} : i8
      scf.for %t = %c0 to %c4 step %c1 : i8 {{
        scf.for %i = %c0 to %n step %step : i8 {{
          memref.store %i, %a[] : memref<i8>
        }} {{unsignedCmp}}
      }}
      func.return }}""")
    with pytest.raises(Refused, match="may overflow i8"):
        skew(find_loop(module, "t"), factors=1)
    with pytest.raises(Refused):
        skew(find_loop(module, "t"))


@pytest.mark.parametrize("options", [{"factors": (1, 2)}, {"factors": 1, "depth": 2}, {"depth": 1}])
def test_options_that_fit_no_nest_are_errors(options):
    with pytest.raises(ValueError, match="option"):
        skew(find_loop(nest(), "t"), **options)


def test_overflow_is_not_blamed_when_a_size_test_would_rule_it_out():
    module = read("""func.func @f(%n: index, %m: index) {
      %r = affine.for %t = 0 to %n iter_args(%outer = %n) -> (index) {
        %q = affine.for %i = 0 to %m iter_args(%last = %outer) -> (index) {
          %new = arith.subi %i, %last : index
          affine.yield %new : index
        }
        affine.yield %q : index
      }
      func.return }""")
    with pytest.raises(Refused, match="reduction") as refused:
        skew(find_loop(module, "t"), wavefront=True, factors=1)
    assert "overflow" not in refused.value.reason
