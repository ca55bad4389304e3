"""Tests which changes each fastmath flag allows in a new version."""

import re

import pytest
from test_check_verdicts import compared

SUM = """%zero = arith.constant 0.0 : TYPE
  %r = affine.for %i = 0 to 64 iter_args(%a = %zero) -> TYPE {
    %x = affine.load %m[%i] : memref<64xTYPE>
    %s = arith.addf %a, %x fastmath<FLAGS> : TYPE
    affine.yield %s : TYPE }"""
REVERSED, SHORTER = ("%m[%i]", "%m[63 - %i]"), ("0 to 64", "0 to 60")


@pytest.mark.parametrize(
    ("type", "flags", "change", "verdict"),
    [
        ("f16", "fast", REVERSED, "no difference"),
        ("bf16", "reassoc", REVERSED, "no difference"),
        ("bf16", "fast", SHORTER, "difference"),
        ("f32", "nnan,ninf,nsz,contract,arcp,afn", REVERSED, "difference"),
    ],
)
def test_only_reassoc_lets_a_sum_change_its_order(type, flags, change, verdict):
    body = SUM.replace("TYPE", type).replace("FLAGS", flags)
    assert compared(body, *change, f"%m: memref<64x{type}>", type, runs=12).verdict == verdict


MULTIPLY_ADD = "%p = arith.mulf %x, %y FLAGS : f32\n%r = arith.addf %p, %x FLAGS : f32"
SCALED = "%k = arith.constant 1.0005 : f32\n%q = arith.mulf %x, %y : f32\n%p = arith.mulf %q, %k"
THIRD = "%k = arith.constant 3.0 : f32\n%r = arith.divf %x, %k FLAGS : f32"
ZERO = "%k = arith.constant 0.0 : f32\n%r = arith.mulf %x, %k FLAGS : f32"
FUSED = ("arith.addf %p,", "math.fma %x, %y,")
RECIPROCAL = ("3.0 : f32\n%r = arith.divf", "0.333333343 : f32\n%r = arith.mulf")


@pytest.mark.parametrize(
    ("body", "change", "flags", "verdict"),
    [
        (MULTIPLY_ADD, FUSED, "contract", "no difference"),
        (MULTIPLY_ADD, FUSED, "nnan", "difference"),
        (MULTIPLY_ADD, ("%p = arith.mulf %x, %y", SCALED), "fast", "difference"),
        (THIRD, RECIPROCAL, "arcp", "no difference"),
        (THIRD, RECIPROCAL, "contract", "difference"),
        (ZERO, ("%x, %k", "%k, %k"), "nnan,nsz", "no difference"),
    ],
    ids=["fused", "fused unasked", "scaled", "reciprocal", "reciprocal unasked", "times zero"],
)
def test_a_flag_allows_only_its_own_kind_of_change(body, change, flags, verdict):
    body = body.replace("FLAGS", f"fastmath<{flags}>")
    assert compared(body, *change, "%x: f32, %y: f32", "f32", runs=20).verdict == verdict


def test_a_counterexample_shows_its_float_arguments():
    report = compared("%r = arith.cmpf olt, %x, %y : f32", "olt", "ole", "%x: f32, %y: f32", "i1")
    x, y = re.fullmatch(r"%x = (\S+), %y = (\S+)", report.difference.arguments).groups()
    assert float(x) == float(y)


@pytest.mark.parametrize("flag", ["nnan", "ninf"])
def test_a_flag_that_makes_special_values_poison_may_be_dropped_but_not_added(flag):
    plain, flagged = "%y : f32", f"%y fastmath<{flag}> : f32"
    signature = ("%x: f32, %y: f32", "f32")
    added = compared(f"%r = arith.addf %x, {plain}", plain, flagged, *signature)
    assert added.difference.observation.endswith("is now poison")
    dropped = compared(f"%r = arith.addf %x, {flagged}", flagged, plain, *signature, runs=20)
    assert dropped.verdict == "no difference"
