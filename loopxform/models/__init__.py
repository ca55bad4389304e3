"""What an op is, to a pass."""

from .loop_like import Loop, Slot
from .registry import loop_of

__all__ = ["Loop", "Slot", "loop_of"]
