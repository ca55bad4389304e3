"""The command line of `loopxform-check`."""

import argparse
import sys
import time
from collections.abc import Sequence
from typing import get_args

from xdsl.universe import Universe

from ..check import FUEL, RUNS, TIMEOUT, check, full_context
from ..check.comparing.versions import Alias
from ..check.running.machine import Overflow
from ..driver.overlap import HeldBack, watching_overlap
from .errors import run_cleanly
from .files import display_name, load, read_bytes, standard_output
from .flags import add_hidden, add_pass_flags, reject, respell
from .pipeline import make_stages

_STATUS = {"no difference": 0, "difference": 1, "inconclusive": 3}
_BAD_INPUT = 2


def _arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="loopxform-check",
        usage="%(prog)s FILE -p PIPELINE [options]\n       %(prog)s BEFORE AFTER [options]",
        description="Runs each function of two versions of a program, and compares what they do.",
        epilog="Exit status: 0 no difference found, 1 a difference, 2 bad input, 3 inconclusive.",
    )
    add = parser.add_argument
    add("before", metavar="FILE", help="the original program; - is standard input")
    add(
        "after",
        metavar="AFTER",
        nargs="?",
        help="the new version, which any tool may have produced",
    )
    help = "the passes to check, as for xdsl-opt; several -p flags run in order"
    add("-p", "--passes", metavar="PIPELINE", dest="requests", action="append", help=help)
    add(
        "--runs",
        type=int,
        default=RUNS,
        help="the maximum number of inputs to try per function (default: %(default)s)",
    )
    add(
        "--fuel",
        type=int,
        default=FUEL,
        help="the maximum number of ops that one run may execute (default: %(default)s)",
    )
    add(
        "--seed",
        type=int,
        default=0,
        help="the seed for the generated inputs (default: %(default)s)",
    )
    help = (
        "which loops are undefined if their last increment overflows: none (exact), all"
        " (undefined), or index loops with a run-time bound or step (auto, the default)"
    )
    add("--overflow", choices=get_args(Overflow), default="auto", help=help)
    help = (
        "what to do with a difference that appears only if arguments overlap: mention it in a"
        " note (note, the default), or count it as a difference (may); none never overlaps them"
    )
    add("--alias", choices=get_args(Alias), default="note", help=help)
    help = (
        "compile both versions with MLIR and LLVM, for programs that are too large to interpret;"
        " if --noalias is given too, arguments never overlap"
    )
    add("--native", action="store_true", help=help)
    help = (
        "with --native, the processor time to spend on the runs of each function; a single run of"
        " the original is stopped after that long (default: %(default)s)"
    )
    add("--timeout", type=float, default=TIMEOUT, metavar="SECONDS", help=help)
    add_pass_flags(parser)
    add_hidden(parser, "--n", dest="noalias", action="store_true")
    # Unregistered dialects are always allowed, but a command line that was copied from xdsl-opt or
    # mlir-opt may have the flag.
    flag = "-allow-unregistered-dialect"
    add_hidden(parser, f"-{flag}", flag, "--a", "--al", action="store_true")
    return parser


class _Progress:
    """Shows progress on one line of a terminal, once the work has taken more than a second."""

    def __init__(self) -> None:
        self._due, self._is_shown = time.monotonic() + 1, False

    def __call__(self, text: str) -> None:
        if time.monotonic() >= self._due and sys.stderr.isatty():
            print(f"\r\033[K{text[:79]}", end="", file=sys.stderr, flush=True)
            self._due, self._is_shown = time.monotonic() + 0.1, True

    def clear(self) -> None:
        if self._is_shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    parser, available = _arguments(), Universe.get_multiverse().all_passes
    args, unknown = parser.parse_known_intermixed_args(respell(parser, available, argv))
    reject(parser, available, unknown, ["noalias"])
    if (args.after is None) == (args.requests is None):
        parser.error("give either -p PIPELINE or a second file")
    if args.noalias and args.after is not None and not args.native:
        parser.error(
            "--noalias applies only to passes; to count overlapping arguments, see --alias"
        )
    if args.before == args.after == "-":
        parser.error("only one of the files can be standard input")

    def command() -> int:
        output = standard_output()
        ctx, progress, held = full_context(), _Progress(), HeldBack()
        steps = args.requests and make_stages(available, args.requests, args.noalias)
        before = load(ctx, read_bytes(args.before), display_name(args.before))
        after = None
        if args.after is not None:
            # Invalid IR in the second file is a difference, and not bad input.
            after = load(ctx, read_bytes(args.after), display_name(args.after), check=False)
        try:
            with watching_overlap(held):
                report = check(
                    before,
                    after,
                    passes=steps,
                    ctx=ctx,
                    runs=args.runs,
                    fuel=args.fuel,
                    seed=args.seed,
                    overflow=args.overflow,
                    alias="none" if args.native and args.noalias else args.alias,
                    native=args.native,
                    timeout=args.timeout,
                    progress=progress,
                )
        finally:
            progress.clear()
        if held:
            print(f"warning: {held.warning()}", file=sys.stderr)
        print(report, file=output)
        return _STATUS[report.verdict]

    return run_cleanly("loopxform-check", command, failure=_BAD_INPUT)
