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
    """Runs a script of the transform dialect on the module.

    The script is a `transform.named_sequence` that takes a handle to the module. It is in the
    module itself or in another file. For example, this step unrolls each loop of a handle:

        transform.loop.unroll %loops {factor = 2} : !transform.any_op

        scf.for %i = 0 to 8 { f(%i) }    ->    scf.for %i = 0 to 8 step 2 { f(%i); f(%i + 1) }

    Args:
        entry_point: The name of the sequence to run.
        script: The file that contains the script, if the module does not.
        noalias: Assume that different memref arguments do not overlap.
        remarks: Print to stderr what each step did.

    Raises:
        PassFailedException: The script cannot be found or read, or a step fails. The message gives
            the location of the step. The changes of earlier steps remain.
    """

    name = "loop-transform-interpreter"

    entry_point: str = "__transform_main"
    """The named sequence to run."""
    script: str | None = None
    """The file that contains the script, if the module does not."""
    noalias: bool = False
    """Assume that different memref arguments do not overlap."""
    remarks: bool = False
    """Print to stderr what each step did."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with running_once(self.script, self.entry_point):
            modules = [op] if self.script is None else [read_script(ctx, self.script), op]
            script = find_script(modules, self.entry_point, self.script or "the input")
            interpreter = ScriptInterpreter(op, script, Settings(ctx, self.noalias, self.remarks))
            with scripts_set_aside(op):
                interpreter.run_script()
