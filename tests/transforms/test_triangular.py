"""Imperfect and triangular nests compute the same after interchange and after unroll-and-jam."""

from random import Random

import pytest

from generators import PRINTERS
from generators.solvers import write_plain_solver, write_solver
from generators.writer import program
from harness.ir import SEARCH, apply, read
from harness.oracle import outputs_agree
from loopxform import transforms
from loopxform.check import check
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


def test_rows_that_start_past_the_end_of_the_inner_loop_stay_empty(capsys):
    def nest(index, row):
        return f"""affine.for %{index} = 0 to %n {{
          {update(f"%a[{row}, %{index}]", f"%a[0, %{index}]")}
          affine.for %j = #id(%{index}) to 5 {{ {update(f"%a[{row}, %{index}]", "%a[0, %j]")} }}
        }}"""

    text = at_every_size(nest("swapped", 1) + nest("jammed", 2), [-1, 4, 9])
    pipeline = (
        "interchange{loop=swapped imperfect=true remarks=true},"
        "unroll-and-jam{loop=jammed triangular=true factor=3 remarks=true}"
    )
    outputs_agree(text, apply(read(text), pipeline))
    assert "): not " not in capsys.readouterr().err


def function_of(body):
    return f"""#id = affine_map<(d0) -> (d0)>
    func.func @f(%a: {TABLE}, %three: i64, %m: index, %n: index, %p: i32, %q: i32) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      {body}
      func.return
    }}"""


LOAD = f"%x = memref.load %a[%c0, %c0] : {TABLE}"
USE = f"memref.store %x, %a[%c1, %c1] : {TABLE}"


def test_the_temporary_array_of_an_empty_loop_has_no_negative_size():
    text = function_of(f"affine.for %i = 5 to %n {{ {LOAD} affine.for %j = 0 to 1 {{ {USE} }} }}")
    transforms.interchange(transforms.find_loop(module := read(text), "i"), imperfect=True)
    (result,) = check(text, module, runs=8).functions
    assert (result.compared > 0, result.difference) == (True, None)


def loops(outer, inner):
    return f"{outer} {{ {LOAD} {inner} {{ {USE} }} }}"


SCF_I, SCF_J = "scf.for %i = %c0 to %n step %c1", "scf.for %j = %c0 to %m step %c1"
NARROW = "scf.for {} = %p to %q step %one : i32"
NOT_INTERCHANGED = {
    "unsigned outer loop": (
        loops(SCF_I.replace("for", "for unsigned"), SCF_J),
        "%i must be signed",
    ),
    "unsigned inner loop": (
        loops(SCF_I, SCF_J.replace("for", "for unsigned")),
        "%j must be signed",
    ),
    "two types": (loops(NARROW.format("%i"), SCF_J), "the same type as loop %j"),
    "narrow rows": (loops(NARROW.format("%i"), NARROW.format("%j")), "the type i32, not index"),
    "too many rows": (
        loops("affine.for %i = 0 to 20000000000", "affine.for %j = 0 to 2"),
        "would have over 1,073,741,824 elements",
    ),
    "bound computed in the nest": (
        loops(SCF_I, f"%d = arith.xori %m, %n : index {SCF_J.replace('%m', '%d')}"),
        "uses %d, which is computed inside the nest",
    ),
    "a row uses a value that comes from the previous row": (
        f"""affine.for %i = 1 to 9 {{
          %x = affine.load %a[0, %i - 1] : {TABLE}
          affine.for %j = 0 to #id(%i) {{ affine.store %x, %a[%i, %j] : {TABLE} }}
          affine.store %three, %a[0, %i] : {TABLE}
        }}""",
        "distance",
    ),
    "the first statement does not commute with its row": (
        f"""affine.for %i = 1 to 9 {{
          {update("%a[0, %i]", "%a[0, %i - 1]")}
          affine.for %j = 0 to #id(%i) {{ {update("%a[0, %i]", "%a[1, %j]")} }}
        }}""",
        "distance",
    ),
}


@pytest.mark.parametrize(("body", "reason"), NOT_INTERCHANGED.values(), ids=NOT_INTERCHANGED)
def test_an_imperfect_nest_is_not_interchanged(body, reason):
    with pytest.raises(transforms.Refused, match=reason):
        transforms.interchange(transforms.find_loop(read(function_of(body)), "i"), imperfect=True)


ROW = "scf.for %j = %c0 to %i step %c1"
NOT_JAMMED = {
    "unsigned outer loop": (loops(SCF_I.replace("for", "for unsigned"), ROW), "bounds that vary"),
    "run-time step": (loops(SCF_I.replace("step %c1", "step %m"), ROW), "bounds that vary"),
    "dependence over one step of 2": (
        f"""affine.for %i = 2 to 20 step 2 {{
          affine.for %j = 0 to #id(%i) {{ {update("%a[%i, %j]", "%a[%i - 2, %j + 1]")} }}
        }}""",
        "distance",
    ),
    "the corner before the common range needs the end of the previous row": (
        f"""affine.for %i = 0 to 8 {{
          affine.for %j = affine_map<(d0) -> (10 - d0)>(%i) to 20 {{
            {update("%a[%i + 2, %j]", "%a[1, %i + %j]")}
          }}
          {update("%a[1, 10]", "%a[0, %i]")}
        }}""",
        "distance",
    ),
}


@pytest.mark.parametrize(("body", "reason"), NOT_JAMMED.values(), ids=NOT_JAMMED)
def test_a_triangular_nest_is_not_jammed(body, reason):
    loop = transforms.find_loop(read(function_of(body)), "i")
    with pytest.raises(transforms.Refused, match=reason):
        transforms.unroll_and_jam(loop, factor=2, triangular=True)
