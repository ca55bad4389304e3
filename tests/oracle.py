"""Decides whether a transformed program still does what its text did."""

import pytest

from native import MLIR_OPT, run_exactly
from support import show


def outputs_agree(text, module):
    if not MLIR_OPT:
        pytest.skip("needs mlir-opt-22 (mlir-22-tools)")
    assert run_exactly(show(module)) == run_exactly(text)
