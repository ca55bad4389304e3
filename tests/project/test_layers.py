"""Each folder imports only from lower layers, and transforms use models instead of dialects."""

import ast
import re
from importlib.util import resolve_name

import pytest

from harness.ir import ROOT

LAYERS = [
    "native",
    "ir",
    "models",
    "lowering",
    "analysis",
    "syntax",
    "verifier",
    "rewriting",
    "transforms",
    "driver",
    "mlir_compat",
    "check",
    "tools",
    "passes",
]
ON_MODELS = (
    "../rewriting/cutting ../rewriting/new_band distribute fuse/* hoist interchange jam normalize parallel_to_for peel tile"
    " copies/* multi_buffer pipeline/* privatize skew ../rewriting/skewed_band"
    " ../rewriting/tiled_band ../rewriting/time_tiles unroll unswitch"
)
SOURCES = sorted((ROOT / "loopxform").glob("*/**/*.py"))


def imported_layers(file):
    package = ".".join(file.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text())):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        yield from (name.split(".")[1] for name in names if name.startswith("loopxform."))


def test_imports_go_one_way():
    edges = {
        (str(file.relative_to(ROOT)), file.relative_to(ROOT).parts[1], layer)
        for file in SOURCES
        for layer in imported_layers(file)
    }
    assert {("models", "ir"), ("driver", "rewriting")} <= {edge[1:] for edge in edges}
    assert [edge for edge in edges if LAYERS.index(edge[2]) > LAYERS.index(edge[1])] == []


def test_every_module_belongs_to_a_layer():
    assert [file.name for file in (ROOT / "loopxform").glob("*.py")] == ["__init__.py"]


def test_every_folder_is_packaged():
    packaged = (ROOT / "pyproject.toml").read_text()
    folders = {".".join(file.relative_to(ROOT).parts[:-1]) for file in SOURCES}
    assert [folder for folder in folders if f'"{folder}"' not in packaged] == []


@pytest.mark.parametrize(
    "transform",
    ["coalesce/*.py", "scalar_replace/*.py", "split/*.py", *(f"{x}.py" for x in ON_MODELS.split())],
)
def test_a_transform_does_not_test_for_a_dialect(transform):
    files = list((ROOT / "loopxform/transforms").glob(transform))
    asks = re.compile(r"isinstance\([^)]*\b(scf|affine)\.|[=!]= \"(scf|affine)\.")
    assert files
    assert [file.name for file in files if asks.search(file.read_text())] == []
