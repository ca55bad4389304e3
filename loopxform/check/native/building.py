"""Compiles some functions of a module to an executable that makes one run of any of them."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, TensorType
from xdsl.ir import Attribute, Region
from xdsl.utils.exceptions import ParseError
from xdsl.utils.hints import isa

from ... import native
from ...ir.names import op_name
from ...syntax import parse_module, print_module
from ..running.state import Global
from ..running.values import Unsupported
from .checks import Checks, Site
from .extraction import Effect, Extraction
from .stubs import Stubs

_BUFFERIZE = (
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map",
    "--convert-bufferization-to-memref",
)
_TO_LOOPS = (
    *("--convert-linalg-to-loops", "--lower-affine", "--scf-forall-to-for", "--expand-realloc"),
    *("--lower-vector-mask", "--lower-vector-multi-reduction", "--convert-vector-to-scf"),
    *("--lower-affine", "--mlir-print-op-generic"),
)
_BEFORE_LLVM = (
    *("--convert-complex-to-standard", "--convert-math-to-funcs", "--convert-math-to-llvm"),
    "--convert-math-to-libm",
    # `runtime.c` defines these functions, which put canaries around an allocation.
    "--finalize-memref-to-llvm=use-generic-functions",
)
_SECONDS_PER_TOOL = 600


@cache
def _runtime() -> bytes:
    with TemporaryDirectory() as folder:
        source, file = Path(__file__).with_name("runtime.c"), Path(folder, "runtime.o")
        native.run_cc("-O1", "-c", "-fPIE", str(source), "-o", str(file))
        return file.read_bytes()


def _allow_halos(lowered: str) -> str:
    """Remove the flags with which MLIR makes the address for a negative subscript poison."""
    lowered = re.sub(r"(?m)^( *%\S+ = llvm\.getelementptr) inbounds\|nuw", r"\1", lowered)
    return re.sub(r"(?m)^( *%\S+ = llvm\.(?:add|mul) .* overflow<nsw), nuw>", r"\1>", lowered)


class Executable:
    def __init__(
        self,
        ctx: Context,
        entries: Sequence[Region],
        globals: Mapping[str, Global],
        file: Path,
        is_original: bool,
    ) -> None:
        """Compile to `file`, or raise `Unsupported` with the reason why that is impossible."""
        extraction, runtime = Extraction(entries), file.with_suffix(".o")
        self.file, self.entries, self.marks = file, extraction.entries, extraction.marks
        self.stubs = Stubs(globals)
        self.effects: dict[int, tuple[Effect, FunctionType]] = {}
        # A pass may speculate a subview or an op on tensors, and so run it out of bounds.
        self._unchecked: tuple[str, ...] = () if is_original else ("memref.subview",)
        if not is_original and any(
            isa(x, TensorType) for op in extraction.module.walk() for x in op.operand_types
        ):
            self._unchecked += ("memref.load",)
        runtime.write_bytes(_runtime())
        try:
            text = self._instrumented(extraction, _as_loops(ctx, extraction.module))
            lowered = native.lower_to_llvm(text, *_BEFORE_LLVM, timeout=_SECONDS_PER_TOOL)
            code = native.to_assembly(_allow_halos(lowered), "-O2", timeout=_SECONDS_PER_TOOL)
            linked = (str(runtime), "-x", "assembler", "-", "-lm")
            native.run_cc("-pie", *linked, "-o", str(file), input=code)
        except (native.ToolFailed, subprocess.TimeoutExpired, ParseError) as failure:
            raise Unsupported(f"MLIR cannot compile it: {_gist(failure)}") from None

    def site(self, number: int) -> Site:
        return self._sites[number]

    def results(self, entry: int) -> Sequence[Attribute]:
        """Return the result types of a function after bufferization."""
        return self._results[entry]

    def _instrumented(self, extraction: Extraction, module: ModuleOp) -> str:
        functions = {x.sym_name.data: x for x in module.ops if isinstance(x, func.FuncOp)}
        for name, function in functions.items():
            if function.body.blocks:
                continue
            function.detach()
            if effect := extraction.effects.get(name):
                self.effects[effect.key] = effect, function.function_type
                self.stubs.define_effect(name, effect, function.function_type)
            elif name in extraction.globals:
                self.stubs.define_global(name, extraction.globals[name])
            elif name in extraction.fences:
                self.stubs.define_fence(name, function.function_type.inputs.data[0])
        self.stubs.define_main([(name, functions[name].function_type) for name in self.entries])
        self._results = [functions[name].function_type.outputs.data for name in self.entries]
        checks = Checks(list(functions.values()), len(self.marks), self._unchecked)
        self._sites = checks.sites
        opening, _, closing = print_module(module, generic=True).partition("\n")
        return f"{opening}\n{self.stubs}\n{checks}\n{closing}"


def _as_loops(ctx: Context, module: ModuleOp) -> ModuleOp:
    """Return the module with only the kinds of loop and of access that `Checks` knows."""
    has_tensors = "tensor<" in (text := print_module(module))
    flags = (*(_BUFFERIZE if has_tensors else ()), *_TO_LOOPS)
    lowered = parse_module(ctx, native.mlir_opt(text, *flags, timeout=_SECONDS_PER_TOOL))
    if stranger := next((x for x in lowered.walk() if op_name(x).startswith("omp.")), None):
        raise Unsupported(f"--native does not run {op_name(stranger)}")
    return lowered


def _gist(failure: Exception) -> str:
    """Return a tool's first error, without its position in text that the user has never seen."""
    text = failure.msg if isinstance(failure, ParseError) else str(failure)
    if left := re.search(r"not found for custom op '(.*?)'", text):
        return f"it has no lowering for {left[1]}"
    found = re.search(r"undefined reference.*|(?<=error: ).*", text)
    return (found[0] if found else text.partition("\n")[0])[:200]
