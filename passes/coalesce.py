"""The `coalesce` pass and its pattern.

The carried-value guard is `Wiring.left_over`, in `loopxform/analysis/carried_values.py`.
The rewrite is in `loopxform/transforms/coalesce/`, whose `__init__.py` lists its files.
"""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import coalesce
from loopxform.transforms.coalesce import Coalesce

__all__ = ["CoalesceLoops", "CoalescePass"]


@documented_by(coalesce)
@dataclass(frozen=True, kw_only=True)
class CoalesceLoops(Coalesce, TransformPattern):
    """Merges the nest that starts at the matched loop into one loop."""

    extent = "nest"


@documented_by(coalesce)
@dataclass(frozen=True, kw_only=True)
class CoalescePass(Coalesce, TransformPass):
    """Merges each nest of loops into one loop."""

    name = "coalesce"
