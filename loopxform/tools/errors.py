"""Turns whatever goes wrong in a command into a short message."""

import os
import signal
import sys
from collections.abc import Callable
from io import StringIO
from typing import Any

from xdsl.utils.exceptions import (
    ArgSpecParseError,
    DiagnosticException,
    ParseError,
    PassFailedException,
)
from xdsl.utils.lexer import Span

from ..syntax.limits import room_to_recurse
from ..syntax.text import NotTextError

_WIDTH = 160


def _short(text: str, width: int = 400) -> str:
    text = text.strip()
    return text if len(text) <= width else f"{text[:width]} ..."


def at_span(span: Span[Any], message: str) -> str:
    """Return `file:line:column: error: message`, followed by an excerpt of that line."""
    source = span.input
    start = max(source.get_start_of_line(span.start), span.start - _WIDTH // 2)
    line = str(source.content[start : min(source.get_end_of_line(span.start), start + _WIDTH)])
    shown = "".join(c if c.isprintable() else " " for c in line).rstrip()
    excerpt = f"\n{shown}\n{' ' * (span.start - start)}^" if shown else ""
    return f"{span.get_location()}: error: {_short(message)}{excerpt}"


def describe(program: str, error: BaseException) -> str:
    if isinstance(error, ParseError):
        return at_span(error.span, error.msg)
    if isinstance(error, LocatedError | NotTextError):
        return str(error)
    if isinstance(error, PassFailedException) and isinstance(error.__context__, LocatedError):
        # The location in a script is more useful than the name of the pass that ran it.
        return str(error.__context__)
    if isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        message = message or str(error)
    elif isinstance(error, RecursionError):
        message = "the program nests too deeply"
    elif isinstance(error, ValueError | DiagnosticException | ArgSpecParseError):
        message = str(error)
    else:
        message = f"{type(error).__name__}: {error}"
    return f"{program}: error: {_short(message)}"


class LocatedError(DiagnosticException):
    """An error whose message starts with the file, line and column."""


class AlreadyReported(Exception):
    """The command has failed, and has printed why."""


def _flush_output() -> None:
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        # Python would try to flush again on exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise OSError(error.errno, error.strerror, "<stdout>") from None


def run_cleanly(program: str, command: Callable[[], int], failure: int) -> int:
    """Return the exit status of `command`. If it raises, print a message and return `failure`."""
    # If stderr is closed, `print` would send warnings into the output.
    sys.stderr = sys.stderr or StringIO()
    try:
        with room_to_recurse():
            try:
                return command()
            finally:
                _flush_output()
    except BrokenPipeError:
        return 128 + 13
    except AlreadyReported:
        return failure
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (Exception, ArgSpecParseError) as error:
        print(describe(program, error), file=sys.stderr)
        return failure
