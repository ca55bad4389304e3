"""generate-copies, multi-buffer and software-pipeline take each other's output, and other passes'."""

import pytest
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def

from generators import PRINTERS
from generators.writer import GRID, GRID_HELPERS
from harness.ir import apply, count, read
from harness.mlir import needs_mlir, run
from loopxform.models import AccessModel, Box, register_model
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loop, generate_copies

ANY = "memref<?x?xi64>"
TWICE = "generate-copies{multi-buffer-factor=2}"


def kernel(name, body, rows="0 to %n", columns="0 to %n"):
    return f"""func.func @{name}(%a: {ANY} {{llvm.noalias}}, %b: {ANY} {{llvm.noalias}}, %n: index) {{
      affine.for %i = {rows} {{ affine.for %j = {columns} {{ {body} }} }}
      func.return }}"""


def add(source):
    return f"""%x = affine.load %a[{source}] : {ANY}
      %y = affine.load %b[%i, %j] : {ANY}
      %z = arith.addi %x, %y : i64
      affine.store %z, %b[%i, %j] : {ANY}"""


def remarks(capsys, name):
    return [x for x in capsys.readouterr().err.splitlines() if x.startswith(f"remark: {name}")]


def shapes(module):
    return [op.results[0].type.get_shape() for op in module.walk() if op.name == "memref.alloc"]


PADDED = f"affine.if affine_set<(j)[n] : (n - j - 2 >= 0)>(%j)[%n] {{ {add('%i, %j + 1')} }}"
TILE = "tile{sizes=4,4}"
JOBS = {
    "padded": (kernel("padded", PADDED), f"{TILE},{TWICE}"),
    "triangle": (
        kernel("triangle", add("%j, %i"), columns="0 to affine_map<(i) -> (i + 1)>(%i)"),
        f"{TILE},{TWICE}",
    ),
    "unrolled": (
        kernel("unrolled", add("%j, %i")),
        f"affine-to-scf,{TILE},unroll{{loop=j factor=2}},{TWICE}",
    ),
}


@needs_mlir
def test_cut_copies_and_unrolled_tiles_are_double_buffered_and_pipelined(capsys):
    lines = [f"%n{n} = arith.constant {n} : index" for n in (0, 1, 11, 24)]
    for seed, x in enumerate("ab", 3):
        lines += [f"%{x} = memref.alloca() : {GRID}", f"%s{x} = arith.constant {seed} : i64"]
        lines += [f"func.call @fill_grid(%{x}, %s{x}) : ({GRID}, i64) -> ()"]
        lines += [f"%any{x} = memref.cast %{x} : {GRID} to {ANY}"]
    after = []
    for name, (text, steps) in JOBS.items():
        module = apply(read(text), f"{steps},multi-buffer,software-pipeline{{remarks=true}}")
        assert shapes(module) == [(2, 4, 4)] * 2
        (remark,) = remarks(capsys, "software-pipeline")
        assert "(%j_tile): pipelined in 2 stages" in remark
        assert "cannot" not in remark
        after.append(print_module(module.ops.first))
        for n in (0, 1, 11, 24):
            lines.append(f"func.call @{name}(%anya, %anyb, %n{n}) : ({ANY}, {ANY}, index) -> ()")
        lines.append(f"func.call @show_grid(%b) : ({GRID}) -> ()")
    rest = [PRINTERS, GRID_HELPERS, "func.func @main() {", *lines, "return }"]
    before = [text for text, _ in JOBS.values()]
    assert run("\n".join([*after, *rest])) == run("\n".join([*before, *rest]))


def test_multi_buffer_says_what_to_do_if_it_cannot_see_that_a_cut_copy_is_enough(capsys):
    apply(read(JOBS["padded"][0]), f"{TILE},generate-copies,multi-buffer{{loop=j_tile}}")
    assert "give that pass multi-buffer-factor" in remarks(capsys, "multi-buffer")[0]


@pytest.mark.parametrize("start", ["%before", "%n"])
def test_a_second_loop_does_not_share_the_tile_of_the_first_if_it_may_start_before_it(start):
    module = read(f"""func.func @f(%a: memref<?xindex>, %n: index) {{
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      affine.for %t = 0 to 100 step 4 {{
        %full = arith.addi %t, %c4 : index
        %end = arith.minsi %full, %n : index
        scf.for %i = %t to %end step %c1 {{ memref.store %i, %a[%i] : memref<?xindex> }}
        %before = affine.apply affine_map<(t)[n] -> (t + n floordiv 4096 * 2)>(%t)[%n]
        scf.for %j = {start} to %end step %c1 {{ memref.store %t, %a[%j] : memref<?xindex> }} }}
      func.return }}""")
    assert (4,) not in shapes(apply(module, "generate-copies{loop=t}"))


def test_multi_buffer_takes_the_loop_that_has_the_copies_however_deep_it_is(capsys):
    body = f"affine.for %k = 0 to 8 {{ affine.for %l = 0 to 4 {{ {add('%k, %l')} }} }}"
    text = kernel("f", body, columns="0 to 1")
    apply(read(text), "generate-copies{loop=k buffers=a},multi-buffer{remarks=true}")
    (remark,) = remarks(capsys, "multi-buffer")
    assert "(%k): made 2 copies" in remark


def test_the_work_is_not_pipelined_too_if_it_had_to_be_lowered(capsys):
    steps = f"{TILE},normalize-loops,{TWICE},software-pipeline{{remarks=true}}"
    apply(read(kernel("f", add("%i, %j"))), steps)
    assert len(remarks(capsys, "software-pipeline")) == 1


def test_a_parallel_loop_gets_one_buffer_in_each_iteration():
    text = kernel("f", add("%i, %j"), columns="0 to 4")
    assert shapes(apply(read(text), f"parallelize{{loop=i}},{TWICE}")) == [(1, 4)] * 2


@irdl_op_definition
class ComputeOp(IRDLOperation):
    name = "local.compute"
    source = operand_def()
    target = operand_def()


class ComputeModel(AccessModel[ComputeOp]):
    overwrites, offsets = True, None

    def boxes(self, op):
        target = Box(op.target, is_write=True, offsets=self.offsets, overwrites=self.overwrites)
        return [Box(op.source), target]


register_model(ComputeOp, ComputeModel())


def with_compute_op(space=""):
    a, b = (f"memref<4xf32, strided<[1], offset: ?>{x}>" for x in ("", space))
    module = read(f"""func.func @f(%a: memref<64xf32> {{llvm.noalias}}, %b: memref<64xf32{space}>) {{
      affine.for %t = 0 to 64 step 4 {{
        %x = memref.subview %a[%t] [4] [1] : memref<64xf32> to {a}
        %y = memref.subview %b[%t] [4] [1] : memref<64xf32{space}> to {b} }}
      func.return }}""")
    *views, end = (body := find_loop(module).body).ops
    body.insert_op_before(op := ComputeOp(operands=views), end)
    return module, op


@pytest.mark.parametrize(("overwrites", "copies"), [(True, 2), (False, 3)])
def test_a_downstream_op_computes_on_local_buffers(monkeypatch, overwrites, copies):
    monkeypatch.setattr(ComputeModel, "overwrites", overwrites)
    module, op = with_compute_op()
    apply(module, "generate-copies{memory-space=1}")
    assert [x.type.memory_space.value.data for x in op.operands] == [1, 1]
    assert count(module, "memref.copy") == copies


def test_a_downstream_op_with_subscripts_keeps_its_buffer(monkeypatch):
    monkeypatch.setattr(ComputeModel, "offsets", [1])
    with pytest.raises(Refused, match=r"it is passed to local\.compute"):
        generate_copies(find_loop(with_compute_op()[0]))


def test_the_source_of_a_transfer_to_another_memory_space_is_not_copied_again():
    with pytest.raises(Refused, match="it has no buffer to copy"):
        generate_copies(find_loop(with_compute_op(", 1")[0]), memory_space=1)
