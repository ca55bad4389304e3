"""Lowers a program with `mlir-opt`, and runs it with `mlir-runner`."""

from .tools import find_file, run_tool

_LOWERING = (
    # Lower affine first, because the next pass folds, and MLIR 22 wrongly folds `%i mod 2` to 1 in
    # a loop that starts at -3 with step 7.
    "--lower-affine",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--arith-expand",
    "--convert-vector-to-llvm",
)
_LAST = ("--convert-to-llvm", "--reconcile-unrealized-casts")


def mlir_opt(text: str, *flags: str, timeout: float | None = None) -> str:
    # On small programs, starting threads takes longer than they save.
    flags = ("--allow-unregistered-dialect", "--mlir-disable-threading", *flags)
    return run_tool(find_file("bin/mlir-opt"), *flags, input=text, timeout=timeout)


def lower_to_llvm(text: str, *flags: str, timeout: float | None = None) -> str:
    """Lower to the `llvm` dialect. The passes in `flags` run just before `--convert-to-llvm`."""
    return mlir_opt(text, *_LOWERING, *flags, *_LAST, timeout=timeout)


def run_main(text: str, *flags: str, timeout: float | None = None) -> list[str]:
    """Run `@main`, and return the words that it prints. `flags` are passed to `mlir-runner`."""
    library = find_file("lib/libmlir_c_runner_utils.so*")
    flags = ("--entry-point-result=void", f"--shared-libs={library}", *flags)
    runner = find_file("bin/mlir-runner")
    return run_tool(runner, *flags, input=lower_to_llvm(text), timeout=timeout).split()
