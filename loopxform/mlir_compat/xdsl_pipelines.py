"""Reads the pipeline after `-p`. Its errors also recognize MLIR's syntax and pass names."""

import re
from collections.abc import Callable, Mapping

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError

from ..rewriting.options import check_option_name
from .suggestions import unknown_pass

_TYPE_WORDS = {
    "int": "an integer",
    "float": "a number with a point",
    "bool": "true or false",
    "str": "a name",
}


def parse_passes(
    available: Mapping[str, Callable[[], type[ModulePass]]], pipeline: str
) -> list[ModulePass]:
    """Return the passes, or raise `ValueError` for bad syntax, an unknown pass or a bad option."""
    try:
        specs = list(parse_pipeline(pipeline))
    except ArgSpecParseError as error:
        raise ValueError(f"{error}".rstrip() + _advice(pipeline)) from None
    except ValueError:
        # Python converts no more than a few thousand digits.
        raise ValueError("a number in the pipeline has too many digits") from None
    passes: list[ModulePass] = []
    for spec in specs:
        if spec.name not in available:
            raise ValueError(unknown_pass(spec.name, available))
        passes.append(make_pass(available[spec.name](), spec))
    return passes


def make_pass(kind: type[ModulePass], spec: ArgSpec) -> ModulePass:
    """Create a pass as `from_spec` does, but describe a bad option without naming Python types."""
    try:
        return kind.from_spec(spec)
    except ValueError as error:
        message = str(error)
    for name in spec.normalize_parameter_names().parameters:
        check_option_name(kind, spec.name, name)
    if message.startswith("Incompatible types"):
        expected = message.rpartition("expected ")[2]
        words = [word for type, word in _TYPE_WORDS.items() if re.search(rf"\b{type}\b", expected)]
        words += re.findall(r"'([^']*)'", expected) if "Literal" in expected else ()
        message = f"an option has the wrong kind of value; expected {' or '.join(words)}"
    raise ValueError(message if spec.name in message else f"{spec}: {message}")


def _advice(pipeline: str) -> str:
    if re.match(r"\s*[\w.]+\(", pipeline):
        return "\nThis is MLIR's syntax, which loopxform-opt takes as --pass-pipeline."
    if found := re.search(r'([\w-]+)=([^\s"{}]*[./][^\s"{}]*)', pipeline):
        return f'\nA path needs quotes: {found[1]}="{found[2]}".'
    if found := re.search(r"([\w-]+)=[%@#](\w+)", pipeline):
        return f"\nWrite the name without its first character: {found[1]}={found[2]}."
    if re.search(r"=[^\s{}]*,\s*[\w-]+=", pipeline):
        return "\nOptions are separated by spaces, and not by commas."
    if re.search(r"=(\[|[^\s{}]*,\s)", pipeline):
        return "\nWrite a list without brackets or spaces, as in sizes=4,8."
    return ""
