"""The lists of passes and of MLIR's flags that `--help` prints after the options."""

from argparse import ArgumentParser
from collections.abc import Collection, Mapping
from importlib.metadata import entry_points
from inspect import getdoc
from textwrap import fill

from xdsl.universe import Universe

from ..mlir_compat.pass_table import COUNTERPARTS


def add_lists_to_help(parser: ArgumentParser, other_flags: Collection[str] = ()) -> None:
    """Make `--help` end with the lists. They import every pass, so only `--help` builds them."""
    options = parser.format_help
    parser.format_help = lambda: f"{options()}\n{_lists(other_flags)}\n"


def _lists(other_flags: Collection[str]) -> str:
    # The passes are a higher layer than the tools, so they are found as xDSL finds them.
    ours: Universe = entry_points(group="xdsl.universe")["loopxform"].load()
    summaries = {
        name: (getdoc(load()) or "").partition("\n")[0] for name, load in ours.all_passes.items()
    }
    sections = {
        "loopxform's passes, as -p PASS or -p 'PASS{OPTION=VALUE ...}'": _table(summaries),
        "MLIR's passes, as --PASS, --PASS='OPTION=VALUE ...' or --pass-pipeline": _table(
            {f"--{flag}": f"runs {each.name}" for flag, each in COUNTERPARTS.items()}
        ),
        "MLIR's other flags": "\n".join(f"  --{flag}" for flag in sorted(other_flags)),
        "other installed passes, which -p takes too": fill(
            ", ".join(sorted(Universe.get_multiverse().all_passes.keys() - summaries.keys())),
            width=100,
            initial_indent="  ",
            subsequent_indent="  ",
            break_on_hyphens=False,
        ),
    }
    return "\n\n".join(f"{title}:\n{text}" for title, text in sections.items() if text)


def _table(rows: Mapping[str, str]) -> str:
    width = max(map(len, rows))
    return "\n".join(f"  {name:{width}}  {rows[name]}" for name in sorted(rows))
