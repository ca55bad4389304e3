"""Looks for a difference in what two versions of a program do. See `docs/loopxform-check.md`.

Three words are used throughout. A *run* is one call of a function on one set of inputs. *Fuel* is
the number of ops that a run may execute. A *size* is an input that may decide a trip count.
"""

import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast, get_args

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.exceptions import PassFailedException

from ..ir.names import op_name
from ..mlir_compat.xdsl_pipelines import parse_passes
from ..native import ToolMissing, require_compilers
from ..syntax import parse_module
from ..syntax.limits import room_to_recurse
from ..verifier import InvalidIRError, verify
from .comparing.comparison import Comparison, compare
from .comparing.versions import Alias, Settings, Version
from .reporting import causes
from .reporting.report import Difference, FunctionReport, Report
from .running.keys import op_key
from .running.machine import Overflow
from .running.program import Program

__all__ = ["Difference", "FunctionReport", "Report", "check"]

RUNS, FUEL, TIMEOUT = 200, 2_500_000, 10
_LONGEST_TIMEOUT = 1_000_000


def full_context() -> Context:
    """Return a context that knows every installed dialect and allows unregistered ops."""
    ctx = Context(allow_unregistered=True)
    for name, dialect in Universe.get_multiverse().all_dialects.items():
        ctx.register_dialect(name, dialect)
    return ctx


def check(
    before: ModuleOp | str,
    after: ModuleOp | str | None = None,
    *,
    passes: str | Sequence[ModulePass] | None = None,
    ctx: Context | None = None,
    runs: int = RUNS,
    fuel: int = FUEL,
    seed: int = 0,
    overflow: Overflow = "auto",
    alias: Alias = "note",
    native: bool = False,
    timeout: float = TIMEOUT,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Run two versions of a program on generated inputs, and report how they differ.

    For each function, this compares the results, the final contents of memory, and the order and
    operands of external calls. No argument is changed.

        report = check(text, passes="coalesce,for-to-while")
        assert report.verdict == "no difference", report

    Args:
        before: The original program, as a module or as MLIR text.
        after: The new version, in either form. Give this or `passes`, but not both.
        passes: The passes that make the new version from a copy of `before`, either as a list or as
            a pipeline in the syntax of `xdsl-opt -p`.
        ctx: The context for parsing and for the passes. By default it has every installed dialect.
        runs: The greatest number of inputs to try on each function.
        fuel: The greatest number of ops that one run of the original may execute.
        seed: The seed from which the arguments and the contents of memory are generated.
        overflow: Which loops have undefined behaviour if their last increment wraps: none
            ("exact"), all ("undefined"), or `index` loops with a run-time bound or step ("auto").
        alias: How to report a difference that appears only when memref arguments overlap: as a note
            ("note"), or as a difference ("may"). With "none", arguments never overlap.
        native: Compile both versions with MLIR's and LLVM's tools, instead of interpreting them.
            Use it for programs that are too large to interpret. It misses data races and poison.
        timeout: With `native`, the seconds of processor time to spend on the runs of each function.
            A single run of the original is stopped after that long.
        progress: A function that is called with a line of text before each pass and each run.

    Returns:
        A `Report` with a verdict for each function. Invalid IR in the new version is reported as a
            difference.

    Raises:
        ValueError: An option is invalid, or the pipeline names an unknown pass.
        TypeError: A version or a pass has the wrong type.
        ParseError: The text of a version cannot be parsed.
        InvalidIRError: The original is not valid IR.
        PassFailedException: A pass raised an exception.
        OSError: `native` is set, but the tools are not installed.
    """
    if (after is None) == (passes is None):
        raise ValueError("give either a second version or passes")
    if runs < 1 or fuel < 1:
        raise ValueError("runs and fuel must be positive")
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise ValueError(f"timeout must be positive, and at most {_LONGEST_TIMEOUT} seconds")
    if overflow not in get_args(Overflow):
        raise ValueError(f"overflow must be one of {', '.join(get_args(Overflow))}")
    if alias not in get_args(Alias):
        raise ValueError(f"alias must be one of {', '.join(get_args(Alias))}")
    ctx, progress = ctx or full_context(), progress or (lambda _: None)
    if isinstance(passes, str):
        passes = parse_passes(Universe.get_multiverse().all_passes, passes)
    if not all(isinstance(x, ModuleOp | str) for x in cast(list[object], [before, after or ""])):
        raise TypeError("a version must be a ModuleOp, or MLIR text")
    if not all(isinstance(x, ModulePass) for x in cast(Sequence[object], passes or ())):
        raise TypeError('passes must be one string, such as "cse,dce", or ModulePass instances')
    before = parse_module(ctx, before) if isinstance(before, str) else before
    after = parse_module(ctx, after) if isinstance(after, str) else after
    with room_to_recurse(), _mode(native, ctx, overflow, before) as (program, comparison):
        verify(before)
        versions: list[Version] = []
        module = after or before
        for each in passes or [None]:
            label = str(each) if each else None
            if each is not None:
                progress(f"running {label}")
                module = _apply(each, ctx, module)
            try:
                verify(module)
            except InvalidIRError as error:
                found = Difference(
                    observation=f"the new version is invalid IR: {error}", first_pass=label
                )
                return Report((FunctionReport(name="module", difference=found),))
            versions.append(Version(program(module), label))
        original, kept = program(before), versions[-1].program.entries
        is_unchanged = op_key(module) == op_key(before)
        if native and is_unchanged:
            # One executable then serves for both versions.
            versions = [Version(original)]
        # A private function that no longer exists was inlined or dead. Its callers are still
        # compared.
        names = [
            name for name, entry in original.entries.items() if name in kept or not entry.is_private
        ]
        settings = Settings(runs, fuel, seed, alias, timeout)
        reports = [
            compare(name, original, versions, settings, progress, comparison) for name in names
        ]
        reports += _not_run(original, versions[-1].program)
        return Report(tuple(reports), is_unchanged, is_native=native)


@contextmanager
def _mode(
    native: bool, ctx: Context, overflow: Overflow, original: ModuleOp
) -> Generator[tuple[Callable[[ModuleOp], Program], type[Comparison]]]:
    """Yield what makes a module ready to run, and what compares the runs of a function."""
    if not native:
        yield partial(Program, overflow=overflow), Comparison
        return
    if sys.platform != "linux":
        raise OSError("the native mode runs only on Linux")
    # These import modules that only Unix has.
    from .native.comparison import NativeComparison
    from .native.program import NativeProgram

    try:
        require_compilers()
    except ToolMissing as missing:
        raise FileNotFoundError(str(missing)) from None
    with TemporaryDirectory(prefix="loopxform-check-") as folder:
        yield (
            partial(
                NativeProgram, overflow=overflow, ctx=ctx, folder=Path(folder), original=original
            ),
            NativeComparison,
        )


def _not_run(original: Program, changed: Program) -> Iterator[FunctionReport]:
    for name, op in original.foreign.items():
        now = changed.foreign.get(name)
        reason = causes.foreign(op_name(op), now is not None and op_key(now) == op_key(op))
        yield FunctionReport(name=name, inconclusive=reason)


def _apply(each: ModulePass, ctx: Context, module: ModuleOp) -> ModuleOp:
    module = module.clone()
    try:
        each.apply(ctx, module)
    except Exception as error:
        raise PassFailedException(f"{each.name} failed: {error or type(error).__name__}") from error
    return module
