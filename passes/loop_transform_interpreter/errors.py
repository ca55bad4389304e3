"""Errors that point at an op of a script."""

from collections.abc import Sequence

from xdsl.dialects.builtin import FileLineColLoc
from xdsl.ir import Operation
from xdsl.utils.exceptions import PassFailedException

from loopxform.ir.names import op_name
from loopxform.rewriting.naming import OpNamer
from loopxform.syntax.transform import SCRIPT_SPANS
from loopxform.tools.errors import LocatedError, at_span


class ScriptError(LocatedError, PassFailedException):
    pass


class SilenceableError(ScriptError):
    """The IR is still valid, so a sequence with `failures(suppress)` goes on after this error."""


class StepError(Exception):
    """Why the running op of a script fails. The interpreter adds its place."""


class SilenceableStepError(StepError):
    """The op does not apply to its payload. `results` holds what it made of the other ops."""

    def __init__(self, reason: str, results: Sequence[Sequence[Operation]] = ()) -> None:
        super().__init__(reason)
        self.results = results


def place_of(op: Operation) -> str:
    """`file:line:column`. xDSL's own parser keeps no places, so there the op is counted."""
    if (span := SCRIPT_SPANS.get(op)) is not None:
        return str(span.get_location())
    if isinstance(at := op.location, FileLineColLoc):
        return f"{at.filename.data}:{at.line.data}:{at.column.data}"
    return OpNamer()(op)


def error_at(op: Operation, reason: str, kind: type[ScriptError] = ScriptError) -> ScriptError:
    message = f"{op_name(op)}: {reason}"
    if (span := SCRIPT_SPANS.get(op)) is not None:
        return kind(at_span(span, message))
    return kind(f"{place_of(op)}: error: {message}")
