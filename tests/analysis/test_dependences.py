"""Compares the dependence analysis with the dependences seen by running a nest."""

import subprocess
import sys
from random import Random

import islpy as isl
import pytest
from xdsl.utils.exceptions import PassFailedException

from generators.shared_buffers import Shapes, Text, true_dependences
from generators.writer import GRID, Writer
from harness.ir import ROOT, apply, read
from loopxform.analysis import OverBudget, dependences, why_not_reordered
from loopxform.analysis.dependence import solver
from loopxform.transforms import Refused, find_loop, find_loops, parallelize, tile


def nest_and_loop(seed, dynamic):
    w = Writer(Random(seed))
    nest = Shapes(w, [w.buffer(GRID), w.buffer(GRID)]).nests(0, w.choose([1, 2, 3]))[0]
    Text(w, w.choose(["scf", "affine"]), dynamic).nest(nest, [], None)
    w.end_kernel()
    return nest, find_loops(read("\n".join(w.kernels)))[0]


def pairs(loop, **options):
    """Return the dependent pairs of accesses, which are numbered in the order of the text."""
    numbers = {
        op: k
        for k, op in enumerate(x for x in loop.op.walk() if x.name.endswith((".load", ".store")))
    }
    for dependence in dependences(loop, noalias=True, **options):
        yield numbers[dependence.source], numbers[dependence.sink], dependence.relation


def instances(relations):
    """List each pair of instances, as `true_dependences` does."""
    found = set()
    for source, sink, relation in relations:
        points, depth = [], relation.dim(isl.dim_type.in_)
        relation.wrap().foreach_point(points.append)
        for point in points:
            size = depth + relation.dim(isl.dim_type.out)
            at = [point.get_coordinate_val(isl.dim_type.set, k).to_python() for k in range(size)]
            found.add((source, tuple(at[:depth]), sink, tuple(at[depth:])))
    return found


def test_constant_bounds_give_exactly_the_true_dependences():
    total = 0
    for seed in range(60):
        nest, loop = nest_and_loop(seed, dynamic=0)
        found = instances(pairs(loop))
        assert found == true_dependences(nest), seed
        total += len(found)
    assert total > 1000


def test_run_time_bounds_miss_no_true_dependence():
    for seed in range(100, 130):
        nest, loop = nest_and_loop(seed, dynamic=0.7)
        relations = {(a, b): x.project_out_all_params() for a, b, x in pairs(loop)}
        for source, first, sink, second in sorted(true_dependences(nest))[::5]:
            relation = relations[source, sink]
            pair = isl.Map(f"{{ {list(first)} -> {list(second)} }}", relation.get_ctx())
            assert pair.is_subset(relation), seed


def loop_with(body, arguments=""):
    text = f"""func.func @f(%m: memref<?x?xi64>, %n: index{arguments}) {{
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      affine.for %i = 0 to %n {{ affine.for %j = 0 to %n {{ {body} }} }}
      func.return }}"""
    return find_loop(read(text), "i")


def copy(source, target, memref="%m", type="memref<?x?xi64>"):
    return f"""%x = memref.load %m[{source}] : memref<?x?xi64>
      memref.store %x, {memref}[{target}] : {type}"""


SKEWED = f"""%up = arith.subi %i, %c1 : index
  %right = arith.addi %j, %c1 : index
  {copy("%up, %right", "%i, %j")}"""


@pytest.mark.parametrize(
    ("body", "distances"),
    [
        (SKEWED, [(1, -1)]),
        # A sum that wrapped would be out of bounds.
        (f"%k = arith.addi %j, %c2 : index {copy('%i, %j', '%i, %k')}", [(0, 2)]),
        # A non-affine subscript makes only its own dimension unknown.
        (
            f"%k = arith.muli %j, %j : index {copy('%i, %k', '%i, %k')}",
            [(0, "*"), (0, "+"), (0, "+")],
        ),
        # A product that may wrap is not affine.
        (
            f"%big = arith.constant {1 << 62} : index %k = arith.muli %j, %big : index {copy('%i, %k', '%i, %k')}",
            [(0, "*"), (0, "+"), (0, "+")],
        ),
        (
            f"%v = memref.subview %m[1, 0] [%n, %n] [1, 1] : memref<?x?xi64> to memref<?x?xi64, strided<[?, 1], offset: ?>> {copy('%i, %j', '%i, %j', '%v', 'memref<?x?xi64, strided<[?, 1], offset: ?>>')}",
            [(1, 0)],
        ),
        (
            f'%v = "memref.transpose"(%m) <{{permutation = affine_map<(a, b) -> (b, a)>}}> : (memref<?x?xi64>) -> memref<?x?xi64, strided<[1, ?]>> '
            f"{copy('%i, %j', '%j, %i', '%v', 'memref<?x?xi64, strided<[1, ?]>>')}",
            [(0, 0)],
        ),
        # Each iteration has its own allocation.
        (
            f"%v = memref.alloca() : memref<2x2xi64> {copy('%i, %j', '%c1, %c1', '%v', 'memref<2x2xi64>')}",
            [],
        ),
        (
            f"%once = arith.cmpi eq, %j, %c2 : index scf.if %once {{ {copy('%i, %c1', '%i, %c2')} }}",
            [],
        ),
    ],
    ids=["skewed", "in bounds", "square", "wraps", "subview", "transpose", "private", "branch"],
)
def test_dependences_have_the_expected_distances(body, distances):
    assert sorted((x.distance for x in dependences(loop_with(body))), key=str) == distances


def test_a_dependence_names_both_ops_and_their_locations():
    body = SKEWED.replace("xi64>\n", 'xi64> loc("blur.c":7:9)\n') + ' loc("blur.c":7:3)'
    with pytest.raises(Refused) as refused:
        tile(loop_with(body))
    assert refused.value.reason == (
        'the store to %m at loc("blur.c":7:3) is read by the load from %m at loc("blur.c":7:9) at distance (1, -1)'
        "; try skew on this loop first"
    )
    assert [op.name for op in refused.value.ops] == ["memref.store", "memref.load"]


@pytest.mark.parametrize(
    ("schedule", "is_legal"),
    [
        (lambda i, j: (j, i), False),
        (lambda i, j: (i + j, i), True),
        (lambda i, j: (i + j,), False),
        (lambda i, j: (i * 2 + j,), True),
        (lambda i, j: (i // 4, (i + j) // 4, i, j), True),
        (lambda i, j: (i // 4, j // 4, i, j), False),
        (lambda i, j: (i, j * -1), True),
    ],
)
def test_the_legality_of_a_user_schedule_is_decided(schedule, is_legal):
    assert (why_not_reordered(loop_with(SKEWED), 2, schedule) is None) == is_legal


def test_a_transform_is_refused_when_the_analysis_exceeds_its_budget(monkeypatch):
    monkeypatch.setattr(solver, "BUDGET", 50)
    loop = loop_with(copy("%i, %j", "%i, %j"))
    with pytest.raises(Refused, match="needs more than 50 of isl's operations"):
        parallelize(loop)
    with pytest.raises(OverBudget):
        dependences(loop)


def test_the_error_says_when_islpy_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "islpy", None)
    with pytest.raises(PassFailedException, match="needs islpy, which has no wheel for Windows"):
        parallelize(loop_with(SKEWED))
    apply(read((ROOT / "examples/scale.mlir").read_text()), "tile{sizes=2},unroll,hoist-invariants")


def test_islpy_is_imported_only_when_it_is_needed():
    script = "import sys, loopxform.passes.tile, loopxform.check; sys.exit('islpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_value_based_dependences_are_those_with_no_write_in_between():
    total = 0
    for seed in range(40):
        nest, loop = nest_and_loop(seed, dynamic=0)
        ops = [op for op in loop.op.walk() if op.name.endswith((".load", ".store"))]
        true = true_dependences(nest)
        overwritten = {(x[:2], x[2:]) for x in true if ops[x[2]].name.endswith("store")}
        writes = {}
        for x in true:
            if ops[x[0]].name.endswith("store") and ops[x[2]].name.endswith("load"):
                writes.setdefault(x[2:], []).append(x[:2])
        last = {
            (*write, *read)
            for read, earlier in writes.items()
            for write in earlier
            if not any((write, other) in overwritten for other in earlier)
        }
        assert instances(pairs(loop, value_based=True)) == last, seed
        total += len(last)
    assert total > 100


def test_a_write_that_may_not_run_hides_no_earlier_write():
    body = """memref.store %v, %m[%i, %j] : memref<?x?xi64>
      %old = memref.load %m[%i, %j] : memref<?x?xi64>
      %test = arith.cmpi eq, %old, %v : i64
      scf.if %test { memref.store %old, %m[%i, %j] : memref<?x?xi64> }
      %new = memref.load %m[%i, %j] : memref<?x?xi64>"""
    found = pairs(loop_with(body, ", %v: i64"), value_based=True)
    assert [(source, sink) for source, sink, _ in found] == [(0, 1), (0, 3), (2, 3)]


def test_a_reduction_with_an_overflow_flag_may_not_be_reordered():
    text = """func.func @f(%x: i32) -> i32 {
      %r = affine.for %i = 0 to 8 iter_args(%a = %x) -> i32 {
        %b = arith.addi %a, %x FLAG : i32
        affine.yield %b : i32 }
      return %r : i32 }"""
    plain, flagged = (find_loop(read(text.replace("FLAG", x))) for x in ("", "overflow<nsw>"))
    assert why_not_reordered(plain, 1, lambda i: (i * -1,)) is None
    assert why_not_reordered(flagged, 1, lambda i: (i * -1,)).kind == "undefined"
