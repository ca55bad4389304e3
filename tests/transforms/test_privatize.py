"""Privatized loops compute the same, keep the stack small, and are accepted by other transforms."""

from itertools import product

import pytest

from generators import PRINTERS
from harness.ir import apply, checked, count, read
from harness.mlir import needs_mlir, require, run, run_exactly, run_module_exactly
from loopxform import native, transforms
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loop, privatize, reordering

MILLION = f"""{PRINTERS}
func.func @main() {{
  %out = memref.alloc() : memref<1000000xindex>
  %row = memref.alloca() : memref<64xindex>
  affine.for %i = 0 to 1000000 {{
    affine.for %j = 0 to 4 {{
      affine.store %i, %row[%j] : memref<64xindex>
    }}
    %x = affine.load %row[3] : memref<64xindex>
    affine.store %x, %out[%i] : memref<1000000xindex>
  }}
  %last = affine.load %row[0] : memref<64xindex>
  %total = affine.for %k = 0 to 1000000 iter_args(%sum = %last) -> (index) {{
    %x = affine.load %out[%k] : memref<1000000xindex>
    %new = arith.addi %sum, %x : index
    affine.yield %new : index
  }}
  %shown = arith.index_cast %total : index to i64
  func.call @printI64(%shown) : (i64) -> ()
  func.return
}}"""
TOTAL = [str(sum(range(1_000_000)) + 999_999)]


@needs_mlir
@pytest.mark.parametrize(
    "rest",
    ["", ",parallelize{loop=i}", ",affine-to-scf,for-to-while", ",affine-to-scf,scf-to-cf"],
)
def test_a_million_copies_do_not_overflow_the_stack(rest):
    module = apply(read(MILLION), f"privatize{rest}")
    assert count(module, "memref.dealloc") == 1
    assert run(print_module(module)) == TOTAL


@needs_mlir
def test_each_thread_has_its_own_copy(monkeypatch):
    require("lib/libomp.so")
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    text = print_module(apply(read(MILLION), "privatize,parallelize{loop=i}"))
    assert "omp.wsloop" in native.lower_to_openmp(text)
    assert native.run_main_on_threads(text, timeout=60) == TOTAL


def last_value_program(ranges, mark, constants):
    """Each kernel prints the sum of its indices and the last one, with some bounds as constants."""
    kernels, calls = [], []
    for number, bounds in enumerate(ranges):
        given = dict(zip("lus", bounds, strict=True))
        fixed = "\n".join(f"%{x} = arith.constant {given[x]} : i8" for x in constants)
        arguments = ", ".join(f"%{'unused_' * (x in constants)}{x}: i8" for x in given)
        kernels.append(f"""func.func @k{number}({arguments}) {{
          {fixed}
          %start = arith.constant 1000 : i64
          %t = memref.alloca() : memref<i64>
          memref.store %start, %t[] : memref<i64>
          %r = scf.for %i = %l to %u step %s iter_args(%sum = %start) -> (i64) : i8 {{
            %x = arith.extsi %i : i8 to i64
            memref.store %x, %t[] : memref<i64>
            %y = memref.load %t[] : memref<i64>
            %new = arith.addi %sum, %y : i64
            scf.yield %new : i64
          }} {mark}
          %last = memref.load %t[] : memref<i64>
          func.call @printI64(%r) : (i64) -> ()
          func.call @printI64(%last) : (i64) -> ()
          func.call @printNewline() : () -> ()
          func.return }}""")
        calls += [f"%{x}{number} = arith.constant {n} : i8" for x, n in given.items()]
        calls.append(
            f"func.call @k{number}(%l{number}, %u{number}, %s{number}) : (i8, i8, i8) -> ()"
        )
    return "\n".join([PRINTERS, *kernels, "func.func @main() {", *calls, "func.return }"])


@needs_mlir
@pytest.mark.parametrize("mark", ["", "{unsignedCmp}"])
@pytest.mark.parametrize("constants", ["", "s", "ls", "lus"])
def test_the_last_value_is_kept_at_the_limits_of_the_type(mark, constants):
    text = last_value_program(product([-128, 0, 5], [-128, -1, 6, 127], [1, 7]), mark, constants)
    module = checked(read(text), "privatize")
    assert count(module, "memref.alloc") >= 8
    assert run_module_exactly(module) == run_exactly(text)


def nest(extra="", scratch="%t = memref.alloca() : memref<f32>", arguments=""):
    """Two statements share the scalar `%t`, and `extra` follows them."""
    return f"""func.func @f(%a: memref<9x9xf32>, %x: f32{arguments}) {{
      {scratch}
      affine.for %i = 1 to 8 {{
        affine.for %j = 1 to 8 {{
          affine.store %x, %t[] : memref<f32>
          %w = affine.load %t[] : memref<f32>
          affine.store %w, %a[%i, %j] : memref<9x9xf32>
          {extra}
        }}
      }}
      func.return }}"""


BACKWARDS = """%v = affine.load %a[%i - 1, %j + 1] : memref<9x9xf32>
  affine.store %v, %a[%i, %j] : memref<9x9xf32>"""
SECOND_LOOP = """} affine.for %j = 1 to 8 {
  affine.store %x, %t[] : memref<f32>"""
REORDERINGS = {
    "parallelize": ({}, ""),
    "interchange": ({}, ""),
    "tile": ({"sizes": [2, 2]}, ""),
    "unroll_and_jam": ({"factor": 2}, ""),
    "distribute": ({}, SECOND_LOOP),
}


def reason_of(name, module):
    with pytest.raises(Refused) as refused:
        getattr(transforms, name)(find_loop(module, "i"), **REORDERINGS[name][0])
    return refused.value.reason


@pytest.mark.parametrize("name", REORDERINGS)
@pytest.mark.parametrize("is_argument", [False, True])
def test_a_refusal_suggests_privatize_and_that_works(name, is_argument):
    options, extra = REORDERINGS[name]
    module = read(nest(extra, "", ", %t: memref<f32>") if is_argument else nest(extra))
    before, noalias = print_module(module), ", with noalias=true for both passes" * is_argument
    assert reason_of(name, module).endswith(f"; try privatize on this loop first{noalias}")
    assert print_module(module) == before
    loop = privatize(find_loop(module, "i"), noalias=is_argument)
    assert getattr(transforms, name)(loop, **options, noalias=is_argument)


@pytest.mark.parametrize("name", ["parallelize", "interchange", "tile", "unroll_and_jam"])
def test_privatize_is_not_suggested_if_another_dependence_remains(name):
    module = read(nest(BACKWARDS))
    assert "privatize" not in reason_of(name, module)
    privatize(find_loop(module, "i"))
    assert "%a" in reason_of(name, module)


def test_privatize_is_not_tried_unless_the_reason_is_read(monkeypatch):
    tries = []
    monkeypatch.setattr(reordering, "_advice", lambda *_: tries.append(1) or "")
    apply(read(nest()), "parallelize")
    assert not tries
    apply(read(nest()), "parallelize{remarks=true}")
    assert tries


def test_the_pass_leaves_the_fallback_of_a_versioned_nest_alone():
    opening = "%t = memref.alloca() : memref<f32>\n scf.if %c {} else {"
    text = nest("", opening, ", %c: i1").replace("func.return", "} MARK func.return")
    assert count(apply(read(text.replace("MARK", "")), "privatize"), "memref.alloc") == 1
    versioned = read(text.replace("MARK", "{loopxform.versioned}"))
    assert count(apply(versioned, "privatize"), "memref.alloc") == 0
