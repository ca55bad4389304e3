"""The table of models, keyed by op class, so that no xDSL class has to be changed."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from xdsl.ir import Operation, SSAValue

from . import affine, scf
from .loop_like import Loop, LoopLikeModel, OpT
from .region_branch import Edge, RegionBranchModel

_LOOP_LIKE: dict[type[Operation], LoopLikeModel[Any]] = {}
_REGION_BRANCH: dict[type[Operation], RegionBranchModel[Any]] = {}


def register_model(op_class: type[OpT], model: LoopLikeModel[OpT] | RegionBranchModel[OpT]) -> None:
    """Make `model` describe `op_class`, in place of any earlier model of the same kind."""
    if not isinstance(cast(object, model), LoopLikeModel | RegionBranchModel):
        raise TypeError(f"{model!r} is not an instance of LoopLikeModel or RegionBranchModel")
    if isinstance(model, LoopLikeModel):
        _LOOP_LIKE[op_class] = model
    if isinstance(model, RegionBranchModel):
        _REGION_BRANCH[op_class] = model


def is_loop(op: Operation) -> bool:
    """Whether `op` is of a class that loops, counted or not."""
    return type(op) in _LOOP_LIKE or op.name in ("scf.parallel", "affine.parallel")


def loop_of(op: Operation) -> Loop | None:
    model = _LOOP_LIKE.get(type(op))
    return model.loop(op) if model else None


def ties_of(op: Operation) -> Iterable[tuple[SSAValue, SSAValue]]:
    model = _LOOP_LIKE.get(type(op))
    return model.ties(op) if model else ()


def edges_of(op: Operation) -> Sequence[Edge] | None:
    model = _REGION_BRANCH.get(type(op))
    return model.edges(op) if model else None


for _op_class, _model in (scf.MODELS | affine.MODELS).items():
    register_model(_op_class, cast(RegionBranchModel[Operation], _model))
