"""Tests each float op of the checker against one native run, on the values at the edges."""

import math
import re
from itertools import groupby, product
from typing import NamedTuple

import pytest
from xdsl.dialects.builtin import bf16, f16, f32, f64

from harness.ir import read
from harness.mlir import mlir_opt, needs_mlir, run
from loopxform.check.generating.inputs import Inputs
from loopxform.check.running.program import Program
from loopxform.check.running.rounding import NEAREST_AWAY, NEAREST_EVEN, round_once
from loopxform.check.running.values import POISON
from loopxform.check.semantics.float_functions import APPROXIMATE
from loopxform.check.semantics.floats import NAMES
from loopxform.syntax.floats import from_bits, to_bytes

TYPES = {"f64": f64, "f32": f32, "f16": f16, "bf16": bf16}
BITS = {"f64": 64, "f32": 32, "f16": 16, "bf16": 16, "i64": 64, "i32": 32, "i1": 1}
LEAST = {"f64": 5e-324, "f32": 2.0**-149, "f16": 2.0**-24, "bf16": 2.0**-133}
MOST = {"f64": 1.7e308, "f32": 3.4e38, "f16": 65504.0, "bf16": 3.38e38}
# Rounding these to a double first would give another f32.
INTEGERS = [0, 1, -1, 3, 2**63 - 1, -(2**63), 2**60 + 2**36 + 1, -(2**62) + 2**38 + 2**37 + 1]


def few(type):
    return [0.0, -0.0, 1.0, -3.0, 0.1, LEAST[type], -MOST[type], math.inf, -math.inf, math.nan]


def many(type):
    # These lie at or just past the middle between two numbers of a narrower type.
    ties = [1 + 2.0**-24, -1 - 2.0**-24 - 2.0**-50, 1 + 2.0**-11 + 2.0**-40, 65520.0, 2.0**-150]
    return [*few(type), *ties, -1.0, 0.5, -0.5, 2.5, 0.49999999999999994, -800.0, MOST[type]]


class Case(NamedTuple):
    op: str
    """The op without its result, on the operands %a, %b and %c."""
    types: tuple[str, ...]
    result: str
    operands: list[tuple[float, ...]]
    mode: int = 1
    """The rounding mode of the processor, as `llvm.set.rounding` numbers it."""


def on(type, name, arity, values, result=None):
    operands = ", ".join(["%a", "%b", "%c"][:arity])
    tuples = list(product(values, repeat=arity))
    return Case(f"{name} {operands} : {type}", (type,) * arity, result or type, tuples)


def cast(name, source, target, values, mode=1, word=""):
    op = f"arith.{name} %a {word} : {source} to {target}"
    return Case(op, (source,), target, [(x,) for x in values], mode)


BINARY = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"
PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
UNARY = """absf sqrt rsqrt floor ceil trunc round roundeven acos acosh asin asinh atan atanh cbrt cos
cosh erf erfc exp exp2 expm1 log log2 log10 log1p sin sinh tan tanh"""


def cases():
    for type in ("f64", "f32"):
        yield from (on(type, f"arith.{name}", 2, few(type)) for name in BINARY.split())
        yield from (on(type, f"math.{name}", 1, many(type)) for name in UNARY.split())
        yield from (on(type, f"math.{x}", 2, few(type)) for x in ("copysign", "powf", "atan2"))
        tests = ("isnan", "isinf", "isfinite", "isnormal")
        yield from (on(type, f"math.{name}", 1, few(type), "i1") for name in tests)
        yield on(type, "arith.negf", 1, few(type))
        fma = on(type, "math.fma", 3, [-0.0, 2.0, LEAST[type], MOST[type], -MOST[type], math.inf])
        # In doubles, the sum would be rounded to the middle between two numbers of f32.
        yield fma._replace(operands=[*fma.operands, (1 + 2.0**-12, 1 + 2.0**-12, 2.0**-80)])
        powers = list(product(few(type), [0, 1, -1, 2, -3]))
        yield Case(f"math.fpowi %a, %b : {type}, i32", (type, "i32"), type, powers)
        yield from (cast(name, "i64", type, INTEGERS) for name in ("sitofp", "uitofp"))
        yield cast("fptosi", type, "i32", [-0.0, -0.9, 2.5, -(2.0**31), 2.0**31 - 128])
        yield cast("fptoui", type, "i32", [-0.0, -0.9, 2.5, 2.0**32 - 256])
    yield from (on("f32", f"arith.cmpf {x},", 2, few("f32")[::3], "i1") for x in PREDICATES.split())
    # Some processors flush subnormal results of bf16 to zero.
    for type, values in (
        ("f16", few("f16")),
        ("bf16", [-0.0, 1.0, -3.0, 0.1, 1e19, 4e19, math.inf]),
    ):
        yield from (on(type, f"arith.{name}", 2, values) for name in BINARY.split()[:4])
        yield cast("truncf", "f32", type, many("f32"))
        yield cast("extf", type, "f32", few(type))
    clamps = [(x, *ends) for x in few("f32") for ends in ((-0.0, 0.0), (-3.0, 1.0))]
    yield Case("math.clampf %a to [%b, %c] : f32", ("f32",) * 3, "f32", clamps)
    yield from (cast("truncf", "f64", type, many("f64")) for type in ("f32", "f16"))
    for mode, word in enumerate(["toward_zero", "to_nearest_even", "upward", "downward"]):
        yield cast("truncf", "f64", "f32", many("f64"), mode, word)


CASES = list(cases())


def bits(value, type):
    if type not in TYPES:
        return value % 2 ** BITS[type]
    value = round_once(TYPES[type], NEAREST_EVEN, value)
    return int.from_bytes(to_bytes(value, TYPES[type]), "little")


def loop(number, group):
    """Return a table of operands, and a function that prints each op's result for each row."""
    first = group[0]
    rows = [[bits(*x) for x in zip(row, first.types, strict=True)] for row in first.operands]
    table = f"memref<{len(rows)}x{len(first.types)}xi64>"
    data = b"".join(x.to_bytes(8, "little") for row in rows for x in row).hex()
    lines = []
    for column, (name, type) in enumerate(zip("abc", first.types, strict=False)):
        lines.append(f"%{name}0 = affine.load %table[%i, {column}] : {table}")
        narrow = "bitcast" if BITS[type] == 64 else "trunci"
        lines.append(f"%{name}1 = arith.{narrow} %{name}0 : i64 to i{BITS[type]}")
        lines.append(f"%{name} = arith.bitcast %{name}1 : i{BITS[type]} to {type}")
    for n, case in enumerate(group):
        lines.append(f"%r{n} = {case.op}")
        lines.append(f"%s{n} = arith.bitcast %r{n} : {case.result} to i{BITS[case.result]}")
        lines.append(f"vector.print %s{n} : i{BITS[case.result]}")
    return f"""memref.global "private" @table{number} : {table} = dense<"0x{data}">
    func.func @f{number}() {{
      %table = memref.get_global @table{number} : {table}
      %mode = arith.constant {first.mode} : i32
      func.call @llvm.set.rounding(%mode) : (i32) -> ()
      affine.for %i = 0 to {len(rows)} {{ {" ".join(lines)} }}
      return
    }}"""


# MLIR 22 lowers these ops wrongly or not at all, so the native run uses their definitions.
DEFINITIONS = {
    r"math.isinf %a : (\w+)": r'"llvm.intr.is.fpclass"(%a) <{bit = 0x204 : i32}> : (\1) -> i1',
    r"math.isnormal %a : (\w+)": r'"llvm.intr.is.fpclass"(%a) <{bit = 0x108 : i32}> : (\1) -> i1',
    r"math.(expm1|log1p) %a : f64": r"func.call @\1(%a) : (f64) -> f64",
    r"math.(expm1|log1p) %a : f32": r"func.call @\1f(%a) : (f32) -> f32",
    r"(%\w+) = math.clampf .*? f32": r"%m = arith.minimumf %a, %c : f32 \1 = arith.maximumf %m, %b : f32",
}
DECLARATIONS = """func.func private @llvm.set.rounding(i32)
func.func private @expm1(f64) -> f64
func.func private @log1p(f64) -> f64
func.func private @expm1f(f32) -> f32
func.func private @log1pf(f32) -> f32"""
LOWERING = ("--convert-math-to-llvm", "--convert-math-to-libm", "--convert-arith-to-llvm")


def results():
    """Yield each case with each of its operands, the checker's result and the native result."""
    groups = [list(x) for _, x in groupby(CASES, lambda x: (x.types, x.operands, x.mode))]
    calls = [f"func.call @f{number}() : () -> ()" for number in range(len(groups))]
    functions = [loop(*x) for x in enumerate(groups)]
    text = "\n".join([DECLARATIONS, *functions, "func.func @main() {", *calls, "return }"])
    trace = Program(read(text), "exact").run("@main", Inputs((), 0, ieee=True), 10**6).state.trace
    ours = (event.operands[0] for event in trace if event.name == "vector.print")
    for pattern, definition in DEFINITIONS.items():
        text = re.sub(pattern, definition, text)
    native = map(int, run(mlir_opt(text, "--lower-affine", *LOWERING)))
    runs = ((case, row) for group in groups for row in group[0].operands for case in group)
    for (case, row), *pair in zip(runs, ours, native, strict=True):
        yield case, row, *(x % 2 ** BITS[case.result] for x in pair)


def agree(case, operands, ours, native):
    if ours is POISON or case.result not in TYPES:
        return ours is not POISON and ours == native
    name = case.op.split()[0]
    a, b = (from_bits(x, TYPES[case.result]) for x in (ours, native))
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    if name.endswith("numf") and not any(operands):
        # Either zero may be returned.
        return a == b
    is_inexact = name in APPROXIMATE and all(x and math.isfinite(x) for x in (a, b))
    return abs(ours - native) <= (2 if is_inexact else 0)


@needs_mlir
def test_each_float_op_computes_what_a_native_run_does():
    wrong = [
        f"{case.op} on {operands}: {ours}, and {native} natively"
        for case, operands, ours, native in results()
        if not agree(case, operands, ours, native)
    ]
    assert not wrong, "\n".join(wrong)


def test_no_float_op_lacks_a_case():
    # The first is in every case, and the second is `math.fma` on each lane.
    assert NAMES - {case.op.split()[0] for case in CASES} == {"arith.bitcast", "vector.fma"}


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tie_can_be_rounded_away_from_zero(sign):
    """Processors lack this mode, so there is no native run to compare with."""
    assert round_once(f32, NEAREST_AWAY, sign * (1 + 2.0**-24)) == sign * (1 + 2.0**-23)
    assert round_once(f32, NEAREST_AWAY, sign * (1 + 2.0**-25)) == sign
