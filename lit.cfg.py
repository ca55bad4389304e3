"""lit configuration. `-D filecheck=FileCheck-22` picks another checker."""

import os
import shutil
import sys

import lit.formats

config = globals()["config"]
lit_config = globals()["lit_config"]

config.name = "loopxform"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = [".venv", "benchmarks", "build", "cases", "examples"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.test_source_root, "build", "lit")

# After any `--path` come the tools of the environment that runs lit, activated or not.
folders = [*lit_config.path, os.path.dirname(sys.executable), os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(folders)
config.substitutions.append((r"\bFileCheck\b", lit_config.params.get("filecheck", "filecheck")))

if mlir_opt := shutil.which("mlir-opt-22"):
    config.available_features.add("mlir")
    config.substitutions.append(("%mlir-opt", mlir_opt))
elif os.environ.get("LOOPXFORM_REQUIRE_MLIR"):
    lit_config.fatal("LOOPXFORM_REQUIRE_MLIR is set, but mlir-opt-22 is not on PATH")
