"""Iterations use the copies in turn, the dependence analysis sees that, and scripts can ask for it."""

from itertools import product

import pytest
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import i64
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.exceptions import PassFailedException

from generators import PRINTERS
from harness.ir import apply, checked, count, read
from harness.mlir import needs_mlir, run_module_exactly
from loopxform.analysis.dependence.conflicts import Conflicts
from loopxform.analysis.memory.aliasing import Aliasing
from loopxform.transforms import find_loop, multi_buffer


def kernel(name, type, bounds, constants, mark=""):
    given = dict(zip("lus", bounds, strict=True))
    fixed = "\n".join(f"%{x} = arith.constant {given[x]} : {type}" for x in constants)
    arguments = ", ".join(f"%{'unused_' * (x in constants)}{x}: {type}" for x in given)
    return f"""func.func @{name}({arguments}) {{
      {fixed}
      %t = memref.alloc() : memref<{type}>
      scf.for %i = %l to %u step %s : {type} {{
        memref.store %i, %t[] : memref<{type}>
        %y = memref.load %t[] : memref<{type}>
      }} {mark}
      memref.dealloc %t : memref<{type}>
      func.return }}"""


@needs_mlir
def test_iteration_n_uses_copy_n_mod_factor_at_the_limits_of_the_type():
    big = 1 << 61
    loops = [("i8", (-128, 127, 50), "", 6), ("i8", (5, -1, 50), "{unsignedCmp}", 5)]
    loops += [("index", (-3 * big, 3 * big, big), "", 6), ("index", (-7, 3, 3), "", 4)]
    kernels, calls, expected = [], [], []
    for k, ((type, bounds, mark, trips), fixed) in enumerate(product(loops, ["", "s", "lus"])):
        kernels.append(kernel(f"k{k}", type, bounds, fixed, mark))
        calls += [
            f"%{x}{k} = arith.constant {n} : {type}" for x, n in zip("lus", bounds, strict=True)
        ]
        calls.append(f"func.call @k{k}(%l{k}, %u{k}, %s{k}) : ({type}, {type}, {type}) -> ()")
        expected += [str(n % 3) for n in range(trips)]
    text = "\n".join([PRINTERS, *kernels, "func.func @main() {", *calls, "func.return }"])
    module = checked(read(text), "multi-buffer{factor=3}")
    for view in [op for op in module.walk() if op.name == "memref.subview"]:
        turn = arith.IndexCastOp(view.operands[1], i64)
        prints = [func.CallOp("printI64", [turn], []), func.CallOp("printNewline", [], [])]
        Rewriter.insert_op([turn, *prints], InsertPoint.before(view))
    assert run_module_exactly(module) == expected


@pytest.mark.parametrize(("type", "constants"), list(product(["index", "i32"], ["s", "ls"])))
@pytest.mark.parametrize("step", [1, 4])
def test_the_dependence_analysis_sees_which_iterations_share_a_copy(type, constants, step):
    loop = multi_buffer(find_loop(read(kernel("f", type, (-3, 0, step), constants))), factor=3)
    conflicts = Conflicts([loop.op], Aliasing(False, loop.op))
    store, load = conflicts.statements
    distances = conflicts.dependence(load, store).relation.deltas()
    found = [
        n for n in range(1, 7) if not distances.is_disjoint(conflicts.solver.set(f"[{n * step}]"))
    ]
    assert found == [3, 6]


def scripted(body):
    return f"""func.func @f(%x: f32) {{
      %unused = memref.alloc() : memref<f32>
      %t = memref.alloc() {{wanted}} : memref<f32>
      %u = memref.alloc() : memref<f32>
      affine.for %i = 0 to 8 {{
        affine.store %x, %u[] : memref<f32>
        %z = affine.load %u[] : memref<f32>
        {body}
      }}
      func.return }}
    transform.named_sequence @__transform_main(%root: !transform.any_op) {{
      %a = transform.structured.match attributes {{wanted}} in %root : (!transform.any_op) -> !transform.op<"memref.alloc">
      %b = transform.memref.multibuffer %a {{factor = 3 : i64, skip_analysis}} : (!transform.op<"memref.alloc">) -> !transform.any_op
      transform.annotate %b "new" : !transform.any_op
      transform.yield }}"""


STORE, LOAD = "affine.store %x, %t[] : memref<f32>\n", "%y = affine.load %t[] : memref<f32>\n"


def test_mlirs_script_op_changes_only_the_given_allocation_and_returns_the_new_one():
    module = apply(read(scripted(STORE + LOAD)), "loop-transform-interpreter")
    marked = [op for op in module.walk() if "new" in op.attributes]
    assert [str(op.results[0].type) for op in marked] == ["memref<3xf32>"]
    assert count(module, "memref.subview") == 1


def test_mlirs_script_op_skips_an_allocation_that_no_loop_uses():
    assert not count(apply(read(scripted("")), "loop-transform-interpreter"), "memref.subview")


def test_mlirs_script_op_never_skips_the_analysis():
    with pytest.raises(PassFailedException, match="the same iteration has not written"):
        apply(read(scripted(LOAD + STORE)), "loop-transform-interpreter")
