"""Tests the inputs that the checker must try, and how it reports those that it could not."""

import pytest
from test_check_verdicts import compared, function

from harness.ir import apply, read
from loopxform.check import check
from loopxform.syntax import print_module

FILL = "affine.for %i = 0 to %n { affine.store %i, %m[%i] : memref<?xindex> }"
SIZED = "%n: index, %m: memref<?xindex>"


def tiled(step, length):
    return f"""affine.for %t = 0 to %n step {step} {{
      affine.for %i = affine_map<(d) -> (d)>(%t) to min affine_map<(d)[s] -> (d + {length}, s)>(%t)[%n] {{
        affine.store %i, %m[%i] : memref<?xindex> }} }}"""


@pytest.mark.parametrize(
    "load",
    [
        "%n = affine.load %len[0] : memref<1xindex>",
        """%x = affine.load %len[0] : memref<1xindex>
        %v = memref.alloca() : memref<index>
        memref.store %x, %v[] : memref<index>
        %n = memref.load %v[] : memref<index>""",
    ],
    ids=["direct", "through a variable"],
)
def test_a_bound_loaded_from_memory_exceeds_the_tile_size(load):
    body, arguments = f"{load}\n{FILL}", "%len: memref<1xindex>, %m: memref<?xindex>"
    wrong = compared(body, FILL, tiled(32, 31), arguments)
    assert "%len holding 32" in wrong.difference.arguments
    right = compared(body, FILL, tiled(32, 32), arguments, runs=10)
    assert (right.verdict, right.largest_size > 32) == ("no difference", True)


def test_long_ranges_between_two_loaded_bounds_are_tried():
    body = """%lo = memref.load %rows[%c0] : memref<2xindex>
      %hi = memref.load %rows[%c1] : memref<2xindex>
      scf.for %i = %lo to %hi step %c1 { func.call @tick(%i) : (index) -> () }"""
    capped = """%c = arith.constant 40 : index
      %cap = arith.addi %lo, %c : index
      %end = arith.minsi %hi, %cap : index
      scf.for %i = %lo to %end"""
    report = compared(body, "scf.for %i = %lo to %hi", capped, "%rows: memref<2xindex>")
    assert report.difference.arguments == "%rows holding 0 and 41 alternately"


@pytest.mark.parametrize("constant", [100, -123456])
@pytest.mark.parametrize(
    "source",
    ["affine.load %m[0] : memref<1xi32>", "arith.ori %y, %y : i32"],
    ids=["cell", "scalar"],
)
def test_data_is_tried_at_the_constants_it_is_compared_with(source, constant):
    body = f"%x = {source}\n%k = arith.constant {constant} : i32\n%r = arith.cmpi sgt, %x, %k : i32"
    assert compared(body, "sgt", "sge", "%m: memref<1xi32>, %y: i32", "i1").verdict == "difference"


def test_a_size_beyond_a_large_tile_size_is_tried():
    assert compared(FILL, FILL, tiled(4100, 4099), SIZED).verdict == "difference"


@pytest.mark.parametrize("passes", ["cse", "affine-to-scf", "affine-to-scf,scf-to-cf"])
def test_a_tile_size_out_of_reach_is_inconclusive(passes):
    after = print_module(apply(read(function(tiled(50_000, 50_000), SIZED)), passes))
    report = check(function(FILL, SIZED), after, fuel=5_000, runs=12)
    assert "uses 50000 as a size, and no run had a larger" in str(report)


def test_a_constant_must_be_exceeded_by_the_size_that_it_limits():
    body = """affine.for %t = 0 to %steps { func.call @tick(%t) : (index) -> () }
      affine.for %i = 0 to %n { affine.for %j = 0 to %n { affine.for %k = 0 to %n {} } }"""
    capped = "%k = 0 to min affine_map<()[s] -> (s, 48)>()[%n]"
    report = compared(body, "%k = 0 to %n", capped, "%steps: index, %n: index", fuel=20_000)
    assert "uses 48 as a size, and no run had a larger" in report.inconclusive


def test_a_size_is_tried_even_if_its_cost_was_overestimated():
    loops = "".join(f"affine.for %{x} = 2 to %n {{" for x in "ijk")
    body = loops + "affine.store %k, %m[%k] : memref<?xindex> } } }"
    capped = "%k = 2 to min affine_map<()[s] -> (s, 24)>()[%n]"
    assert compared(body, "%k = 2 to %n", capped, SIZED, fuel=40_000).verdict == "difference"


def test_the_constants_of_a_hash_are_not_taken_for_sizes():
    body = """%k = arith.constant 1009 : index
      affine.for %i = 0 to %n {
        %a = arith.muli %i, %k : index
        %b = arith.addi %a, %k : index
        %h = arith.muli %b, %k : index
        func.call @tick(%h) : (index) -> () }"""
    folded = "%h = affine.apply affine_map<(d) -> (d * 1018081 + 1018081)>(%i)"
    report = compared(body, "%h = arith.muli %b, %k : index", folded, "%n: index", runs=12)
    assert report.verdict == "no difference"


def test_the_trip_count_of_a_merged_loop_is_not_taken_for_a_size():
    body = """affine.for %i = 0 to %n { affine.for %j = 0 to 70 { affine.for %k = 0 to 60 {
      affine.store %i, %m[%j + %k] : memref<?xindex> } } }"""
    report = check(function(body, SIZED), passes="coalesce", fuel=60_000, runs=4)
    assert report.verdict == "no difference", report


def test_arguments_that_enter_a_loop_are_searched_for():
    body = """affine.for %i = 1000 to %n { affine.for %j = %k to -500 {
      func.call @tick(%j) : (index) -> () } }"""
    assert compared(body, "@tick(%j)", "@tick(%i)", "%n: index, %k: index").verdict == "difference"


def test_a_branch_that_never_ran_is_noted():
    body = """%square = arith.muli %x, %x : index
      %never = arith.cmpi ult, %square, %c0 : index
      scf.if %never { func.call @tick(%c0) : (index) -> () }"""
    (report,) = check(function(body, "%x: index"), passes="scf-to-cf", runs=5).functions
    assert report.notes == (
        "1 of 1 branches of the original never ran: the then region of scf.if on %never",
        "1 of 2 branches of the new version never ran: target 1 of a cf.cond_br",
    )
    assert not compared(body.replace("ult", "uge"), "%x, %x", "%x, %c1", "%x: index", runs=5).notes
