"""`loopxform-opt`: xDSL's driver, with our reader and printer and with clean errors."""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO, StringIO
from pathlib import Path
from typing import IO

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import PassFailedException
from xdsl.xdsl_opt_main import xDSLOptMain

from ..driver.overlap import HeldBack, watching_overlap
from ..syntax import LoopxformTarget, print_module
from ..syntax.text import decode
from ..verifier import verify
from .errors import run_cleanly
from .files import display_name, load, read_bytes, write_atomically
from .flags import add_mlir_flags, keep_every_pass, parse_flags
from .steps import Step, make_steps


@dataclass(frozen=True)
class _MLIRTarget(LoopxformTarget):
    """Under this name, xDSL's driver hands it the printing flags."""

    name = "mlir"


class _Draft(StringIO):
    def close(self) -> None:
        """xDSL's driver closes its output, which we have yet to read."""


class LoopxformOptMain(xDSLOptMain):
    def register_all_targets(self) -> None:
        super().register_all_targets()
        self.available_targets["mlir"] = lambda: _MLIRTarget

    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        keep_every_pass(arg_parser)
        super().register_all_arguments(arg_parser)
        add_mlir_flags(arg_parser)
        # xDSL's driver makes the parser and calls this, with no hook in between.
        parse = partial(parse_flags, arg_parser, self.available_passes)
        arg_parser.parse_args = parse  # pyright: ignore[reportAttributeAccessIssue]

    def setup_pipeline(self) -> None:
        self._steps = make_steps(self.available_passes, self.args.requests, self.args.noalias)
        self._verified: ModuleOp | None = None
        self._warned: set[str] = set()

    def apply_passes(self, prog: ModuleOp) -> None:
        """xDSL's own would use its printer, and its verifier, which is quadratic in calls."""
        if not self.args.disable_verify and prog is not self._verified:
            verify(prog)
        for number, step in enumerate(self._steps, 1):
            try:
                self._run_step(step, prog)
            except Exception as error:
                if self.args.verify_diagnostics or self.args.shrink:
                    raise
                raise PassFailedException(f"{step.name} failed: {error}") from None
            if self.args.print_between_passes and number < len(self._steps):
                print(f"IR after {step.name}:\n{print_module(prog)}\n")

    def _run_step(self, step: Step, module: ModuleOp) -> None:
        started = time.perf_counter()
        held = None if step.name in self._warned else HeldBack()
        with watching_overlap(held):
            step.apply(self.ctx, module)
        if held:
            self._warned.add(step.name)
            print(f"warning: {step.name}: {held.warning()}", file=sys.stderr)
        if self.args.time_passes:
            print(f"Pass {step.name} took {time.perf_counter() - started} seconds")
        if not self.args.disable_verify:
            verify(module)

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
