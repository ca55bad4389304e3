"""Generated programs print the same before and after a random pipeline."""

import os
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopxform.passes.remove_dead_successor_inputs import RemoveDeadSuccessorInputsPass

from loopxform.driver import apply_patterns
from loopxform.syntax import print_module
from nests import nests, write_nest
from oracle import outputs_agree
from parallel_loops import write_parallel
from regions import regions, write_regions
from support import apply, checked, read
from writer import program

STEPS = [
    "coalesce",
    "coalesce{depth=2}",
    "coalesce{indices=count}",
    "coalesce{imperfect=true}",
    "coalesce{imperfect=true depth=2}",
    "coalesce{imperfect=true indices=count}",
    "normalize-loops",
    "remove-dead-successor-inputs",
    "affine-to-scf",
    "for-to-while{overflow=exact}",
    "scf-to-cf{overflow=exact}",
]
WRITERS = [write_nest] * 6 + [write_regions, write_parallel]
SEARCH = int(os.environ.get("LOOPXFORM_EXAMPLES", "0"))
SHARDS, PROGRAMS = 2, SEARCH or 44


def kernels(module):
    """All their ops, so that any rewrite shows."""
    functions = (op for op in module.ops if op.sym_name.data.startswith("kernel"))
    return [(op, *op.operands) for function in functions for op in function.walk()]


@pytest.mark.parametrize("shard", range(SHARDS))
def test_any_pipeline_keeps_the_output(shard):
    first_seed = Random().getrandbits(32) if SEARCH else shard * PROGRAMS
    fired = Counter()
    for seed in range(first_seed, first_seed + PROGRAMS):
        random = Random(seed)
        text = program(random, random.choices(WRITERS, k=4))
        # Each step takes its turn at the head, where no other has left it nothing to do.
        pipeline = [STEPS[seed % len(STEPS)], *random.choices(STEPS, k=random.randint(0, 3))]
        print(f"seed {seed}: {','.join(pipeline)}")
        module = read(text)
        for step in pipeline:
            before = kernels(module)
            fired[step] += kernels(checked(module, step)) != before
        outputs_agree(text, module)
    assert [step for step in STEPS if not fired[step]] == []


@given(text=nests | regions)
def test_all_the_way_to_branches(text):
    module = apply(read(text), "coalesce,affine-to-scf,for-to-while{overflow=exact},scf-to-cf")
    assert not [op.name for op in module.walk() if op.name.startswith(("affine.", "scf."))]


@given(
    text=regions,
    patterns=st.permutations(RemoveDeadSuccessorInputsPass().patterns(None)),
    size=st.sampled_from([4, 4, 4, 3, 2, 1]),
)
def test_dead_input_patterns_in_any_order(text, patterns, size):
    module = read(text)
    apply_patterns(module, patterns[:size], verify_each=True)
    outputs_agree(text, module)


@pytest.mark.parametrize("pipeline", ["coalesce", "remove-dead-successor-inputs"])
@given(text=nests | regions)
def test_a_second_run_changes_nothing(pipeline, text):
    module = apply(read(text), pipeline)
    once = print_module(module)
    assert print_module(apply(module, pipeline)) == once
