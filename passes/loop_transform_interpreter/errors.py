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
    """The reason why the current op of a script fails. The interpreter adds the op's location."""


class SilenceableStepError(StepError):
    """The op does not apply to a payload op. `results` has the results for the other ones."""

    def __init__(self, reason: str, results: Sequence[Sequence[Operation]] = ()) -> None:
        super().__init__(reason)
        self.results = results


def place_of(op: Operation) -> str:
    """Return `file:line:column`. xDSL's own parser keeps no locations, so an op that it read is
    identified by its name and number.
    """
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
