"""`loop-transform-interpreter`: see `docs/transform-scripts.md`."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from loopxform.driver.passes import CheckedPass
from loopxform.rewriting.options import Options

from .interpreter import ScriptInterpreter
from .invocation import Settings
from .scripts import find_script, read_script, running_once, scripts_set_aside

__all__ = ["LoopTransformInterpreterPass"]


@dataclass(frozen=True, kw_only=True)
class LoopTransformInterpreterPass(Options, CheckedPass):
    """Runs a transform script. The first step that fails raises `PassFailedException`."""

    name = "loop-transform-interpreter"

    entry_point: str = "__transform_main"
    """The named sequence to run."""
    script: str | None = None
    """The file that holds it, if the module does not."""
    noalias: bool = False
    """Take memref arguments not to overlap."""
    remarks: bool = False
    """Print to stderr what each step did."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with running_once(self.script, self.entry_point):
            modules = [op] if self.script is None else [read_script(ctx, self.script), op]
            script = find_script(modules, self.entry_point, self.script or "the input")
            interpreter = ScriptInterpreter(op, script, Settings(ctx, self.noalias, self.remarks))
            with scripts_set_aside(op):
                interpreter.run_script()
