"""Tests the checker on runs that are too long, that end early, or that leave a view."""

import pytest
from test_check_verdicts import compared, function

from harness.ir import ROOT
from loopxform.check import check

NEST = """affine.for %i = 0 to 1000 { affine.for %j = 0 to 1000 { affine.for %k = 0 to 1000 {
  func.call @tick(%k) : (index) -> () } } }"""


def test_constant_trip_counts_that_exceed_the_fuel_are_reported_without_a_run():
    text = function(NEST) + "func.func @caller() { func.call @f() : () -> () return }"
    for report in check(text, text).functions:
        assert (report.compared, report.out_of_fuel) == (0, 0)
        assert "a run needs at least 200200" in report.inconclusive
        assert "--native" in report.inconclusive


def test_a_loop_that_never_fits_the_fuel_is_inconclusive_although_another_loop_ran():
    body = f"affine.for %s = 0 to 2 {{}}\naffine.for %t = 0 to %n {{ {NEST} }}"
    report = compared(body, "", "", "%n: index", runs=20)
    assert report.compared
    assert "enters affine.for %t needs more than 500000 ops; try --native" in report.inconclusive


def test_an_assertion_before_a_long_loop_is_still_compared():
    body = 'cf.assert %ok, "bad"\nfunc.call @tick(%c0) : (index) -> ()\n'
    body += "affine.for %i = 0 to 1000000000 {}"
    assert compared(body, 'cf.assert %ok, "bad"', "", "%ok: i1").verdict == "difference"


STORES = "affine.for %i = 0 to %n { affine.store %i, %m[0] : memref<4xindex> }"
COUNTING = """%e = scf.while (%x = %c1) : (index) -> index {
  %more = arith.cmpi ne, %x, %c0 : index
  scf.condition(%more) %x : index
} do { ^bb0(%y: index): %z = arith.addi %y, %c1 : index  scf.yield %z : index }"""


@pytest.mark.parametrize(
    "added", [COUNTING, "affine.for %j = 0 to 1000000000000 {}"], ids=["while", "for"]
)
def test_a_version_that_may_be_endless_is_inconclusive(added):
    report = compared(STORES, STORES, STORES + added, "%n: index, %m: memref<4xindex>", runs=1)
    assert "may be endless or only slower" in report.inconclusive


def test_a_loop_that_is_far_too_long_is_run_until_it_does_something_wrong():
    body = "affine.parallel (%i) = (0) to (4) { affine.store %i, %m[%i] : memref<4xindex> }"
    report = compared(body, "(4)", "(1000000000000)", "%m: memref<4xindex>")
    assert "index 4 is out of bounds" in report.difference.observation


VIEW = "memref<4xi32, strided<[1], offset: 1>>"
HALO = f"""%v = memref.subview %m[1] [4] [1] : memref<6xi32> to {VIEW}
  %r = affine.load %v[-1] : {VIEW}"""
OVERSIZED = HALO.replace("[4]", "[6]").replace("<4x", "<6x")
DIRECT = "%r = affine.load %m[0] : memref<6xi32>"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (HALO, DIRECT, "no difference"),
        (OVERSIZED, OVERSIZED, "no difference"),
        (HALO, HALO.replace("[-1]", "[4]"), "difference"),
        (DIRECT, HALO, "difference"),
        (HALO.replace("[-1]", "[-2]"), DIRECT, "inconclusive"),
    ],
    ids=["same element", "view too large", "other halo", "only the new one", "outside the buffer"],
)
def test_an_access_may_leave_its_view_if_the_original_does_so_too(before, after, verdict):
    assert compared(before, before, after, "%m: memref<6xi32>", "i32", runs=3).verdict == verdict


@pytest.mark.parametrize(("start", "verdict"), [(1, "no difference"), (2, "inconclusive")])
def test_distinct_objects_may_interleave_but_not_share_an_element(start, verdict):
    even, other = "memref<3xi8, strided<[2]>>", f"memref<3xi8, strided<[2], offset: {start}>>"
    body = f"""%a = memref.subview %m[0] [3] [2] : memref<8xi8> to {even}
      %b = memref.subview %m[{start}] [3] [2] : memref<8xi8> to {other}
      %x, %y = memref.distinct_objects %a, %b : {even}, {other}"""
    assert compared(body, "", "", "%m: memref<8xi8>", runs=1).verdict == verdict


CALL, DIVISION = "func.call @tick(%n) : (index) -> ()\n", "%r = arith.remsi %c1, %n : index\n"


def test_a_division_may_not_move_above_a_call_that_may_end_the_program():
    report = compared(CALL + DIVISION, CALL + DIVISION, DIVISION + CALL, "%n: index", "index")
    assert report.difference.arguments == "%n = 0, effect 1 ending the program"
    sunk = compared(DIVISION + CALL, DIVISION + CALL, CALL + DIVISION, "%n: index", "index")
    assert (sunk.verdict, sunk.discarded > 0) == ("no difference", True)


def test_a_division_may_not_move_above_a_call_to_exit():
    text = (ROOT / "tests/cases/unswitch-test-behind-call-that-exits.mlir").read_text()
    loop, division = "affine.for %i = 0 to 6 {", "%rest = arith.remsi %total, %parts : i64"
    hoisted = text.replace(division, "").replace(loop, f"{division} {loop}")
    kernel = next(x for x in check(text, hoisted, runs=30).functions if x.name == "@kernel")
    assert kernel.difference.arguments == "%total = 0, %parts = 0"


def test_a_copy_through_another_memory_space_is_compared():
    tile = "memref<2x2xi32, strided<[8, 2], offset: ?>>"
    body = f"""affine.for %i = 0 to 2 {{
      %v = memref.subview %m[%i, 0] [2, 2] [2, 2] : memref<4x4xi32> to {tile}
      %t = memref.alloc() : memref<2x2xi32, #gpu.address_space<workgroup>>
      memref.copy %v, %t : {tile} to memref<2x2xi32, #gpu.address_space<workgroup>>
      %x = affine.load %t[1, 1] : memref<2x2xi32, #gpu.address_space<workgroup>>
      affine.store %x, %m[%i, 1] : memref<4x4xi32> }}"""
    load = "%t[1, 1] : memref<2x2xi32, #gpu.address_space<workgroup>>"
    for element, verdict in (("%i + 2, 2", "no difference"), ("%i + 1, 1", "difference")):
        direct = f"%m[{element}] : memref<4x4xi32>"
        assert compared(body, load, direct, "%m: memref<4x4xi32>", runs=3).verdict == verdict
