"""The output of `examples/accelerator.py` has the properties that its guide promises."""

from itertools import product
from math import prod
from runpy import run_path

import pytest
from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import NoneAttr, i64
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def
from xdsl.rewriter import Rewriter

from generators import PRINTERS
from harness.ir import ROOT, read
from harness.mlir import needs_mlir, run
from loopxform.models import loop_of, register_model
from loopxform.syntax import print_module
from loopxform.transforms import find_loop, generate_copies, software_pipeline, tile
from loopxform.verifier import verify

EXAMPLE = run_path(str(ROOT / "examples/accelerator.py"))
PRODUCT = (ROOT / "examples/product.mlir").read_text()
TILE, WIDTH = 16, 40
MATRIX, ANY = f"memref<{WIDTH}x{WIDTH}xf32>", "memref<?x?xf32>"
PART = "memref<?x?xf32, strided<[?, 1], offset: ?>>"
HELPERS = f"""{PRINTERS}
func.func @matrix(%divisor: f32) -> {ANY} {{
  %m = memref.alloc() : {MATRIX}
  affine.for %i = 0 to {WIDTH * WIDTH} {{
    %n = arith.index_cast %i : index to i32
    %x = arith.sitofp %n : i32 to f32
    %inexact = arith.divf %x, %divisor : f32
    affine.store %inexact, %m[%i floordiv {WIDTH}, %i mod {WIDTH}] : {MATRIX}
  }}
  %any = memref.cast %m : {MATRIX} to {ANY}
  func.return %any : {ANY}
}}
func.func @show(%m: {ANY}) {{
  affine.for %i = 0 to {WIDTH * WIDTH} {{
    %x = affine.load %m[%i floordiv {WIDTH}, %i mod {WIDTH}] : {ANY}
    %bits = arith.bitcast %x : f32 to i32
    %wide = arith.extui %bits : i32 to i64
    func.call @printI64(%wide) : (i64) -> ()
    func.call @printNewline() : () -> ()
  }}
  func.return
}}
func.func @trace(%kind: i64, %part: {PART}) {{
  %parts:6 = memref.extract_strided_metadata %part : {PART} -> memref<f32>, index, index, index, index, index
  %offset = arith.index_cast %parts#1 : index to i64
  %event = arith.addi %kind, %offset : i64
  func.call @printI64(%event) : (i64) -> ()
  func.call @printNewline() : () -> ()
  func.return
}}"""
A_IN, B_IN, C_IN, C_OUT = 10_000, 20_000, 30_000, 40_000


def program(all_sizes, last=""):
    lines = [f"%d{x} = arith.constant {n}.0 : f32" for x, n in zip("abc", (3, 7, 11), strict=True)]
    lines += (f"%{x} = func.call @matrix(%d{x}) : (f32) -> {ANY}" for x in "abc")
    for k, sizes in enumerate(all_sizes):
        lines += (f"%s{k}x{axis} = arith.constant {n} : index" for axis, n in enumerate(sizes))
        types = f"({ANY}, {ANY}, {ANY}, index, index, index) -> ()"
        lines.append(f"func.call @product(%a, %b, %c, %s{k}x0, %s{k}x1, %s{k}x2) : {types}")
    return "\n".join([PRODUCT, HELPERS, "func.func @main() {", *lines, last, "func.return }"])


def offloaded(text, **options):
    module = read(text)
    kernel = EXAMPLE["offload"](module.ops.first, **options)
    verify(module)
    return module, kernel


def run_on_the_host(module):
    """MLIR cannot lower a `memref.dealloc` in another memory space, so the space is dropped."""
    return run(print_module(module).replace(f", {EXAMPLE['LOCAL_SPACE']} : i64>", ">"))


@pytest.fixture(scope="module")
def kernel():
    return offloaded(PRODUCT)[1]


def buffer_of(view):
    return buffer_of(view.op.source) if isinstance(view.owner, memref.SubviewOp) else view


def kind_of(dma):
    source = buffer_of(dma.source).name_hint
    return {"a": A_IN, "b": B_IN, "c": C_IN, "c_local": C_OUT}[source]


def test_the_copies_come_before_the_work_which_uses_only_local_memory(kernel):
    steps = [kind_of(x) if x.name == "accel.dma" else x.name for x in kernel.op.walk()]
    wanted = [A_IN, B_IN, C_IN, "arith.mulf", C_OUT]
    assert [x for x in steps if x in wanted] == wanted
    accesses = [x for x in kernel.op.walk() if x.name.endswith((".load", ".store"))]
    assert {buffer_of(x.memref).name_hint for x in accesses} == {"a_local", "b_local", "c_local"}


@irdl_op_definition
class WaitOp(IRDLOperation):
    name = "accel.wait"
    source = operand_def()
    target = operand_def()


register_model(WaitOp, EXAMPLE["DmaModel"]())


def test_an_asynchronous_transfer_starts_one_iteration_before_its_wait():
    loop = tile(find_loop(module := read(PRODUCT), "i"), sizes=(TILE,) * 3).tiles[-1]
    steps = {"copy": EXAMPLE["DmaOp"], "wait": lambda a, b: WaitOp(operands=[a, b])}
    software_pipeline(generate_copies(loop, multi_buffer_factor=2, **steps))
    verify(module)
    transfers = [x for x in module.walk() if x.name.startswith("accel.")]
    found = [(x.name[6:], kind_of(x)) for x in transfers]
    early = [("dma", A_IN), ("dma", B_IN)]
    late = [
        ("dma", C_IN),
        *(("wait", x) for x in (A_IN, B_IN, C_IN)),
        ("dma", C_OUT),
        ("wait", C_OUT),
    ]
    assert found == [*early, *early, *late, *late]


def test_the_local_buffers_fit_the_stated_memory(kernel):
    types = [
        x.memref.type for x in kernel.op.get_toplevel_object().walk() if x.name == "memref.alloc"
    ]
    assert [x.memory_space.value.data for x in types] == [EXAMPLE["LOCAL_SPACE"]] * 3
    assert sum(4 * prod(x.get_shape()) for x in types) == 6144 <= EXAMPLE["LOCAL_BYTES"]


@needs_mlir
def test_the_next_tile_is_copied_first_even_at_the_end_of_a_row_of_tiles():
    module, kernel = offloaded(program([sizes := (35, 18, 21)]))
    assert loop_of(kernel.op.parent_op()) is None
    for dma in [op for op in module.walk() if op.name == "accel.dma"]:
        kind = arith.ConstantOp.from_int_and_width(kind_of(dma), i64)
        part = next(x for x in dma.operands if isinstance(x.type.memory_space, NoneAttr))
        Rewriter.replace_op(dma, [kind, func.CallOp("trace", [kind, part], [])], [])
    tiles = list(product(*(range(0, size, TILE) for size in sizes)))
    early = [[A_IN + i * WIDTH + k, B_IN + k * WIDTH + j] for i, j, k in tiles]
    wanted = early[0]
    for (i, j, _), following in zip(tiles, [*early[1:], []], strict=True):
        wanted += [*following, C_IN + i * WIDTH + j, C_OUT + i * WIDTH + j]
    assert list(map(int, run_on_the_host(module))) == wanted


@needs_mlir
def test_with_memref_copy_it_gives_the_same_bits_at_sizes_that_no_tile_divides():
    sizes = [(35, 18, 21), (17, 39, 5), (3, 1, 37), (1, 1, 1), (0, 7, 7), (7, 7, 0)]
    text = program(sizes, f"func.call @show(%c) : ({ANY}) -> ()")
    module, _ = offloaded(text, copy=memref.CopyOp)
    assert run_on_the_host(module) == run(text)
