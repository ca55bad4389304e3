"""Runs the examples in the docs.

An `mlir` block that opens with `// NAME.mlir` is a file, as is a `python` block with `# NAME.py`. A `console` block is commands with
their output, and the `python` blocks of a page run in order as one script.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness.ir import ROOT
from harness.pages import blocks, prepare

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [page for page in PAGES if re.search("```(console|python)", page.read_text())]
LLVM = Path("/usr/lib/llvm-22")
NEEDS = {"mlir-opt-22": LLVM / "bin/mlir-opt", "libomp.so": LLVM / "lib/libomp.so"}


def output_of(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env={**os.environ, "PATH": path, "PYTHONPATH": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout.strip()


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    prepare(page, tmp_path)
    for block in blocks(page, "console"):
        for session in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, expected = session.partition("\n")
            if needs := [x for word, x in NEEDS.items() if word in command and not x.exists()]:
                assert not os.environ.get("LOOPXFORM_REQUIRE_MLIR"), needs
                pytest.skip(f"the rest of the page needs {needs[0]}")
            assert output_of(command, tmp_path) == expected.strip()
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
