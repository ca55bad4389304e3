"""Imperfect and triangular nests compute the same after interchange and after unroll-and-jam."""

from random import Random

import pytest

from generators import PRINTERS
from generators.solvers import write_plain_solver, write_solver
from generators.writer import program
from harness.ir import SEARCH, apply, read
from harness.oracle import outputs_agree
from loopxform import transforms
from loopxform.syntax import print_module


@pytest.mark.parametrize(
    ("write", "pipeline", "remark"),
    [
        (write_plain_solver, "interchange{imperfect=true remarks=true}", "): interchanged"),
        (write_solver, "unroll-and-jam{triangular=true factor=3 remarks=true}", "common range"),
    ],
)
def test_generated_nests_keep_their_results(write, pipeline, remark, capsys):
    first = Random().getrandbits(32) if SEARCH else 1
    for seed in range(first, first + (SEARCH or 1)):
        print(f"seed {seed}")
        text = program(Random(seed), [write] * 4)
        outputs_agree(text, apply(read(text), pipeline))
    assert remark in capsys.readouterr().err


TABLE = "memref<40x40xi64>"


def update(target, *sources):
    """Return a statement whose result depends on the order of its instances."""
    lines = [f"%x0 = affine.load {target} : {TABLE}"]
    for k, source in enumerate(sources, 1):
        lines += [
            f"%y{k} = affine.load {source} : {TABLE}",
            f"%z{k} = arith.muli %x{k - 1}, %three : i64",
            f"%x{k} = arith.addi %z{k}, %y{k} : i64",
        ]
    text = "\n".join([*lines, f"affine.store %x{len(sources)}, {target} : {TABLE}"])
    suffix = "".join(filter(str.isalnum, target + "".join(sources)))
    return (
        text.replace("%x", f"%x{suffix}").replace("%y", f"%y{suffix}").replace("%z", f"%z{suffix}")
    )


def at_every_size(body, sizes):
    """Return a program that runs `body` on fresh data with each size, and prints a hash of it."""
    calls = "\n".join(
        f"%n{k} = arith.constant {size} : index\nfunc.call @run(%n{k}) : (index) -> ()"
        for k, size in enumerate(sizes)
    )
    return f"""#id = affine_map<(d0) -> (d0)>
    {PRINTERS}
    func.func @kernel(%a: {TABLE}, %n: index) {{
      %three = arith.constant 3 : i64
      {body}
      func.return
    }}
    func.func @run(%n: index) {{
      %a = memref.alloca() : {TABLE}
      %odd = arith.constant 1000003 : i64
      affine.for %i = 0 to 1600 {{
        %x = arith.index_cast %i : index to i64
        affine.store %x, %a[%i floordiv 40, %i mod 40] : {TABLE}
      }}
      func.call @kernel(%a, %n) : ({TABLE}, index) -> ()
      %hash = affine.for %i = 0 to 1600 iter_args(%h = %odd) -> (i64) {{
        %x = affine.load %a[%i floordiv 40, %i mod 40] : {TABLE}
        %y = arith.muli %h, %odd : i64
        %z = arith.addi %y, %x : i64
        affine.yield %z : i64
      }}
      func.call @printI64(%hash) : (i64) -> ()
      func.call @printNewline() : () -> ()
      func.return
    }}
    func.func @main() {{ {calls}
      func.return }}"""


def test_an_optimized_factorization_is_right_at_every_size(capsys):
    body = f"""affine.for %i = 0 to %n {{
      affine.for %j = 0 to #id(%i) {{
        affine.for %k = 0 to #id(%j) {{ {update("%a[%i, %j]", "%a[%i, %k]", "%a[%k, %j]")} }}
        {update("%a[%i, %j]", "%a[%j, %j]")}
      }}
    }}"""
    text = at_every_size(body, [*range(-1, 15), 40])
    outputs_agree(text, apply(read(text), "optimize-loops{function=kernel remarks=true}"))
    remark = capsys.readouterr().err
    assert "triangular=true" in remark


@pytest.mark.parametrize(
    ("function", "options", "attributes"),
    [
        ("interchange", {"imperfect": True}, "{order = [1, 0], imperfect} : (!op) -> ()"),
        ("unroll_and_jam", {"factor": 2, "triangular": True}, "{factor = 2, triangular} : !op"),
    ],
)
def test_the_function_the_pass_and_the_script_op_agree(function, options, attributes):
    text = f"""#id = affine_map<(d0) -> (d0)>
    !op = !transform.any_op
    func.func @solve(%a: {TABLE}, %three: i64) {{
      affine.for %i = 0 to 40 {{
        affine.for %j = 0 to #id(%i) {{ {update("%a[0, %i]", "%a[0, %j]")} }}
        {update("%a[0, %i]", "%a[%i, %i]")}
      }} {{target}}
      func.return
    }}"""
    script = f"""transform.named_sequence @__transform_main(%root: !op) {{
      %i = transform.structured.match attributes {{target}} in %root : (!op) -> !op
      transform.loop.{function} %i {attributes}
      transform.yield }}"""
    getattr(transforms, function)(transforms.find_loop(module := read(text), "i"), **options)
    words = " ".join(f"{key}={value}".lower() for key, value in options.items())
    by_pass = apply(read(text), f"{function.replace('_', '-')}{{{words}}}")
    by_script = apply(read(text + script), "loop-transform-interpreter")
    assert print_module(by_pass) == print_module(module) != print_module(read(text))
    assert print_module(by_script).startswith(print_module(module).rstrip("}\n"))
