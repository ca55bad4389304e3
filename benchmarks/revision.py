"""Runs optimize-loops as it was at an earlier commit, so that both are timed in one run."""

import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
_SCRIPT = """
import sys, time
from loopxform.check import full_context
from loopxform.passes.optimize_loops import OptimizeLoopsPass
from loopxform.syntax import parse_module, print_module

context = full_context()
module = parse_module(context, sys.stdin.read())
start = time.process_time()
OptimizeLoopsPass(noalias=True).apply(context, module)
print(time.process_time() - start)
print(print_module(module))
"""


class Revision:
    def __init__(self, commit: str, folder: Path) -> None:
        self._folder = folder
        command = ["git", "archive", "--end-of-options", commit, "loopxform", "passes"]
        archive = subprocess.check_output(command, cwd=_ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        (folder / "passes").rename(folder / "loopxform/passes")

    def optimize(self, text: str) -> tuple[str, float]:
        """Return the output of `optimize-loops{noalias=true}`, and the seconds that it took."""
        command = [sys.executable, "-c", _SCRIPT]
        output = subprocess.check_output(command, input=text, text=True, cwd=self._folder)
        seconds, _, program = output.partition("\n")
        return program, float(seconds)
