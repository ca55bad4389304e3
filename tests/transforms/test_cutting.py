"""Checks how a range is split for unrolling and peeling against Python's `range`.

It covers every (lower, upper, step, factor) of a small type.
"""

from dataclasses import replace
from itertools import product

import pytest
from xdsl.dialects.builtin import IntegerType

from generators import PRINTERS
from harness.ir import SEARCH, apply, count, read
from harness.mlir import needs_mlir, run
from loopxform.ir.refusal import Refusal
from loopxform.ir.trip_count import Bounds
from loopxform.rewriting.cutting import cut_first_iteration, cut_whole_groups
from loopxform.syntax import print_module
from loopxform.transforms import find_loop

both_signs = pytest.mark.parametrize("unsigned", [False, True], ids=["signed", "unsigned"])


def numbers(unsigned):
    return range(16) if unsigned else range(-8, 8)


def trips(bounds):
    return list(range(bounds.lower, bounds.upper, bounds.step)) if bounds else []


@both_signs
def test_splitting_a_constant_range_matches_python_range(unsigned):
    like = find_loop(read("func.func @f(%x: i4) { scf.for %i = %x to %x step %x : i4 {} return }"))
    every = numbers(unsigned)
    for lower, upper, step in product(every, every, range(1, every.stop)):
        whole = range(lower, upper, step)
        loop = replace(like, bounds=Bounds(lower, upper, step, IntegerType(4), unsigned))
        for factor in range(1, len(whole) + 1):
            cut = cut_whole_groups(loop, factor)
            assert isinstance(cut, Refusal) == (step * factor not in every)
            if not isinstance(cut, Refusal):
                groups = [first + k * step for first in trips(cut.head) for k in range(factor)]
                assert groups + trips(cut.tail) == list(whole)
                assert len(trips(cut.tail)) == (
                    len(whole) % factor if factor > 1 else (upper - lower) % step > 0
                )
        if len(whole) > 1:
            assert trips(cut_first_iteration(loop).tail) == list(whole[1:])


def digest(values):
    result = 1
    for value in values:
        result = (result * 31 + value + 99) % (1 << 62)
    return result


def function(name, loops):
    return f"""func.func @{name}() {{
      %one = arith.constant 1 : i64
      %c31 = arith.constant 31 : i64
      %c99 = arith.constant 99 : i64
      %mask = arith.constant {(1 << 62) - 1} : i64
      {" ".join(loops)}
      func.return }}"""


def body(dialect, widen):
    return f"""{{ %wide = arith.{widen} to i64
        %a = arith.muli %h, %c31 : i64
        %b = arith.addi %a, %wide : i64
        %c = arith.addi %b, %c99 : i64
        {dialect}.yield %c : i64 }}"""


SHOW = """%shown = arith.andi %r, %mask : i64
  func.call @printI64(%shown) : (i64) -> ()
  func.call @printNewline() : () -> ()"""


def outputs(transforms, loops, last=""):
    """Transform one copy of `loops` with each transform, which selects the loops named `%i`."""
    names = [f"f{number}" for number in range(len(transforms))]
    calls = " ".join(f"func.call @{name}() : () -> ()" for name in names)
    functions = (function(name, loops) for name in names)
    module = read(f"{PRINTERS} {' '.join(functions)} func.func @main() {{ {calls} func.return }}")
    for name, transform in zip(names, transforms, strict=True):
        before = count(module, "arith.muli")
        apply(module, transform.replace("}", f" function={name} loop=i}}"))
        assert count(module, "arith.muli") > before, transform
    return list(map(int, run(print_module(apply(module, last)))))


@needs_mlir
@both_signs
def test_emitted_ops_match_python_range(unsigned):
    """A constant step takes its own path through the code, as does a constant lower bound too."""
    every, loops, expected = numbers(unsigned), [], []
    values = {"lower": every, "upper": every, "step": range(1, every.stop)}
    fixed_steps = [{"step": step} for step in (1, 2, 3, 5)]
    for fixed in [{}, *fixed_steps, {"lower": 0, "step": 1}, {"lower": 0, "step": 3}]:
        text = ""
        for name, each in values.items():
            if name in fixed:
                text += f"affine.for %all_{name} = 0 to 1 {{ %{name} = arith.constant {fixed[name]} : i4\n"
            else:
                text += f"affine.for %all_{name} = {each.start} to {each.stop} {{\n"
                text += f"%{name} = arith.index_cast %all_{name} : index to i4\n"
        text += f"%r = scf.for {'unsigned' * unsigned} %i = %lower to %upper step %step"
        widen = f"{'extui' if unsigned else 'extsi'} %i : i4"
        loops.append(
            f"{text} iter_args(%h = %one) -> (i64) : i4 {body('scf', widen)} {SHOW} }}}}}}"
        )
        triples = product(*([fixed[name]] if name in fixed else values[name] for name in values))
        expected += [digest(range(*triple)) for triple in triples]
    factors = range(2, every.stop) if SEARCH else (2, 3, 4, every.stop - 1)
    unrolls = [f"unroll{{factor={factor}}}" for factor in factors]
    transforms = ["peel{at=back}", "peel{at=front}", *unrolls]
    assert outputs(transforms, loops, "for-to-while") == expected * len(transforms)


@needs_mlir
@pytest.mark.parametrize("type", ["i32", "i64"])
def test_splitting_an_affine_range_keeps_its_iterations(type):
    """Bounds cast from i32 get a closed form. Wider bounds could overflow in that form."""
    least, most = (sign << (int(type[1:]) - 1) for sign in (-1, 1))
    ends = [least, least + 1, least + 7, -5, -1, 0, 1, 6, 7, 13, most - 20, most - 9]
    pairs = [(a, b) for a in ends for b in ends if b - a < 30]
    transforms = ["peel{at=back}", "peel{at=front}", "unroll{factor=2}", "unroll{factor=3}"]
    functions, calls, expected = [], [], []
    shapes = product(transforms, [("%lower", 1), ("%lower", 3), ("0", 3)])
    for number, (_, (lower, step)) in enumerate(shapes := list(shapes)):
        loop = f"""%lower = arith.index_cast %x : {type} to index
          %upper = arith.index_cast %y : {type} to index
          %r = affine.for %i = {lower} to %upper step {step} iter_args(%h = %one) -> (i64)
          {body("affine", "index_cast %i : index")} {SHOW}"""
        functions.append(
            function(f"f{number}", [loop]).replace("()", f"(%x: {type}, %y: {type})", 1)
        )
        for a, b in pairs if lower != "0" else [(0, b) for b in ends if b < 30]:
            calls.append(
                f"func.call @f{number}(%e{ends.index(a)}, %e{ends.index(b)}) : ({type}, {type}) -> ()"
            )
            expected.append(digest(range(a, b, step)))
    module = read(" ".join([PRINTERS, *functions]))
    for number, (transform, _) in enumerate(shapes):
        apply(module, transform.replace("}", f" function=f{number}}}"))
    assert (count(module, "scf.for"), count(module, "affine.for")) == (0, 20)
    constants = [f"%e{k} = arith.constant {x} : {type}" for k, x in enumerate(ends)]
    main = "\n".join(["func.func @main() {", *constants, *calls, "func.return } }"])
    assert list(map(int, run(print_module(module).rstrip().removesuffix("}") + main))) == expected
