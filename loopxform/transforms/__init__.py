"""The loop transforms as functions, and what it takes to write another. See `docs/api.md`."""

from ..analysis.choice import NoSuchLoop
from ..analysis.refusals import Refusal
from .building import copy_loop, why_not_buildable
from .coalesce import coalesce
from .finding import find_loop, find_loops
from .for_to_while import for_to_while
from .hoist import hoist_invariants
from .normalize import normalize
from .peel import peel
from .scalar_replace import scalar_replace
from .transform import LoopIsGone, Refused, Request, Transform
from .unroll import unroll
from .unswitch import unswitch
from .while_to_for import while_to_for

__all__ = [
    "LoopIsGone",
    "NoSuchLoop",
    "Refusal",
    "Refused",
    "Request",
    "Transform",
    "coalesce",
    "copy_loop",
    "find_loop",
    "find_loops",
    "for_to_while",
    "hoist_invariants",
    "normalize",
    "peel",
    "scalar_replace",
    "unroll",
    "unswitch",
    "while_to_for",
    "why_not_buildable",
]
