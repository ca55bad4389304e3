"""The stand-ins of `harness/warm.py` and `harness/forking.py` fail when the real command does."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness.ir import ROOT
from harness.mlir import needs_mlir
from loopxform import native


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


def outcome(run_tool, tool, flags, text):
    try:
        return run_tool(native.find_file(f"bin/{tool}"), *flags, input=text)
    except native.ToolFailed as failure:
        # A crash prints a backtrace, whose addresses differ from run to run.
        return str(failure).partition("PLEASE submit")[0]


MAIN = "llvm.func @main() {{ {} llvm.return }}"
RUNNER_FLAGS = ["--entry-point-result=void"]


@needs_mlir
def test_a_forked_tool_does_what_the_tool_does(run_forked):
    exits = "llvm.func @exit(i32)" + MAIN.format(
        "%s = llvm.mlir.constant(3 : i32) : i32 llvm.call @exit(%s) : (i32) -> ()"
    )
    for *run, expected in [
        ("mlir-opt", ["--mlir-print-op-generic"], MAIN.format(""), '"llvm.return"'),
        ("mlir-opt", [], "", "module {\n}"),
        ("mlir-opt", [], "scf.for", "exited with 1: <stdin>:1:7: error"),
        ("mlir-runner", RUNNER_FLAGS, exits, "exited with 3"),
        ("mlir-runner", RUNNER_FLAGS, MAIN.format("llvm.intr.trap"), "exited with -"),
    ]:
        assert expected in (forked := outcome(run_forked, *run))
        assert forked == outcome(native.run_tool, *run)


@needs_mlir
def test_a_forked_tool_is_stopped_after_its_timeout(run_forked):
    sleeps = "llvm.func @pause()" + MAIN.format("llvm.call @pause() : () -> ()")
    with pytest.raises(subprocess.TimeoutExpired):
        run_forked(native.find_file("bin/mlir-runner"), *RUNNER_FLAGS, input=sleeps, timeout=0.1)
