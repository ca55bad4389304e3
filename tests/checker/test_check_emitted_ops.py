"""Every op that our passes emit has semantics in the checker.

These tests go by names, so they cover paths that no generated program takes. `harness/oracle.py`
tests the ops themselves, with their types, in every generated program.
"""

import importlib
import re

from xdsl.traits import IsTerminator

from harness.ir import ROOT, context
from loopxform.check.semantics import NAMES

EMITTING = ("ir", "models", "lowering", "rewriting", "transforms")
OP_CLASS = re.compile(r"\b(?:([a-z_]+)\.)?([A-Z]\w*Op)\b")
DIALECTS = "affine|arith|bufferization|cf|gpu|index|linalg|llvm|math|memref|scf|tensor|ub|vector"


def lacks_semantics(name):
    kind = context().get_optional_op(name)
    return name not in NAMES and not kind.has_trait(IsTerminator, value_if_unregistered=False)


def named_ops():
    files = [x for folder in EMITTING for x in (ROOT / "loopxform" / folder).rglob("*.py")]
    for file in [*files, *(ROOT / "passes").glob("*.py")]:
        parts = file.relative_to(ROOT).with_suffix("").parts
        module = importlib.import_module(".".join(["loopxform", *parts[parts[0] != "passes" :]]))
        for owner, name in OP_CLASS.findall(file.read_text()):
            kind = getattr(getattr(module, owner, None) if owner else module, name, None)
            if re.match(rf"({DIALECTS})\.", getattr(kind, "name", "")):
                yield kind.name


def test_each_op_whose_class_a_pass_uses_has_semantics():
    names = set(named_ops())
    assert {"arith.select", "memref.subview", "scf.while"} <= names
    assert not set(filter(lacks_semantics, names))


def test_each_op_that_a_lit_test_expects_a_pass_to_add_has_semantics():
    added = set()
    for file in (ROOT / "tests/filecheck").rglob("*.mlir"):
        text = file.read_text()
        # An op is at the start of a line, or after its results. Other matches are messages.
        expected = re.findall(rf'// [A-Z-]+: +(?:%.*? = )?"?((?:{DIALECTS})\.[\w.]*\w)[ "(]', text)
        program = re.sub("//.*", "", text)
        added |= {name for name in expected if name not in program}
    assert {"arith.select", "scf.while"} <= added
    assert not set(filter(lacks_semantics, added))
