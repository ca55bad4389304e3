"""Finds the line of the input that a remark or an error is about, for `--verify-diagnostics`."""

import re
from collections.abc import Iterable

from xdsl.dialects.builtin import FileLineColLoc
from xdsl.ir import Operation

from ..mlir_compat.expectations import Diagnostic
from .errors import describe

# Matches the quoted source line at the end of an error. It must be removed, as it may contain the
# very comment that the message is compared with.
_EXCERPT = re.compile(r"\n.*\n *\^\Z")


def diagnostics_in(
    name: str, remarks: Iterable[tuple[Operation | None, str]], error: Exception | None
) -> list[Diagnostic]:
    found = [Diagnostic("remark", _line_of(op, name), text) for op, text in remarks]
    if error is not None:
        text = _EXCERPT.sub("", describe(name, error))
        start = re.match(rf"{re.escape(name)}(?::(\d+):\d+)?: error: ", text)
        line = int(start[1]) if start and start[1] else None
        found.append(Diagnostic("error", line, text[start.end() if start else 0 :]))
    return found


def _line_of(op: Operation | None, name: str) -> int | None:
    if op and isinstance(at := op.location, FileLineColLoc) and at.filename.data == name:
        return at.line.data
    return None


def show_diagnostic(name: str, diagnostic: Diagnostic) -> str:
    place = f"{name}:{diagnostic.line}" if diagnostic.line else name
    return f"{place}: {diagnostic.kind}: {diagnostic.message}"
