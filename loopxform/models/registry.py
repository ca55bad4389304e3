"""The table of models, keyed by op class, so that no xDSL class has to be changed."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from xdsl.ir import Operation, SSAValue

from ..ir.names import op_name
from ..ir.traversal import ancestors
from .access import Access, AccessModel, Box
from .loop_builder import LoopBuilder
from .loop_like import Loop, LoopLikeModel, OpT
from .region_branch import Edge, RegionBranchModel

# A key that is a name covers every class of that name. Our parser has its own class for
# `affine.parallel`, besides xDSL's.
_LOOP_LIKE: dict[type[Operation] | str, LoopLikeModel[Any]] = {}
_REGION_BRANCH: dict[type[Operation], RegionBranchModel[Any]] = {}
_ACCESS: dict[type[Operation] | str, AccessModel[Any]] = {}


def register_model(
    op_class: type[OpT], model: LoopLikeModel[OpT] | RegionBranchModel[OpT] | AccessModel[OpT]
) -> None:
    """Make `model` describe the ops of `op_class`, in place of any earlier model of the same kind.

    Args:
        op_class: The class of the ops.
        model: An instance of `LoopLikeModel`, `RegionBranchModel` or `AccessModel`, or of several.

    Raises:
        TypeError: `model` is not such an instance.
    """
    if not isinstance(cast(object, model), LoopLikeModel | RegionBranchModel | AccessModel):
        raise TypeError(
            f"{model!r} is not an instance of LoopLikeModel, RegionBranchModel or AccessModel"
        )
    if isinstance(model, LoopLikeModel):
        _LOOP_LIKE[op_class] = model
    if isinstance(model, RegionBranchModel):
        _REGION_BRANCH[op_class] = model
    if isinstance(model, AccessModel):
        _ACCESS[op_class] = model


def register_by_name(name: str, model: LoopLikeModel[Operation] | AccessModel[Operation]) -> None:
    """Describe the ops of this name. An access model's name may be a dialect's, with its dot."""
    if isinstance(model, LoopLikeModel):
        _LOOP_LIKE[name] = model
    else:
        _ACCESS[name] = model


def loop_model_of(op: Operation) -> LoopLikeModel[Any] | None:
    return (_LOOP_LIKE.get(type(op)) or _LOOP_LIKE.get(op.name)) if op.regions else None


def is_loop(op: Operation) -> bool:
    """Return whether `op` has a loop model. This includes while loops."""
    return loop_model_of(op) is not None


def loop_of(op: Operation) -> Loop | None:
    """Read an op as a counted loop, whatever its dialect.

    Args:
        op: Any op.

    Returns:
        A `Loop`, or None if `op` has no loop model or is not counted. The `Loop` is a snapshot,
        so read it again after changing the op.
    """
    model = loop_model_of(op)
    return model.loop(op) if model else None


def as_loop(op: Operation) -> Loop:
    loop = loop_of(op)
    assert loop is not None, f"a builder made an {op.name} that its model does not read"
    return loop


def as_loop_or_op(op: Operation) -> Loop | Operation:
    return loop_of(op) or op


def loops_around(op: Operation) -> list[Loop]:
    """Return the counted loops around `op`, outermost first."""
    return [loop for parent, _ in ancestors(op) if (loop := loop_of(parent))]


def builder_of(op: Operation) -> LoopBuilder | None:
    model = loop_model_of(op)
    return model if isinstance(model, LoopBuilder) else None


def ties_of(op: Operation) -> Iterable[tuple[SSAValue, SSAValue]]:
    model = loop_model_of(op)
    return model.ties(op) if model else ()


def edges_of(op: Operation) -> Sequence[Edge] | None:
    """Return the edges along which control and values flow into and out of an op's regions.

    Args:
        op: Any op.

    Returns:
        The edges, or None if no `RegionBranchModel` describes `op`.
    """
    model = _REGION_BRANCH.get(type(op))
    return model.edges(op) if model else None


def access_of(op: Operation) -> Access | None:
    model = _ACCESS.get(type(op))
    return model.access(op) if model else None


def boxes_of(op: Operation) -> Sequence[Box] | None:
    name = op_name(op)
    model = _ACCESS.get(type(op)) or _ACCESS.get(name) or _ACCESS.get(name[: name.find(".") + 1])
    return model.boxes(op) if model else None
