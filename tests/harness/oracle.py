"""Decides whether a transformed program still does what its text did."""

import pytest
from xdsl.traits import IsTerminator

from harness.ir import SEARCH
from harness.mlir import MLIR_OPT, run_exactly, run_module_exactly
from loopxform.check import check
from loopxform.check.semantics import is_opaque
from loopxform.ir.names import op_name
from loopxform.syntax import print_module


def assert_the_checker_knows_the_new_ops(text, module):
    added = (op for op in module.walk() if op_name(op) not in text and op.parent is not None)
    unknown = {op_name(op) for op in added if is_opaque(op) and not op.has_trait(IsTerminator)}
    assert not unknown, f"loopxform-check has no semantics for {unknown}"


def outputs_agree(text, module):
    assert_the_checker_knows_the_new_ops(text, module)
    if not MLIR_OPT:
        # `@main` supplies the arguments that the generator chose for each loop.
        *kernels, main = check(
            text, module, runs=2, fuel=20_000, overflow="exact", alias="may"
        ).functions
        assert not any(each.difference for each in (*kernels, main)), text
        if not main.compared and "larger --fuel" in (main.inconclusive or ""):
            pytest.skip("this program runs too long for the interpreter, so it needs MLIR")
        assert main.compared, f"{main}\n{text}"
        return
    # Parsing is slow, so only a longer search also has our own parser read the output back.
    after = run_exactly(print_module(module)) if SEARCH else run_module_exactly(module.clone())
    assert after == run_exactly(text)
