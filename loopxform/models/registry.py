"""The table of models, keyed by op class, so that no xDSL class has to be changed."""

from typing import Any

from xdsl.ir import Operation

from . import affine, scf
from .loop_like import Loop, LoopLikeModel

_LOOP_LIKE: dict[type[Operation], LoopLikeModel[Any]] = {**scf.LOOP_LIKE, **affine.LOOP_LIKE}


def loop_of(op: Operation) -> Loop | None:
    model = _LOOP_LIKE.get(type(op))
    return model.loop(op) if model else None
