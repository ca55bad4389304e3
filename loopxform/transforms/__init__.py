"""The loop transforms as functions, and what it takes to write another. See `docs/api.md`."""

from ..ir.refusal import Refusal
from ..rewriting.building import copy_loop, why_not_buildable
from ..rewriting.options import Range
from ..rewriting.selection import NoSuchLoop, find_loop, find_loops
from ..rewriting.tracking import LoopIsGone
from ..rewriting.transform import Refused, Request, Transform
from .coalesce import coalesce
from .contract import contract_buffers
from .copies import generate_copies
from .demote import demote_iter_args
from .distribute import distribute
from .fold_subviews import fold_subviews
from .for_to_while import for_to_while
from .forall_to_parallel import forall_to_parallel
from .fuse import fuse
from .hoist import hoist_invariants
from .interchange import interchange
from .jam import unroll_and_jam
from .multi_buffer import multi_buffer
from .normalize import normalize
from .optimize import optimize_loops
from .parallel_to_for import parallel_to_for
from .parallelize import parallelize
from .peel import peel
from .pipeline import software_pipeline
from .privatize import privatize
from .scalar_replace import scalar_replace
from .skew import skew
from .split import split
from .tile import Tiled, tile
from .unroll import unroll
from .unswitch import unswitch
from .version import version_loops
from .while_to_for import while_to_for

__all__ = [
    "LoopIsGone",
    "NoSuchLoop",
    "Range",
    "Refusal",
    "Refused",
    "Request",
    "Tiled",
    "Transform",
    "coalesce",
    "contract_buffers",
    "copy_loop",
    "demote_iter_args",
    "distribute",
    "find_loop",
    "find_loops",
    "fold_subviews",
    "for_to_while",
    "forall_to_parallel",
    "fuse",
    "generate_copies",
    "hoist_invariants",
    "interchange",
    "multi_buffer",
    "normalize",
    "optimize_loops",
    "parallel_to_for",
    "parallelize",
    "peel",
    "privatize",
    "scalar_replace",
    "skew",
    "software_pipeline",
    "split",
    "tile",
    "unroll",
    "unroll_and_jam",
    "unswitch",
    "version_loops",
    "while_to_for",
    "why_not_buildable",
]
