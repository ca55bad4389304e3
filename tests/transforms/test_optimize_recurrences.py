"""The schedules that `optimize-loops` gives to in-place updates keep every bit of the table."""

import shlex
from random import Random

import pytest
from loopxform.passes.optimize_loops import OptimizeLoops

from generators.recurrences import intervals, pivots, sweep, table_program
from harness.ir import SEARCH, apply, read
from harness.mlir import MLIR_OPT, run
from loopxform.driver import Remarks, apply_patterns
from loopxform.syntax import print_module


def programs(write):
    first = Random().getrandbits(32) if SEARCH else 0
    for seed in range(first, first + (SEARCH or 1)):
        print(f"seed {seed}")
        text = table_program(*write(Random(seed)))
        yield print_module(apply(read(text), "affine-to-scf")) if seed % 3 == 2 else text


@pytest.mark.parametrize(
    ("write", "step"),
    [(pivots, "dependences=true"), (sweep, "wavefront"), (intervals, "imperfect=true")],
)
def test_the_schedule_keeps_every_bit_and_its_pipeline_reproduces_it(write, step):
    chosen = 0
    for text in programs(write):
        module, remarks = read(text), Remarks()
        apply_patterns(module, [OptimizeLoops(remarks=remarks, function="kernel")])
        words = (shlex.split(line.partition("; ")[0]) for line in remarks.lines())
        pipeline, output = ",".join(x[-1] for x in words if x[-2] == "-p"), print_module(module)
        chosen += step in pipeline
        assert print_module(apply(read(text), pipeline)) == output
        assert not MLIR_OPT or run(output) == run(text)
    assert chosen > SEARCH // 2
