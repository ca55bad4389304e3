"""`loopxform-opt`: xDSL's driver, with our reader and printer and with clean errors."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path
from typing import IO

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.utils.exceptions import PassFailedException
from xdsl.xdsl_opt_main import xDSLOptMain

from ..pipelines import parse_passes
from ..syntax import LoopxformTarget, print_module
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


class _AddPass(argparse.Action):
    """Keeps a pass in its place on the command line: ahead of `-p`, or after it."""

    def __call__(self, parser: object, namespace: argparse.Namespace, *_: object) -> None:
        name = "passes_after" if namespace.passes else "passes_before"
        setattr(namespace, name, [*getattr(namespace, name), self.const])


class _Draft(StringIO):
    def close(self) -> None:
        """xDSL's driver closes its output, which we have yet to read."""


class LoopxformOptMain(xDSLOptMain):
    def register_all_targets(self) -> None:
        super().register_all_targets()
        self.available_targets["mlir"] = lambda: _MLIRTarget

    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        super().register_all_arguments(arg_parser)
        arg_parser.set_defaults(passes_before=[], passes_after=[])
        group = arg_parser.add_argument_group("MLIR's spellings")
        for flag, name in _MLIR_PASSES.items():
            help = f"the same as -p {name}"
            group.add_argument(
                f"--{flag}", f"-{flag}", action=_AddPass, nargs=0, const=name, help=help
            )
        for flag, name in _MLIR_FLAGS.items():
            help = f"the same as --{name.replace('_', '-')}"
            group.add_argument(flag, dest=name, action="store_true", help=help)

    def setup_pipeline(self) -> None:
        args = self.args
        args.passes = ",".join(filter(None, [*args.passes_before, args.passes, *args.passes_after]))
        passes = parse_passes(self.available_passes, args.passes)
        # xDSL's callback would print with xDSL's printer.
        print_between, args.print_between_passes = args.print_between_passes, False
        super().setup_pipeline()
        stock_callback = self.pipeline.callback

        def callback(done: ModulePass | None, module: ModuleOp, then: ModulePass | None) -> None:
            assert stock_callback is not None
            stock_callback(done, module, then)
            self._running = then
            if print_between and done and then:
                print(f"IR after {done.name}:\n{print_module(module)}\n")

        self._running: ModulePass | None = None
        self.pipeline = PassPipeline(tuple(passes), callback)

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
        return BytesIO(
            read_bytes(path)
        ), extension if extension in self.available_frontends else "mlir"

    def parse_chunk(
        self, chunk: IO[bytes], file_extension: str, start_offset: int = 0
    ) -> ModuleOp | None:
        if (self.args.frontend or file_extension) not in ("mlir", "loopxform"):
            return super().parse_chunk(chunk, file_extension, start_offset)
        return load(
            self.ctx,
            chunk.read(),
            self.get_input_name(),
            line_offset=start_offset,
            check=not self.args.disable_verify,
            implicit_module=not self.args.no_implicit_module,
        )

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
