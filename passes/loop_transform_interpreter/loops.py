"""The `transform.loop` ops, each as calls of `loopxform.transforms`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias, cast

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Operation

from loopxform import transforms
from loopxform.analysis.bands import loops_for, next_in_band
from loopxform.ir.names import counted, op_name
from loopxform.models import Loop, loop_of
from loopxform.models.registry import as_loop_or_op, is_loop
from loopxform.rewriting.building import attributes_of
from loopxform.rewriting.naming import OpNamer
from loopxform.transforms import Refused
from loopxform.transforms.coalesce import Attributes, Coalesce, Indices
from loopxform.transforms.fuse import Ends
from loopxform.transforms.split import Split

from .errors import SilenceableStepError, StepError
from .handles import latest
from .invocation import Action, Invocation, Payload

_Loops: TypeAlias = Sequence[Loop | Operation]
_OfOneLoop: TypeAlias = Callable[[Invocation, Operation], Sequence[_Loops]]
"""A function that transforms one op of a handle, and returns the ops to add to each result."""


def _on_each(transform: _OfOneLoop, results: int | None, options: Sequence[str] = ()) -> Action:
    def run(step: Invocation) -> Sequence[Payload]:
        made: list[list[Loop | Operation]] = [[] for _ in step.op.results]
        name = OpNamer()
        targets = [(name(op), as_loop_or_op(op)) for op in step.operands[0]]
        refusals: list[str] = []
        for title, target in targets:
            try:
                if not is_loop(op := latest(target)):
                    raise Refused("it is not a loop", [op])
                shares = transform(step, op)
            except Refused as refusal:
                # As in MLIR, the other ops are still transformed.
                refusals.append(f"{title}: {refusal.reason}")
                continue
            for result, share in zip(made, shares, strict=True):
                result += share
        payloads = [list(map(latest, result)) for result in made]
        if refusals:
            raise SilenceableStepError(refusals[0], payloads)
        return payloads

    return Action(run, results, consumes=True, options=options)


def _spread(step: Invocation, loops: _Loops, hint: str = "") -> Sequence[_Loops]:
    """Assign the new loops to the results: one loop each, or all loops to a single result."""
    count = len(step.op.results)
    if count <= 1:
        return [loops] * count
    if count != len(loops):
        raise StepError(f"it has {count} results, but makes {counted(len(loops), 'loop')}{hint}")
    return [[loop] for loop in loops]


def _tags(step: Invocation, op: Operation) -> dict[str, Attribute]:
    hints = attributes_of(loop) if (loop := loop_of(op)) else {}
    return {name: value for name, value in hints.items() if name in step.tags}


def _optional(step: Invocation, name: str) -> int | None:
    return None if step.op.get_attr_or_prop(name) is None else step.integer(name)


def _holds_a_loop(op: Operation) -> bool:
    return any(is_loop(inner) for inner in op.walk() if inner is not op)


def _coalesce(step: Invocation, op: Operation, imperfect: bool = False) -> Sequence[_Loops]:
    coalesce = Coalesce(
        depth=_optional(step, "depth"),
        imperfect=imperfect or step.flag("imperfect"),
        irregular=step.flag("irregular"),
        indices=cast(Indices, step.text("indices") or "divide"),
        attributes=cast(Attributes, step.text("attributes") or "equal"),
        chunk=_optional(step, "chunk"),
    )
    if op_name(op) == "affine.for" and not _holds_a_loop(op):
        # MLIR accepts a single affine loop, though not a single scf loop.
        return [[as_loop_or_op(op)]]
    # As in MLIR, every band of the perfect nest is merged, and one band is enough to succeed.
    levels: list[Loop | Operation] = []
    refusals: list[Refused] = []
    while True:
        level = as_loop_or_op(op)
        try:
            level = as_loop_or_op(coalesce(op, tag=next(iter(_tags(step, op)), None))[0])
        except Refused as refusal:
            refusals.append(refusal)
        levels.append(level)
        inner = next_in_band(level) if isinstance(level, Loop) and not coalesce.depth else None
        if not isinstance(inner, Loop):
            break
        op = inner.op
    if len(refusals) == len(levels):
        raise refusals[0]
    return [levels[:1]]


def _unroll(step: Invocation, op: Operation) -> Sequence[_Loops]:
    if (factor := step.integer("factor")) != 1:
        transforms.unroll(op, factor=factor)
    return []


def _unroll_and_jam(step: Invocation, op: Operation) -> Sequence[_Loops]:
    if not _holds_a_loop(op):
        return _unroll(step, op)
    factor = step.integer("factor")
    # As in MLIR, the factor is at most the trip count.
    if (loop := loop_of(op)) and len(loop.ranges) == 1 and (count := loop.ranges[0].count):
        factor = min(factor, count)
    if factor != 1:
        noalias, triangular = step.settings.noalias, step.flag("triangular")
        transforms.unroll_and_jam(op, factor=factor, noalias=noalias, triangular=triangular)
    return []


def _peel(step: Invocation, op: Operation) -> Sequence[_Loops]:
    loops = transforms.peel(op, at="front" if step.flag("peel_front") else "back")
    return [loops[:1], loops[1:]]


def _split(step: Invocation, op: Operation) -> Sequence[_Loops]:
    at, most = (step.op.get_attr_or_prop(name) for name in ("at", "max_parts"))
    parts = transforms.split(
        op,
        at=at.data if isinstance(at, StringAttr) else None if at is None else step.integer("at"),
        isolate=step.flag("isolate"),
        max_parts=Split.max_parts if most is None else step.integer("max_parts"),
        dependences=step.flag("dependences"),
    )
    return _spread(step, parts)


def _promote_if_one_iteration(step: Invocation, op: Operation) -> Sequence[_Loops]:
    loop = loop_of(op)
    if loop and loop.ranges and all(bounds.count == 1 for bounds in loop.ranges):
        for each in reversed(transforms.parallel_to_for(loop) if loop.is_parallel else [loop]):
            transforms.unroll(each)
    return []


def _fuse_sibling(step: Invocation) -> Sequence[Payload]:
    # The ends of a shifted fusion would block the next one, so a whole chain is fused at once.
    is_chain = step.flag("shift") and step.operands[0]
    targets, source = step.operands[0] if is_chain else [step.only(0)], step.only(1)
    if (block := source.parent) is None or any(op.parent is not block for op in targets):
        raise SilenceableStepError("the two loops are not in one block")
    loops = sorted((*targets, source), key=block.get_operation_index)
    title = " and ".join(map(OpNamer(), loops))
    fuse = partial(
        transforms.fuse,
        noalias=step.settings.noalias,
        shift=step.flag("shift"),
        ends=cast(Ends, step.text("ends") or "peel"),
        inner=step.op.get_attr_or_prop("inner") is None or step.flag("inner"),
    )
    # `fuse` requires equal attributes, but a script tells the two loops apart by their tags, so
    # remove the tags first.
    tags = {op: _tags(step, op) for op in loops}
    for op, held in tags.items():
        op.attributes = {key: value for key, value in op.attributes.items() if key not in held}
    try:
        fused = fuse(*loops).op
    except Refused as refusal:
        for op, held in tags.items():
            op.attributes |= held
        raise SilenceableStepError(f"{title}: {refusal.reason}") from None
    fused.attributes |= tags[source]
    return [[fused]]


def _require_sole(step: Invocation, *names: str) -> None:
    try:
        name = op_name(step.only())
    except StepError as error:
        raise SilenceableStepError(str(error)) from None
    if name not in names:
        raise SilenceableStepError(f"it needs an {' or an '.join(names)}, but got {name}")


def _forall_to_for(step: Invocation, op: Operation) -> Sequence[_Loops]:
    _require_sole(step, "scf.forall")
    if (loop := loop_of(op)) and len(loop.ranges) != (count := len(step.op.results)):
        has = f"{counted(count, 'result')}, but makes {counted(len(loop.ranges), 'loop')}"
        raise SilenceableStepError(f"it has {has}")
    return [[loop] for loop in transforms.parallel_to_for(op)]


def _forall_to_parallel(step: Invocation, op: Operation) -> Sequence[_Loops]:
    _require_sole(step, "scf.forall")
    return [[transforms.forall_to_parallel(op)]]


def _parallel_for_to_nested_fors(step: Invocation, op: Operation) -> Sequence[_Loops]:
    _require_sole(step, "scf.parallel", "affine.parallel")
    return [transforms.parallel_to_for(op)[:1]]


def _tile(step: Invocation, op: Operation) -> Sequence[_Loops]:
    sizes = step.integers("sizes")
    tiled = transforms.tile(op, sizes=sizes, time=step.flag("time"), noalias=step.settings.noalias)
    return _spread(
        step,
        [*tiled.tiles, *tiled.points],
        "; a size of 1 makes no tile loop" if 1 in sizes else "",
    )


def _interchange(step: Invocation, op: Operation) -> Sequence[_Loops]:
    order = step.integers("order")
    if order and order == list(range(len(order))) and (loop := loop_of(op)):
        return _spread(step, loops_for(loop, len(order)))
    noalias, imperfect = step.settings.noalias, step.flag("imperfect")
    made = transforms.interchange(op, order=order, noalias=noalias, imperfect=imperfect)
    return _spread(step, made)


def _skew(step: Invocation, op: Operation) -> Sequence[_Loops]:
    loops = transforms.skew(
        op,
        factors=step.integers("factors")
        if step.op.get_attr_or_prop("factors") is not None
        else None,
        wavefront=step.flag("wavefront"),
        depth=_optional(step, "depth"),
        noalias=step.settings.noalias,
    )
    return _spread(step, loops)


def _distribute(step: Invocation, op: Operation) -> Sequence[_Loops]:
    return _spread(step, transforms.distribute(op, noalias=step.settings.noalias))


def _privatize(step: Invocation, op: Operation) -> Sequence[_Loops]:
    return _spread(step, [transforms.privatize(op, noalias=step.settings.noalias)])


def _pipeline(step: Invocation, op: Operation) -> Sequence[_Loops]:
    def positive(name: str, default: int) -> int:
        value = default if step.op.get_attr_or_prop(name) is None else step.integer(name)
        if value < 1:
            raise StepError(f"'{name}' must be a positive integer, but is {value}")
        return value

    # As in MLIR, the users of a read start this many iterations after it.
    delay = max(1, positive("read_latency", 10) // positive("iteration_interval", 1))
    stage_from = step.text("stage_from")
    stages = positive("stages", 2 if stage_from else delay + 1)
    kernel = transforms.software_pipeline(
        op, stages=stages, stage_from=stage_from, noalias=step.settings.noalias
    )
    return _spread(step, [kernel])


def _contract_buffers(step: Invocation, op: Operation) -> Sequence[_Loops]:
    return _spread(step, [transforms.contract_buffers(op)])


def _parallelize(step: Invocation, op: Operation) -> Sequence[_Loops]:
    noalias, most = step.settings.noalias, _optional(step, "max_nested")
    return _spread(step, [transforms.parallelize(op, noalias=noalias, max_nested=most)])


def _version(step: Invocation, op: Operation) -> Sequence[_Loops]:
    has_counts = step.op.get_attr_or_prop("min_trips") is not None
    min_trips = step.integers("min_trips") if has_counts else None
    made = transforms.version_loops(op, all_pairs=step.flag("all_pairs"), min_trips=min_trips)
    return _spread(step, made)


_COALESCE_OPTIONS = ("depth", "imperfect", "irregular", "indices", "attributes", "chunk")
# MLIR ignores `scheduling_type`, which scripts written for it may still have.
_PIPELINE_OPTIONS = (
    "iteration_interval",
    "read_latency",
    "scheduling_type",
    "stages",
    "stage_from",
)
ACTIONS = {
    "transform.loop.coalesce": _on_each(_coalesce, results=1, options=_COALESCE_OPTIONS),
    "transform.loop.coalesce_nested": _on_each(
        partial(_coalesce, imperfect=True), results=1, options=_COALESCE_OPTIONS
    ),
    "transform.loop.unroll": _on_each(_unroll, results=0, options=["factor"]),
    "transform.loop.unroll_and_jam": _on_each(
        _unroll_and_jam, results=0, options=["factor", "triangular"]
    ),
    "transform.loop.peel": _on_each(
        _peel, results=2, options=["peel_front", "fail_if_already_divisible"]
    ),
    "transform.loop.promote_if_one_iteration": _on_each(_promote_if_one_iteration, results=0),
    "transform.loop.split": _on_each(
        _split, results=None, options=["at", "isolate", "max_parts", "dependences"]
    ),
    "transform.loop.fuse_sibling": Action(
        _fuse_sibling, results=1, operands=2, consumes=True, options=["shift", "ends", "inner"]
    ),
    "transform.loop.forall_to_for": _on_each(_forall_to_for, results=None),
    "transform.loop.forall_to_parallel": _on_each(_forall_to_parallel, results=1),
    "transform.loop.parallel_for_to_nested_fors": _on_each(_parallel_for_to_nested_fors, results=1),
    "transform.loop.tile": _on_each(_tile, results=None, options=["sizes", "time"]),
    "transform.loop.interchange": _on_each(
        _interchange, results=None, options=["order", "imperfect"]
    ),
    "transform.loop.skew": _on_each(_skew, results=None, options=["factors", "wavefront", "depth"]),
    "transform.loop.distribute": _on_each(_distribute, results=None),
    "transform.loop.privatize": _on_each(_privatize, results=None),
    "transform.loop.pipeline": _on_each(_pipeline, results=None, options=_PIPELINE_OPTIONS),
    "transform.loop.contract_buffers": _on_each(_contract_buffers, results=None),
    "transform.loop.parallelize": _on_each(_parallelize, results=None, options=["max_nested"]),
    "transform.loop.version": _on_each(_version, results=None, options=["all_pairs", "min_trips"]),
}
