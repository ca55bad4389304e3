"""Just exceeds each size limit of the analyses. A shortcut must never allow a wrong rewrite."""

import pytest

from harness.ir import apply, count, read
from loopxform.analysis import dependences
from loopxform.analysis.dependence import conflicts, wording
from loopxform.check import check
from loopxform.transforms import (
    Refused,
    find_loop,
    hoist_invariants,
    parallelize,
    unroll_and_jam,
    unswitch,
)

M = "memref<512xindex>"


def function(body, arguments=""):
    return f"""func.func private @escape({M})
    func.func @f(%m: {M}, %n: index{arguments}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      {body}
      func.return }}"""


def loop_around(body, arguments=""):
    return find_loop(read(function(f"affine.for %i = 0 to 16 {{ {body} }}", arguments)), "i")


def refusal(transform, loop):
    with pytest.raises(Refused) as refused:
        transform(loop)
    return refused.value.reason


def same_after(text, pipeline):
    module = apply(read(text), pipeline)
    assert check(text, module, runs=8).verdict == "no difference"
    return module


def stores_beside_a_load(stores):
    body = "".join(f"affine.store %i, %m[{k + 1}] : {M}\n" for k in range(stores))
    return loop_around(f"%x = affine.load %m[0] : {M}\n{body}")


def test_above_256_accesses_a_load_stays_and_the_remark_names_the_limit():
    assert hoist_invariants(stores_beside_a_load(256)).op.prev_op.name == "affine.load"
    assert "above 256 accesses" in refusal(hoist_invariants, stores_beside_a_load(257))


@pytest.mark.parametrize("escapes_first", [False, True])
def test_an_allocation_with_over_256_uses_may_still_escape(escapes_first):
    uses = [f"affine.store %n, %a[1] : {M}"] * 257
    uses.insert(0 if escapes_first else 257, f"func.call @escape(%a) : ({M}) -> ()")
    text = function(f"""%a = memref.alloc() : {M}
      {" ".join(uses)}
      affine.store %n, %a[0] : {M}
      func.call @escape(%m) : ({M}) -> ()
      %x = affine.load %a[0] : {M}
      affine.store %x, %m[0] : {M}""")
    assert count(apply(read(text), "scalar-replace"), "affine.load") == 1


def test_a_store_that_is_forgotten_after_64_others_is_kept():
    others = "".join(f"affine.store %c1, %m[{k + 2}] : {M}\n" for k in range(64))
    text = function(f"""affine.store %n, %m[0] : {M}
      {others}
      %x = affine.load %m[0] : {M}
      affine.store %x, %m[1] : {M}
      affine.store %c4, %m[0] : {M}""")
    assert count(same_after(text, "scalar-replace"), "affine.store") == 67


def test_the_loop_after_16_fused_ones_is_still_tested_for_dependences():
    loop = "affine.for %i = 0 to 4 {{ %x = affine.load %m[%i + {0}] : {1} %y = arith.addi %x, %i : index affine.store %y, %m[%i] : {1} }}"
    text = function(loop.format(0, M) * 16 + loop.format(1, M))
    assert count(same_after(text, "fuse"), "affine.for") == 2


def test_a_loop_more_than_256_ops_away_is_not_fused():
    loop = f"affine.for %i = 0 to 4 {{ affine.store %i, %m[%i] : {M} }}"
    between = "".join(f"%x{k} = arith.addi %n, %n : index\n" for k in range(256))
    assert count(same_after(function(loop + between + loop), "fuse"), "affine.for") == 2


def store_under_tests(tests):
    """Return a loop whose store only the innermost condition limits to one iteration."""
    outer = "%any = arith.cmpi sge, %i, %c0 : index\n" + "scf.if %any {" * (tests - 1)
    inner = f"%one = arith.cmpi eq, %i, %c1 : index scf.if %one {{ affine.store %i, %m[0] : {M} }}"
    return loop_around(outer + inner + "}" * (tests - 1))


def test_a_condition_nested_in_8_others_is_ignored():
    assert parallelize(store_under_tests(8)).is_parallel
    assert "more than 8 conditions" in refusal(parallelize, store_under_tests(9))


@pytest.mark.parametrize(
    ("subscript", "is_read"),
    [
        ("%i * 8 + " + " + ".join(f"%i floordiv {k}" for k in range(2, 6)), True),
        ("%i * 8 + " + " + ".join(f"%i floordiv {k}" for k in range(2, 7)), False),
        (f"%i + %i floordiv {(1 << 40) - 1}", True),
        (f"%i + %i floordiv {1 << 40}", False),
    ],
)
def test_a_subscript_that_is_too_complex_may_be_any_element(subscript, is_read):
    loop = loop_around(f"affine.store %i, %m[{subscript}] : {M}")
    assert (dependences(loop) == []) == is_read


@pytest.mark.parametrize("length", [4, 5, 8, 9, 12, 13, 41])
def test_a_long_chain_of_arithmetic_does_not_hide_a_dependence(length):
    chain = "".join(f"%v{k + 1} = arith.addi %v{k}, %c1 : index\n" for k in range(length))
    body = f"""%v0 = arith.addi %i, %c0 : index {chain}
      %x = memref.load %m[%i] : {M}
      memref.store %x, %m[%v{length}] : {M}"""
    loop = find_loop(read(function(f"affine.for %i = 0 to 64 {{ {body} }}")))
    assert "at distance" in refusal(parallelize, loop)


def test_poison_at_the_end_of_a_long_chain_is_not_overlooked():
    chain = "".join(f"%v{k + 1} = arith.addi %v{k}, %c1 : index\n" for k in range(9))
    body = f"""%v0 = arith.addi %n, %c0 : index {chain}
      %test = arith.cmpi eq, %v9, %c0 : index
      func.call @escape(%m) : ({M}) -> ()
      scf.if %test {{ affine.store %i, %m[0] : {M} }}"""
    assert "may be poison" in refusal(unswitch, loop_around(body))


def test_too_many_pairs_of_accesses_cause_a_refusal(monkeypatch):
    inner = f"affine.for %j = 0 to 4 {{ affine.store %i, %m[%j] : {M} }}"
    assert unroll_and_jam(loop_around(inner))
    monkeypatch.setattr(conflicts, "MOST_PAIRS", 3)
    assert "more than 3 pairs" in refusal(unroll_and_jam, loop_around(inner * 2))


def test_a_distance_is_unknown_if_it_exceeds_its_budget(monkeypatch):
    loop = loop_around(f"%x = affine.load %m[%i] : {M} affine.store %x, %m[%i + 1] : {M}")
    assert [x.distance for x in dependences(loop)] == [(1,)]
    monkeypatch.setattr(wording, "BUDGET_FOR_A_DISTANCE", 20)
    assert [x.distance for x in dependences(loop)] == [("*",)]


def test_a_distance_is_computed_only_when_it_is_needed(monkeypatch):
    monkeypatch.setattr(wording.Conflict, "describe", lambda _: pytest.fail("worded"))
    body = f"affine.for %i = 0 to 4 {{ affine.store %i, %m[0] : {M} }}"
    assert count(apply(read(function(body)), "parallelize"), "affine.for") == 1
