"""A pipelined loop runs each stage once for each iteration, whatever its bounds are."""

from itertools import product

import pytest
from xdsl.utils.exceptions import PassFailedException

from generators import PRINTERS
from harness.cases import CASES, expected
from harness.ir import SEARCH, apply, count, read
from harness.mlir import mlir_opt, needs_mlir, run, run_module_exactly
from loopxform.syntax import print_module
from loopxform.transforms import Refused, find_loop, software_pipeline
from loopxform.verifier import verify


def traced(name, header, type, stages):
    """Return a function in which each stage hashes its indices, and a value of the stage before."""
    cast = "index_cast" if type == "index" else "extui"
    ops = "".join(
        f"""%x{s} = arith.{cast} %i {{stage = {s}}} : {type} to i64
        %old{s} = affine.load %trace[{s}] : memref<4xi64>
        %scaled{s} = arith.muli %old{s}, %factor : i64
        %sum{s} = arith.addi %scaled{s}, %x{s} : i64
        %new{s + 1} = arith.addi %sum{s}, %new{s} {{stage = {s}}} : i64
        affine.store %new{s + 1}, %trace[{s}] {{stage = {s}}} : memref<4xi64>
        """
        for s in range(stages)
    )
    return f"""func.func @{name}(%l: {type}, %u: {type}, %s: {type}) {{
      %factor = arith.constant 1000003 : i64
      %trace = memref.alloca() : memref<4xi64>
      affine.for %k = 0 to 4 {{ affine.store %factor, %trace[%k] : memref<4xi64> }}
      {header[0]} iter_args(%new0 = %factor, %late = %factor) -> (i64, i64) {{
        {ops}
        %mixed = arith.xori %late, %new{stages} : i64
        {header[1]} %new1, %mixed : i64, i64
      }} {header[2]}
      %both = arith.addi %r#0, %r#1 : i64
      %all = affine.for %k = 0 to 4 iter_args(%total = %both) -> (i64) {{
        %part = affine.load %trace[%k] : memref<4xi64>
        %more = arith.addi %total, %part : i64
        affine.yield %more : i64
      }}
      func.call @printI64(%all) : (i64) -> ()
      func.call @printNewline() : () -> ()
      func.return
    }}"""


def trace_of(indices, stages):
    """Compute what a function from `traced` prints."""
    factor = carried = late = 1000003
    trace = [factor] * 4
    for index in indices:
        value = carried
        for s in range(stages):
            value = trace[s] = (trace[s] * factor + index + value) % 2**64
        carried, late = trace[0], late ^ value
    return str((carried + late + sum(trace) + 2**63) % 2**64 - 2**63)


def pipelined_output(functions, main):
    module = read("\n".join([PRINTERS, *functions, "func.func @main() {", *main, "func.return }"]))
    text = print_module(apply(module, "software-pipeline{stage-from=stage}"))
    assert "stage =" not in text
    return run_module_exactly(module)


@needs_mlir
@pytest.mark.parametrize("unsigned", [False, True])
def test_every_range_of_four_bit_integers(unsigned):
    values = range(16) if unsigned else range(-8, 8)
    steps = range(1, values.stop)
    fixed = [{}, {"s": 1}, {"l": values[0], "u": values[-1], "s": 2}]
    fixed += [{"s": 2}, {"l": values[0], "s": 2}, {"u": values[-1]}] if SEARCH else []
    functions, main, wanted = [], [], []
    for number, (constants, stages) in enumerate(
        product(fixed, [2, 3, 4] if SEARCH else [2 + unsigned])
    ):
        lines = "".join(f"%c{x} = arith.constant {n} : i4\n" for x, n in constants.items())
        lower, upper, step = (f"%{'c' * (x in constants)}{x}" for x in "lus")
        loop = f"{lines} %r:2 = scf.for %i = {lower} to {upper} step {step}"
        text = traced(f"f{number}", (loop, "scf.yield", "{unsignedCmp}" * unsigned), "i4", stages)
        functions.append(text.replace("-> (i64, i64) {", "-> (i64, i64) : i4 {"))
        ranges = [[constants[x]] if x in constants else y for x, y in zip("lus", (values, values, steps), strict=True)]  # fmt: skip
        main += (f"affine.for %{x} = {y[0]} to {y[-1] + 1} {{" for x, y in zip("lus", ranges, strict=True))  # fmt: skip
        main += (f"%n{x} = arith.index_cast %{x} : index to i4" for x in "lus")
        main.append(f"func.call @f{number}(%nl, %nu, %ns) : (i4, i4, i4) -> () }} }} }}")
        wanted += (trace_of([i % 16 for i in range(*x)], stages) for x in product(*ranges))
    assert pipelined_output(functions, main) == wanted


@needs_mlir
def test_affine_loops_at_the_ends_of_index():
    low, high = -(2**63), 2**63 - 1
    ranges = [(start, start + n) for start in (low, -3, high - 10) for n in (0, 1, 3, 4, 7, 10)]
    ranges += [(high, low), (5, low)]
    functions, main, wanted = [], [], []
    for k, ends in enumerate(ranges):
        main += (f"%{x}{k} = arith.constant {n} : index" for x, n in zip("lu", ends, strict=True))
    for number, (step, stages) in enumerate([(1, 2), (1, 3), (3, 2), (3, 3)]):
        loop = f"%r:2 = affine.for %i = %l to %u step {step}"
        functions.append(traced(f"f{number}", (loop, "affine.yield", ""), "index", stages))
        for k, ends in enumerate(ranges):
            main.append(f"func.call @f{number}(%l{k}, %u{k}, %l{k}) : (index, index, index) -> ()")
            wanted.append(trace_of(range(*ends, step), stages))
    assert pipelined_output(functions, main) == wanted


@needs_mlir
@pytest.mark.parametrize("case", [x for x in CASES if x.stem.startswith("pipeline-")], ids=lambda x: x.stem)  # fmt: skip
def test_the_usual_faults_of_pipeliners(case):
    module = read(case.read_text())
    if "passes-earlier-store" in case.stem:
        with pytest.raises(Refused, match="nothing can run early: the store to %m"):
            software_pipeline(find_loop(module, "i"), stages=4, noalias=True)
    else:
        software_pipeline(find_loop(module, "i"), stages=4, noalias=True)
        assert run(print_module(module)) == expected(case)


@needs_mlir
def test_an_epilogue_that_cannot_run_has_no_negative_constant_offset():
    row = "memref<1xi64, strided<[1], offset: ?>>"
    text = f"""func.func @f(%m: memref<8xi64>, %n: index) {{
      affine.for %i = %n to 2 {{
        %view = memref.subview %m[%i] [1] [1] : memref<8xi64> to {row}
        %x = affine.load %view[0] : {row}
        affine.store %x, %view[0] : {row}
      }}
      func.return
    }}"""
    software_pipeline(find_loop(module := read(text)), stages=4)
    assert "memref.subview" not in mlir_opt(
        print_module(module), "--lower-affine", "--expand-strided-metadata"
    )


TENSORS = """func.func @f(%in: tensor<?xi64>, %out: tensor<?xi64>, %n: index) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %out) -> (tensor<?xi64>) {
    %x = tensor.extract %in[%i] : tensor<?xi64>
    %y = tensor.extract %t[%c0] : tensor<?xi64>
    %z = arith.addi %x, %y : i64
    %new = tensor.insert %z into %t[%i] : tensor<?xi64>
    scf.yield %new : tensor<?xi64>
  }
  func.return %r : tensor<?xi64>
}
func.func @main() {
  %in = arith.constant dense<[1, 20, 300, 4000]> : tensor<4xi64>
  %any = tensor.cast %in : tensor<4xi64> to tensor<?xi64>
  affine.for %n = 0 to 5 {
    %r = func.call @f(%any, %any, %n) : (tensor<?xi64>, tensor<?xi64>, index) -> tensor<?xi64>
    affine.for %k = 0 to 4 {
      %x = tensor.extract %r[%k] : tensor<?xi64>
      func.call @printI64(%x) : (i64) -> ()
      func.call @printNewline() : () -> ()
    }
  }
  func.return
}"""


@needs_mlir
def test_a_loop_that_carries_a_tensor():
    kernel = software_pipeline(find_loop(module := read(PRINTERS + TENSORS), "i"), stages=3)
    assert len(kernel.slots) == 3
    bufferize = "--one-shot-bufferize=bufferize-function-boundaries"
    before, after = [1, 20, 300, 4000], [2, 22, 302, 4002]
    wanted = [str(x) for n in range(5) for x in after[:n] + before[n:]]
    assert run(mlir_opt(print_module(module), bufferize)) == wanted


def test_a_function_assigns_the_stages():
    module, stages = read(PRINTERS + TENSORS), {"x": 0, "z": 1, "new": 1}
    loop = find_loop(module, "i")
    with pytest.raises(ValueError, match=r"an integer from 0, but gave -1 for tensor\.extract"):
        software_pipeline(loop, stage_of=lambda _: -1)
    with pytest.raises(Refused, match=r"in stage 0 needs %new, which tensor\.insert computes only"):
        software_pipeline(loop, stage_of=lambda op: {"y": 0, "new": 1}.get(name_of(op)))
    kernel = software_pipeline(loop, stage_of=lambda op: stages.get(name_of(op)))
    verify(module)
    assert [slot.iter_arg.name_hint for slot in kernel.slots] == ["t", "x"]
    assert count(module, "tensor.insert") == 2


def scripted(attributes, marks=""):
    return read(f"""func.func @f(%m: memref<64xf32>) {{
      affine.for %i = 0 to 64 {{
        %x = affine.load %m[%i] {marks} : memref<64xf32>
        affine.store %x, %m[%i] : memref<64xf32>
      }}
      func.return
    }}
    !op = !transform.any_op
    transform.named_sequence @__transform_main(%root: !op) {{
      %l = transform.structured.match ops{{["affine.for"]}} in %root : (!op) -> !op
      %r = transform.loop.pipeline %l {{{attributes}}} : (!op) -> !op
      transform.yield
    }}""")


@pytest.mark.parametrize(
    ("attributes", "stages"),
    [("", 11), ("iteration_interval = 99", 2), ("stages = 4", 4), ('stage_from = "s"', 2)],
)
def test_the_script_op_turns_a_latency_into_stages(attributes, stages):
    module = apply(scripted(attributes, "{s = 0}"), "loop-transform-interpreter")
    assert count(module, "affine.load") == stages


def test_a_bad_number_is_an_error():
    with pytest.raises(
        PassFailedException, match="'iteration_interval' must be a positive integer"
    ):
        apply(scripted("iteration_interval = 0"), "loop-transform-interpreter")
    with pytest.raises(ValueError, match=r"load #1: the attribute 's' must be an integer from 0"):
        apply(scripted("", "{s = -1}"), "software-pipeline{stage-from=s}")


def name_of(op):
    return op.results[0].name_hint if op.results else None


def test_a_multiple_of_a_run_time_step_may_wrap_although_the_index_does_not():
    text = """func.func @f(%step: i8) -> i8 {
      %low = arith.constant -128 : i8
      %high = arith.constant 127 : i8
      %sum = scf.for %i = %low to %high step %step iter_args(%old = %low) -> i8 : i8 {
        %early = arith.xori %i, %step {stage = 0} : i8
        %new = arith.addi %old, %early {stage = 2} : i8
        scf.yield %new : i8 }
      func.return %sum : i8 }"""
    module = apply(read(text), "software-pipeline{stage-from=stage}")
    products = [op.result for op in module.walk() if op.name == "arith.muli"]
    sums = [str(use.operation) for product in products for use in product.uses]
    assert sums
    assert not [x for x in sums if "nsw" in x]
