"""`tile`: see `docs/passes/tile.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import tile
from loopxform.transforms.tile import Tile

__all__ = ["TileLoops", "TilePass"]


@documented_by(tile)
@dataclass(frozen=True, kw_only=True)
class TileLoops(Tile, TransformPattern):
    """Tiles the perfect nest that starts at the matched loop."""


@documented_by(tile)
@dataclass(frozen=True, kw_only=True)
class TilePass(Tile, TransformPass):
    """Tiles each perfect loop nest, where dependences allow."""

    name = "tile"
