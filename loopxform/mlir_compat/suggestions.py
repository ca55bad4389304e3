"""The error messages for a pass that does not exist, with suggestions."""

from collections.abc import Collection
from difflib import get_close_matches

from .pass_table import COUNTERPARTS, WITHOUT_COUNTERPART


def _no_counterpart(name: str, available: Collection[str]) -> str:
    advice = WITHOUT_COUNTERPART[name]
    if not advice and name in available:
        advice = f"-p {name} runs xDSL's pass of that name"
    return f"MLIR's pass '{name}' has no counterpart here; {advice or 'run it with mlir-opt'}"


def unknown_pass(name: str, available: Collection[str]) -> str:
    """Return the message for an unknown name after `-p`."""
    if name in WITHOUT_COUNTERPART:
        return _no_counterpart(name, available)
    message = f"unknown pass '{name}'"
    for close in get_close_matches(name, {*available, *COUNTERPARTS}, n=1):
        if close in available:
            return f"{message}; did you mean '{close}'?"
        ours = COUNTERPARTS[close].name
        return f"{message}; did you mean '{ours}', or loopxform-opt's flag --{close}?"
    return message


def unknown_flag(name: str, available: Collection[str], flags: Collection[str] = ()) -> str:
    """Return the message for an unknown MLIR-style flag. `flags` are the known non-pass flags."""
    if name in WITHOUT_COUNTERPART:
        return _no_counterpart(name, available)
    message = f"unknown flag or MLIR pass '{name}'"
    if name.startswith("mlir-print-ir-"):
        return f"{message}; loopxform-opt has --print-between-passes"
    known = {*available, *COUNTERPARTS, *WITHOUT_COUNTERPART, *flags}
    # Use a high cutoff, as most of MLIR's hundreds of long pass names resemble one of ours a
    # little.
    for close in get_close_matches(name, known, n=1, cutoff=0.8):
        if close in COUNTERPARTS or close in flags:
            return f"{message}; did you mean --{close}?"
        if close in WITHOUT_COUNTERPART:
            return f"{message}; {_no_counterpart(close, available)}"
        return f"{message}; did you mean -p {close}?"
    return f"{message}; --help lists the passes that have a counterpart"
