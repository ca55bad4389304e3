"""The programs in `tests/cases`, and what each must print."""

import re

from harness.ir import ROOT

CASES = sorted((ROOT / "tests/cases").glob("*.mlir"))


def expected(case):
    return re.findall(r"// EXPECT: (\S+)", case.read_text())
