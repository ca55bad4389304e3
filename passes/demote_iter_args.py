"""`demote-iter-args`: see `docs/passes/demote-iter-args.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import demote_iter_args
from loopxform.transforms.demote import Demote

__all__ = ["DemoteIterArgs", "DemoteIterArgsPass"]


@documented_by(demote_iter_args)
@dataclass(frozen=True, kw_only=True)
class DemoteIterArgs(Demote, TransformPattern):
    """Keeps the iter_args of the matched loop in memory."""


@documented_by(demote_iter_args)
@dataclass(frozen=True, kw_only=True)
class DemoteIterArgsPass(Demote, TransformPass):
    """Keeps iter_args in memory, so that their loops can be interchanged and tiled."""

    name = "demote-iter-args"
