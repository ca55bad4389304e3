"""Runs lit on `tests/filecheck`, with commands that start quickly."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.ir import ROOT

FILES = sorted((ROOT / "tests/filecheck").rglob("*.mlir"))
# Several runs, which pytest can spread over its workers. One per file would start lit too often.
SHARDS = 4


@pytest.mark.parametrize("shard", range(SHARDS))
def test_lit(shard, warm_commands):
    lit = [Path(sys.executable).parent / "lit", "-j1", "-v", f"--path={warm_commands}"]
    checker = f"-Dfilecheck={os.environ.get('FILECHECK', 'filecheck')}"
    done = subprocess.run([*lit, checker, *FILES[shard::SHARDS]], stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    assert done.returncode == 0
    if unsupported := [line for line in done.stdout.splitlines() if line.startswith("UNSUPPORTED")]:
        pytest.skip(f"the other files passed, but these need MLIR: {unsupported}")
