"""The stand-ins of `harness/warm.py` must fail when the real command does."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness.ir import ROOT


@pytest.mark.parametrize(
    ("command", "arguments", "text", "status"),
    [
        ("xdsl-opt", ["-p", "coalesce{remarks=true}", "examples/scale.mlir"], "", 0),
        ("loopxform-opt", ["-"], "scf.for", 1),
        ("loopxform-check", [], "", 2),
        ("filecheck", ["tests/filecheck/coalesce/advice.mlir"], "no match", 1),
    ],
)
def test_a_stand_in_does_what_the_command_does(warm_commands, command, arguments, text, status):
    warm, real = (
        subprocess.run(
            [folder / command, *arguments], cwd=ROOT, input=text, text=True, capture_output=True
        )
        for folder in (warm_commands, Path(sys.executable).parent)
    )
    assert (warm.returncode, warm.stdout, warm.stderr) == (status, real.stdout, real.stderr)
    assert real.returncode == status


def test_an_exception_is_a_failure(warm_commands):
    command = [warm_commands / "xdsl-opt"]
    done = subprocess.run(command, input="scf.for", text=True, capture_output=True)
    assert (done.returncode, "ParseError" in done.stderr) == (1, True)
