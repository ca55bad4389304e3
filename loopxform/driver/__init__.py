"""Runs patterns and passes: sweeps, choosing loops, remarks and `verify-each`."""

from .passes import TransformPass
from .patterns import TransformPattern
from .remarks import Remarks
from .sweeps import apply_patterns

__all__ = ["Remarks", "TransformPass", "TransformPattern", "apply_patterns"]
