"""Reads a pass pipeline, with errors that a user can act on."""

import re
from collections.abc import Callable, Mapping

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError

from .suggestions import unknown_pass


def parse_passes(
    available: Mapping[str, Callable[[], type[ModulePass]]], pipeline: str
) -> list[ModulePass]:
    """Raises `ValueError` for bad syntax, an unknown pass or a bad option."""
    try:
        specs = list(parse_pipeline(pipeline))
    except ArgSpecParseError as error:
        raise ValueError(f"{error}".rstrip() + _advice(pipeline)) from None
    passes: list[ModulePass] = []
    for spec in specs:
        if spec.name not in available:
            raise ValueError(unknown_pass(spec.name, available))
        try:
            passes.append(available[spec.name]().from_spec(spec))
        except ValueError as error:
            raise ValueError(
                str(error) if spec.name in str(error) else f"{spec}: {error}"
            ) from None
    return passes


def _advice(pipeline: str) -> str:
    if re.match(r"\s*[\w.]+\(", pipeline):
        return "\nThis is MLIR's syntax, which loopxform-opt takes as --pass-pipeline."
    if found := re.search(r'([\w-]+)=([^\s"{}]*[./][^\s"{}]*)', pipeline):
        return f'\nA path needs quotes: {found[1]}="{found[2]}".'
    return ""
