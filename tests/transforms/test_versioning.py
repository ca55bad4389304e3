"""The run-time test of `version-loops` is exact, and later passes trust it no further than it holds."""

import ctypes
import shutil
from itertools import product
from random import Random

import pytest
from xdsl.dialects import scf

from harness.ir import ROOT, apply, count, read
from harness.mlir import mlir_opt, needs_mlir, require
from loopxform import native
from loopxform.check import check
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loops, fuse, version_loops

ANY = "memref<?x?xi32, strided<[?, ?], offset: ?>>"
WORD = 1 << 64


def copy(a, b=None):
    m, n = ("4", "4") if a == "memref<4x4xi32>" else ("%m", "%n")
    return f"""func.func @kernel(%a: {a}, %b: {b or a}, %m: index, %n: index) {{
      affine.for %i = 0 to {m} {{ affine.for %j = 0 to {n} {{
        %x = affine.load %a[%i, %j] : {a}
        %y = arith.addi %x, %x : i32
        affine.store %y, %b[%i, %j] : {b or a} }} }}
      func.return }}"""


def compiled_test(text, folder):
    """Return a function of the memrefs' descriptors that says whether the fast version would run."""
    require("bin/llc", "bin/opt")
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler to link with")
    module = apply(read(text), "version-loops")
    (branch,) = (op for op in module.walk() if isinstance(op, scf.IfOp))
    branch.cond.name_hint = "fast"
    head = print_module(module).partition("scf.if")[0].replace("index) {", "index) -> i32 {", 1)
    text = head + "%r = arith.extui %fast : i1 to i32\n func.return %r : i32 } }"
    kernel = native.load_function(native.compile_library(text, folder / "test.so"), "kernel")

    def takes_fast_version(*memrefs):
        words = [x for p, offset, *rest in memrefs for x in (p, p, offset, *rest[0], *rest[1])]
        return bool(kernel(*(ctypes.c_uint64(x % WORD) for x in (*words, 0, 0))))

    return takes_fast_version


def addresses(memref, size=4):
    pointer, offset, sizes, strides = memref
    indices = product(*map(range, sizes))
    return [pointer + size * (offset + i * strides[0] + j * strides[1]) for i, j in indices]


def ranges_are_apart(a, b, sizes=(4, 4)):
    ours, theirs = (
        {byte % WORD for byte in range(min(x), max(x) + size)}
        for x, size in zip(map(addresses, (a, b), sizes), sizes, strict=True)
    )
    return ours.isdisjoint(theirs)


@needs_mlir
def test_the_fast_version_runs_exactly_when_the_ranges_of_bytes_are_apart(tmp_path):
    is_fast, random, outcomes = compiled_test(copy(ANY), tmp_path), Random(0), set()

    def memref(near):
        sizes, strides = ([random.randint(*x) for _ in "ij"] for x in ((1, 3), (-4, 4)))
        return near + random.randint(-40, 40), random.randint(-5, 5), sizes, strides

    for near in (1 << 20, 0, 1 << 63) * 2000:
        a, b = memref(near), memref(near)
        (m, n), (s, t) = b[2], map(abs, b[3])
        is_ordered = (t > 0 and s > (n - 1) * t) or (s > 0 and t > (m - 1) * s)
        assert not is_ordered or len(set(addresses(b))) == m * n
        assert is_fast(a, b) == (is_ordered and ranges_are_apart(a, b)), (a, b)
        outcomes.add((near, is_fast(a, b)))
    assert len(outcomes) == 6

    row = (2, 4), (4, 1)
    assert is_fast((4096, 0, *row), (4096 + 32, 0, *row)), "adjacent buffers"
    assert not is_fast((4096, 0, *row), (4096 + 28, 0, *row)), "one element is shared"
    absurd = [
        *(((size, 4), (4, 1)) for size in (0, -1, 1 << 60, (1 << 62) + 1, -(1 << 63))),
        *(((2, 4), (stride, 1)) for stride in (1 << 62, -(1 << 62), -(1 << 63))),
        (((1 << 32) + 1, 1), (1 << 32, 1)),
    ]
    for layout in absurd:
        assert not is_fast((4096, 0, *layout), (1024, 0, *row)), layout
        assert not is_fast((1024, 0, *row), (4096, 0, *layout)), layout


@needs_mlir
def test_static_layouts_and_different_element_sizes_are_measured_in_bytes(tmp_path):
    a, b = "memref<2x3xi64, strided<[-5, 1], offset: 7>>", "memref<?x3xi8>"
    text = copy(a, b).replace("addi %x, %x : i32", "trunci %x : i64 to i8")
    is_fast, ours = compiled_test(text, tmp_path), (4096, 7, (2, 3), (-5, 1))
    for start in range(4096, 4096 + 100):
        theirs = (start, 0, (2, 3), (3, 1))
        assert is_fast(ours, theirs) == ranges_are_apart(ours, theirs, (8, 1)), start


@needs_mlir
@pytest.mark.parametrize("type", [ANY, "memref<?x?xi32>", "memref<4x4xi32>"])
def test_the_analysis_still_knows_the_test_after_mlir_has_cleaned_up(type):
    text = print_module(apply(read(copy(type)), "version-loops"))
    cleaned = read(mlir_opt(text, "--canonicalize", "--cse"))
    assert count(apply(cleaned, "parallelize"), "affine.parallel") == 2
    assert count(cleaned, "affine.for") == 2


@needs_mlir
def test_a_test_that_was_inlined_says_nothing_about_the_buffers_of_the_caller():
    """MLIR gives the test the pointers of %x and %y, though it covers only a half of each."""
    half, whole = "memref<4x4xi32, strided<[4, 1]>>", "memref<8x4xi32>"
    text = f"""{copy(half).replace("func.func", "func.func private")}
      func.func @caller(%x: {whole}, %y: {whole}, %n: index) {{
        %a = memref.subview %x[0, 0] [4, 4] [1, 1] : {whole} to {half}
        %b = memref.subview %y[0, 0] [4, 4] [1, 1] : {whole} to {half}
        func.call @kernel(%a, %b, %n, %n) : ({half}, {half}, index, index) -> ()
        func.return }}"""
    inlined = mlir_opt(
        print_module(apply(read(text), "version-loops")), "--inline", "--expand-strided-metadata"
    )
    assert "pointer_as_index %arg0" in inlined
    assert count(apply(read(inlined), "parallelize"), "affine.parallel") == 0


def test_the_checker_runs_both_versions():
    for type in (ANY, "memref<?x?xi32>", "memref<4x4xi32>"):
        report = check(copy(type), passes="version-loops,interchange,parallelize", runs=40)
        assert (report.verdict, report.functions[0].notes) == ("no difference", ()), report


@pytest.mark.parametrize(
    ("type", "right", "wrong"),
    [
        ("memref<4x4xi32>", "constant 63 ", "constant 59 "),
        ("memref<4x4xi32>", "%disjoint = arith.andi", "%disjoint = arith.ori"),
        ("memref<?x?xi32>", "constant 3 ", "constant -1 "),
        ("memref<?x?xi32>", "constant 4 ", "constant 1 "),
    ],
)
def test_the_checker_finds_a_wrong_test(type, right, wrong):
    text = print_module(apply(read(copy(type)), "version-loops,parallelize"))
    assert right in text
    assert check(copy(type), text.replace(right, wrong)).verdict == "difference"


def test_the_function_versions_several_nests_so_that_they_can_be_fused():
    head, _, rest = copy("memref<4x4xi32>").partition("\n")
    nest = rest.rpartition("\n")[0]
    module = read(f"{head} {nest} {nest} {nest} func.return }}")
    first, second, third = find_loops(module, "i")
    with pytest.raises(Refused, match="must come after the first"):
        version_loops(second, first)
    fuse(*version_loops(first, second))
    assert third.op.parent_op().name == "func.func"
    with pytest.raises(Refused, match="fallback"):
        version_loops(find_loops(module, "i_fallback")[0])


@pytest.mark.parametrize(("buffers", "is_versioned"), [(33, True), (34, False)])
def test_the_limit_is_32_pairs(buffers, is_versioned):
    arguments = ", ".join(f"%m{k}: memref<8xi32>" for k in range(buffers))
    loads = " ".join(f"%x{k} = affine.load %m{k}[%i] : memref<8xi32>" for k in range(1, buffers))
    module = read(f"""func.func @f({arguments}) {{ affine.for %i = 0 to 8 {{
      {loads} affine.store %x1, %m0[%i] : memref<8xi32> }} func.return }}""")
    if is_versioned:
        assert count(apply(module, "version-loops,parallelize"), "affine.parallel") == 1
    else:
        with pytest.raises(Refused, match="33 pairs of buffers tested, and the limit is 32"):
            version_loops(find_loops(module)[0])


@pytest.mark.parametrize("file", ["pairs.mlir", "rows.mlir"])
@pytest.mark.parametrize("pipeline", ["version-loops", "version-loops{all-pairs=true}"])
def test_a_second_run_changes_nothing(file, pipeline):
    text = (ROOT / "tests/filecheck/version-loops" / file).read_text()
    once = print_module(apply(read(text), pipeline))
    assert "loopxform.versioned" in once
    assert print_module(apply(read(once), pipeline)) == once
