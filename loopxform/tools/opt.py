"""`loopxform-opt`: xDSL's driver, with our reader and printer and with clean errors."""

import argparse
import os
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO, StringIO
from pathlib import Path
from typing import IO, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.arg_spec import parse_spec
from xdsl.utils.exceptions import (
    DiagnosticException,
    ParseError,
    PassFailedException,
    ShrinkException,
)
from xdsl.xdsl_opt_main import xDSLOptMain

from ..driver.overlap import HeldBack, watching_overlap
from ..driver.reporting import are_remarks_collected, collecting_remarks
from ..mlir_compat.expectations import has_expectations, mismatches
from ..syntax import LoopxformTarget, print_module
from ..syntax.resources import OTHER_SECTIONS
from ..syntax.text import decode
from ..verifier import verify
from .diagnostics import diagnostics_in, show_diagnostic
from .errors import AlreadyReported, describe, run_cleanly
from .files import (
    add_locations,
    display_name,
    holds,
    load_with_spans,
    read_bytes,
    standard_output,
    write_atomically,
)
from .flags import add_mlir_flags, keep_every_pass, parse_flags
from .pipeline import Stage, make_stages

_PROGRAM = "loopxform-opt"


@dataclass(frozen=True)
class _MLIRTarget(LoopxformTarget):
    """Our printer, named `mlir` so that xDSL's driver passes it the printing flags."""

    name = "mlir"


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
        self._steps = make_stages(self.available_passes, self.args.requests, self.args.noalias)
        self._verified: ModuleOp | None = None
        self._warned: set[str] = set()
        self._is_bare = False
        self.args.print_debuginfo |= self.args.locations

    def apply_passes(self, prog: ModuleOp) -> None:
        """Run the passes. xDSL's version uses its own printer, and its verifier, whose time is
        quadratic in the number of calls.
        """
        if not self.args.disable_verify and prog is not self._verified:
            verify(prog)
        for number, step in enumerate(self._steps, 1):
            try:
                self._run_stage(step, prog)
            except Exception as error:
                if self.args.verify_diagnostics or self.args.shrink:
                    raise
                raise PassFailedException(f"{step.name} failed: {error}") from None
            if self.args.print_between_passes and number < len(self._steps):
                print(f"IR after {step.name}:\n{print_module(prog)}\n")

    def _run_stage(self, step: Stage, module: ModuleOp) -> None:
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
        content = self._input = read_bytes(path)
        if self._is_ours(extension):
            # Normalize the line ends, as line numbers in a split file are found by counting LF.
            content = decode(content, self.get_input_name()).encode()
        return BytesIO(content), extension

    def _is_ours(self, extension: str) -> bool:
        return (self.args.frontend or extension) in ("mlir", "loopxform")

    def parse_chunk(
        self, chunk: IO[bytes], file_extension: str, start_offset: int = 0
    ) -> ModuleOp | None:
        if not self._is_ours(file_extension):
            return super().parse_chunk(chunk, file_extension, start_offset)
        name, check = self.get_input_name(), not self.args.disable_verify
        module, spans = load_with_spans(
            self.ctx, chunk.read(), name, line_offset=start_offset, check=check
        )
        self._is_bare = self.args.no_implicit_module and module not in spans and bool(module.ops)
        if self._is_bare and len(ops := list(module.ops)) > 1:
            message = "with --no-implicit-module, the input must be a single top-level op"
            raise ParseError(spans[ops[1]], message)
        if self.args.locations or are_remarks_collected():
            add_locations(spans, start_offset)
        self._verified = module
        return module

    def output_resulting_program(self, prog: ModuleOp) -> str:
        if not self._is_bare or parse_spec(self.args.target).name not in ("mlir", "loopxform"):
            return super().output_resulting_program(prog)
        # The passes needed a module around the op, but the output has none.
        ops = cast(list[ModuleOp], list(prog.ops))
        if ops and prog in OTHER_SECTIONS:
            OTHER_SECTIONS[ops[-1]] = OTHER_SECTIONS[prog]
        return "".join(map(super().output_resulting_program, ops))

    def run(self) -> None:
        """Unlike xDSL's driver, go on after a split that fails, and write `-o` only at the end."""
        path: str = self.args.output_file or "-"
        draft = None if path in ("-", "/dev/stdout") else StringIO()
        try:
            is_complete = self._run_pieces(draft or standard_output())
        except ShrinkException:
            print("Success, can shrink")
            sys.exit(0)
        if self.args.shrink:
            print("Failure, can't shrink")
            sys.exit(1)
        if draft is None:
            return
        # Comparing contents also finds an input that came through a link or a pipe.
        if not is_complete and holds(path, self._input):
            raise ValueError(f"{path} holds the input and is not replaced, because of the error")
        write_atomically(path, draft.getvalue())

    def _run_pieces(self, output: IO[str]) -> bool:
        """Return False if a flag tolerated an error. Raise `AlreadyReported` for other errors."""
        stream, extension = self.get_input_stream()
        content = stream.read()
        marker = os.fsencode(self.args.input_marker)
        pieces = content.split(marker) if self.args.split_input_file else [content]
        checks_comments = self.args.verify_diagnostics and has_expectations(_as_text(content))
        offset, is_complete, has_failed = 0, True, False
        for number, piece in enumerate(pieces):
            if number:
                output.write(f"{self.args.output_marker}\n")
            with collecting_remarks() if checks_comments else nullcontext() as remarks:
                error = self._run_piece(piece, extension, offset, output)
            if remarks is None:
                messages = self._unexcused(error)
            else:
                found = diagnostics_in(self.get_input_name(), remarks, error)
                wrong = mismatches(_as_text(piece), offset, found, self.args.only_expected)
                messages = [show_diagnostic(self.get_input_name(), each) for each in wrong]
            for message in messages:
                print(message, file=sys.stderr)
            is_complete, has_failed = is_complete and not error, has_failed or bool(messages)
            offset += piece.count(b"\n") + marker.count(b"\n")
        if has_failed:
            raise AlreadyReported
        return is_complete

    def _run_piece(
        self, piece: bytes, extension: str, offset: int, output: IO[str]
    ) -> ParseError | DiagnosticException | None:
        self._is_bare = False
        try:
            if (module := self.parse_chunk(BytesIO(piece), extension, offset)) is not None:
                self.apply_passes(module)
                output.write(self.output_resulting_program(module))
                output.flush()
        except ParseError as error:
            error.span = replace(error.span, line_offset=offset)
            return error
        except DiagnosticException as error:
            return error
        return None

    def _unexcused(self, error: ParseError | DiagnosticException | None) -> list[str]:
        """Return the messages for `error`.

        With xDSL's diagnostic flags there are none, as the error is printed to standard output and
        tolerated.
        """
        if error is None:
            return []
        is_syntax = isinstance(error, ParseError)
        if not (self.args.parsing_diagnostics if is_syntax else self.args.verify_diagnostics):
            return [describe(_PROGRAM, error)]
        print(error, *getattr(error, "__notes__", ()), sep="\n")
        return []


def _as_text(content: bytes) -> str:
    return content.decode(errors="replace")


def main(args: Sequence[str] | None = None) -> int:
    def command() -> int:
        LoopxformOptMain("Runs loopxform's and xDSL's passes on an MLIR file.", args).run()
        return 0

    return run_cleanly(_PROGRAM, command, failure=1)
