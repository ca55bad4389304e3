"""What was released keeps working. The files in `released/` are never edited, only added to.

Those at its top are of commit d4458f1, and each later release has a folder. They were recorded by
running the release: its signatures, the code blocks of its docs, and what it accepted as a pass or
as a command line.
"""

import inspect
import shlex
import subprocess
import sys
from importlib import import_module
from operator import attrgetter

import pytest
from xdsl.passes import PassPipeline

from harness.ir import MULTIVERSE, ROOT
from harness.pages import blocks, prepare
from loopxform.tools import check, opt

FOLDER = ROOT / "tests/released"
SCRIPT = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) { transform.yield }
}"""


def lines(name):
    return [line for file in sorted(FOLDER.rglob(name)) for line in file.read_text().splitlines()]


def each_file(pattern):
    files = sorted(FOLDER.rglob(pattern))
    return pytest.mark.parametrize("file", files, ids=lambda file: str(file.relative_to(FOLDER)))


def spelling(parameter):
    """`*` marks a keyword-only parameter."""
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    default = "=..." if inspect.isfunction(parameter.default) else default
    star = "*" if parameter.kind == parameter.KEYWORD_ONLY else ""
    return f"{star}{parameter.name}{default}".replace(" ", "_")


def parameters(named):
    try:
        return inspect.signature(named).parameters.values()
    except (TypeError, ValueError):
        # It is a property, a constant or an exception with Python's own constructor.
        return []


# `targets_in` took a `Run`, which no public name could make, so no program can have called it.
SIGNATURES = [line for line in lines("signatures.txt") if ".targets_in " not in line]


@pytest.mark.parametrize("line", SIGNATURES, ids=lambda line: line.split()[0])
def test_a_released_name_keeps_its_module_and_parameters(line):
    path, *released = line.split()
    module, _, name = path.rpartition(":" if ":" in path else ".")
    assert name.partition(".")[0] in import_module(module).__all__
    now = {spelling(x): x for x in parameters(attrgetter(name)(import_module(module)))}
    positional = [parameter for parameter in released if not parameter.startswith("*")]
    assert list(now)[: len(positional)] == positional
    assert set(released) <= set(now)
    added = [now[each] for each in set(now) - set(released) if "=" not in each]
    assert [x for x in added if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)] == []


def run_python(script, folder, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@each_file("*.py.txt")
def test_a_released_program_runs_unchanged(file, tmp_path):
    prepare(FOLDER / "96688da/loopxform-check.md.txt", tmp_path)
    input = "gemm" if file.name == "schedule.py.txt" else "transpose"
    run_python(file.read_text(), tmp_path, f"examples/{input}.mlir")


@each_file("*.md.txt")
def test_the_examples_of_a_released_page_run_unchanged(file, tmp_path):
    prepare(file, tmp_path)
    assert blocks(file, "python")
    run_python("\n".join(blocks(file, "python")), tmp_path)


def test_every_released_pass_and_option_is_accepted():
    specs = lines("passes.txt")
    assert (
        len(PassPipeline.parse_spec(MULTIVERSE.all_passes, ",".join(specs)).passes)
        == len(specs)
        > 0
    )


@pytest.mark.parametrize("line", lines("commands.txt"))
def test_a_released_flag_is_accepted(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.mlir").write_text("module { func.func @f() { func.return } }")
    (tmp_path / "script.mlir").write_text(SCRIPT)
    command, *arguments = shlex.split(line)
    try:
        status = {"loopxform-opt": opt, "loopxform-check": check}[command].main(arguments)
    except SystemExit as exit:
        status = exit.code
    # `--shrink` succeeds only on an input that makes a pass fail. An unknown flag gives 2.
    assert status == (1 if "--shrink" in arguments else 0)
