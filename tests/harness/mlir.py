"""Runs programs with MLIR's own tools: an oracle that shares no code with loopxform."""

import os
import shutil
from functools import cache

import pytest
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, IntegerType, i64
from xdsl.rewriter import InsertPoint, Rewriter

from harness.ir import read
from loopxform import native
from loopxform.syntax import print_module

MLIR_OPT = shutil.which("mlir-opt-22")
assert MLIR_OPT or not os.environ.get("LOOPXFORM_REQUIRE_MLIR"), "mlir-opt-22 is not on PATH"
needs_mlir = pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt-22 (mlir-22-tools)")


def require(*files):
    """Skips the test if LLVM's installation lacks a file. In CI, that is a failure."""
    try:
        for file in files:
            native.find_file(file)
    except native.ToolMissing as missing:
        if os.environ.get("LOOPXFORM_REQUIRE_MLIR"):
            raise
        pytest.skip(str(missing))


def _showing_the_input(tool, text, *flags):
    try:
        return tool(text, *flags, timeout=60)
    except native.ToolFailed as failure:
        failure.add_note(text)
        raise


@cache
def mlir_opt(text, *flags):
    return _showing_the_input(native.mlir_opt, text, *flags)


@cache
def _words(text):
    return _showing_the_input(native.run_main, text)


def run(text):
    """Return the words that `@main` prints. A program that has run already is not run again."""
    return list(_words(text))


def run_exactly(text):
    """Do what `run` does, with each `scf.for` counting in 128 bits, so that no increment wraps."""
    return run_module_exactly(read(text)) if "scf.for" in text else run(text)


def run_module_exactly(module):
    """Do what `run_exactly` does, to a module that this may change."""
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
