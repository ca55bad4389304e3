"""Reading and writing the files that the commands name."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from xdsl.context import Context
from xdsl.dialects.builtin import UNKNOWN_LOC, FileLineColLoc, IntAttr, ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.utils.lexer import Span

from ..syntax.parser import TRY_GENERIC, LoopParser
from ..syntax.text import decode
from ..verifier import InvalidIRError, verify_as_written
from .errors import LocatedError, at_span

_DIALECTS_READ_IN_FULL = ("affine.", "arith.", "builtin.", "cf.", "func.", "scf.")


def read_bytes(path: str) -> bytes:
    if path != "-":
        return Path(path).read_bytes()
    if not sys.stdin:
        raise OSError("standard input is closed")
    try:
        return sys.stdin.buffer.read()
    except OSError as error:
        raise OSError(error.errno, error.strerror, display_name(path)) from None


def standard_output() -> TextIO:
    if not sys.stdout:
        raise OSError("standard output is closed")
    return sys.stdout


def holds(path: str, content: bytes) -> bool:
    return (
        os.path.isfile(path)
        and os.path.getsize(path) == len(content)
        and Path(path).read_bytes() == content
    )


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def load(
    ctx: Context, content: bytes, name: str, *, line_offset: int = 0, check: bool = True
) -> ModuleOp:
    """Parse a file and run the strict verifier, whose errors then point into the file."""
    return load_with_spans(ctx, content, name, line_offset=line_offset, check=check)[0]


def load_with_spans(
    ctx: Context, content: bytes, name: str, *, line_offset: int, check: bool
) -> tuple[ModuleOp, dict[Operation, Span[Any]]]:
    """Do what `load` does, and also return where each op starts. An implicit module has no span."""
    parser = LoopParser(ctx, decode(content, name), name, line_offset)
    module = parser.parse_module()
    try:
        if check:
            verify_as_written(module)
    except InvalidIRError as error:
        message = str(error)
        if not error.op.name.startswith(_DIALECTS_READ_IN_FULL):
            message += f"; if this is valid MLIR, {TRY_GENERIC}"
        # An implicit terminator has no location, so use that of its parent.
        span = parser.spans.get(error.op) or parser.spans.get(error.op.parent_op() or module)
        if span is None:
            raise LocatedError(f"{name}: error: {message}") from None
        raise LocatedError(at_span(replace(span, line_offset=line_offset), message)) from None
    return module, parser.spans


def add_locations(spans: dict[Operation, Span[Any]], line_offset: int) -> None:
    """Give each op without a location its position in the file, as MLIR's parser does."""
    line, counted = line_offset + 1, 0
    for op, span in sorted(spans.items(), key=lambda item: item[1].start):
        line += span.input.content.count("\n", counted, span.start)
        counted = span.start
        # An explicit `loc(unknown)` in the text is a different object, and is kept.
        if op.location is UNKNOWN_LOC:
            column = span.start - span.input.get_start_of_line(span.start) + 1
            op.location = FileLineColLoc(
                StringAttr(span.input.name), IntAttr(line), IntAttr(column)
            )


def write_atomically(path: str, text: str) -> None:
    """Write a file so that readers see either the old content or the new, and never a part."""
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe cannot be replaced.
        Path(path).write_text(text, encoding="utf-8")
        return
    target = Path(path).resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".loopxform-") as folder:
            draft = Path(folder, target.name)
            draft.write_text(text, encoding="utf-8")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
