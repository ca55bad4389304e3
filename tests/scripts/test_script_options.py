"""Tests the options of script ops, and the advice in errors. The lit tests cover the ops."""

import re

import pytest
from loopxform.passes.loop_transform_interpreter import LoopTransformInterpreterPass
from xdsl.context import Context
from xdsl.dialects import affine, builtin, func, test
from xdsl.utils.exceptions import ParseError, PassFailedException

from harness.ir import apply, count, read, show
from loopxform.syntax import parse_module

NEST = """func.func @f() {
  affine.for %i = 0 to 9 {
    affine.for %j = 0 to 8 {
      affine.for %k = 0 to 8 { "test.op"() : () -> () }
    } {pipeline}
  } {outer}
  return
}
"""


def script(steps):
    return f"""!op = !transform.any_op
    transform.named_sequence @__transform_main(%root: !op) {{
      %i = transform.structured.match attributes {{outer}} in %root : (!op) -> !op
      {steps}
      transform.yield
    }}"""


def run(steps):
    return apply(read(NEST + script(steps)), "loop-transform-interpreter")


@pytest.mark.parametrize(
    ("options", "loops"),
    [
        ('attributes = "none"', 1),
        ('attributes = "innermost", depth = 2', 2),
        ('attributes = "none", indices = "count", my.note', 1),
    ],
)
def test_coalesce_takes_the_options_of_the_pass(options, loops):
    module = run(f"transform.loop.coalesce %i {{{options}}} : (!op) -> !op")
    assert count(module, "affine.for", "scf.for") == loops
    assert ("pipeline" in show(module)) == ("innermost" in options)


def test_an_interchange_to_the_same_order_gives_the_loops_back():
    module = run("""%a, %b = transform.loop.interchange %i {order = [0, 1]} : (!op) -> (!op, !op)
      transform.loop.unroll %b {factor = 2} : !op""")
    assert "%j = 0 to 8 step 2" in show(module)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("transform.loop.peel %i {peel_frnt} : (!op) -> (!op, !op)", "no option 'peel_frnt'"),
        ("transform.get_parent_op %i {nth = 2} : (!op) -> !op", "no option 'nth'.*nth_parent"),
        ("transform.loop.distribute %i {noalias} : (!op) -> ()", "it takes none"),
        ('transform.loop.coalesce %i {indices = "x"} : (!op) -> !op', "one of divide, count"),
        ("transform.loop.fuse_sibling %i into %i : (!op, !op) -> !op", "twice$"),
        (
            "transform.loop.tile %i {sizes = [1, 4]} : (!op) -> (!op, !op, !op, !op)",
            "makes 2 loops; a size of 1 makes no tile loop",
        ),
        (
            """%one, %rest = transform.loop.peel %i {peel_front} : (!op) -> (!op, !op)
            transform.structured.match ops{["test.op"]} in %rest : (!op) -> !op""",
            "got 0 ops; peel creates no loop for a single iteration",
        ),
    ],
)
def test_a_failing_step_gives_its_error(steps, message):
    with pytest.raises(PassFailedException) as error:
        run(steps)
    assert re.search(message, str(error.value).splitlines()[0])


@pytest.mark.parametrize(
    ("name", "advice"),
    [("loop.unrol", "did you mean 'transform.loop.unroll'"), ("apply_licm", "does not run it")],
)
def test_an_unknown_op_gives_advice(name, advice):
    with pytest.raises(ParseError) as error:
        run(f"transform.{name} %i : !op")
    assert advice in error.value.msg


def test_a_script_file_is_read_even_if_the_context_lacks_the_transform_dialect(tmp_path):
    (file := tmp_path / "script.mlir").write_text(
        script("transform.loop.unroll %i {factor = 3} : !op")
    )
    ctx = Context()
    for dialect in (affine.Affine, builtin.Builtin, func.Func, test.Test):
        ctx.load_dialect(dialect)
    module = parse_module(ctx, NEST)
    LoopTransformInterpreterPass(script=str(file)).apply(ctx, module)
    assert count(module, "test.op") == 3
    assert ctx.get_optional_dialect("transform") is None
