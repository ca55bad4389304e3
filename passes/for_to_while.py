"""The `for-to-while` pass and its pattern.

The rewrite is `loopxform/transforms/for_to_while.py`.
"""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import for_to_while
from loopxform.transforms.for_to_while import ToWhile

__all__ = ["ForToWhile", "ForToWhilePass"]


@documented_by(for_to_while)
@dataclass(frozen=True, kw_only=True)
class ForToWhile(ToWhile, TransformPattern):
    """Turns an `scf.for` into an `scf.while`."""


@documented_by(for_to_while)
@dataclass(frozen=True, kw_only=True)
class ForToWhilePass(ToWhile, TransformPass):
    """Turns every `scf.for` into an `scf.while`."""

    name = "for-to-while"
