"""Generated programs print the same before and after a random pipeline."""

from itertools import islice
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopxform.passes.remove_dead_successor_inputs import RemoveDeadSuccessorInputsPass

from generators.accumulators import write_accumulators
from generators.bodies import write_bodies, write_while
from generators.index_tests import write_index_tests
from generators.irregular_nests import write_tree
from generators.nests import nests, write_nest
from generators.parallel_loops import write_parallel
from generators.pipelines import write_pipeline
from generators.scratch import write_scratch
from generators.shared_buffers import write_grids, write_ranges
from generators.slots import regions, write_regions
from generators.stages import write_stages
from generators.stencils import write_stencil
from generators.tiles import write_tiles
from generators.time_loops import write_time_loop
from generators.windows import write_windows
from generators.writer import program
from harness.ir import SEARCH, apply, checked, read
from harness.oracle import outputs_agree
from loopxform.driver import apply_patterns
from loopxform.syntax import print_module

# Each step, with the generator whose programs it is most likely to change.
STEPS = {
    "coalesce": write_nest,
    "coalesce{depth=2}": write_nest,
    "coalesce{indices=count}": write_nest,
    "coalesce{imperfect=true}": write_nest,
    "coalesce{imperfect=true depth=2}": write_nest,
    "coalesce{imperfect=true indices=count}": write_nest,
    "coalesce{irregular=true}": write_tree,
    "coalesce{irregular=true depth=2}": write_tree,
    "coalesce{irregular=true attributes=none}": write_nest,
    "coalesce{attributes=innermost}": write_parallel,
    "coalesce{attributes=outermost depth=2}": write_parallel,
    "coalesce{chunk=3}": write_parallel,
    "coalesce{chunk=5 depth=2}": write_parallel,
    "parallel-to-for": write_parallel,
    "forall-to-parallel": write_parallel,
    "normalize-loops": write_nest,
    "legalize-for-riscv": write_regions,
    "remove-dead-successor-inputs": write_regions,
    "affine-to-scf": write_parallel,
    "for-to-while{overflow=exact}": write_nest,
    "scf-to-cf{overflow=exact}": write_regions,
    "unroll": write_nest,
    "unroll{factor=2}": write_nest,
    "unroll{factor=3}": write_bodies,
    "peel": write_bodies,
    "peel{at=front}": write_bodies,
    "split{max-parts=3}": write_index_tests,
    "split{at=2}": write_nest,
    "hoist-invariants": write_bodies,
    "scalar-replace": write_bodies,
    "demote-iter-args": write_accumulators,
    "fold-subviews": write_windows,
    "version-loops{min-trips=2,3}": write_grids,
    "unswitch": write_bodies,
    "while-to-for{overflow=exact}": write_while,
    "for-to-while{overflow=exact},while-to-for{overflow=exact}": write_nest,
    "tile{sizes=2,3}": write_grids,
    "tile{sizes=3,1,2}": write_ranges,
    "interchange{order=1,0}": write_grids,
    "interchange{order=2,0,1}": write_ranges,
    "tile{time=true sizes=2,3}": write_time_loop,
    "skew": write_stencil,
    "skew{factors=-1}": write_ranges,
    "skew{wavefront=true depth=2}": write_stencil,
    "unroll-and-jam{factor=2}": write_grids,
    "fuse": write_grids,
    "fuse{shift=true}": write_stages,
    "fuse{shift=true ends=guard}": write_stages,
    "distribute": write_grids,
    "parallelize": write_grids,
    "parallelize{max-nested=2},coalesce{chunk=4}": write_grids,
    "privatize": write_scratch,
    "generate-copies": write_tiles,
    "generate-copies{max-bytes=1000},multi-buffer{factor=3},software-pipeline": write_tiles,
    "unroll{factor=3},generate-copies{multi-buffer-factor=2},software-pipeline": write_tiles,
    "multi-buffer": write_scratch,
    "contract-buffers": write_windows,
    "software-pipeline": write_pipeline,
    "software-pipeline{stages=3}": write_pipeline,
    "software-pipeline{stage-from=stage}": write_pipeline,
    "version-loops": write_grids,
    "version-loops{all-pairs=true},fuse,scalar-replace,distribute,interchange": write_grids,
}
PROGRAMS, KERNELS, TRIES = SEARCH or 1, 2 if SEARCH else 1, 80


def kernels(module):
    """Return the ops of all kernels, so that any rewrite shows."""
    functions = (op for op in module.ops if op.sym_name.data.startswith("kernel"))
    return [(op, *op.operands) for function in functions for op in function.walk()]


def changed_programs(head, seeds):
    """Yield each program that `head` changes, with its random generator and the result."""
    for seed in seeds:
        random = Random(f"{head} {seed}")
        text = program(random, [STEPS[head]] * KERNELS)
        before = kernels(module := read(text))
        if kernels(checked(module, head)) != before:
            yield random, text, module


@pytest.mark.parametrize("head", STEPS)
def test_any_pipeline_keeps_the_output(head):
    """Each step is tried first in the pipeline, where no other step has taken its work away."""
    first = Random().getrandbits(32) if SEARCH else 0
    print(f"seeds from {first}")
    found = list(islice(changed_programs(head, range(first, first + PROGRAMS * TRIES)), PROGRAMS))
    assert len(found) == PROGRAMS
    for random, text, module in found:
        tail = random.choices(list(STEPS), k=random.randint(0, 3))
        print(",".join([head, *tail]))
        for step in tail:
            checked(module, step)
        outputs_agree(text, module)


@given(text=nests | regions)
def test_lowering_to_branches_keeps_the_output(text):
    module = apply(read(text), "coalesce,affine-to-scf,for-to-while{overflow=exact},scf-to-cf")
    assert not [op.name for op in module.walk() if op.name.startswith(("affine.", "scf."))]


@given(
    text=regions,
    patterns=st.permutations(RemoveDeadSuccessorInputsPass().patterns(None)),
    size=st.sampled_from([4, 4, 4, 3, 2, 1]),
)
def test_the_dead_input_patterns_work_in_any_order(text, patterns, size):
    module = read(text)
    apply_patterns(module, patterns[:size], verify_each=True)
    outputs_agree(text, module)


@pytest.mark.parametrize("pipeline", ["coalesce", "remove-dead-successor-inputs"])
@given(text=nests | regions)
def test_a_second_run_changes_nothing(pipeline, text):
    module = apply(read(text), pipeline)
    once = print_module(module)
    assert print_module(apply(module, pipeline)) == once
