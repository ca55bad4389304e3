"""Checks trip counts for every (lower, upper, step) of a 4-bit type against Python's `range`."""

from itertools import product

import pytest
from xdsl.dialects.builtin import IntegerType

from generators import PRINTERS
from harness.ir import SEARCH, apply, count, parse, show
from harness.mlir import needs_mlir, run
from loopxform.ir.trip_count import Bounds

both_signs = pytest.mark.parametrize("unsigned", [False, True], ids=["signed", "unsigned"])


def numbers(unsigned):
    return range(16) if unsigned else range(-8, 8)


def ranges(unsigned):
    every = numbers(unsigned)
    return [range(*triple) for triple in product(every, every, range(1, every.stop))]


def digest(values):
    result = 1
    for value in values:
        result = (result * 31 + value) % 1000003
    return result


@both_signs
def test_constant_bounds_match_python_range(unsigned):
    for loop in ranges(unsigned):
        bounds = Bounds(loop.start, loop.stop, loop.step, IntegerType(4), unsigned)
        assert bounds.count == len(loop)
        assert bounds.may_wrap() == (bool(loop) and loop[-1] + loop.step not in numbers(unsigned))


def kernel(unsigned, constants, nested):
    """Return a kernel that prints a digest of a loop for each value of its non-constant bounds."""
    attribute, extend = ("{unsignedCmp}", "extui") if unsigned else ("", "extsi")
    every = numbers(unsigned)
    bounds = {name: f"%{name}" for name in ("lower", "upper", "step")}
    lines = [f"%{name} = arith.constant {number} : i4" for name, number in constants.items()]
    free = [name for name in bounds if name not in constants]
    for name in free:
        lines.append(
            f"affine.for %all_{name} = {1 if name == 'step' else every.start} to {every.stop} {{"
        )
        lines.append(f"%{name} = arith.index_cast %all_{name} : index to i4")
    loop = f"""
      %r = scf.for %i = %lower to %upper step %step iter_args(%h = {"%o" if nested else "%one"}) -> (i64) : i4 {{
        %wide = arith.{extend} %i : i4 to i64
        %a = arith.muli %h, %c31 : i64
        %b = arith.addi %a, %wide : i64
        %c = arith.addi %b, %prime : i64
        %d = arith.remsi %c, %prime : i64
        scf.yield %d : i64
      }} {attribute}"""
    if nested:
        loop = f"""
      %s = scf.for %twice = %k0 to %k2 step %k1 iter_args(%o = %one) -> (i64) : i4 {{ {loop}
        scf.yield %r : i64
      }} {attribute}"""
    lines += [loop, f"func.call @printI64({'%s' if nested else '%r'}) : (i64) -> ()"]
    lines += ["func.call @printNewline() : () -> ()", "}" * len(free)]
    return "\n".join(["scf.if %true {", *lines, "}"])


@needs_mlir
@both_signs
@pytest.mark.parametrize(
    ("pipeline", "nested"),
    [
        ("for-to-while", False),
        ("coalesce,for-to-while", True),
        ("normalize-loops,for-to-while", False),
    ],
)
@pytest.mark.parametrize(
    "fixed", [(), ("lower",), ("upper",), ("step",), ("upper", "step"), ("lower", "step")]
)
def test_emitted_ops_match_python_range(unsigned, pipeline, nested, fixed):
    """Each mix of constant and run-time bounds takes its own path through the arithmetic."""
    groups = {}
    for loop in ranges(unsigned):
        named = {"lower": loop.start, "upper": loop.stop, "step": loop.step}
        groups.setdefault(tuple(named[name] for name in fixed), []).append(loop)
    if len(fixed) == 2 and not SEARCH:
        # A kernel for every pair of constants is slow, so only a longer search tries them all.
        bounds = (0, 1, 7, 8, 14, 15) if unsigned else (-8, -7, -1, 0, 1, 6, 7)
        steps = (1, 3, numbers(unsigned).stop - 1)
        groups = {key: groups[key] for key in product(bounds, steps)}
    kernels = [kernel(unsigned, dict(zip(fixed, key, strict=True)), nested) for key in groups]
    constants = """
      %true = arith.constant true
      %one = arith.constant 1 : i64
      %c31 = arith.constant 31 : i64
      %prime = arith.constant 1000003 : i64
      %k0 = arith.constant 0 : i4
      %k1 = arith.constant 1 : i4
      %k2 = arith.constant 2 : i4"""
    text = "\n".join([PRINTERS, "func.func @main() {", constants, *kernels, "func.return }"])
    module = apply(parse(text), pipeline)
    assert count(module, "scf.while") == len(kernels)
    expected = [digest([*loop] * (1 + nested)) for group in groups.values() for loop in group]
    assert list(map(int, run(show(module)))) == expected
