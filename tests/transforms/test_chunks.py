"""`coalesce{chunk=N}` runs each iteration of a parallel nest exactly once."""

from itertools import product
from math import prod
from random import Random

import pytest

from harness.ir import SEARCH, count, read
from harness.mlir import needs_mlir, require, run
from loopxform import native
from loopxform.syntax import print_module
from loopxform.transforms import Refused, coalesce, find_loop

HUGE, MASK = 1 << 62, (1 << 64) - 1
SHAPES = [
    [(0, 3, 1), (0, 5, 1)],
    [(-7, 4, 3), (2, 11, 2), (-1, 3, 1)],
    [(0, 2, 1), (5, 6, 1), (1, 8, 3), (0, 3, 1)],
    [(4, 5, 1), (9, 10, 7)],
    [(3, 1, 1), (5, 0, 1)],
    # The product of the outer trip counts overflows, but the nest is empty.
    [(0, 1 << 40, 1), (0, 1 << 40, 1), (0, 0, 1)],
    # The span of the inner range overflows, and so does the offset of its last iteration.
    [(0, 3, 1), (-HUGE - 9, HUGE + 9, HUGE // 2)],
]


def random_shape(random):
    lowers = [random.randint(-9, 9) for _ in range(random.randint(2, 4))]
    return [(x, x + random.randint(-1, 12), random.randint(1, 3)) for x in lowers]


def kernel(name, kind, shape, is_constant):
    """Return a function that sums a hash of the indices of each iteration, and a call of it."""
    numbers = {
        f"%{side}{k}": number
        for k, ends in enumerate(shape)
        for side, number in zip("lus", ends, strict=True)
    }
    constants = "\n".join(f"{x} = arith.constant {n} : index" for x, n in numbers.items())
    is_affine, depth = kind == "affine.parallel", range(len(shape))

    def listed(side):
        names = [f"%{side}{k}" for k in depth]
        if is_affine and side != "i":
            is_literal = is_constant or side == "s"
            names = [str(numbers[x]) if is_literal else f"symbol({x})" for x in names]
        return f"({', '.join(names)})"

    space = f"{kind} {listed('i')} = {listed('l')} to {listed('u')} step {listed('s')}"
    body = "".join(
        f"""%x{k} = arith.index_cast %i{k} : index to i64
        %y{k} = arith.xori %x{k}, %h{k} : i64
        %h{k + 1} = arith.muli %y{k}, %h0 : i64
        """
        for k in depth
    )
    hash = f"%h{len(shape)}"
    loop = {
        "affine.parallel": f"""%sum = {space} reduce ("addi") -> i64 {{
          {body} affine.yield {hash} : i64 }}""",
        "scf.parallel": f"""%sum = {space} init (%zero) -> i64 {{
          {body} scf.reduce({hash} : i64) {{ ^bb0(%a: i64, %b: i64):
            %c = arith.addi %a, %b : i64
            scf.reduce.return %c : i64 }} }}""",
        "scf.forall": f"""%m = memref.alloca() : memref<i64>
          memref.store %zero, %m[] : memref<i64>
          {space} {{ {body} memref.atomic_rmw addi {hash}, %m[] : (i64, memref<i64>) -> i64 }}
          %sum = memref.load %m[] : memref<i64>""",
    }[kind]
    passed = [] if is_constant else list(numbers)
    return (
        f"""func.func @{name}({", ".join(f"{x}: index" for x in passed)}) -> i64 {{
          {constants if is_constant else ""}
          %zero = arith.constant 0 : i64
          %h0 = arith.constant 6364136223846793005 : i64
          {loop}
          func.return %sum : i64 }}""",
        f"""scf.execute_region {{ {"" if is_constant else constants}
          %r = func.call @{name}({", ".join(passed)}) : ({", ".join(["index"] * len(passed))}) -> i64
          func.call @printI64(%r) : (i64) -> ()
          func.call @printNewline() : () -> ()
          scf.yield }}""",
    )


def expected(shape):
    ranges, total = [range(*ends) for ends in shape], 0
    for indices in product(*ranges) if prod(map(len, ranges)) else ():
        hash = factor = 6364136223846793005
        for index in indices:
            hash = (index ^ hash) * factor
        total += hash
    return total & MASK


def chunked_program(kind, shapes):
    """Return a program with each shape in constants and in arguments, and what it must print."""
    random, cases = Random(kind), list(product(shapes, (False, True)))
    functions, calls = zip(*(kernel(f"k{n}", kind, *x) for n, x in enumerate(cases)), strict=True)
    module = read(f"""{" ".join(functions)}
      func.func private @printI64(i64)
      func.func private @printNewline()
      func.func @main() {{ {" ".join(calls)} func.return }}""")
    for function, (shape, _) in zip(module.ops, cases, strict=False):
        depth = random.randint(2, len(shape)) if all(range(*x) for x in shape) else len(shape)
        size = random.choice([1, 2, 4, 4, 7, 7, 1000, 1 << 70])
        coalesce(find_loop(function, "i0"), chunk=size, depth=depth)
    text = print_module(module)
    assert count(module, "scf.parallel", "affine.parallel", "scf.forall") == len(cases)
    return text, [expected(shape) for shape, _ in cases]


@needs_mlir
@pytest.mark.parametrize("kind", ["scf.parallel", "affine.parallel", "scf.forall"])
def test_each_iteration_runs_once(kind):
    # Affine expressions are assumed not to overflow, so the last shape is not for affine loops.
    shapes = SHAPES[:-1] if kind == "affine.parallel" else SHAPES
    text, sums = chunked_program(kind, [*shapes, *(random_shape(Random()) for _ in range(SEARCH))])
    assert [int(word) & MASK for word in run(text)] == sums


@needs_mlir
def test_the_chunks_of_a_reduction_run_on_threads(monkeypatch):
    require("lib/libomp.so")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    text, sums = chunked_program("scf.parallel", SHAPES[1:2])
    assert [int(word) & MASK for word in native.run_main_on_threads(text, timeout=60)] == sums


def test_the_function_returns_the_loop_over_the_chunks():
    module = read(kernel("k", "scf.parallel", SHAPES[0], True)[0])
    chunks = coalesce(find_loop(module, "i0"), chunk=4)
    assert (chunks.is_parallel, chunks.ranges[0].count) == (True, 4)
    with pytest.raises(Refused, match="chunk applies only to parallel loops"):
        coalesce(find_loop(module, "i0"), chunk=4)
    with pytest.raises(ValueError, match="'chunk' must be a positive integer"):
        coalesce(chunks, chunk=0)
