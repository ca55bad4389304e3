"""One small program per kind of fault seen in other implementations, with its right output."""

import re

import pytest

from native import needs_mlir, run
from support import ROOT, transform

CASES = sorted((ROOT / "tests/cases").glob("*.mlir"))
PIPELINES = [
    "coalesce",
    "for-to-while",
    "coalesce,for-to-while",
    "remove-dead-successor-inputs",
    "affine-to-scf",
    "coalesce{imperfect=true}",
    "coalesce{indices=count}",
    "coalesce{imperfect=true indices=count}",
    "normalize-loops",
    "scf-to-cf",
    "coalesce,affine-to-scf,for-to-while,scf-to-cf",
]


def expected(case):
    return re.findall(r"// EXPECT: (\S+)", case.read_text())


@needs_mlir
@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case, pipeline):
    text = case.read_text()
    if "// WRAPS" in text:
        # MLIR's own lowering would never end.
        pipeline += ",for-to-while"
    assert run(transform(text, pipeline)) == expected(case)
