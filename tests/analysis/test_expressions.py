"""Checks index expressions, their intervals and their trip counts against Python's integers."""

from itertools import product
from random import Random

import pytest
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Block

from generators import PRINTERS
from harness.ir import checked, read
from harness.mlir import needs_mlir, run
from loopxform.ir.expressions import IndexExpr, greatest, least
from loopxform.ir.intervals import Interval, interval_of
from loopxform.syntax import print_module
from loopxform.transforms import find_loop

X, Y = Block(arg_types=[IndexType()] * 2).args
LEAST, MOST = -(2**63), 2**63 - 1


def tree(random, depth):
    """Return a random expression, and a Python function that computes the same value."""
    number = random.randint(-4, 9)
    if not depth:
        leaves = [(X, lambda x, y: x), (Y, lambda x, y: y), (number, lambda x, y: number)]
        leaf, function = random.choice(leaves)
        return IndexExpr.of(leaf), function
    (a, f), (b, g), n = tree(random, depth - 1), tree(random, depth - 1), random.randint(1, 4)
    return random.choice(
        [
            (a + b, lambda *v: f(*v) + g(*v)),
            (a - b, lambda *v: f(*v) - g(*v)),
            (a * b, lambda *v: f(*v) * g(*v)),
            (a * number, lambda *v: f(*v) * number),
            (a // n, lambda *v: f(*v) // n),
            (a % n, lambda *v: f(*v) % n),
            (a.ceil_div(n), lambda *v: -(-f(*v) // n)),
            (least([a, b]), lambda *v: min(f(*v), g(*v))),
            (greatest([a, b]), lambda *v: max(f(*v), g(*v))),
        ]
    )


def test_simplifying_keeps_the_value_and_the_interval_contains_it():
    for seed in range(300):
        expression, function = tree(Random(seed), 3)
        interval = interval_of(expression, lambda _: Interval(-3, 2))
        for x, y in product([-3, -1, 0, 2], repeat=2):
            assert expression.substitute({X: x, Y: y}.get).constant == function(x, y), seed
            assert interval.least <= function(x, y) <= interval.most, seed


def printing(loop, type="index"):
    cast = "index_cast" if type == "index" else "extsi"
    return f"""{loop} {{ %w = arith.{cast} %i : {type} to i64
      func.call @printI64(%w) : (i64) -> ()
      func.call @printNewline() : () -> () }}"""


@needs_mlir
@pytest.mark.parametrize("attribute", ["", "{unsignedCmp}"])
def test_a_loop_from_x_to_x_plus_a_constant_is_correct_for_every_x(attribute):
    """The type has 4 bits. Where the sum wraps, the loop becomes empty or very long."""
    kernels, expected = [], []
    for length, step in product(range(-8, 8), [1, 3]):
        kernels.append(f"""affine.for %all = 0 to 16 {{
          %start = arith.index_cast %all : index to i4
          %length = arith.constant {length} : i4
          %step = arith.constant {step} : i4
          %end = arith.addi %start, %length : i4
          {printing("scf.for %i = %start to %end step %step : i4", "i4")} {attribute} }}""")
        for start in range(16):
            ends = [x % 16 if attribute else (x + 8) % 16 - 8 for x in (start, start + length)]
            expected += (str((x + 8) % 16 - 8) for x in range(*ends, step))
    # Each kernel has its own function, as `verify-each` verifies a whole function per rewrite.
    functions = "".join(f"func.func @f{k}() {{ {x} return }}" for k, x in enumerate(kernels))
    calls = " ".join(f"func.call @f{k}() : () -> ()" for k in range(len(kernels)))
    module = read(f"{PRINTERS} {functions} func.func @main() {{ {calls} return }}")
    assert run(print_module(checked(module, "normalize-loops"))) == expected


def test_a_tile_has_a_constant_trip_count_only_if_its_end_cannot_wrap():
    text = """func.func @f(%n: index) {
      %c8 = arith.constant 8 : index
      %last = arith.constant LAST : index
      scf.for %ii = %c8 to %last step %c8 { %end = arith.addi %ii, %c8 : index
        scf.for %i = %ii to %end step %c8 {} }
      return }"""
    counts = [find_loop(read(text.replace("LAST", str(x))), "i").bounds.count for x in (80, MOST)]
    assert counts == [1, None]


@needs_mlir
@pytest.mark.parametrize("around", ["", "affine.for %once = 0 to 1"])
def test_affine_ranges_near_the_limits_of_index_are_correct(around):
    big = 2**62
    ranges = [(MOST, -MOST, 1), (1, LEAST, 1), (0, LEAST, 8), (3, LEAST + 1, 4), (5, 9, 3)]
    ranges += [(-big - 5, big - 9, big), (LEAST, LEAST + 3, 2), (LEAST + 1, 5, big)]
    functions, calls, expected = [], [], []
    for number, ((lower, upper, step), start) in enumerate(product(ranges, ["%lo", None])):
        if start is None and lower == LEAST:
            continue
        loop = printing(f"affine.for %i = {start or lower} to %hi step {step}")
        body = f"{around} {{ {loop} }}" if around else loop
        functions.append(f"func.func @f{number}(%lo: index, %hi: index) {{ {body} return }}")
        calls.append(f"""%a{number} = arith.constant {lower} : index
          %b{number} = arith.constant {upper} : index
          func.call @f{number}(%a{number}, %b{number}) : (index, index) -> ()""")
        expected += map(str, range(lower, upper, step))
    text = "\n".join([PRINTERS, *functions, "func.func @main() {", *calls, "return }"])
    assert run(print_module(checked(read(text), "normalize-loops"))) == expected


def test_a_merged_index_that_would_overflow_is_not_affine():
    text = f"""func.func @f() {{ affine.for %i = {-MOST} to {2**62} step {2**62} {{
      affine.for %j = 0 to 2 {{ "test.op"(%i) : (index) -> () }} }} return }}"""
    assert "affine." not in print_module(checked(read(text), "coalesce"))
