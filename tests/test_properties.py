"""Generated programs print the same before and after a pipeline."""

import pytest
from hypothesis import given

from native import needs_mlir, run, run_exactly
from nests import nests
from support import apply, parse, show


@needs_mlir
@pytest.mark.parametrize("pipeline", ["coalesce", "coalesce{depth=2}"])
@given(text=nests)
def test_nests_keep_their_output(pipeline, text):
    assert run_exactly(show(apply(parse(text), pipeline))) == run_exactly(text)


@needs_mlir
@pytest.mark.parametrize(
    "pipeline", ["for-to-while{overflow=exact}", "coalesce,for-to-while{overflow=exact}"]
)
@given(text=nests)
def test_lowered_nests_run_their_true_trip_counts(pipeline, text):
    assert run(show(apply(parse(text), pipeline))) == run_exactly(text)


@given(text=nests)
def test_a_second_run_changes_nothing(text):
    module = apply(parse(text), "coalesce")
    once = show(module)
    assert show(apply(module, "coalesce")) == once
