"""Stencils that are tiled in time, by `tile` or by `optimize-loops`, compute the same."""

from random import Random

import pytest

from generators import PRINTERS
from generators.time_loops import write_time_loop
from generators.writer import program
from harness.ir import SEARCH, apply, checked, read
from harness.mlir import needs_mlir
from harness.oracle import outputs_agree
from loopxform.check import check
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loop, tile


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
    assert changed


CUBE = "memref<100x100x12xi64>"


def rotating(steps):
    """Return a stencil that rotates three buffers, and has a loop over the neighbours."""
    return f"""{PRINTERS}
    func.func @kernel(%a: {CUBE}, %b: {CUBE}, %c: {CUBE}, %steps: index, %m: index, %n: index) {{
      %r:3 = affine.for %t = 0 to %steps iter_args(%old = %a, %now = %b, %new = %c)
          -> ({CUBE}, {CUBE}, {CUBE}) {{
        affine.for %i = 1 to %m {{ affine.for %j = 1 to %m {{ affine.for %k = 1 to %n {{
          %past = affine.load %old[%i, %j, %k] : {CUBE}
          %sum = affine.for %d = -1 to 2 iter_args(%s = %past) -> (i64) {{
            %x = affine.load %now[%i + %d, %j - %d, %k + %d] : {CUBE}
            %twice = arith.addi %s, %s : i64
            %next = arith.addi %twice, %x : i64
            affine.yield %next : i64
          }}
          affine.store %sum, %new[%i, %j, %k] : {CUBE}
        }} }} }}
        affine.yield %now, %new, %old : {CUBE}, {CUBE}, {CUBE}
      }}
      %seed = arith.constant 1000003 : i64
      %digest = affine.for %e = 0 to 120000 iter_args(%h = %seed) -> (i64) {{
        %x = affine.load %b[%e floordiv 1200, (%e floordiv 12) mod 100, %e mod 12] : {CUBE}
        %scaled = arith.muli %h, %seed : i64
        %next = arith.addi %scaled, %x : i64
        affine.yield %next : i64
      }}
      func.call @printI64(%digest) : (i64) -> ()
      func.return
    }}
    func.func private @filled(%seed: i64) -> {CUBE} {{
      %a = memref.alloc() : {CUBE}
      affine.for %e = 0 to 120000 {{
        %number = arith.index_cast %e : index to i64
        %x = arith.muli %number, %seed : i64
        affine.store %x, %a[%e floordiv 1200, (%e floordiv 12) mod 100, %e mod 12] : {CUBE}
      }}
      func.return %a : {CUBE}
    }}
    func.func @main() {{
      %seed = arith.constant 7919 : i64
      %a = func.call @filled(%seed) : (i64) -> {CUBE}
      %b = func.call @filled(%seed) : (i64) -> {CUBE}
      %c = func.call @filled(%seed) : (i64) -> {CUBE}
      %steps = arith.constant {steps} : index
      %m = arith.constant 99 : index
      %n = arith.constant 11 : index
      func.call @kernel(%a, %b, %c, %steps, %m, %n)
        : ({CUBE}, {CUBE}, {CUBE}, index, index, index) -> ()
      func.return
    }}"""


@needs_mlir
def test_optimize_loops_tiles_a_stencil_that_rotates_its_buffers():
    # These are more steps than one tile has, and they leave a remainder after unrolling.
    text = rotating(steps=35)
    module = checked(read(text), 'optimize-loops{noalias=true function="kernel" loop=t}')
    assert "%t_tile" in print_module(module)
    assert "%j_tile" in print_module(module)
    outputs_agree(text, module)


IN_PLACE = """func.func @kernel(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 0 to 64 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  } {target}
  func.return
}"""


def test_the_function_and_the_script_op_tile_in_time():
    module = read(IN_PLACE)
    tiled = tile(find_loop(module, "t"), sizes=(4, 8), time=True)
    names = [[x.induction_variable.name_hint for x in loops] for loops in tiled]
    assert names == [["t_tile", "i_tile"], ["t"]]
    script = """transform.named_sequence @__transform_main(%root: !transform.any_op) {
      %t = transform.structured.match attributes {target} in %root
        : (!transform.any_op) -> !transform.any_op
      transform.loop.tile %t {sizes = [4, 8], time} : (!transform.any_op) -> ()
      transform.yield }"""
    scripted = apply(read(IN_PLACE + script), "loop-transform-interpreter")
    assert print_module(scripted).startswith(print_module(module).rstrip("}\n"))


def test_tiling_in_time_needs_a_size_for_the_grid():
    with pytest.raises(Refused, match="needs a size above 1 after the number of time steps"):
        tile(find_loop(read(IN_PLACE), "t"), sizes=(4, 1), time=True)


def test_the_tiles_cover_the_grid_if_the_time_loop_has_a_step():
    text = """func.func @kernel(%a: memref<8xi64>) {
      affine.for %t = 0 to 8 step 2 { affine.for %i = 0 to 7 {
        %x = affine.load %a[%i + 1] : memref<8xi64>
        %y = affine.load %a[%i] : memref<8xi64>
        %z = arith.subi %x, %y : i64
        affine.store %z, %a[%i] : memref<8xi64>
      } }
      func.return }"""
    tile(find_loop(module := read(text), "t"), sizes=(4, 2), time=True)
    (result,) = check(text, module, runs=2).functions
    assert (result.compared > 0, result.difference) == (True, None)


GRID = "memref<?x?xi32>"
TIME = "scf.for %t = %c0 to %n step %c1"


def sweep(header="scf.for %i = %c0 to %n step %c1", row="%i"):
    store = f"memref.store %one, %a[{row}, %j] : {GRID}"
    return f"{header} {{ scf.for %j = %c0 to %n step %c1 {{ {store} }} }}"


NOT_TILED = {
    "unsigned time": (TIME.replace("for", "for unsigned"), sweep(), "sequential and signed"),
    "unsigned sweep": (TIME, sweep("scf.for unsigned %i = %c0 to %n step %c1"), "%i must be"),
    "narrow sweep": (TIME, sweep("scf.for %i = %one to %m step %one : i32", "%c0"), "same type"),
    "diagonal": (
        TIME,
        f"{sweep()} scf.for %k = %c0 to %n step %c1 {{ memref.store %m, %a[%k, %k] : {GRID} }}",
        "the position of loop %k",
    ),
    "too many sweeps": (TIME, sweep() * 33, "the limit is 32"),
}


@pytest.mark.parametrize(("time", "body", "reason"), NOT_TILED.values(), ids=NOT_TILED)
def test_a_time_loop_is_not_tiled(time, body, reason):
    module = read(f"""func.func @kernel(%a: {GRID}, %n: index, %m: i32) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      {time} {{ {body} }}
      func.return }}""")
    with pytest.raises(Refused, match=reason):
        tile(find_loop(module, "t"), sizes=(4, 8, 8), time=True)
