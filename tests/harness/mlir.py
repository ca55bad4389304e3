"""Runs programs with MLIR's own tools: an oracle that shares no code with loopxform."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, IntegerType, i64
from xdsl.rewriter import InsertPoint, Rewriter

from harness.ir import read
from loopxform.syntax import print_module

MLIR_OPT = shutil.which("mlir-opt-22")
assert MLIR_OPT or not os.environ.get("LOOPXFORM_REQUIRE_MLIR"), "mlir-opt-22 is not on PATH"
needs_mlir = pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt-22 (mlir-22-tools)")

LOWERING = [
    # First, as the next pass folds, and MLIR 22 folds `%i mod 2` to 1 in a loop from -3 by 7.
    "--lower-affine",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--arith-expand",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def _pipe(command, text):
    done = subprocess.run(command, input=text, text=True, capture_output=True, timeout=60)
    assert done.returncode == 0, (
        f"{command[0]} exited with {done.returncode}: {done.stderr}\n{text}"
    )
    return done.stdout


def mlir_opt(text, *flags):
    return _pipe([MLIR_OPT, "--allow-unregistered-dialect", *flags], text)


def run(text):
    """The words that `@main` prints, once `mlir-opt` has verified and lowered the program."""
    llvm = Path(MLIR_OPT).resolve().parents[1]
    library = next((llvm / "lib").glob("libmlir_c_runner_utils.so*"))
    runner = [llvm / "bin/mlir-runner", "--entry-point-result=void", f"--shared-libs={library}"]
    return _pipe(runner, mlir_opt(text, *LOWERING)).split()


def run_exactly(text):
    """`run`, with each `scf.for` counting in 128 bits, where no increment can wrap."""
    module = read(text)
    for loop in [op for op in module.walk() if isinstance(op, scf.ForOp)]:
        _widen(loop)
    return run(print_module(module))


def _widen(loop):
    narrow, wide = loop.lb.type, IntegerType(128)
    extend = arith.ExtUIOp if "unsignedCmp" in loop.attributes else arith.ExtSIOp
    for position, bound in enumerate(loop.operands[:3]):
        casts = [arith.IndexCastOp(bound, i64)] if narrow == IndexType() else []
        casts.append(extend(casts[0] if casts else bound, wide))
        Rewriter.insert_op(casts, InsertPoint.before(loop))
        loop.operands[position] = casts[-1].result
    body = loop.body.block
    old = body.args[0]
    truncate = arith.IndexCastOp if narrow == IndexType() else arith.TruncIOp
    index = truncate(body.insert_arg(wide, 0), narrow)
    Rewriter.insert_op(index, InsertPoint.at_start(body))
    old.replace_all_uses_with(index.result)
    body.erase_arg(old)
