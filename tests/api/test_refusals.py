"""A refusal is structured data, and a selected loop is never declined without a remark."""

from dataclasses import dataclass, replace
from typing import Annotated

import pytest

from harness.ir import apply, read
from loopxform import transforms
from loopxform.transforms import Range, Refusal, Refused, Transform, find_loop

COPY = """func.func private @g()
func.func @f(%a: memref<9x9xf32>, %b: memref<9x9xf32>, %c: memref<9x9xf32>, %n: index) {
  affine.for %i = 0 to 8 { affine.for %j = 0 to 8 {
    %x = affine.load %a[%i, %j] : memref<9x9xf32>
    %y = affine.load %c[%i, %j] : memref<9x9xf32>
    affine.store %x, %b[%i + 1, %j] : memref<9x9xf32>
  } } {mark}
  func.return }"""
SUM = """func.func @f(%x: f32) {
  affine.for %i = 0 to 8 { %s = affine.for %j = 0 to 8 iter_args(%a = %x) -> f32 {
    %b = arith.addf %a, %a : f32
    affine.yield %b : f32 } }
  func.return }"""


def refusal_of(transform, text, **options):
    with pytest.raises(Refused) as refused:
        getattr(transforms, transform)(find_loop(read(text), "i"), **options)
    return refused.value.refusal


@pytest.mark.parametrize(
    ("transform", "text", "options", "kind"),
    [
        ("parallelize", COPY, {}, "overlap"),
        ("parallelize", COPY.replace("%b[", "%a["), {}, "dependence"),
        ("tile", COPY.replace("  } }", "func.call @g() : () -> () } }"), {}, "side-effect"),
        ("coalesce", SUM, {}, "carried-value"),
        ("unroll", COPY, {"max_trips": 2}, "limit"),
        ("interchange", COPY, {"order": (2, 1, 0)}, "structure"),
    ],
)
def test_a_refusal_has_a_kind(transform, text, options, kind):
    assert refusal_of(transform, text, **options).kind == kind


def test_a_refusal_lists_the_buffers_that_may_overlap():
    refusal = refusal_of("parallelize", COPY)
    assert [[x.name_hint for x in pair] for pair in refusal.overlaps] == [["b", "a"], ["b", "c"]]
    assert [op.name for op in refusal.ops] == ["affine.store", "affine.load"]


def test_a_lazily_computed_reason_behaves_like_a_string():
    assert Refusal(lambda: "why") == Refusal("why") == replace(Refusal("other"), reason="why")


@pytest.mark.parametrize(
    ("pipeline", "told"),
    [
        ("parallelize{loop=i}", "remark: parallelize: @f: affine.for #1 (%i): not parallelized: "),
        ("for-to-while{tag=mark}", "remark: for-to-while: @f: affine.for #1 (%i): not lowered: "),
        ("hoist-invariants{loop=i}", "remark: hoist-invariants: @f: affine.for #1 (%i): not "),
        ("scf-to-cf{loop=j}", "remark: scf-to-cf: @f: affine.for #2 (%j): not lowered: "),
        (
            "optimize-loops{loop=i}",
            "remark: optimize-loops: @f: affine.for #1 (%i): left unchanged",
        ),
        ("coalesce{tag=mark}", None),
        ("parallelize", None),
        ("parallelize{function=f}", None),
    ],
)
def test_a_selected_loop_that_is_declined_is_reported_without_remarks(pipeline, told, capsys):
    apply(read(COPY), pipeline)
    assert [x.startswith(told) for x in capsys.readouterr().err.splitlines()] == [True] * bool(told)


def test_a_selected_nest_that_changed_inside_is_not_reported(capsys):
    text = COPY.replace("%x =", "%k = arith.addi %i, %n : index\n%x =")
    apply(read(text), "hoist-invariants{loop=i}")
    assert capsys.readouterr().err == ""


@dataclass(frozen=True, kw_only=True)
class Shift(Transform):
    by: Annotated[int, Range(-8, 8)] = 1
    offsets: tuple[Annotated[int, Range()], ...] = ()
    count: int = 1

    def plan(self, loop, request):
        return Refusal("only its options are tested")

    def rewrite(self, plan, edit):
        return []


def test_an_option_can_state_its_range():
    assert [Shift(by=x).by for x in (-8, 0, 8)] == [-8, 0, 8]
    assert Shift(offsets=(-1, 0)).offsets == (-1, 0)
    for wrong in (9, -9, True):
        with pytest.raises(ValueError, match="'by' must be an integer from -8 up to 8"):
            Shift(by=wrong)
    with pytest.raises(ValueError, match="'count' must be a positive integer"):
        Shift(count=0)
