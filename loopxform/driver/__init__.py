"""Runs patterns and passes, and implements loop selection, remarks and `verify-each`."""

from .applying import apply_patterns
from .passes import TransformPass
from .patterns import TransformPattern
from .remarks import Remarks

__all__ = ["Remarks", "TransformPass", "TransformPattern", "apply_patterns"]
