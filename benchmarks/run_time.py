"""Speed of the emitted code under `mlir-runner -O3`, as a ratio to MLIR's coalesced output."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from itertools import product
from math import prod
from statistics import geometric_mean

from common import apply, mlir_opt, parse, print_table
from loopxform.native import run_main

Shape = tuple[int, int, int]
SHAPES: list[Shape] = [(30, 30, 30), (100, 90, 3)]
DIALECTS: dict[str, list[str]] = {"affine": [], "scf": ["--lower-affine", "--canonicalize"]}
CALLS, ROUNDS = 100, 15

# Each body reads %in and writes %out, whose types are IN and OUT.
BODIES = {
    "update": """
        %x = affine.load %out[%i, %j, %k] : OUT
        %y = affine.load %in[%i, %j, %k] : IN
        %z = arith.addi %x, %y : i32
        affine.store %z, %out[%i, %j, %k] : OUT""",
    "transpose": """
        %x = affine.load %in[%i, %j, %k] : IN
        affine.store %x, %out[%k, %j, %i] : OUT""",
    "stencil": """
        %a = affine.load %in[%i + 1, %j, %k] : IN
        %b = affine.load %in[%i, %j + 1, %k] : IN
        %c = affine.load %in[%i, %j, %k + 1] : IN
        %d = arith.addi %a, %b : i32
        %e = arith.addi %d, %c : i32
        affine.store %e, %out[%i, %j, %k] : OUT""",
    "matmul": """
        %a = affine.load %in[%i, 0, %k] : IN
        %b = affine.load %in[0, %j, %k] : IN
        %c = affine.load %out[%i, %j, 0] : OUT
        %d = arith.muli %a, %b : i32
        %e = arith.addi %c, %d : i32
        affine.store %e, %out[%i, %j, 0] : OUT""",
}


def memref(shape: tuple[int, ...]) -> str:
    return f"memref<{'x'.join(map(str, shape))}xi32>"


def sweep(shape: tuple[int, ...], body: str) -> str:
    loops = " ".join(f"affine.for %{x} = 0 to {n} {{" for x, n in zip("ijk", shape, strict=True))
    return f"{loops} {body} }}}}}}"


def timed(
    kernels: list[str], source: tuple[int, ...], target: tuple[int, ...], shape: Shape
) -> str:
    """Return a program that prints each kernel's checksum, and then times the kernels in rounds, so
    that noise affects all alike.
    """
    types = f"({memref(source)}, {memref(target)}, index, index, index) -> ()"
    mix = "%p = affine.apply affine_map<(i, j, k) -> (i * 71 + j * 13 + k + 1)>(%i, %j, %k)"
    fill = f"{mix} %x = arith.index_cast %p : index to i32 affine.store %x, "
    checks, timings = "", ""
    for number in range(len(kernels)):
        call = f"func.call @kernel{number}(%in, %out, %n0, %n1, %n2) : {types}"
        checks += f"""
        {sweep(target, fill + f"%out[%i, %j, %k] : {memref(target)}")}
        {call}
        memref.store %zero, %sum[] : memref<i64>
        {
            sweep(
                target,
                f'''%x = affine.load %out[%i, %j, %k] : {memref(target)}
          %wide = arith.extsi %x : i32 to i64
          %old = memref.load %sum[] : memref<i64>
          %scaled = arith.muli %old, %prime : i64
          %new = arith.addi %scaled, %wide : i64
          memref.store %new, %sum[] : memref<i64>''',
            )
        }
        %sum{number} = memref.load %sum[] : memref<i64>
        func.call @printI64(%sum{number}) : (i64) -> ()
        func.call @printNewline() : () -> ()"""
        timings += f"""
        %start{number} = func.call @rtclock() : () -> f64
        affine.for %call = 0 to {CALLS} {{ {call} }}
        %end{number} = func.call @rtclock() : () -> f64
        %time{number} = arith.subf %end{number}, %start{number} : f64
        func.call @printF64(%time{number}) : (f64) -> ()
        func.call @printNewline() : () -> ()"""
    # The kernels are public and never inlined, so LLVM cannot know the extents, or that the output
    # is unused.
    functions = "\n".join(
        kernel.replace("@kernel", f"@kernel{number}") for number, kernel in enumerate(kernels)
    )
    return f"""
    func.func private @printI64(i64)
    func.func private @printF64(f64)
    func.func private @printNewline()
    func.func private @rtclock() -> f64
    {functions}
    func.func @main() {{
      {" ".join(f"%n{axis} = arith.constant {n} : index" for axis, n in enumerate(shape))}
      %zero = arith.constant 0 : i64
      %prime = arith.constant 1000003 : i64
      %sum = memref.alloca() : memref<i64>
      %in = memref.alloc() : {memref(source)}
      %out = memref.alloc() : {memref(target)}
      {sweep(source, fill + f"%in[%i, %j, %k] : {memref(source)}")}
      {checks}
      affine.for %round = 0 to {ROUNDS} {{ {timings} }}
      func.return
    }}"""


def without_module(text: str | None) -> str:
    assert text is not None
    printed = mlir_opt(text, "--mlir-print-local-scope") or ""
    return printed.strip().removeprefix("module {").removesuffix("}")


def mlir_coalesced(text: str) -> str:
    merged = without_module(mlir_opt(text, "--affine-loop-coalescing"))
    if merged.count(".for ") != 1:
        raise SystemExit(f"MLIR did not make one loop of:\n{text}")
    return merged


def ours(pipeline: str) -> Callable[[str], str]:
    return lambda text: without_module(str(apply(parse(text), pipeline)))


def measure(
    name: str,
    shape: Shape,
    constant: bool,
    step: int,
    forms: list[Callable[[str], str]],
    dialect: str,
) -> list[float]:
    """Return the nanoseconds per element for each form of one kernel."""
    source = tuple(n + (name == "stencil") for n in shape)
    target = shape[::-1] if name == "transpose" else shape
    bounds = shape if constant else ("%n0", "%n1", "%n2")
    body = BODIES[name].replace("OUT", memref(target)).replace("IN", memref(source))
    kernel = f"""
    func.func @kernel(%in: {memref(source)}, %out: {memref(target)}, %n0: index, %n1: index,
                      %n2: index) attributes {{passthrough = ["noinline"]}} {{
      affine.for %i = 0 to {bounds[0]} {{ affine.for %j = 0 to {bounds[1]} {{
        affine.for %k = 0 to {bounds[2]} step {step} {{ {body} }} }} }}
      func.return
    }}"""
    kernel = without_module(mlir_opt(kernel, *DIALECTS[dialect]))
    words = run_main(timed([form(kernel) for form in forms], source, target, shape), "-O3")
    sums, times = words[: len(forms)], list(map(float, words[len(forms) :]))
    if len(set(sums)) != 1:
        raise SystemExit(f"{name} {shape}: the forms disagree: {sums}")
    elements = CALLS * prod(shape[:2]) * len(range(0, shape[2], step))
    return [1e9 * min(times[number :: len(forms)]) / elements for number in range(len(forms))]


def coalescing(names: list[str]) -> None:
    forms: list[Callable[[str], str]] = [
        mlir_coalesced,
        without_module,
        ours("coalesce"),
        ours("coalesce{indices=count}"),
    ]
    rows: list[tuple[object, ...]] = []
    headline: defaultdict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for dialect, extents, name, shape in product(DIALECTS, ("constant", "run-time"), names, SHAPES):
        peer, *others = measure(name, shape, extents == "constant", 1, forms, dialect)
        speeds = [peer / time for time in others]
        rows.append((dialect, extents, name, "x".join(map(str, shape)), peer, *speeds))
        headline[dialect, extents].append(speeds)
    headline["both", "both"] = [speeds for group in headline.values() for speeds in group]
    speed_names = ("untouched", "divide", "count")
    print_table(("dialect", "extents", "kernel", "shape", "MLIR (ns)", *speed_names), rows)
    print("Geometric means:\n")
    print_table(
        ("dialect", "extents", *speed_names),
        [(*key, *map(geometric_mean, zip(*group, strict=True))) for key, group in headline.items()],
    )


def while_forms(names: list[str]) -> None:
    forms = [ours(f"affine-to-scf,for-to-while{{overflow={x}}}") for x in ("undefined", "exact")]
    rows: list[tuple[object, ...]] = []
    for name in names:
        # With a step of 1 nothing can wrap, and the two forms are the same.
        plain, exact = measure(name, SHAPES[0], False, 2, forms, "affine")
        rows.append((name, plain, exact / plain))
    print_table(("kernel", "plain while (ns)", "exact / plain"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the update and the transpose")
    chosen = list(BODIES)[: 2 if parser.parse_args().quick else None]
    coalescing(chosen)
    while_forms(chosen)
