"""Our patterns in a user's own `PatternRewriteWalker`, beside the user's own patterns."""

from itertools import product
from random import Random

import pytest
from loopxform.passes.coalesce import CoalesceLoops
from loopxform.passes.for_to_while import ForToWhile
from loopxform.passes.remove_dead_successor_inputs import RemoveDeadSuccessorInputsPass
from loopxform.passes.unroll import UnrollLoop
from xdsl.dialects import scf
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern

from generators.nests import write_nest
from generators.writer import program
from harness.cases import CASES
from harness.ir import SEARCH, count, read
from harness.oracle import outputs_agree
from loopxform.models import loop_of
from loopxform.transforms import find_loop
from loopxform.verifier import verify

ORDERS = [
    {"walk_regions_first": inner_first, "walk_reverse": backwards}
    for inner_first, backwards in product([False, True], repeat=2)
]


def dead_inputs():
    return RemoveDeadSuccessorInputsPass().patterns(None)


LISTS = {
    "depth": lambda: [CoalesceLoops(depth=2)],
    "merge, lower": lambda: [CoalesceLoops(), ForToWhile(overflow="exact")],
    "lower, merge": lambda: [ForToWhile(overflow="exact"), CoalesceLoops()],
    "clean first": lambda: [*dead_inputs(), CoalesceLoops(), ForToWhile(overflow="exact")],
    "clean last": lambda: [CoalesceLoops(), ForToWhile(overflow="exact"), *dead_inputs()],
}


def nest(depth):
    loops = "".join(f"scf.for %{name} = %c0 to %c4 step %c1 {{" for name in "ijkl"[:depth])
    return f"""func.func @f() {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      {loops} "test.op"(%i) : (index) -> () {"}" * depth}
      func.return }}"""


def walk(module, patterns, dce=False, **order):
    applier = GreedyRewritePatternApplier(patterns, dce_enabled=dce)
    PatternRewriteWalker(applier, **order).rewrite_module(module)
    verify(module)
    return module


def loops(op):
    """Return the tree of loops, with the kind and the trip count of each."""
    inner = [x for y in op.regions for block in y.blocks for z in block.ops for x in loops(z)]
    if loop := loop_of(op):
        return [(op.name, loop.ranges[0].count, inner)]
    return [(op.name, inner)] if isinstance(op, scf.WhileOp) else inner


@pytest.mark.parametrize("dce", [False, True])
@pytest.mark.parametrize("order", ORDERS, ids=str)
def test_depth_and_lowering_do_not_depend_on_the_order(order, dce):
    merged = walk(read(nest(3)), LISTS["depth"](), dce, **order)
    assert loops(merged) == [("scf.for", 16, [("scf.for", 4, [])])]
    assert loops(walk(read(nest(3)), LISTS["merge, lower"](), dce, **order)) == [("scf.while", [])]


@pytest.mark.parametrize("patterns", LISTS.values(), ids=LISTS)
def test_every_order_gives_the_same_loops_on_the_cases(patterns):
    cases = [x for x in CASES if x.stem.startswith(("coalesce", "dead", "single", "for"))]
    for case in cases if SEARCH else cases[::4]:
        module = read(case.read_text())
        found = [
            loops(walk(module.clone(), patterns(), dce, **order))
            for order, dce in product(ORDERS, [False, True])
        ]
        assert found == found[:1] * 8, case.stem


@pytest.mark.parametrize("patterns", LISTS.values(), ids=LISTS)
def test_every_order_gives_the_same_loops_on_generated_programs(patterns):
    for seed in range(SEARCH or 1):
        text = program(Random(seed), [write_nest] * 4)
        module = read(text)
        first, *others = (walk(module.clone(), patterns(), **order) for order in ORDERS)
        assert list(map(loops, others)) == [loops(first)] * 3, seed
        outputs_agree(text, others[-1])


class CountLoops(RewritePattern):
    def __init__(self):
        self.seen = set()

    def match_and_rewrite(self, op, rewriter, /):
        if isinstance(op, scf.ForOp):
            self.seen.add(op)


@pytest.mark.parametrize("is_recursive", [False, True])
@pytest.mark.parametrize("order", ORDERS, ids=str)
def test_a_pattern_of_the_user_sees_each_loop_before_it_is_lowered(order, is_recursive):
    mine = CountLoops()
    module = walk(read(nest(3)), [mine, ForToWhile()], apply_recursively=is_recursive, **order)
    assert (len(mine.seen), count(module, "scf.while")) == (3, 3)


@pytest.mark.parametrize("order", ORDERS, ids=str)
def test_a_walk_over_one_body_leaves_the_loop_around_it_alone(order):
    module = read(nest(3))
    PatternRewriteWalker(CoalesceLoops(), **order).rewrite_region(find_loop(module, "i").op.body)
    assert loops(module) == [("scf.for", 4, [("scf.for", 16, [])])]


def test_sweeps_that_the_user_repeats_do_not_unroll_a_loop_twice():
    module = read(nest(1).replace("constant 4", "constant 64"))
    walker = PatternRewriteWalker(UnrollLoop(factor=2), apply_recursively=False)
    assert [walker.rewrite_module(module) for _ in range(2)] == [True, False]
    assert count(module, "test.op") == 2
