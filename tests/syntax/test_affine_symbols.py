"""Compares our rule for affine symbols and dimensions with `mlir-opt`'s, on generated functions."""

import re
import subprocess
from bisect import bisect
from itertools import accumulate
from random import Random

import pytest

from generators.affine_symbols import function
from harness.ir import SEARCH, apply, context
from harness.mlir import MLIR_OPT, needs_mlir
from loopxform.syntax import parse_module, print_module
from loopxform.verifier import InvalidIRError, verify

COUNT = max(60, SEARCH)
PIPELINES = [
    "coalesce{imperfect=true}",
    "for-to-while",
    "normalize-loops",
    "remove-dead-successor-inputs",
    "affine-to-scf",
    "scf-to-cf",
]


def mlir_errors(texts):
    """Return the first error of `mlir-opt` for each text, or None. One process reads them all."""
    command = [MLIR_OPT, "--allow-unregistered-dialect", "--split-input-file"]
    done = subprocess.run(command, input="\n// -----\n".join(texts), text=True, capture_output=True)
    found = re.findall(r"^<stdin>:(\d+):\d+: error: (.*)", done.stderr, re.MULTILINE)
    assert bool(found) == bool(done.returncode), done.stderr
    ends = list(accumulate(text.count("\n") + 2 for text in texts))
    errors = {bisect(ends, int(line)): error for line, error in reversed(found)}
    return [errors.get(number) for number in range(len(texts))]


def our_error(module):
    try:
        verify(module)
    except InvalidIRError as error:
        return str(error)
    return None


@needs_mlir
@pytest.mark.parametrize("seed", range(2))
def test_we_agree_with_mlir_before_and_after_each_pass(seed):
    random, ctx = Random(seed), context()
    texts = [function(random) for _ in range(COUNT)]
    errors, outputs = mlir_errors(texts), []
    assert COUNT / 4 < sum(map(bool, errors)) < COUNT * 3 / 4
    for text, error in zip(texts, errors, strict=True):
        assert error is None or re.search("symbol|dimension", error), f"{error}\n{text}"
        module = parse_module(ctx, text)
        assert bool(our_error(module)) == bool(error), f"{error or our_error(module)}\n{text}"
        for pipeline in () if error else PIPELINES:
            outputs.append((pipeline, text, print_module(apply(module.clone(), pipeline))))
    after = mlir_errors([output for _, _, output in outputs])
    for (pipeline, text, output), error in zip(outputs, after, strict=True):
        assert error is None, f"{pipeline}: {error}\n{text}\n{output}"
