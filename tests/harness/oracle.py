"""Decides whether a transformed program still does what its text did."""

from harness.ir import SEARCH
from harness.mlir import MLIR_OPT, run_exactly, run_module_exactly
from loopxform.check import check
from loopxform.syntax import print_module


def outputs_agree(text, module):
    if not MLIR_OPT:
        # `@main` supplies the arguments that the generator chose for each loop.
        *kernels, main = check(
            text, module, runs=2, fuel=20_000, overflow="exact", alias="may"
        ).functions
        assert (main.compared > 0, main.difference) == (True, None), f"{main}\n{text}"
        assert not any(kernel.difference for kernel in kernels), text
        return
    # Parsing is slow, so only a longer search also has our own parser read the output back.
    after = run_exactly(print_module(module)) if SEARCH else run_module_exactly(module.clone())
    assert after == run_exactly(text)
