"""Shifted fusion keeps what a program computes, for any sizes and at the limits of an index type."""

from itertools import product
from random import Random

import pytest

from generators import PRINTERS
from generators.stages import write_stages
from generators.writer import program
from harness.ir import SEARCH, checked, count, read
from harness.mlir import needs_mlir, run, run_exactly
from harness.oracle import outputs_agree
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loops, fuse

LOOPS = ("scf.for", "affine.for", "scf.parallel", "affine.parallel")


@pytest.mark.parametrize("options", ["", "ends=guard inner=false"])
def test_generated_chains_keep_their_output(options):
    first = Random().getrandbits(32) if SEARCH else 0
    for seed in range(first, first + (SEARCH or 1)):
        print(f"seed {seed}")
        text = program(Random(f"{options} {seed}"), [write_stages] * (3 if SEARCH else 2))
        module = read(text)
        loops = [op for op in module.walk() if op.name in LOOPS]
        checked(module, f"fuse{{shift=true {options}}}")
        assert SEARCH or sum(op.parent is None for op in loops) >= 2
        outputs_agree(text, module)


def look_ahead(type, step, calls):
    """The second loop reads what the first one writes two iterations later. Each has its bounds."""
    main = []
    for number, arguments in enumerate(calls):
        main += (
            f"%{x}{number} = arith.constant {n} : {type}"
            for x, n in zip("lmn", arguments, strict=True)
        )
        main.append(
            f"func.call @f(%l{number}, %m{number}, %n{number}) : ({type}, {type}, {type}) -> ()"
        )
    return f"""{PRINTERS}
    func.func @f(%l: {type}, %m: {type}, %n: {type}) {{
      %step = arith.constant {step} : {type}
      %seven = arith.constant 7 : i64
      %t = memref.alloca() : memref<300xi64>
      affine.for %k = 0 to 300 {{
        affine.store %seven, %t[%k] : memref<300xi64>
      }}
      %here = arith.constant 128 : index
      %ahead = arith.constant {128 + 2 * step} : index
      scf.for %i = %l to %m step %step : {type} {{
        %p = arith.index_cast %i : {type} to index
        %q = arith.addi %p, %here : index
        %x = arith.index_cast %q : index to i64
        memref.store %x, %t[%q] : memref<300xi64>
      }}
      %r = scf.for %j = %l to %n step %step iter_args(%old = %seven) -> (i64) : {type} {{
        %p = arith.index_cast %j : {type} to index
        %q = arith.addi %p, %ahead : index
        %x = memref.load %t[%q] : memref<300xi64>
        %scaled = arith.muli %old, %seven : i64
        %new = arith.addi %scaled, %x : i64
        scf.yield %new : i64
      }}
      func.call @printI64(%r) : (i64) -> ()
      func.call @printNewline() : () -> ()
      func.return }}
    func.func @main() {{ {chr(10).join(main)}
      func.return }}"""


@needs_mlir
@pytest.mark.parametrize("ends", ["peel", "guard"])
def test_shifted_bounds_do_not_overflow_a_narrow_type(ends):
    uppers = [-128, -127, 125, 126, 127]
    text = look_ahead("i8", 1, product([-128, 124, 126], uppers, uppers[::2]))
    module = checked(read(text), f"fuse{{shift=true ends={ends} loop=i}}")
    assert "loopxform.versioned" in print_module(module)
    assert run(print_module(module)) == run_exactly(text)


@needs_mlir
@pytest.mark.parametrize("ends", ["peel", "guard"])
def test_an_empty_loop_may_have_bounds_at_the_limits_of_index(ends):
    least, most = -(1 << 63), (1 << 63) - 1
    calls = [(0, least, 9), (0, 10, least), (most, 0, most), (least, least, least), (1, 2, 9)]
    text = look_ahead("index", 3, calls).replace(
        "arith.index_cast %i : index to index", "affine.apply affine_map<(d0) -> (d0)>(%i)"
    )
    text = text.replace(
        "arith.index_cast %j : index to index", "affine.apply affine_map<(d0) -> (d0)>(%j)"
    )
    module = checked(read(text), f"fuse{{shift=true ends={ends} loop=i}}")
    assert count(module, "scf.for") > 2
    assert run(print_module(module)) == run_exactly(text)


def test_the_function_fuses_all_the_loops_that_it_is_given_or_none():
    loops = (
        f"affine.for %i = 0 to 8 {{ affine.store %x, %m[{x}] : memref<9xf32> }}"
        for x in ("%i", "%i + 1", "7 - %i")
    )
    module = read(f"func.func @f(%m: memref<9xf32>, %x: f32) {{ {' '.join(loops)} func.return }}")
    before, (a, b, c) = print_module(module), find_loops(module)
    with pytest.raises(Refused, match="would leave most iterations unfused"):
        fuse(a, b, c, shift=True)
    assert print_module(module) == before
    assert fuse(a, b, shift=True).ranges[0].count == 7
