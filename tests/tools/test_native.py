"""Compiling and running with MLIR's and LLVM's tools."""

import struct

import pytest

from harness.mlir import needs_mlir, require
from loopxform import native

ADD = """func.func @add(%m: memref<?x3xi32>, %x: i32, %row: index) {
  affine.for %j = 1 to 3 {
    %old = affine.load %m[%row, %j] : memref<?x3xi32>
    %new = arith.addi %old, %x : i32
    affine.store %new, %m[%row, %j] : memref<?x3xi32>
  }
  func.return
}"""


@pytest.fixture(autouse=True)
def _without_forks(monkeypatch):
    """These tests start each tool as a user's program does, not through `harness/forking.py`."""
    for module in (native.libraries, native.programs):
        monkeypatch.setattr(module, "run_tool", native.run_tool)


def test_a_compiled_function_takes_memrefs_and_scalars(tmp_path):
    require("bin/llc")
    add = native.load_function(native.compile_library(ADD, tmp_path / "add.so"), "add")
    memory = bytearray(struct.pack("6i", *range(6)))
    scalars = native.scalar_argument("i32", -10), native.scalar_argument("index", 1)
    add(*native.memref_arguments(memory, (2, 3)), *scalars)
    assert struct.unpack("6i", memory) == (0, 1, 2, 3, -6, -5)


@needs_mlir
def test_a_failure_carries_the_message_of_the_tool():
    with pytest.raises(native.ToolFailed, match=r"mlir-runner exited .*entry point not found"):
        native.run_main(ADD)


def test_a_missing_tool_names_the_packages(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(native.ToolMissing, match=r"cannot find mlir-opt-22.*mlir-22-tools"):
        native.run_main(ADD)
