"""Split loops compute the same, and the tests that they were split for are gone."""

from random import Random

import pytest

from generators.index_tests import write_affine_tests, write_scf_tests
from generators.writer import program
from harness.ir import SEARCH, apply, count, read
from harness.oracle import outputs_agree
from loopxform.check import check
from loopxform.models import IndexExpr
from loopxform.transforms import Refused, find_loop, find_loops, split

LOOPS = ("scf.for", "affine.for")


@pytest.mark.parametrize(
    ("write", "pipeline", "kernels"),
    [
        (write_scf_tests, "split", 10),
        (write_affine_tests, "split{max-parts=4}", 3),
        (write_scf_tests, "split{at=2 isolate=true}", 4),
        (write_affine_tests, "split{at=1}", 2),
    ],
)
def test_generated_loops_keep_their_results(write, pipeline, kernels):
    first = Random().getrandbits(32) if SEARCH else 0
    added = 0
    for seed in range(first, first + (SEARCH or 1)):
        print(f"seed {seed}")
        text = program(Random(seed), [write] * kernels)
        before = count(module := read(text), *LOOPS)
        added += count(apply(module, pipeline), *LOOPS) - before
        outputs_agree(text, module)
    assert added >= kernels // 2


NEST = """func.func @f(%n: index, %m: index {llvm.noundef}) {
  affine.for %k = 0 to %n {
    affine.for %j = 0 to %n {
      "test.op"(%j) : (index) -> ()
    }
    %late = arith.addi %k, %k : index
  }
  func.return
}"""


def test_the_point_may_be_an_expression_of_an_outer_index():
    module = read(NEST)
    k, j = find_loop(module, "k"), find_loop(module, "j")
    point, n = IndexExpr.of(k.induction_variable) // 2, k.ranges[0].upper
    parts = split(j, at=point, isolate=True)
    assert [part.op.name for part in parts] == ["affine.for"] * 3
    starts = [IndexExpr.of(part.ranges[0].lower) for part in parts]
    assert starts == [IndexExpr.of(0), point, point + 1]
    assert parts[2].ranges[0].upper is n


def test_a_point_that_is_defined_after_the_loop_is_refused():
    j = find_loop(read(NEST), "j")
    with pytest.raises(Refused, match="%late is not an integer from before the loop"):
        split(j, at=j.op.next_op.results[0])


@pytest.mark.parametrize(
    "options",
    [
        *({"at": 0}, {"at": True}, {"isolate": True}, {"max_parts": 1}, {"at": 2.0}),
        {"at": 2, "dependences": True},
    ],
    ids=str,
)
def test_a_bad_option_is_an_error(options):
    with pytest.raises(ValueError, match="option"):
        split(find_loop(read(NEST), "j"), **options)


def test_the_longest_part_loses_its_tests_first():
    tests = "".join(
        f'affine.if affine_set<(i) : ({x} >= 0)>(%i) {{ "test.op"() : () -> () }}\n'
        for x in ("i - 3", "i - 2", "i - 1", "96 - i", "97 - i")
    )
    module = read(f"func.func @f() {{ affine.for %i = 0 to 100 {{ {tests} }} func.return }}")
    parts = split(find_loop(module), max_parts=3)
    assert [part.ranges[0].count for part in parts] == [3, 94, 3]
    assert [count(part.op, "affine.if") for part in parts] == [2, 0, 1]


def test_a_point_that_is_poison_in_an_empty_loop_is_not_branched_on():
    text = """func.func @f(%n: i8 {llvm.noundef}, %out: memref<i8>) {
      %c0 = arith.constant 0 : i8
      %c1 = arith.constant 1 : i8
      %poison = ub.poison : i8
      %runs = arith.cmpi slt, %c0, %n : i8
      %k = arith.select %runs, %c1, %poison : i8
      scf.for %i = %c0 to %n step %c1 : i8 {
        %test = arith.cmpi slt, %i, %k : i8
        scf.if %test { memref.store %i, %out[] : memref<i8> }
      }
      func.return
    }"""
    module = apply(read(text), "split")
    assert count(module, "scf.for") == 2
    (result,) = check(text, module).functions
    assert (result.compared > 0, result.difference) == (True, None)


def test_iter_args_pass_through_parts_that_are_cut_again():
    text = """func.func @f(%n: index, %a: index {llvm.noundef}, %b: index {llvm.noundef}) -> index {
      %r = affine.for %i = 0 to %n iter_args(%sum = %n) -> (index) {
        %below_a = arith.cmpi slt, %i, %a : index
        %below_b = arith.cmpi slt, %i, %b : index
        %x = arith.select %below_a, %sum, %i : index
        %y = arith.select %below_b, %a, %sum : index
        %new = arith.addi %x, %y : index
        affine.yield %new : index
      }
      func.return %r : index
    }"""
    module = apply(read(text), "split")
    assert (count(module, "affine.for"), count(module, "arith.select")) == (4, 0)
    (result,) = check(text, module).functions
    assert (result.compared > 0, result.difference) == (True, None)


def nest_with_tests(depth):
    loops = "".join(f"affine.for %i{k} = 0 to 9 {{ " for k in range(depth))
    tests = "".join(
        f'affine.if affine_set<(i) : (i - 2 >= 0)>(%i{k}) {{ "test.op"() : () -> () }}\n'
        for k in range(depth)
    )
    return read(f"func.func @f() {{ {loops} {tests} {'}' * depth} func.return }}")


def test_a_nest_of_two_loops_loses_all_its_tests():
    module = apply(nest_with_tests(2), "split")
    assert (count(module, "affine.for"), count(module, "affine.if")) == (2 + 4, 0)


def test_the_copies_of_a_body_grow_linearly_with_the_depth():
    loops = find_loops(apply(nest_with_tests(6), "split"))
    assert sum(count(loop.op, "affine.for") == 1 for loop in loops) == 2 * 6


def test_a_selected_loop_is_split_in_each_copy_whose_bounds_were_folded():
    module = read("""func.func @f() {
      affine.for %t = 0 to 100 step 32 {
        affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t) -> (t + 32, 100)>(%t) {
          affine.if affine_set<(i, t) : (i - t - 1 >= 0)>(%i, %t) { "test.op"() : () -> () }
        }
      }
      func.return
    }""")
    apply(module, "split{loop=t,i at=1}")
    assert (count(module, "affine.for"), count(module, "affine.if")) == (2 + 4, 0)


def test_a_name_with_a_suffix_that_xdsl_drops_is_explained():
    j = find_loop(read(NEST.replace("%m", "%m_1")), "j")
    with pytest.raises(Refused, match="drops the suffix _1 from %m_1"):
        split(j, at="m_1")
