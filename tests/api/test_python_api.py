"""Tests transforms as functions, patterns in any driver, and the selection of loops."""

import pytest
from loopxform.passes.coalesce import CoalesceLoops, CoalescePass
from loopxform.passes.for_to_while import ForToWhile
from xdsl.dialects import arith, scf
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern
from xdsl.utils.exceptions import PassFailedException

from harness.ir import SEARCH, apply, checked, count, read
from loopxform.driver import Remarks, apply_patterns
from loopxform.models import IndexExpr, loop_of
from loopxform.syntax import print_module
from loopxform.transforms import (
    LoopIsGone,
    NoSuchLoop,
    Refused,
    coalesce,
    find_loop,
    find_loops,
    for_to_while,
    normalize,
)
from loopxform.verifier import verify

DEEP = """
func.func @deep(%m: memref<?xindex>, %n: index) {
  affine.for %i = 0 to %n { affine.for %j = 0 to 3 { affine.for %k = 1 to 4 { affine.for %l = 0 to affine_map<(d0) -> (5)>(%j) {
    affine.store %n, %m[%i + %j + %k + %l] : memref<?xindex>
  } } } }
  return
}
func.func @flat(%m: memref<?xindex>, %a_1_2: index) {
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %a_1_2 step %c1 iter_args(%dead = %c1) -> index {
    memref.store %i, %m[%i] : memref<?xindex>
    scf.for %j = %c1 to %a_1_2 step %c1 {} {mark}
    scf.yield %i : index
  }
  return
}"""


def loops(module):
    return count(module, "affine.for", "scf.for")


def test_transforms_chain_through_the_loops_that_they_return():
    module = read(DEEP)
    merged = coalesce(find_loop(module, "i", function="deep"), depth=2)
    assert merged.induction_variable.name_hint == "i_j"
    assert normalize(merged).op is merged.op
    assert normalize(find_loop(module, "k")).bounds.count == 3
    assert isinstance(for_to_while(merged), scf.WhileOp)
    verify(module)


def test_a_refusal_has_the_ops_at_fault_and_changes_nothing():
    module = read(DEEP)
    before = print_module(module)
    with pytest.raises(Refused, match="different attributes") as refusal:
        coalesce(find_loop(module, "%i", function="@flat"))
    assert refusal.value.ops == (find_loop(module, tag="mark").op,)
    with pytest.raises(Refused, match=r"memref\.store before loop %j") as refusal:
        coalesce(find_loop(module, 1, function="flat"), tag="mark")
    assert [op.name for op in refusal.value.ops] == ["memref.store"]
    assert print_module(module) == before


@pytest.mark.parametrize("name", ["i", "j"])
def test_a_handle_to_a_replaced_loop_raises(name):
    module = read(DEEP)
    handle = find_loop(module, name, function="deep")
    coalesce(find_loop(module, "i", function="deep"), depth=2)
    with pytest.raises(LoopIsGone, match=f"loop %{name} was replaced by a transform"):
        normalize(handle)


def test_a_handle_follows_a_loop_that_was_lowered():
    module = read(DEEP)
    handle = find_loop(module, "k")
    assert normalize(handle.op).op.name == "affine.for"
    handle = find_loop(module, "i", function="deep")
    apply(module, "affine-to-scf")
    assert coalesce(handle).op.name == "scf.for"


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"loop": "i"}, r"2 loops match.*@deep: affine.for #1 \(%i\), @flat: scf.for #1"),
        (
            {"loop": "z", "function": "flat"},
            r"no loop 'z' in @flat; the loops are @flat: scf.for #1",
        ),
        ({"loop": 5}, "no loop #5; the loops are"),
        ({"loop": "i_1"}, "xDSL drops a suffix such as _1"),
        ({"function": "main"}, "no function @main; the functions are @deep, @flat"),
        ({"tag": "marc"}, "no loop has the attribute 'marc'; their attributes are 'mark'"),
    ],
)
def test_a_selection_that_matches_nothing_lists_the_candidates(choice, message):
    with pytest.raises(NoSuchLoop, match=message):
        find_loop(read(DEEP), **choice)


def test_symbolic_and_parallel_ranges_can_be_read():
    module = read("""func.func @f(%n: index) {
      affine.parallel (%i, %j) = (0, 2) to (symbol(%n), 9) step (1, 3) {
        affine.for %k = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0)[s0] -> (d0 + 8, s0)>(%i)[%n] {}
      }
      return }""")
    outer, inner = find_loops(module)
    assert (outer.is_parallel, [x.count for x in outer.ranges]) == (True, [None, 3])
    assert (inner.bounds, inner.ranges[0].max_count) == (None, 8)
    assert inner.ranges[0].upper.options("min")[0] == IndexExpr.of(outer.induction_variable) + 8


@pytest.mark.parametrize(
    ("pipeline", "op", "left"),
    [
        ("affine-to-scf{loop=k}", "affine.for", 2),
        ("affine-to-scf{function=flat}", "affine.for", 4),
        ("scf-to-cf{loop=i function=flat}", "scf.for", 1),
        ("for-to-while{tag=mark}", "scf.for", 1),
        ("normalize-loops{loop=j}", "affine.apply", 0),
        ("normalize-loops{loop=j,k}", "affine.apply", 1),
    ],
)
def test_every_pass_can_be_limited_to_selected_loops(pipeline, op, left):
    assert count(checked(read(DEEP), pipeline), op) == left


@pytest.mark.parametrize(("options", "slots"), [("loop=j", 1), ("function=deep", 1), ("loop=i", 0)])
def test_dead_inputs_are_removed_only_from_selected_loops(options, slots):
    module = checked(read(DEEP), f"remove-dead-successor-inputs{{{options}}}")
    assert len(find_loop(module, "i", function="flat").slots) == slots


@pytest.mark.parametrize("in_own_walker", [False, True])
def test_a_pattern_remembers_nothing_of_an_earlier_run(in_own_walker):
    module = read(DEEP.replace("affine_map<(d0) -> (5)>(%j)", "5").replace("to %n", "to 2"))
    pattern = CoalesceLoops(depth=2, function="deep")
    walker, left = PatternRewriteWalker(pattern), []
    for _ in range(3):
        walker.rewrite_module(module) if in_own_walker else apply_patterns(module, [pattern])
        left.append(loops(module.ops.first))
    assert left == [3, 2, 1]


def test_patterns_apply_to_any_op_with_regions():
    module, remarks = read(DEEP), Remarks()
    outer = find_loop(module, "i", function="flat").op
    assert apply_patterns(outer, [ForToWhile(remarks=remarks)], verify_each=True)
    assert remarks.lines() == [
        "@flat: scf.for #2 (%j): lowered in the plain form, without an overflow check"
    ]
    assert loop_of(outer)


class Restless(RewritePattern):
    def __init__(self, multiplies):
        self.multiplies = multiplies

    def match_and_rewrite(self, op, rewriter, /):
        if isinstance(op, arith.ConstantOp):
            rewriter.insert(op.clone()) if self.multiplies else rewriter.notify_op_modified(op)


@pytest.mark.parametrize("multiplies", [False, True])
def test_a_pattern_that_never_stops_is_named(multiplies, monkeypatch):
    if not SEARCH:
        # Reaching the real limits takes seconds.
        monkeypatch.setattr("loopxform.rewriting.applying._SPARE_VISITS", 2000)
        monkeypatch.setattr("loopxform.rewriting.applying._SPARE_REWRITES", 500)
    with pytest.raises(PassFailedException, match=r"^Restless never stops matching"):
        apply_patterns(read(DEEP), [ForToWhile(), Restless(multiplies)])


def test_a_function_that_did_not_change_keeps_its_names():
    module = apply(read(DEEP), "coalesce")
    assert loops(module.ops.first) == 1
    assert module.ops.last.args[1].name_hint == "a_1"


def test_a_module_is_refused_because_it_is_not_a_loop():
    with pytest.raises(Refused, match="loop"):
        coalesce(read("func.func private @f()"))


@pytest.mark.parametrize("method", ["match_and_rewrite", "rewrite_op"])
def test_a_subclass_of_a_loop_pattern_is_offered_ops_without_regions(method):
    module, offered = read(DEEP), []
    spy = type("Spy", (ForToWhile,), {method: lambda self, op, rewriter: offered.append(op)})
    apply_patterns(module, [spy()])
    assert offered == list(module.walk())[1:]


def test_a_pattern_rejects_the_remarks_option_of_a_pass():
    with pytest.raises(ValueError, match=r"a pattern takes remarks=Remarks\(\)"):
        CoalesceLoops(remarks=True)


@pytest.mark.parametrize(
    ("wrong", "got"), [(CoalesceLoops, "the class CoalesceLoops"), (CoalescePass(), "a pass")]
)
def test_apply_patterns_rejects_a_class_or_a_pass(wrong, got):
    with pytest.raises(TypeError, match=f"expected a pattern object, .* but got {got}"):
        apply_patterns(read(DEEP), [wrong])


def test_remarks_do_not_call_the_root_module_new():
    assert Remarks().name(read(DEEP)) == "top level: builtin.module"


def test_an_index_expression_can_be_negated_and_can_follow_an_int():
    i = IndexExpr.of(find_loop(read(DEEP), "i", function="deep").induction_variable)
    assert (-i, 2 * i, 1 + i, 8 - i) == (i * -1, i * 2, i + 1, i * -1 + 8)
