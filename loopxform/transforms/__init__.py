"""The loop transforms as functions, and what it takes to write another. See `docs/api.md`."""

from ..analysis.choice import NoSuchLoop
from ..analysis.refusals import Refusal
from .building import copy_loop, why_not_buildable
from .coalesce import coalesce
from .finding import find_loop, find_loops
from .for_to_while import for_to_while
from .normalize import normalize
from .transform import LoopIsGone, Refused, Request, Transform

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
    "normalize",
    "why_not_buildable",
]
