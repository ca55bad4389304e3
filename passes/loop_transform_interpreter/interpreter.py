"""xDSL's interpreter, with our ops, with consumed handles, and with errors that have a place."""

# pyright: reportPrivateUsage=false

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.transform import NamedSequenceOp, TileOp, YieldOp
from xdsl.interpreter import Interpreter, OpImplResult, PythonValues
from xdsl.interpreters.printf import PrintfFunctions
from xdsl.interpreters.transform import OperationHandle, TransformFunctions
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation

from loopxform.analysis.numbering import OpNamer
from loopxform.driver.reporting import emit_remark
from loopxform.ir.names import counted, op_name

from . import debugging, loops, matching, registered_passes
from .errors import ScriptError, StepError, error_at, place_of
from .handles import Handles
from .steps import Action, Payload, Settings, Step


class ScriptInterpreter(Interpreter):
    """Finds our ops by name, as most have no class. Any other op is left to xDSL."""

    def __init__(self, module: ModuleOp, entry: NamedSequenceOp, settings: Settings) -> None:
        super().__init__(module)
        self.register_implementations(TransformFunctions(settings.ctx, {}))
        self.register_implementations(PrintfFunctions())
        self._entry, self._settings = entry, settings
        self._tags, self._handles = matching.tags_of(entry), Handles(module)
        self._actions = {
            **matching.ACTIONS,
            **loops.ACTIONS,
            **registered_passes.ACTIONS,
            **debugging.ACTIONS,
            "transform.foreach": Action(
                self._foreach, results=None, operands=None, options=["with_zip_shortest"]
            ),
        }

    def run_script(self) -> None:
        for op in self._entry.body.walk():
            if reason := self._why_not_runnable(op):
                raise error_at(op, reason)
        try:
            self._handles.bind(self._entry.body.block.args[0], [self.module])
        except StepError as error:
            raise error_at(self._entry, str(error)) from None
        self.call_op(self._entry, (OperationHandle(self.module),))

    def _why_not_runnable(self, op: Operation) -> str | None:
        if (action := self._actions.get(op_name(op))) is None:
            return None if type(op) in self._impls._impl_dict else "loopxform does not run this op"
        for noun, wanted, values in (
            ("operand", action.operands, op.operands),
            ("result", action.results, op.results),
        ):
            if wanted is not None and len(values) != wanted:
                return f"it needs {counted(wanted, noun)}, but has {len(values)}"
        return _unknown_option(op, action)

    def _run_op(self, op: Operation, inputs: PythonValues) -> OpImplResult:
        try:
            return self._run_on_handles(op)
        except ScriptError:
            raise
        except Exception as error:
            # Also what an option, a pass or one of xDSL's ops raises.
            raise error_at(op, str(error) or type(error).__name__) from error

    def _run_on_handles(self, op: Operation) -> OpImplResult:
        operands = [self._handles.payload(handle) for handle in op.operands]
        action = self._actions.get(op_name(op))
        consumes = action.consumes if action else isinstance(op, TileOp)
        names = list(map(OpNamer(), operands[0])) if consumes and self._settings.remarks else None
        if consumes:
            self._handles.consume(op)
        if action:
            payloads = action.run(Step(op, operands, self.module, self._settings, self._tags))
            done = OpImplResult(_as_values(payloads), None)
        else:
            done = super()._run_op(op, _as_values(operands))
        for result, value in zip(op.results, done.values, strict=True):
            self._handles.bind(result, value.ops)
        if names is not None:
            for name in names or ["no op, as the handle is empty"]:
                emit_remark(op, f"{place_of(op)}: {op_name(op)} ran on {name}")
        return done

    def _foreach(self, step: Step) -> Sequence[Payload]:
        body = step.op.regions[0].first_block if step.op.regions else None
        if body is None or len(body.args) != len(step.operands):
            raise StepError("it needs a body, with an argument for each handle")
        if not isinstance(end := body.last_op, YieldOp) or len(end.operands) != len(
            step.op.results
        ):
            raise StepError("its body must yield a handle for each result")
        if len(set(map(len, step.operands))) > 1 and not step.flag("with_zip_shortest"):
            raise StepError("its handles point to different numbers of ops")
        results: list[list[Operation]] = [[] for _ in step.op.results]
        for ops in zip(*step.operands, strict=False):
            for argument, op in zip(body.args, ops, strict=True):
                self._handles.bind(argument, [op])
            yielded = self.run_ssacfg_region(step.op.regions[0], _as_values([[op] for op in ops]))
            for result, value in zip(results, yielded, strict=True):
                result += value.ops
        return results


def _unknown_option(op: Operation, action: Action) -> str | None:
    """MLIR ignores one, so a typing error would go unseen. A dialect's attribute has a dot."""
    defined = op.get_irdl_definition().properties if isinstance(op, IRDLOperation) else ()
    known = sorted({*action.options, *defined})
    for name in (*op.properties, *op.attributes):
        if name not in (*known, "op_name__") and "." not in name:
            return f"it has no option '{name}'; it takes {', '.join(known) or 'none'}"
    return None


def _as_values(payloads: Sequence[Payload]) -> PythonValues:
    return tuple(OperationHandle(*payload) for payload in payloads)
