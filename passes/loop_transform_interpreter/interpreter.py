"""xDSL's interpreter, extended with our ops, handle invalidation, and locations in errors."""

# pyright: reportPrivateUsage=false

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.transform import TileOp
from xdsl.interpreter import Interpreter
from xdsl.interpreters.printf import PrintfFunctions
from xdsl.interpreters.transform import OperationHandle, TransformFunctions
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation

from loopxform.driver.reporting import emit_remark
from loopxform.ir.names import counted, op_name
from loopxform.rewriting.naming import OpNamer

from . import buffers, debugging, loops, matching, registered_passes
from .cleanups import Cleanups
from .control import ControlFlow
from .errors import (
    ScriptError,
    SilenceableError,
    SilenceableStepError,
    StepError,
    error_at,
    place_of,
)
from .handles import Handles, is_parameter
from .invocation import Action, Invocation, Payload, Settings
from .scripts import Script


class ScriptInterpreter(Interpreter):
    """Finds our ops by name, as most have no class. Any other op is run by xDSL."""

    def __init__(self, module: ModuleOp, script: Script, settings: Settings) -> None:
        super().__init__(module)
        self.register_implementations(TransformFunctions(settings.ctx, {}))
        self.register_implementations(PrintfFunctions())
        self._script, self._settings = script, settings
        self._tags, self._handles = matching.tags_of(script.ops()), Handles(module)
        self._control = ControlFlow(script, self._handles, self._run_step, settings.remarks)
        self._actions = {
            **matching.ACTIONS,
            **loops.ACTIONS,
            **buffers.ACTIONS,
            **registered_passes.ACTIONS,
            **debugging.ACTIONS,
            **self._control.actions(),
            **Cleanups(self._handles).actions(),
        }

    def run_script(self) -> None:
        for op in self._script.ops():
            if reason := self._script_error(op):
                raise error_at(op, reason)
        try:
            self._control.run_block(self._script.entry.body.block, [[self.module]])
        except StepError as error:
            raise error_at(self._script.entry, str(error)) from None

    def _script_error(self, op: Operation) -> str | None:
        if (action := self._actions.get(op_name(op))) is None:
            return None if type(op) in self._impls._impl_dict else "loopxform does not run this op"
        for noun, wanted, values in (
            ("operand", action.operands, op.operands),
            ("result", action.results, op.results),
        ):
            if wanted is not None and len(values) != wanted:
                return f"it needs {counted(wanted, noun)}, but has {len(values)}"
        if any(map(is_parameter, op.operands[: action.parameters_from])):
            return "it needs a handle to ops, but got a parameter"
        return _unknown_option(op, action)

    def _run_step(self, op: Operation) -> None:
        try:
            try:
                self._run_on_handles(op)
            except SilenceableStepError as error:
                self._bind_results(op, error.results)
                raise error_at(op, str(error), SilenceableError) from None
            except SilenceableError:
                self._bind_results(op, ())
                raise
        except ScriptError:
            raise
        except Exception as error:
            # This covers the exceptions of options, of passes, and of xDSL's own ops.
            raise error_at(op, str(error) or type(error).__name__) from error

    def _bind_results(self, op: Operation, payloads: Sequence[Payload]) -> None:
        """Bind the results of `op`. Without `payloads`, as after a failure, they are all empty."""
        for result, payload in zip(op.results, payloads or [()] * len(op.results), strict=True):
            self._handles.bind(result, payload)

    def _run_on_handles(self, op: Operation) -> None:
        operands = [self._handles.payload(handle) for handle in op.operands]
        action = self._actions.get(op_name(op))
        consumes = action.consumes if action else isinstance(op, TileOp)
        names = list(map(OpNamer(), operands[0])) if consumes and self._settings.remarks else None
        if consumes:
            self._handles.consume(op)
        if action:
            payloads = action.run(Invocation(op, operands, self.module, self._settings, self._tags))
        else:
            done = self._run_op(op, tuple(OperationHandle(*payload) for payload in operands))
            payloads = [value.ops for value in done.values]
        self._bind_results(op, payloads)
        if names is not None:
            for name in names or ["no op, as the handle is empty"]:
                emit_remark(op, f"{place_of(op)}: {op_name(op)} ran on {name}")


def _unknown_option(op: Operation, action: Action) -> str | None:
    """Return an error for an attribute that the op does not take.

    MLIR ignores one, so a typo would go unnoticed. A name with a dot belongs to a dialect, and is
    allowed.
    """
    defined = op.get_irdl_definition().properties if isinstance(op, IRDLOperation) else ()
    known = sorted({*action.options, *defined})
    for name in (*op.properties, *op.attributes):
        if name not in (*known, "op_name__") and "." not in name:
            return f"it has no option '{name}'; it takes {', '.join(known) or 'none'}"
    return None
