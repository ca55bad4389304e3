"""Stencils that are tiled in time, by `tile` or by `optimize-loops`, compute the same."""

from random import Random

import pytest

from generators.time_loops import write_time_loop
from generators.writer import program
from harness.ir import SEARCH, checked, read
from harness.oracle import outputs_agree
from loopxform.syntax import print_module


@pytest.mark.parametrize("sizes", ["3,2", "2,3,4", "4,1,3"])
def test_generated_time_loops_keep_their_output(sizes):
    first = Random().getrandbits(32) if SEARCH else 0
    print(f"seeds from {first}")
    changed = 0
    for seed in range(first, first + (SEARCH // 4 or 1)):
        text = program(Random(f"{sizes} {seed}"), [write_time_loop] * 4)
        module = checked(read(text), f"tile{{time=true sizes={sizes}}}")
        changed += print_module(module).count("_tile = ")
        outputs_agree(text, module)
    print(changed)
    assert changed
