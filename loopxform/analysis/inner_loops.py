"""Finds the loops nested in a loop, and checks the ops between them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from xdsl.ir import Operation

from ..ir.effects import is_effect_free
from ..ir.integers import constant_of
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, ops_in, walk
from ..models import Loop, loop_of
from ..models.loop_like import loop_name
from ..models.registry import builder_of, is_loop, loop_model_of
from .memory.effects import may_not_return


def _is_for(op: Operation) -> bool:
    """Return whether `op` is a sequential for loop, even an invalid one with a zero step."""
    if (model := loop_model_of(op)) is None:
        return False
    loop = model.loop(op)
    return not loop.is_parallel if loop else model.why_not_counted(op) is not None


def loops_in(loop: Loop) -> list[Operation]:
    """Return the sequential for loops directly in `loop`.

    If some of them have a `LoopBuilder`, those that have none are left out, like ordinary ops.
    """
    loops = [op for op in ops_in(loop.body) if op.regions and _is_for(op)]
    return [op for op in loops if builder_of(op)] or loops


def nest_of(loop: Loop | None) -> Iterator[Loop]:
    """Yield `loop`, then the only loop directly in it, and so on while there is exactly one."""
    while loop is not None:
        yield loop
        inner = loops_in(loop)
        loop = loop_of(inner[0]) if len(inner) == 1 else None


def why_nest_ends(loop: Loop) -> Refusal | None:
    """Return why `nest_of` goes no deeper than `loop`, or None if `loop` is innermost."""
    inner = loops_in(loop)
    if len(inner) > 1:
        return Refusal(f"{loop_name(loop)} contains {len(inner)} sibling loops", tuple(inner))
    return why_loop_is_hidden(loop)


def why_loop_is_hidden(loop: Loop) -> Refusal | None:
    """Return a refusal if a loop in `loop` is parallel, is not counted, or is inside another op."""
    for op in ops_in(loop.body):
        if not op.regions:
            continue
        model, nested = loop_model_of(op), loop_of(op)
        if nested and nested.is_parallel:
            return Refusal(f"{loop_name(nested)} is parallel; try parallel-to-for first", (op,))
        if model and not nested and (reason := model.why_not_counted(op)):
            return Refusal(f"in the inner loop, {reason}", (op,))
        if not nested and any(map(loop_of, walk(op))):
            return Refusal(f"the next loop is inside {op_name(op)}", (op,))
        if not nested and any(map(is_loop, walk(op))):
            return Refusal("the inner loop is not a counted loop", (op,))
    return None


def ops_ahead(outer: Loop, inner: Loop) -> list[Operation]:
    ops = body_ops(outer.body)
    return ops[: ops.index(inner.op)]


def why_imperfect(outer: Loop, inner: Loop) -> Refusal | None:
    *before, last = body_ops(outer.body)
    if last is not inner.op:
        return Refusal(f"{op_name(last)} follows {loop_name(inner)}", (last,))
    if effect := next((op for op in before if not is_effect_free(op)), None):
        return Refusal(
            f"{op_name(effect)} before {loop_name(inner)} may have side effects",
            (effect,),
            kind="side-effect",
        )
    return None


def why_bounds_must_wait(nest: Sequence[Loop]) -> Refusal | None:
    """Return a refusal if the bounds of the last loop cannot be used before the nest.

    Until a loop is reached, its step may be zero and its bounds may be poison. An op that may not
    return, such as a call, may be what keeps the loop from being reached.
    """
    for level, pair in enumerate(pairwise(nest)):
        guard = next(filter(may_not_return, ops_ahead(*pair)), None)
        if guard is None:
            continue
        # Only the first guard matters, since more loops are reached before a later one.
        if _has_proven_bounds(nest[-1], nest[: level + 1]):
            return None
        bounds = f"the bounds of {loop_name(nest[-1])}"
        return Refusal(
            f"{op_name(guard)} may not return, so {bounds} cannot be used before it",
            (guard,),
            kind="side-effect",
        )
    return None


def _has_proven_bounds(loop: Loop, reached: Sequence[Loop]) -> bool:
    """Return whether each bound is a constant, or was already used by a loop in `reached`."""
    proven = [bounds for outer in reached for bounds in outer.ranges]
    values = {value for bounds in proven for value in bounds.values()}
    steps = [bounds.step for bounds in proven]
    return all(
        values.issuperset(bounds.values())
        and (constant_of(bounds.step) is not None or bounds.step in steps)
        for bounds in loop.ranges
    )
