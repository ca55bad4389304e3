"""`loopxform-opt`: xDSL's driver, with our reader and printer and with clean errors."""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path
from typing import IO

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.utils.exceptions import PassFailedException
from xdsl.xdsl_opt_main import xDSLOptMain

from ..driver.pipelines import parse_passes
from ..syntax import LoopxformTarget, print_module
from ..syntax.text import decode
from ..verifier import verify
from .errors import run_cleanly
from .files import display_name, load, read_bytes, write_atomically

_MLIR_PASSES = {"affine-loop-coalescing": "coalesce", "scf-for-to-while": "for-to-while"}
_MLIR_FLAGS = {
    "-split-input-file": "split_input_file",
    "-allow-unregistered-dialect": "allow_unregistered_dialect",
    "--mlir-print-op-generic": "print_op_generic",
}


@dataclass(frozen=True)
class _MLIRTarget(LoopxformTarget):
    """Under this name, xDSL's driver hands it the printing flags."""

    name = "mlir"


class _AddPasses(argparse.Action):
    """Keeps every pass, in its place on the command line."""

    def __call__(
        self, parser: object, namespace: argparse.Namespace, values: object, *_: object
    ) -> None:
        namespace.passes = ",".join(filter(None, [namespace.passes, self.const or str(values)]))


class _StoreOrAddPasses(_AddPasses):
    def __call__(
        self, parser: object, namespace: argparse.Namespace, values: object, *_: object
    ) -> None:
        if self.dest == "passes":
            super().__call__(parser, namespace, values)
        else:
            setattr(namespace, self.dest, values)


class _Draft(StringIO):
    def close(self) -> None:
        """xDSL's driver closes its output, which we have yet to read."""


class LoopxformOptMain(xDSLOptMain):
    def register_all_targets(self) -> None:
        super().register_all_targets()
        self.available_targets["mlir"] = lambda: _MLIRTarget

    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        # xDSL's `-p` names no action, so it gets the default one, which keeps only the last.
        arg_parser.register("action", None, _StoreOrAddPasses)
        super().register_all_arguments(arg_parser)
        group = arg_parser.add_argument_group("MLIR's spellings")
        for flag, name in _MLIR_PASSES.items():
            help = f"the same as -p {name}"
            group.add_argument(
                f"--{flag}",
                f"-{flag}",
                action=_AddPasses,
                dest="passes",
                nargs=0,
                const=name,
                help=help,
            )
        for flag, name in _MLIR_FLAGS.items():
            help = f"the same as --{name.replace('_', '-')}"
            group.add_argument(flag, dest=name, action="store_true", help=help)

    def setup_pipeline(self) -> None:
        passes = parse_passes(self.available_passes, self.args.passes)
        self._running: ModulePass | None = None
        self._verified: ModuleOp | None = None
        self._started = time.perf_counter()
        self.pipeline = PassPipeline(tuple(passes), self._between_passes)

    def _between_passes(
        self, done: ModulePass | None, module: ModuleOp, then: ModulePass | None
    ) -> None:
        """xDSL's own would use its printer, and its verifier, which is quadratic in calls."""
        if done and self.args.time_passes:
            print(f"Pass {done.name} took {time.perf_counter() - self._started} seconds")
        if not self.args.disable_verify and (done or module is not self._verified):
            verify(module)
        if done and then and self.args.print_between_passes:
            print(f"IR after {done.name}:\n{print_module(module)}\n")
        self._running, self._started = then, time.perf_counter()

    def apply_passes(self, prog: ModuleOp) -> None:
        try:
            super().apply_passes(prog)
        except Exception as error:
            if self._running is None or self.args.verify_diagnostics or self.args.shrink:
                raise
            raise PassFailedException(f"{self._running.name} failed: {error}") from None

    def get_input_name(self) -> str:
        return display_name(self.args.input_file or "-")

    def get_input_stream(self) -> tuple[IO[bytes], str]:
        path = self.args.input_file or "-"
        extension = Path(path).suffix.removeprefix(".")
        extension = extension if extension in self.available_frontends else "mlir"
        content = read_bytes(path)
        if self._is_ours(extension):
            # xDSL's driver splits the bytes, and counts their lines by LF.
            content = decode(content, self.get_input_name()).encode()
        return BytesIO(content), extension

    def _is_ours(self, extension: str) -> bool:
        return (self.args.frontend or extension) in ("mlir", "loopxform")

    def parse_chunk(
        self, chunk: IO[bytes], file_extension: str, start_offset: int = 0
    ) -> ModuleOp | None:
        if not self._is_ours(file_extension):
            return super().parse_chunk(chunk, file_extension, start_offset)
        self._verified = load(
            self.ctx,
            chunk.read(),
            self.get_input_name(),
            line_offset=start_offset,
            check=not self.args.disable_verify,
            implicit_module=not self.args.no_implicit_module,
        )
        return self._verified

    def prepare_output(self) -> IO[str]:
        return sys.stdout if self.args.output_file in (None, "-") else self._draft

    def run(self) -> None:
        self._draft = _Draft()
        super().run()
        if self.prepare_output() is self._draft:
            write_atomically(self.args.output_file, self._draft.getvalue())


def main(args: Sequence[str] | None = None) -> int:
    def command() -> int:
        LoopxformOptMain("Runs xDSL passes on the loops that MLIR prints.", args).run()
        return 0

    return run_cleanly("loopxform-opt", command, failure=1)
