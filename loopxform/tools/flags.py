"""Adds MLIR-style flags to the command lines.

argparse cannot parse them directly. It cannot require that a value comes only after `=`, it reads
`-test-x` as `-t est-x`, and each new flag makes some abbreviation ambiguous. So these flags are
rewritten before argparse sees them.
"""

import re
import sys
from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn

from ..mlir_compat.pass_table import COUNTERPARTS, WITHOUT_COUNTERPART
from ..mlir_compat.pipeline_syntax import MlirPass, boolean, read_pipeline
from ..mlir_compat.suggestions import unknown_flag
from .help import add_lists_to_help

SWITCHES: dict[str, str | None] = {
    "allow-unregistered-dialect": "--allow-unregistered-dialect",
    "mlir-print-debuginfo": "--with-locations",
    "mlir-print-op-generic": "--print-op-generic",
    "no-implicit-module": "--no-implicit-module",
    "noalias": "--noalias",
    "split-input-file": "--split-input-file",
    "verify-diagnostics": "--verify-diagnostics",
    "mlir-disable-threading": None,
    "mlir-print-local-scope": None,
    "mlir-print-op-on-diagnostic": None,
    "mlir-print-stacktrace-on-diagnostic": None,
    "verify-each": None,
}
"""MLIR's on/off flags, each with our equivalent, or None if it has no effect here."""

_PIPELINE, _OUTPUT_MARKER = "pass-pipeline", "output-split-marker"
SPLIT_MARKER = "// -----"
_MISREAD = re.compile(
    r"-(?:[hv][a-z]|output|polly|prof|fdpic|threads"
    r"|(?:fatal|finalize|flatten|fold|force|form|fs|pass|pgo|pre|prepare|print|promote|propeller"
    r"|object|offload|old|omp|only|openacc|openmp|opt|optimize|optsize|outliner?|overwrite"
    r"|tail|target|tensor|test|thinlto|topological|tosa|transform|translator)-)"
)
"""Matches the MLIR flags that argparse would misread as `-o`, `-p` and so on with a value."""
# These internal flags start with `w`, as no other flag does, so they make no abbreviation
# ambiguous.
_RUN_PASS, _RUN_PIPELINE = "--with-mlir-pass", "--with-mlir-pipeline"
_AS_TYPED = {
    "--with-locations": "--mlir-print-debuginfo",
    "--with-output-marker": f"--{_OUTPUT_MARKER}",
}


class _Store(Action):
    """Replaces argparse's default action, which xDSL's `-p` uses and which keeps only one value."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self.dest == "passes":
            self.help = "Passes to run, with commas between them. They are listed below."

    def __call__(self, parser: object, namespace: Namespace, values: Any, *_: object) -> None:
        if self.dest == "passes":
            namespace.requests = [*namespace.requests, values]
        else:
            setattr(namespace, self.dest, values)


def keep_every_pass(parser: ArgumentParser) -> None:
    """Collect every `-p` in `requests`, for `make_stages`. Call this before xDSL adds its flags."""
    parser.register("action", None, _Store)
    parser.set_defaults(requests=[])


def add_pass_flags(parser: ArgumentParser, others: Collection[str] = ()) -> None:
    """Add the flags that set `requests` and `noalias`. `--help` also lists the flags `others`."""
    parser.add_argument(
        "--noalias",
        action="store_true",
        help="Assume in every pass that memref arguments do not overlap.",
    )
    add_lists_to_help(parser, others)
    add_hidden(parser, _RUN_PASS, dest="requests", action="append", type=_mlir_pass)
    add_hidden(parser, _RUN_PIPELINE, dest="requests", action=_AddPipeline)


def add_hidden(parser: ArgumentParser, *flags: str, **settings: Any) -> None:
    parser.add_argument(*flags, help=SUPPRESS, default=SUPPRESS, **settings)


def add_mlir_flags(parser: ArgumentParser) -> None:
    add_pass_flags(parser, {*SWITCHES, _OUTPUT_MARKER} - {"noalias"})
    hidden = partial(add_hidden, parser)
    # These can be abbreviated, so argparse has to know them.
    for name in ("affine-loop-coalescing", "scf-for-to-while"):
        const = MlirPass(name)
        hidden(f"--{name}", f"-{name}", dest="requests", action="append_const", const=const)
    hidden("-split-input-file", dest="split_input_file", action="store_true")
    hidden("-allow-unregistered-dialect", dest="allow_unregistered_dialect", action="store_true")
    hidden("--mlir-print-op-generic", dest="print_op_generic", action="store_true")
    hidden("--n", "--no", dest="no_implicit_module", action="store_true")
    hidden("--with-locations", dest="locations", action="store_true")
    hidden("--with-only-expected", dest="only_expected", action="store_true")
    hidden("--with-input-marker", dest="input_marker")
    hidden("--with-output-marker", dest="output_marker")
    parser.set_defaults(locations=False, only_expected=False)
    parser.set_defaults(input_marker=SPLIT_MARKER, output_marker=SPLIT_MARKER)


def _mlir_pass(text: str) -> MlirPass:
    name, _, options = text.partition("=")
    return MlirPass(name, options)


class _AddPipeline(Action):
    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: Any, *_: object
    ) -> None:
        try:
            passes = read_pipeline(values)
        except ValueError as error:
            _fail(parser, f"--{_PIPELINE}: {error}")
        namespace.requests = [*(namespace.requests or ()), *passes]


def parse_flags(
    parser: ArgumentParser, available: Collection[str], args: Sequence[str] | None
) -> Namespace:
    """Do what `parse_args` does, with MLIR's flags too. `available` names the passes of `-p`."""
    respelt = respell(parser, available, args)
    namespace, unknown = parser.parse_known_args(respelt)
    # argparse takes a flag for the input file if it has a space in it.
    file = namespace.input_file or ""
    is_flag = "--" not in respelt and " " in file and file.startswith("-")
    reject(parser, available, [file, *unknown] if is_flag else unknown, SWITCHES)
    return namespace


def respell(
    parser: ArgumentParser, available: Collection[str], args: Sequence[str] | None
) -> list[str]:
    try:
        return list(_respelt(sys.argv[1:] if args is None else args, available))
    except ValueError as error:
        _fail(parser, str(error))


def reject(
    parser: ArgumentParser,
    available: Collection[str],
    unknown: Sequence[str],
    switches: Collection[str],
) -> None:
    """Exit with an error if there are arguments that argparse did not know."""
    for word in unknown:
        word = _AS_TYPED.get(word.partition("=")[0], word)
        if word.startswith("-") and (name := word.lstrip("-").partition("=")[0]):
            _fail(parser, unknown_flag(name, available, [*switches, _PIPELINE]))
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")


def _fail(parser: ArgumentParser, message: str) -> NoReturn:
    """Exit with an error, but without the usage line, which lists none of MLIR's flags."""
    parser.exit(2, f"{parser.prog}: error: {message}\n")


def _respelt(args: Sequence[str], available: Collection[str]) -> Iterator[str]:
    words = iter(args)
    for word in words:
        flag = word.removeprefix("-").removeprefix("-")
        name, has_value, value = flag.partition("=")
        if word == "--":
            yield from (word, *words)
        elif flag == word or flag == "split":
            # `--split` abbreviates `--split-input-file`, although a pass has that name too.
            yield word
        elif name in COUNTERPARTS:
            yield f"{_RUN_PASS}={flag}"
        elif name == _PIPELINE:
            yield f"{_RUN_PIPELINE}={value if has_value else next(words, '')}"
        elif name == _OUTPUT_MARKER:
            yield f"--with-output-marker={value if has_value else next(words, '')}"
        elif name in SWITCHES:
            yield from _switch(name, value)
        elif name in WITHOUT_COUNTERPART or name in available or _MISREAD.match(word):
            raise ValueError(unknown_flag(name, available, SWITCHES))
        else:
            yield word


def _switch(name: str, value: str) -> list[str]:
    if name == "verify-diagnostics" and value in ("all", "only-expected"):
        return [f"--{name}", *["--with-only-expected"] * (value != "all")]
    try:
        return [ours] if boolean(value) and (ours := SWITCHES[name]) else []
    except ValueError as expected:
        if name == "split-input-file":
            return [f"--{name}", f"--with-input-marker={value}"]
        raise ValueError(f"--{name} must be {expected}, but got '{value}'") from None
