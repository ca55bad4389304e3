"""What was released keeps working. The files in `released/` are never edited, only added to."""

import inspect
import subprocess
import sys
from importlib import import_module

import pytest

from harness.ir import ROOT
from harness.pages import prepare

FOLDER = ROOT / "tests/released"


def spelling(parameter):
    """`*` marks a keyword-only parameter."""
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    star = "*" if parameter.kind == parameter.KEYWORD_ONLY else ""
    return f"{star}{parameter.name}{default}".replace(" ", "_")


@pytest.mark.parametrize("line", (FOLDER / "signatures.txt").read_text().splitlines())
def test_a_name_is_where_it_was_and_takes_what_it_took(line):
    path, *released = line.split()
    module, _, name = path.rpartition(".")
    assert name in import_module(module).__all__
    now = list(
        map(spelling, inspect.signature(getattr(import_module(module), name)).parameters.values())
    )
    positional = [parameter for parameter in released if not parameter.startswith("*")]
    assert now[: len(positional)] == positional
    assert set(released) <= set(now)
    assert all("=" in parameter for parameter in set(now) - set(released))


@pytest.mark.parametrize("program", sorted(FOLDER.glob("*.py.txt")), ids=lambda file: file.name)
def test_a_released_program_runs_unchanged(program, tmp_path):
    prepare(ROOT / "docs/loopxform-check.md", tmp_path)
    command = [sys.executable, "-c", program.read_text(), "examples/transpose.mlir"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
