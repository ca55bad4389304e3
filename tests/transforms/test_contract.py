"""Programs compute the same with contracted temporaries, and no innermost loop has a remainder."""

from random import Random

import pytest

from generators.windows import write_windows
from generators.writer import program
from harness.ir import SEARCH, apply, checked, count, read
from harness.oracle import outputs_agree
from loopxform.models.registry import is_loop
from loopxform.syntax import print_module
from loopxform.transforms import Refused, contract_buffers, find_loop


def allocations(module):
    return [str(op.results[0].type) for op in module.walk() if op.name == "memref.alloc"]


def innermost_loops(module):
    kernels = (op for op in module.ops if op.sym_name.data.startswith("kernel"))
    loops = (op for kernel in kernels for op in kernel.walk() if is_loop(op))
    return [op for op in loops if sum(map(is_loop, op.walk())) == 1]


@pytest.mark.parametrize("seed", range(SEARCH or 1))
def test_generated_stencils_keep_their_output(seed):
    text = program(Random(seed), [write_windows] * 8)
    module = read(text)
    before = allocations(module)
    checked(module, "contract-buffers")
    assert allocations(module) != before
    outputs_agree(text, module)
    once = print_module(module)
    assert print_module(apply(module, "contract-buffers")) == once
    for loop in innermost_loops(apply(module, "affine-to-scf")):
        assert count(loop, "arith.remsi", "arith.remui") == 0


TWO_TEMPORARIES = """func.func @f(%x: f32) {
  %t = memref.alloc() : memref<8xf32>
  %u = memref.alloc() : memref<9xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = affine.load %t[%i] : memref<8xf32>
  }
  affine.for %j = 0 to 9 {
    affine.store %x, %u[%j] : memref<9xf32>
  }
  %z = affine.load %u[0] : memref<9xf32>
  func.return
}"""


def test_a_loop_stands_for_the_temporaries_that_it_uses():
    module = read(TWO_TEMPORARIES.replace("%u[0]", "%u[8]"))
    assert contract_buffers(find_loop(module, "j")).op is find_loop(module, "j").op
    assert allocations(module) == ["memref<8xf32>", "memref<1xf32>"]
    contract_buffers(module.ops.first)
    assert allocations(module) == ["memref<1xf32>", "memref<1xf32>"]


def test_a_refusal_names_the_store_and_the_load():
    with pytest.raises(Refused) as refused:
        contract_buffers(find_loop(read(TWO_TEMPORARIES), "j"))
    assert refused.value.refusal.kind == "dependence"
    assert [op.name for op in refused.value.ops] == ["affine.store", "affine.load"]
