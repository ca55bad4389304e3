"""The function, the pass and the script op of a transform give the same IR."""

from contextlib import suppress
from functools import lru_cache
from random import Random

import pytest
from xdsl.dialects.builtin import UnitAttr

from generators.accumulators import write_accumulators
from generators.bodies import write_bodies, write_while
from generators.index_tests import write_scf_tests
from generators.kernels import kernel_program
from generators.nests import write_nest
from generators.parallel_loops import write_parallel
from generators.pipelines import write_pipeline
from generators.scratch import write_scratch
from generators.shared_buffers import write_grids
from generators.stencils import write_stencil
from generators.tiles import write_tiles
from generators.windows import write_windows
from generators.writer import program
from harness.ir import SEARCH, apply, read
from loopxform import transforms
from loopxform.syntax import print_module

LOOPS = ("scf.for", "affine.for", "scf.while", "scf.parallel", "affine.parallel", "scf.forall")
# The pass, the function, their options, a generator, and the script op if the transform has one.
TRANSFORMS = [
    ("coalesce", "coalesce", {"depth": 2}, write_nest, "%r = transform.loop.coalesce %l {depth = 2} : (!op) -> !op"),
    ("normalize-loops", "normalize", {}, write_nest, None),
    ("for-to-while", "for_to_while", {}, write_nest, None),
    ("while-to-for", "while_to_for", {}, write_while, None),
    ("unroll", "unroll", {"factor": 2}, write_nest, "transform.loop.unroll %l {factor = 2} : !op"),
    ("peel", "peel", {}, write_bodies, "%r:2 = transform.loop.peel %l : (!op) -> (!op, !op)"),
    ("split", "split", {}, write_scf_tests, "transform.loop.split %l : (!op) -> ()"),
    ("hoist-invariants", "hoist_invariants", {}, write_bodies, None),
    ("scalar-replace", "scalar_replace", {}, write_bodies, None),
    ("demote-iter-args", "demote_iter_args", {}, write_accumulators, None),
    ("fold-subviews", "fold_subviews", {}, write_windows, None),
    ("unswitch", "unswitch", {}, write_bodies, None),
    ("tile", "tile", {"sizes": 2}, write_grids, "transform.loop.tile %l {sizes = [2]} : (!op) -> ()"),
    ("interchange", "interchange", {}, write_grids, "transform.loop.interchange %l {order = [1, 0]} : (!op) -> ()"),
    ("skew", "skew", {"factors": 2}, write_stencil, "transform.loop.skew %l {factors = [2]} : (!op) -> ()"),
    ("unroll-and-jam", "unroll_and_jam", {"factor": 2}, write_grids, "transform.loop.unroll_and_jam %l {factor = 2} : !op"),
    ("fuse", "fuse", {}, write_grids, None),
    ("distribute", "distribute", {}, write_grids, "transform.loop.distribute %l : (!op) -> ()"),
    ("coalesce", "coalesce", {"chunk": 3}, write_parallel, "%r = transform.loop.coalesce %l {chunk = 3} : (!op) -> !op"),
    ("parallelize", "parallelize", {"max_nested": 1}, write_grids, "transform.loop.parallelize %l {max_nested = 1} : (!op) -> ()"),
    ("parallelize", "parallelize", {}, write_grids, "transform.loop.parallelize %l : (!op) -> ()"),
    ("privatize", "privatize", {}, write_scratch, "transform.loop.privatize %l : (!op) -> ()"),
    ("generate-copies", "generate_copies", {"memory_space": 1}, write_tiles, "transform.loop.generate_copies %l {memory_space = 1} : (!op) -> ()"),
    ("multi-buffer", "multi_buffer", {"factor": 3}, write_scratch, "transform.loop.multi_buffer %l {factor = 3} : (!op) -> ()"),
    ("contract-buffers", "contract_buffers", {}, write_windows, "transform.loop.contract_buffers %l : (!op) -> ()"),
    ("software-pipeline", "software_pipeline", {"stages": 3}, write_pipeline, "%r = transform.loop.pipeline %l {read_latency = 4, iteration_interval = 2} : (!op) -> !op"),
    ("version-loops", "version_loops", {}, write_grids, "transform.loop.version %l : (!op) -> ()"),
    ("version-loops", "version_loops", {"min_trips": 3}, write_grids, "transform.loop.version %l {min_trips = [3]} : (!op) -> ()"),
    ("parallel-to-for", "parallel_to_for", {}, write_parallel, None),
    ("forall-to-parallel", "forall_to_parallel", {}, write_parallel, "%r = transform.loop.forall_to_parallel %l : (!op) -> !op"),
    ("optimize-loops", "optimize_loops", {}, None, None),
]  # fmt: skip


def test_every_transform_is_listed():
    functions = {name for name in transforms.__all__ if name.islower()}
    helpers = {"copy_loop", "find_loop", "find_loops", "why_not_buildable"}
    assert functions - helpers == {row[1] for row in TRANSFORMS}


def kernel_of(module):
    return next(op for op in module.ops if op.sym_name.data.startswith("kernel"))


def loops_of(module):
    return [op for op in kernel_of(module).walk() if op.name in LOOPS]


def largest_loop(module):
    return max(loops_of(module), key=lambda loop: len(list(loop.walk())))


def shown(module):
    for op in module.walk():
        op.attributes.pop("target", None)
    return print_module(module).partition("  transform.named_sequence")[0].rstrip("}\n ")


@lru_cache(maxsize=200)
def generated(write, seed):
    """Return a module and its text. Several transforms share it, so they must change a clone."""
    module = read(program(Random(seed), [write]) if write else kernel_program(Random(seed)))
    return module, shown(module)


def by_script(module, step):
    if "%l" in step:
        largest_loop(module).attributes["target"] = UnitAttr()
    script = read(f"""!op = !transform.any_op
      transform.named_sequence @__transform_main(%root: !op) {{
        %l = transform.structured.match attributes {{target}} in %root : (!op) -> !op
        {step}
        transform.yield }}""")
    module.body.block.add_op(script.body.block.detach_op(script.ops.first))
    return apply(module, "loop-transform-interpreter")


@pytest.mark.parametrize(
    ("name", "function", "options", "write", "step"), TRANSFORMS, ids=[x[0] for x in TRANSFORMS]
)
def test_the_three_ways_to_run_a_transform_agree(name, function, options, write, step):
    wanted = SEARCH or (5 if name in ("hoist-invariants", "scalar-replace", "unswitch") else 1)
    changed = 0
    for seed in range(100 * wanted):
        module, before = generated(write, seed)
        if not loops_of(module):
            continue
        expected = module.clone()
        with suppress(transforms.Refused):
            getattr(transforms, function)(largest_loop(expected), **options)
        if (after := shown(expected)) == before:
            continue
        number = loops_of(module).index(largest_loop(module)) + 1
        aimed = {**options, "function": f'"{kernel_of(module).sym_name.data}"', "loop": number}
        words = " ".join(f"{key}={value}" for key, value in aimed.items())
        assert shown(apply(module.clone(), f"{name}{{{words}}}")) == after, seed
        entries = ", ".join(f"{key} = {value}" for key, value in aimed.items())
        registered = f'%r = transform.apply_registered_pass "{name}" with options = {{{entries}}} to %root : (!op) -> !op'
        assert shown(by_script(module.clone(), step or registered)) == after, seed
        if (changed := changed + 1) == wanted:
            break
    assert changed == wanted
