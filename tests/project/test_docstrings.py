"""Each public name of `docs/api.md` has a docstring that serves in `help()`."""

import inspect
import re
from dataclasses import fields
from importlib import import_module

import pytest
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from harness.ir import ROOT

MODULES = re.findall(r"^\| `(loopxform[\w.]+)` \|", (ROOT / "docs/api.md").read_text(), re.M)
PUBLIC = {
    name: getattr(module, name) for module in map(import_module, MODULES) for name in module.__all__
}
FUNCTIONS = [name for name, x in PUBLIC.items() if inspect.isfunction(x)]
CLASSES = [name for name, x in PUBLIC.items() if inspect.isclass(x)]
WITH_OPTIONS = [name for name in CLASSES if issubclass(PUBLIC[name], ModulePass | RewritePattern)]


def own_docstring(name):
    """Return the docstring, unless it is inherited or is the signature that a dataclass makes."""
    text = inspect.cleandoc(PUBLIC[name].__doc__ or "")
    return "" if text.startswith(f"{name}(") else text


def documented_arguments(name):
    section = re.search(r"^Args:\n((?:    .*\n?)*)", own_docstring(name), re.M)
    return set(re.findall(r"^    \**(\w+): \S", section[1], re.M)) if section else set()


def test_the_page_yields_each_kind_of_public_name():
    assert {"coalesce", "check", "dependences", "loop_of"} <= set(FUNCTIONS)
    assert {"CoalescePass", "CoalesceLoops", "TransformPass"} <= set(WITH_OPTIONS)


@pytest.mark.parametrize("name", FUNCTIONS + CLASSES)
def test_a_public_name_has_a_docstring_of_its_own(name):
    assert own_docstring(name)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_arguments_and_its_result(name):
    signature = inspect.signature(PUBLIC[name])
    assert documented_arguments(name) == set(signature.parameters)
    if signature.return_annotation not in (None, "None"):
        assert re.search(r"^Returns:\n    \S", own_docstring(name), re.M)


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_a_pass_or_pattern_documents_its_options(name):
    assert documented_arguments(name) == {field.name for field in fields(PUBLIC[name])}
