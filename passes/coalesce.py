"""`coalesce`: see `docs/coalesce.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.transforms.coalesce import Coalesce

__all__ = ["CoalesceLoops", "CoalescePass"]


@dataclass(frozen=True, kw_only=True)
class CoalesceLoops(Coalesce, TransformPattern):
    """Merges the band that starts at the matched loop."""

    extent = "nest"


@dataclass(frozen=True, kw_only=True)
class CoalescePass(Coalesce, TransformPass):
    """Merges each band of nested loops into one loop."""

    name = "coalesce"
