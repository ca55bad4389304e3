"""Copies keep a program's results, stay inside their buffers, fit, and can be multi-buffered."""

from random import Random

import pytest
from loopxform.passes.generate_copies import GenerateCopiesPass, GenerateLoopCopies
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def

from generators import PRINTERS
from generators.tiles import write_tiles
from generators.writer import GRID, GRID_HELPERS, program
from harness.ir import SEARCH, apply, checked, count, read
from harness.mlir import mlir_opt, needs_mlir, run
from loopxform.analysis import threads
from loopxform.check import check
from loopxform.driver import apply_patterns
from loopxform.models import AccessModel, Box, register_model
from loopxform.syntax import print_module
from loopxform.tools.opt import main
from loopxform.transforms import Refused, find_loop, generate_copies, multi_buffer
from loopxform.transforms.copies.local_memory import bytes_of

ANY = "memref<?x?xi64>"
TILED = "tile{sizes=4,4,4 noalias=true loop=i}"
MERGED = f"{TILED},coalesce{{depth=3 loop=i_tile}}"


def product(name, dialect, sizes, type=ANY):
    """`sizes` are constants, or None to take them from the arguments."""
    ends = [f"%{x}" for x in "mnp"]
    fixed = [f"{x} = arith.constant {n} : index" for x, n in zip(ends, sizes or (), strict=False)]
    arguments = ", ".join(f"%{'unused_' * bool(sizes)}{x}: index" for x in "mnp")
    loop = (
        "affine.for %{} = 0 to {} {{"
        if dialect == "affine"
        else "scf.for %{} = %zero to {} step %one {{"
    )
    access = "affine" if dialect == "affine" else "memref"
    return f"""func.func @{name}(%A: {type}, %B: {type}, %C: {type}, {arguments}) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      {" ".join(fixed)} {" ".join(map(loop.format, "ijk", ends))}
        %a = {access}.load %A[%i, %k] : {type}
        %b = {access}.load %B[%k, %j] : {type}
        %c = {access}.load %C[%i, %j] : {type}
        %t = arith.muli %a, %b : i64
        %s = arith.addi %c, %t : i64
        {access}.store %s, %C[%i, %j] : {type}
      }} }} }}
      func.return }}"""


def allocations(module):
    return [op.results[0].type for op in module.walk() if op.name == "memref.alloc"]


@needs_mlir
def test_a_product_with_partial_tiles_can_be_double_buffered():
    kernels = [("scf", (9, 10, 7)), ("scf", None), ("affine", None)]
    lines = [f"%n{n} = arith.constant {n} : index" for n in (0, 7, 9, 10)]
    for seed, x in enumerate("ABC", 3):
        lines += [f"%{x} = memref.alloca() : {GRID}", f"%s{x} = arith.constant {seed} : i64"]
        lines += [f"func.call @fill_grid(%{x}, %s{x}) : ({GRID}, i64) -> ()"]
        lines += [f"%any{x} = memref.cast %{x} : {GRID} to {ANY}"]
    for k in range(len(kernels)):
        for sizes in ("%n9, %n10, %n7", "%n7, %n0, %n9"):
            type = f"({ANY}, {ANY}, {ANY}, index, index, index) -> ()"
            lines.append(f"func.call @k{k}(%anyA, %anyB, %anyC, {sizes}) : {type}")
            lines.append(f"func.call @show_grid(%C) : ({GRID}) -> ()")
    functions = [product(f"k{k}", *each) for k, each in enumerate(kernels)]
    helpers = GRID_HELPERS.replace("%i", "%e")
    text = "\n".join([PRINTERS, helpers, *functions, "func.func @main() {", *lines, "return }"])
    copies = "generate-copies{noalias=true max-bytes=384}"
    module = apply(read(text), f"{MERGED},{copies},multi-buffer")
    assert [x.get_shape() for x in allocations(module)] == [(2, 4, 4)] * 9
    assert run(print_module(module)) == run(text)


def test_copies_go_further_in_until_they_fit():
    text = product("f", "scf", (9, 10, 7))
    for most, expected in ((384, 384), (383, 192), (191, 72)):
        module = apply(read(text), f"{TILED},generate-copies{{noalias=true max-bytes={most}}}")
        assert sum(map(bytes_of, allocations(module))) == expected


def test_buffers_that_are_in_local_memory_already_count_towards_its_capacity():
    module = apply(read(product("f", "scf", None)), TILED)
    loop = generate_copies(find_loop(module, "k_tile"), buffers="%A", memory_space=1, noalias=True)
    assert len(allocations(module)) == 1
    with pytest.raises(Refused, match="need 256 bytes, and 128 are in use, but max-bytes is 383"):
        generate_copies(loop, memory_space=1, max_bytes=383, noalias=True)


def test_a_local_buffer_that_the_loop_allocates_counts_too():
    module = read("""func.func @f(%a: memref<8xi64>) {
      affine.for %i = 0 to 8 {
        %t = memref.alloc() : memref<4xi64, 1>
        %x = affine.load %a[%i] : memref<8xi64>
        affine.store %x, %t[0] : memref<4xi64, 1> }
      func.return }""")
    with pytest.raises(Refused, match="need 8 bytes, and 32 are in use"):
        generate_copies(find_loop(module), memory_space=1, max_bytes=39)


def test_a_name_that_matches_no_buffer_is_reported():
    with pytest.raises(Refused, match="it has no buffer to copy that is named D"):
        generate_copies(find_loop(read(product("f", "scf", None)), "k"), buffers="D")


def test_no_copy_leaves_its_buffer():
    """Natively, a read outside a buffer may go unnoticed. The checker reports it."""
    copies = 0
    for seed in range(SEARCH or 2):
        text = program(Random(seed), [write_tiles])
        module = checked(read(text), "generate-copies,multi-buffer")
        copies += count(module, "memref.copy")
        report = check(text, module, runs=1, fuel=300_000, overflow="exact").functions[-1]
        assert (report.compared, report.difference) == (1, None), text
    assert copies


@irdl_op_definition
class TransferOp(IRDLOperation):
    name = "copies.transfer"
    source = operand_def()
    target = operand_def()


class TransferModel(AccessModel[TransferOp]):
    overwrites = True

    def boxes(self, op):
        return [Box(op.source), Box(op.target, is_write=True, overwrites=self.overwrites)]


register_model(TransferOp, TransferModel())


def with_transfers():
    module = apply(read(product("f", "scf", None)), MERGED)
    pattern = GenerateLoopCopies(noalias=True, copy=lambda a, b: [TransferOp(operands=[a, b])])
    apply_patterns(module, [pattern])
    assert (count(module, TransferOp.name), count(module, "memref.copy")) == (4, 0)
    return module


def test_a_downstream_dma_op_can_be_multi_buffered_if_its_model_overwrites(monkeypatch):
    multi_buffer(find_loop(module := with_transfers(), 1), factor=3)
    assert [x.get_shape() for x in allocations(module)] == [(3, 4, 4)] * 3
    monkeypatch.setattr(TransferModel, "overwrites", False)
    with pytest.raises(Refused, match="set overwrites=True in its model"):
        multi_buffer(find_loop(with_transfers(), 1))


@needs_mlir
@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("0", "xi64>"),
        ("3", "xi64, 3>"),
        ("L1", 'xi64, "L1">'),
        ('"#gpu.address_space<workgroup>"', "xi64, #gpu.address_space<workgroup>>"),
    ],
)
def test_a_memory_space_is_a_number_a_name_or_an_attribute(typed, printed):
    pipeline = f"{TILED},generate-copies{{noalias=true memory-space={typed}}}"
    text = print_module(apply(read(product("f", "scf", None)), pipeline))
    assert f"memref.alloc() : memref<4x4{printed}" in mlir_opt(text)


@pytest.mark.parametrize("space", [-1, True, "", "#gpu.address_space<", "#a.b<c> d", (1, 2)])
def test_a_bad_memory_space_is_an_error(space):
    with pytest.raises(ValueError, match="option 'memory-space' must be a number, a name"):
        GenerateCopiesPass(memory_space=space)


def test_mlirs_flag_takes_the_capacity_in_kibibytes(tmp_path, capsys):
    (file := tmp_path / "f.mlir").write_text(product("f", "affine", (24, 24, 24), GRID))
    main([str(file), "--noalias", "--affine-data-copy-generate=fast-mem-capacity=1"])
    shapes = [
        (x.get_shape(), x.memory_space.value.data)
        for x in allocations(read(capsys.readouterr().out))
    ]
    assert shapes == [((1, 24), 1), ((24, 1), 1), ((1, 1), 1)]


def test_a_reversed_partial_tile_can_be_multi_buffered():
    text = """func.func @f(%a: memref<?xf32>, %n: index) {
      affine.for %i = 0 to %n { %x = affine.load %a[%n - %i - 1] : memref<?xf32> }
      func.return }"""
    module = apply(read(text), "tile{sizes=8},generate-copies,multi-buffer")
    assert [x.get_shape() for x in allocations(module)] == [(2, 8)]


@needs_mlir
def test_a_view_in_a_loop_that_never_runs_fits_its_local_buffer():
    view = "memref<3xf32, strided<[1], offset: ?>>"
    text = f"""func.func @f(%a: memref<24xf32>, %x: f32) {{
      affine.for %t = 1 to 1 step 2 {{
        %v = memref.subview %a[%t] [3] [1] : memref<24xf32> to {view}
        linalg.fill ins(%x : f32) outs(%v : {view}) }}
      func.return }}"""
    assert "memref.alloc() : memref<3xf32>" in mlir_opt(
        print_module(apply(read(text), "generate-copies"))
    )


def copied(body, type=ANY):
    """Return the names of the ops after the copies for `body` have been made."""
    module = read(f"""func.func @f(%a: {type}, %b: {type}, %x: i64, %c: i1, %n: index,
        %lanes: vector<4xi64>, %mask: vector<4xi1>) {{
      affine.for %i = 0 to 4 {{ {body} }}
      func.return }}""")
    generate_copies(find_loop(module, "i"))
    return [op.name for op in module.walk()]


def stores(*subscripts, loops=""):
    ops = (f"affine.store %x, %a[{x}] : {ANY}" for x in subscripts)
    return "\n".join([*(f"affine.for %{x} = 0 to 4 {{" for x in loops), *ops, "}" * len(loops)])


MASKED = f"vector.maskedstore %a[%i, %i], %mask, %lanes : {ANY}, vector<4xi1>, vector<4xi64>"
TRANSFER = f"vector.transfer_write %lanes, %a[%i, %i] {{}} {{{{in_bounds = [true]}}}} : vector<4xi64>, {ANY}"


@pytest.mark.parametrize(
    ("body", "has_gaps"),
    [
        (stores("%i, 1", "%i, 0", "%i, 2"), False),
        (stores("%i, 2", "%i, 0"), True),
        (stores("%i, 0", "%i + 1, 1"), True),
        (stores("%j, %k", loops="jk"), False),
        (stores("%j, %j", loops="j"), True),
        (stores("%i, %j * 2", loops="j"), True),
        (f"scf.if %c {{ {stores('%i, 0')} }}", True),
        (MASKED, True),
        (TRANSFER.format(""), False),
        (TRANSFER.format(", %mask"), True),
    ],
)
def test_a_written_box_is_copied_in_exactly_if_it_may_have_gaps(body, has_gaps):
    assert copied(body).count("memref.copy") == 1 + has_gaps


def test_an_access_after_an_assertion_does_not_prove_that_its_copy_is_in_bounds():
    guarded = f'affine.for %j = 0 to 4 {{ cf.assert %c, "small" {stores("%i, %j")} }}'
    assert "memref.dim" in copied(guarded)
    assert "memref.dim" not in copied(stores("%i, %j", loops="j"))


def test_a_sum_that_only_a_condition_keeps_from_overflowing_is_not_moved_out_of_it():
    module = read(f"""func.func @f(%a: {ANY}, %x: i64, %c: i1, %n: index) {{
      affine.for %i = 0 to 4 {{ scf.if %c {{
        %sum = arith.addi %n, %n overflow<nsw> : index
        %row = arith.minsi %sum, %i : index
        memref.store %x, %a[%row, %i] : {ANY} }} }}
      func.return }}""")
    loop = generate_copies(find_loop(module))
    assert not [op for op in loop.body.ops if "%n, %n overflow<nsw>" in str(op)]


def test_arguments_that_may_overlap_are_copied_one_after_the_other():
    names = copied(f"{stores('%i, 0')}\n %y = affine.load %b[%i, 0] : {ANY}")
    accesses = [x for x in names if x in ("memref.copy", "affine.load", "affine.store")]
    assert accesses == ["affine.store", "memref.copy", "memref.copy", "affine.load"]


def test_callers_are_assumed_to_be_parallel_in_a_module_that_is_too_large_to_search(monkeypatch):
    monkeypatch.setattr(threads, "MOST_SEARCHED_OPS", 3)
    with pytest.raises(Refused, match="is not searched for threads"):
        copied(stores("%i, %j * 2", loops="j"))


def test_a_subscript_is_not_computed_anew_from_integers_wider_than_an_index():
    view = "memref<8xi64, strided<[1], offset: 8>>"
    module = read(f"""func.func @f(%a: memref<16xi64>, %wide: memref<4xi128>) {{
      %v = memref.subview %a[8] [8] [1] : memref<16xi64> to {view}
      %zero = arith.constant 0 : i128
      %five = arith.constant 5 : i128
      affine.for %i = 0 to 4 {{ affine.for %j = 0 to 4 {{
        %w = affine.load %wide[%j] : memref<4xi128>
        %low = arith.maxsi %w, %zero : i128
        %both = arith.minsi %low, %five : i128
        %k = arith.index_cast %both : i128 to index
        %x = memref.load %v[%k] : {view} }} }}
      func.return }}""")
    generate_copies(find_loop(module, "i"), buffers="a")
    assert "index_cast %w " not in print_module(module)
