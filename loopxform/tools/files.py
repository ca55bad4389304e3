"""Reading and writing the files that the commands name."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ..syntax.parser import TRY_GENERIC, LoopParser
from ..syntax.text import decode
from ..verifier import InvalidIRError, verify_as_written
from .errors import LocatedError, at_span

_DIALECTS_READ_IN_FULL = ("affine.", "arith.", "builtin.", "cf.", "func.", "scf.")


def read_bytes(path: str) -> bytes:
    return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def load(
    ctx: Context,
    content: bytes,
    name: str,
    *,
    line_offset: int = 0,
    check: bool = True,
    implicit_module: bool = True,
) -> ModuleOp:
    """Parse, and run the strict verifier, whose errors then point into the file."""
    parser = LoopParser(ctx, decode(content, name), name, line_offset)
    module = parser.parse_module(implicit_module)
    try:
        if check:
            verify_as_written(module)
    except InvalidIRError as error:
        message = str(error)
        if not error.op.name.startswith(_DIALECTS_READ_IN_FULL):
            message += f"; if this is valid MLIR, {TRY_GENERIC}"
        # A terminator that the text leaves out has no place of its own.
        span = parser.spans.get(error.op) or parser.spans.get(error.op.parent_op() or module)
        if span is None:
            raise LocatedError(f"{name}: error: {message}") from None
        raise LocatedError(at_span(replace(span, line_offset=line_offset), message)) from None
    return module


def write_atomically(path: str, text: str) -> None:
    """Readers of `path` see the old content or the new, never a part."""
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
