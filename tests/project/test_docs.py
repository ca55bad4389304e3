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
from harness.mlir import require
from harness.pages import blocks, prepare

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = [page for page in PAGES if re.search("```(console|python)", page.read_text())]
NEEDS = {"--native": "bin/llc", "mlir-opt-22": "bin/mlir-opt", "libomp.so": "lib/libomp.so"}


def output_of(command, folder, stand_ins):
    path = os.pathsep.join(map(str, [*stand_ins, Path(sys.executable).parent, os.environ["PATH"]]))
    return subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env={**os.environ, "PATH": path, "PYTHONPATH": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout.strip()


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples(page, tmp_path, warm_commands):
    prepare(page, tmp_path)
    # The README starts the real commands, as does a page that installs a plugin for them.
    stand_ins = [] if page.parent == ROOT or blocks(page, "toml") else [warm_commands]
    for block in blocks(page, "console"):
        for session in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            # A command goes on in the next line after a backslash.
            command, expected = re.split(r"(?<!\\)\n", session, maxsplit=1)
            require(*(file for word, file in NEEDS.items() if word in command))
            assert output_of(command, tmp_path, stand_ins) == expected.strip()
    if script := "\n".join(blocks(page, "python")):
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
