"""Programs compute the same with contracted temporaries, and no innermost loop has a remainder."""

from random import Random

import pytest

from generators import PRINTERS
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


BLUR = f"""{PRINTERS}
func.func @kernel(%n: index, %m: index, %out: memref<9x9xindex>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloc(%n, %m) : memref<?x?xindex>
  %rows = memref.dim %t, %c0 : memref<?x?xindex>
  %columns = memref.dim %t, %c1 : memref<?x?xindex>
  %last_row = arith.subi %rows, %c1 : index
  scf.for %i = %c0 to %rows step %c1 {{
    scf.for %j = %c0 to %columns step %c1 {{
      %x = arith.muli %i, %j : index
      memref.store %x, %t[%i, %j] : memref<?x?xindex>
    }}
  }}
  scf.for %i = %c1 to %last_row step %c1 {{
    scf.for %j = %c1 to %columns step %c1 {{
      %up = arith.subi %i, %c1 : index
      %down = arith.addi %i, %c1 : index
      %left = arith.subi %j, %c1 : index
      %x = memref.load %t[%up, %left] : memref<?x?xindex>
      %y = memref.load %t[%down, %j] : memref<?x?xindex>
      %sum = arith.addi %x, %y : index
      memref.store %sum, %out[%i, %j] : memref<9x9xindex>
    }}
  }}
  memref.dealloc %t : memref<?x?xindex>
  func.return
}}
func.func @main() {{
  %out = memref.alloca() : memref<9x9xindex>
  affine.for %n = 0 to 10 {{
    affine.for %m = 0 to 10 {{
      affine.for %k = 0 to 81 {{
        affine.store %k, %out[%k floordiv 9, %k mod 9] : memref<9x9xindex>
      }}
      func.call @kernel(%n, %m, %out) : (index, index, memref<9x9xindex>) -> ()
      %total = affine.for %k = 0 to 81 iter_args(%old = %n) -> (index) {{
        %x = affine.load %out[%k floordiv 9, %k mod 9] : memref<9x9xindex>
        %new = affine.apply affine_map<(d0, d1) -> (d0 * 3 + d1)>(%old, %x)
        affine.yield %new : index
      }}
      %shown = arith.index_cast %total : index to i64
      func.call @printI64(%shown) : (i64) -> ()
      func.call @printNewline() : () -> ()
    }}
  }}
  func.return
}}"""


@pytest.mark.parametrize("between", ["", "unroll{factor=2 function=kernel},"])
def test_shifted_fusion_leaves_a_ring_of_rows_at_every_size(between):
    module = apply(read(BLUR), f"fuse{{shift=true function=kernel}},{between}contract-buffers")
    assert allocations(module) == ["memref<4x?xindex>"]
    outputs_agree(BLUR, module)
