"""Generated programs print the same before and after a pipeline."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopxform.passes.remove_dead_successor_inputs import RemoveDeadSuccessorInputsPass

from loopxform.driver import apply_patterns
from nests import nests
from oracle import outputs_agree
from regions import regions
from support import apply, checked, parse, show

DEAD_INPUT_PATTERNS = RemoveDeadSuccessorInputsPass().patterns(None)


@pytest.mark.parametrize(
    "pipeline",
    [
        "normalize-loops",
        "affine-to-scf",
        "remove-dead-successor-inputs",
    ],
)
@given(text=nests)
def test_nests_keep_their_output(pipeline, text):
    outputs_agree(text, checked(parse(text), pipeline))


@pytest.mark.parametrize("pipeline", ["for-to-while{overflow=exact}", "scf-to-cf{overflow=exact}"])
@given(text=nests)
def test_lowered_nests_run_their_true_trip_counts(pipeline, text):
    outputs_agree(text, checked(parse(text), pipeline))


@pytest.mark.parametrize("depth", ["", " depth=2"])
@pytest.mark.parametrize("indices", ["divide", "count"])
@pytest.mark.parametrize("imperfect", ["false", "true"])
@given(text=nests)
def test_every_way_to_coalesce(imperfect, indices, depth, text):
    pipeline = f"coalesce{{imperfect={imperfect} indices={indices}{depth}}}"
    outputs_agree(text, checked(parse(text), pipeline))


@given(text=nests | regions)
def test_all_the_way_to_branches(text):
    module = checked(parse(text), "coalesce,affine-to-scf,for-to-while{overflow=exact},scf-to-cf")
    assert not [op.name for op in module.walk() if op.name.startswith(("affine.", "scf."))]
    outputs_agree(text, module)


@given(
    text=regions,
    patterns=st.permutations(DEAD_INPUT_PATTERNS),
    size=st.sampled_from([4, 4, 4, 3, 2, 1]),
)
def test_dead_input_patterns_in_any_order(text, patterns, size):
    module = parse(text)
    apply_patterns(module, patterns[:size], verify_each=True)
    outputs_agree(text, module)


@pytest.mark.parametrize("pipeline", ["coalesce", "remove-dead-successor-inputs"])
@given(text=nests | regions)
def test_a_second_run_changes_nothing(pipeline, text):
    module = apply(parse(text), pipeline)
    once = show(module)
    assert show(apply(module, pipeline)) == once
