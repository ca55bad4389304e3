"""The ops of a script that run other ops: `sequence`, `include` and `foreach`."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr
from xdsl.dialects.transform import FailurePropagationModeAttr, NamedSequenceOp, YieldOp
from xdsl.ir import Block, Operation

from loopxform.syntax.transform import FAILURE_MODES

from .errors import SilenceableError, SilenceableStepError, StepError, error_at
from .handles import Handles
from .invocation import Action, Invocation, Payload
from .scripts import Script

_MODE = "failure_propagation_mode"


@dataclass(frozen=True)
class ControlFlow:
    script: Script
    handles: Handles
    run_op: Callable[[Operation], object]
    remarks: bool

    def actions(self) -> dict[str, Action]:
        return {
            f"transform.{name}": Action(
                run, results=None, operands=None, options=options, parameters_from=0
            )
            for name, run, options in (
                ("sequence", self._sequence, [_MODE, "operandSegmentSizes"]),
                ("include", self._include, [_MODE, "target"]),
                ("foreach", self._foreach, ["with_zip_shortest"]),
            )
        }

    def run_block(
        self, block: Block, arguments: Sequence[Payload], suppresses: bool = False
    ) -> Sequence[Payload]:
        """Run the ops of `block`, and return what it yields."""
        for argument, payload in zip(block.args, arguments, strict=True):
            self.handles.bind(argument, payload)
        for op in block.ops:
            if isinstance(op, YieldOp):
                try:
                    return list(map(self.handles.payload, op.operands))
                except StepError as error:
                    raise error_at(op, str(error)) from None
            try:
                self.run_op(op)
            except SilenceableError as error:
                if not suppresses:
                    raise
                if self.remarks:
                    text = str(error).splitlines()[0].replace(": error: ", ": suppressed: ", 1)
                    print(f"remark: {text}", file=sys.stderr)
        return []

    def _sequence(self, step: Invocation) -> Sequence[Payload]:
        arguments = step.operands or [[step.root]]
        body = _checked_body(step, step.op, len(arguments))
        return self.run_block(body, arguments, _suppresses(step))

    def _include(self, step: Invocation) -> Sequence[Payload]:
        callee = self.script.callees[step.op]
        body = _checked_body(step, callee, len(step.operands))
        marked = zip(step.op.operands, _argument_attributes(callee), strict=False)
        consumed = [handle for handle, marks in marked if "transform.consumed" in marks.data]
        self.handles.end(consumed, step.op)
        return self.run_block(body, step.operands, _suppresses(step))

    def _foreach(self, step: Invocation) -> Sequence[Payload]:
        body = _checked_body(step, step.op, len(step.operands))
        if len(set(map(len, step.operands))) > 1 and not step.flag("with_zip_shortest"):
            raise SilenceableStepError("its handles point to different numbers of ops")
        results: list[list[Operation]] = [[] for _ in step.op.results]
        for ops in zip(*step.operands, strict=False):
            yielded = self.run_block(body, [[op] for op in ops])
            for result, payload in zip(results, yielded, strict=True):
                result += payload
        return results


def _checked_body(step: Invocation, holder: Operation, arguments: int) -> Block:
    body = holder.regions[0].first_block if holder.regions else None
    if body is None or len(body.args) != arguments:
        raise StepError("it needs a body, with an argument for each handle")
    if not isinstance(end := body.last_op, YieldOp) or len(end.operands) != len(step.op.results):
        raise StepError("its body must yield a handle for each result")
    return body


def _argument_attributes(sequence: NamedSequenceOp) -> Sequence[DictionaryAttr]:
    return () if sequence.arg_attrs is None else sequence.arg_attrs.data


def _suppresses(step: Invocation) -> bool:
    """Return whether failures are suppressed.

    MLIR writes the mode as an integer, while xDSL may also use an enum attribute.
    """
    if isinstance(mode := step.op.get_attr_or_prop(_MODE), FailurePropagationModeAttr):
        return mode.data == "suppress"
    number = step.required(_MODE, IntegerAttr, "an integer").value.data
    if number not in FAILURE_MODES.values():
        raise StepError(f"'{_MODE}' must be 1 to propagate failures, or 2 to suppress them")
    return number == FAILURE_MODES["suppress"]
