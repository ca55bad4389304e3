"""Writes the remark of `optimize-loops`: an equivalent pipeline, or why nothing was done."""

import shlex
from dataclasses import fields

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ...rewriting.options import as_tuple
from ..coalesce import Coalesce
from ..contract import Contract
from ..demote import Demote
from ..distribute import Distribute
from ..fold_subviews import FoldSubviews
from ..fuse import Fuse
from ..hoist import Hoist
from ..interchange import Interchange
from ..jam import UnrollAndJam
from ..parallel_to_for import ParallelToFor
from ..parallelize import Parallelize
from ..privatize import Privatize
from ..scalar_replace import ReplaceScalars
from ..skew import Skew
from ..split import Split
from ..tile import Tile
from ..unroll import Unroll
from ..version import Version
from .innermost import innermost_loops
from .jams import LEAST_GAIN
from .nest import Application, Nest
from .parallel_input import parallel_loops

_ESCAPES = str.maketrans({x: f"\\{y}" for x, y in zip('"\\\n\f\v\r', '"\\nfvr', strict=True)})
_PASS_NAMES: dict[type, str] = {
    Coalesce: "coalesce",
    Contract: "contract-buffers",
    Demote: "demote-iter-args",
    Distribute: "distribute",
    FoldSubviews: "fold-subviews",
    Fuse: "fuse",
    Hoist: "hoist-invariants",
    Interchange: "interchange",
    ParallelToFor: "parallel-to-for",
    Parallelize: "parallelize",
    Privatize: "privatize",
    ReplaceScalars: "scalar-replace",
    Skew: "skew",
    Split: "split",
    Tile: "tile",
    Unroll: "unroll",
    UnrollAndJam: "unroll-and-jam",
    Version: "version-loops",
}


def pass_names(nest: Nest) -> list[str]:
    """Return the passes that speed the nest up, without those that only make that safe."""
    kinds = (type(x.transform) for x in nest.steps)
    return [_PASS_NAMES[x] for x in kinds if x not in (Version, FoldSubviews)]


def explain(nest: Nest, best: Nest, function: Operation, first_number: int) -> str:
    """Return the remark for `nest`. `best` is what the search makes of it with `noalias=true`."""
    pipeline = ",".join(_as_pass(function, first_number, step) for step in nest.steps)
    text = f"-p {shlex.quote(pipeline)}" if pipeline else "left unchanged"
    if pass_names(best) != pass_names(nest):
        text += f"; noalias=true would allow {', '.join(dict.fromkeys(pass_names(best)))}"
        if best.gain >= LEAST_GAIN * nest.gain:
            text += f", for an estimated speedup of {best.gain / nest.gain:.1f}x"
    elif nest.refusal and {"scalar-replace", "hoist-invariants"}.issuperset(pass_names(nest)):
        text += f"; {nest.refusal.reason}"
    elif not pipeline and (innermost_loops(nest.ops(), nest.block) or parallel_loops(nest)):
        text += "; the cost model expects no transform to make it at least 10% faster"
    elif not pipeline:
        text += "; each innermost loop is a while loop, and those are not optimized"
    return text


def _as_pass(function: Operation, first_number: int, step: Application) -> str:
    """Return one step in the syntax of `-p`."""
    name, transform = function.get_attr_or_prop("sym_name"), step.transform
    options = (
        [f'function="{name.data.translate(_ESCAPES)}"'] if isinstance(name, StringAttr) else []
    )
    numbers = (str(first_number + x) for x in (step.position, *step.partners))
    options.append(f"loop={','.join(numbers)}")
    for field in fields(transform):
        value = getattr(transform, field.name)
        # These are shown even at their defaults, since users will want to tune them.
        if value != field.default or (value and field.name in ("factor", "order", "sizes")):
            options.append(
                f"{field.name.replace('_', '-')}={','.join(map(str, as_tuple(value))).lower()}"
            )
    return f"{_PASS_NAMES[type(transform)]}{{{' '.join(options)}}}"
