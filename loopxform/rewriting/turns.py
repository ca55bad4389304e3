"""Lets the iterations of a loop use several copies of a buffer in turn."""

from typing import cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import OpResult, SSAValue

from ..ir.builder import Emitter
from ..ir.integers import INDEX_WIDTH, Int, width_of
from ..ir.refusal import Refusal
from ..models import Loop
from ..models.ranges import MOST_ITERATIONS
from .building import derived_name
from .subviews import subview

MOST_COPIES = 1024


def why_no_turns(loop: Loop) -> Refusal | None:
    if loop.is_parallel or len(loop.ranges) != 1:
        return Refusal("it is not a sequential loop", is_obvious=True)
    if loop.ranges[0].max_count <= 1:
        return Refusal("it has at most one iteration", is_obvious=True)
    return None


def type_of_copies(type: MemRefType, factor: int) -> MemRefType:
    shape = [factor, *type.get_shape()]
    return MemRefType(type.element_type, shape, memory_space=type.memory_space)


def emit_turn(edit: Emitter, loop: Loop, factor: int) -> Int:
    """Emit the number of the iteration modulo `factor`."""
    bounds, ints = loop.ranges[0], edit.ints()
    own, step = edit.ints(bounds.type), bounds.constant_step or 0
    index, lower = loop.induction_variable, own.evaluate(bounds.lower)
    fits = 0 < step * max(factor, 1 if bounds.span_fits else MOST_ITERATIONS) < 1 << 63
    if bounds.unsigned or width_of(bounds.type) > INDEX_WIDTH or not fits:
        number = own.div(own.sub(index, lower), bounds.step, unsigned=True)
        return ints.rem(ints.convert(number, bounds.type), factor, unsigned=True)
    # The dependence analysis can read signed arithmetic that does not wrap. Taking the remainder
    # first shows it that the result is not negative.
    offset = edit.ints(never_wraps=True).sub(*(edit.as_index(x) for x in (index, lower)))
    return ints.div(ints.rem(offset, step * factor), step)


def current_copy(edit: Emitter, copies: SSAValue, turn: Int) -> OpResult:
    """Return a view of row `turn` of `copies`, which is an allocation of a `type_of_copies`."""
    shape = cast(MemRefType, copies.type).get_shape()[1:]
    dynamic = iter(cast(OpResult, copies).op.operands)
    sizes = [next(dynamic) if size == DYNAMIC_INDEX else size for size in shape]
    offsets, kept = [turn, *[0] * len(shape)], range(1, len(shape) + 1)
    view = subview(edit, copies, offsets, [1, *sizes], kept=kept)
    view.name_hint = derived_name(copies, "current")
    return cast(OpResult, view)
