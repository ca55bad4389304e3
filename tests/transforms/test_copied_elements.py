"""generate-copies copies every element that an iteration needs, and changes no other."""

import pytest

from harness.ir import apply, count, read
from loopxform.check import check
from loopxform.syntax import print_module

A = "memref<4x8xi64>"
ROW = "memref<{}xi64, strided<[{}], offset: ?>>"


def function(body, loops="affine.for %i = 0 to 2 {"):
    return f"""func.func @f(%a: {A}, %x: i64, %c: i1, %d: i1) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = arith.select %c, %c1, %c0 : index
      %n = arith.select %d, %c1, %c0 : index
      {loops} {body} {"}" * loops.count("{")}
      func.return }}"""


def fill(size, step):
    type = ROW.format("?" if isinstance(size, str) else size, step)
    return f"""%v = memref.subview %a[%i, 0] [1, {size}] [1, {step}] : {A} to {type}
      linalg.fill ins(%x : i64) outs(%v : {type})"""


STORE = f"memref.store %x, %a[%i, %c0] : {A}"
BODIES = {
    "a view that may be empty": fill("%n", 1),
    "a view with gaps": fill(3, 2),
    "stores in two loops that may be empty": f"""
      scf.for %j = %c0 to %m step %c1 {{ {STORE} }}
      scf.for %k = %c0 to %n step %c1 {{ {STORE} }}""",
    "a load next to a store": f"""{STORE}
      %y = memref.load %a[%i, %c1] : {A}
      memref.store %y, %a[%i, %c0] : {A}""",
    "an unsigned loop that looks empty if read as signed": f"""
      %low = arith.constant 127 : i8
      %large = arith.constant -127 : i8
      %high = arith.select %c, %large, %low : i8
      %step = arith.constant 1 : i8
      scf.for %j = %low to %high step %step : i8 {{ {STORE} }} {{unsignedCmp}}""",
    "a division that only a condition keeps from trapping": f"""
      %is_positive = arith.cmpi slt, %c0, %n : index
      scf.if %is_positive {{ affine.for %j = 0 to 2 {{
        %row = affine.apply affine_map<(i)[n] -> (i floordiv n)>(%i)[%n]
        memref.store %x, %a[%row, %j] : {A} }} }}""",
}


@pytest.mark.parametrize("name", BODIES)
def test_the_buffer_ends_up_the_same(name):
    module = apply(read(text := function(BODIES[name])), "generate-copies{loop=i}")
    assert count(module, "memref.copy")
    assert check(text, module, runs=12).verdict == "no difference"


def test_the_threads_of_a_parallel_loop_do_not_share_a_local_buffer():
    loops = "affine.parallel (%p) = (0) to (2) { affine.for %i = 0 to 2 {"
    text = function(f"memref.store %x, %a[%p, %i] : {A}", loops)
    module = apply(read(text), "generate-copies{loop=i}")
    parents = [op.parent_op().name for op in module.walk() if op.name.endswith("alloc")]
    assert parents == ["affine.parallel"] * 2


def test_an_access_to_a_local_buffer_promises_no_alignment():
    store = f'"memref.store"(%x, %a, %i, %c0) <{{alignment = 64 : i64}}> : (i64, {A}, index, index) -> ()'
    assert "alignment" not in print_module(apply(read(function(store)), "generate-copies{loop=i}"))
