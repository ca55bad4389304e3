"""Tests the checker's vector transfers, masks, tensors and linalg ops."""

import re

import pytest
from test_check import printed
from test_check_verdicts import compared, function

from generators import PRINTERS
from harness.ir import ROOT, read
from harness.mlir import mlir_opt, needs_mlir, run
from loopxform.check import check
from loopxform.check.semantics import is_opaque

BUFFERIZE = (
    "--lower-vector-mask",
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--convert-vector-to-scf=full-unroll",
)


@needs_mlir
def test_transfers_masks_and_tensors_compute_what_a_native_run_does():
    text = PRINTERS + (ROOT / "tests/checker/shaped_values.mlir").read_text()
    module = read(text)
    unknown = {op.name for op in module.walk() if op.results and is_opaque(op)}
    assert not unknown
    assert printed(module) == run(mlir_opt(text, *BUFFERIZE))


def test_a_transfer_that_lacks_its_mask_is_a_difference():
    scalar, masked = (
        (ROOT / f"tests/pairs/same/masked-vector-tail.{x}.mlir").read_text()
        for x in ("before", "after")
    )
    unmasked = masked.replace("%B[%i], %k", "%B[%i]")
    assert re.match(r"%B\[\d+\] was", check(scalar, unmasked).functions[0].difference.observation)


DOUBLED = """%n = tensor.dim %t, %c0 : tensor<?xi32>
  %r = scf.forall (%i) = (0) to (%n) step (2) shared_outs(%o = %t) -> tensor<?xi32> {
    %k = affine.min affine_map<(d0)[s0] -> (2, s0 - d0)>(%i)[%n]
    %s = tensor.extract_slice %t[%i] [%k] [1] : tensor<?xi32> to tensor<?xi32>
    %d = arith.addi %s, %s : tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %d into %o[%i] [%k] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }"""


@pytest.mark.parametrize(
    ("change", "observation"),
    [
        (("", ""), None),
        (("step (2)", "step (3)"), r"result 0, tensor\[2\] was"),
        (("step (2)", "step (1)"), r"scf.forall \(%i\) has a race"),
        (("(2, s0 - d0)", "(2, s0)"), "out of bounds"),
    ],
    ids=["right", "gap", "overlapping slices", "last tile too long"],
)
def test_a_forall_with_outputs_is_compared_with_the_op_that_it_tiles(change, observation):
    signature = ("%t: tensor<?xi32>", "tensor<?xi32>")
    whole = function("%r = arith.addi %t, %t : tensor<?xi32>", *signature)
    (report,) = check(whole, function(DOUBLED.replace(*change), *signature), runs=20).functions
    assert report.verdict == ("difference" if observation else "no difference")
    assert not observation or re.search(observation, report.difference.observation)


def test_a_loop_may_carry_a_tensor_that_starts_as_poison():
    body = """%p = ub.poison : tensor<2xi8>
      %q = arith.addi %p, %t : tensor<2xi8>
      %r = affine.for %i = 0 to 2 iter_args(%a = %q) -> tensor<2xi8> { affine.yield %t : tensor<2xi8> }"""
    signature = ("%t: tensor<2xi8>", "tensor<2xi8>")
    assert compared(body, "%a = %q", "%a = %t", *signature, runs=3).verdict == "no difference"
    report = compared(body, "yield %t", "yield %a", *signature)
    assert report.difference.observation.endswith("is now poison")


def test_a_large_op_on_tensors_does_not_use_up_the_fuel():
    type = "tensor<512x512xf32>"
    body = f"%r = linalg.matmul ins(%t, %t : {type}, {type}) outs(%t : {type}) -> {type}"
    assert compared(body, "", "", f"%t: {type}", type, runs=2).verdict == "no difference"


@needs_mlir
def test_no_named_linalg_op_differs_from_the_loops_that_mlir_makes_of_it():
    window = "{dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>}"
    ops = {
        "max": ("2", "2", "2"),
        "copy": ("2", "2"),
        f"conv_2d_nhwc_hwcf {window}": ("1x4x4x2", "2x2x2x1", "1x2x2x1"),
        f"pooling_nchw_max {window}": ("1x1x4x4", "2x2", "1x1x2x2"),
    }
    text = ""
    for op, shapes in ops.items():
        *inputs, output = types = [f"memref<{shape}xf32>" for shape in shapes]
        *names, last = values = [f"%m{number}" for number in range(len(shapes))]
        text += f"""func.func @{op.split()[0]}({", ".join(map("{}: {}".format, values, types))}) {{
          linalg.{op} ins({", ".join(names)} : {", ".join(inputs)}) outs({last} : {output})
          return }}"""
    report = check(text, mlir_opt(text, "--convert-linalg-to-affine-loops"), runs=2)
    assert [x.verdict for x in report.functions] == [*["no difference"] * 3, "inconclusive"]


def test_an_op_on_tensors_may_be_hoisted_out_of_a_loop_that_does_not_run():
    loop, extract = "affine.for %i = 0 to %n {\n", "%x = tensor.extract %t[%k] : tensor<2xindex>\n"
    body = f"{loop}{extract}func.call @tick(%x) : (index) -> () }}"
    signature = "%t: tensor<2xindex>, %n: index, %k: index"
    report = compared(body, loop + extract, extract + loop, signature, runs=40)
    assert report.verdict == "no difference"
