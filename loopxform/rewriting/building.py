"""Builds loops through their models: new ones, and copies with other ranges."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.builder_choice import builder_for
from ..analysis.invariance import is_harmless
from ..ir.affine_maps import fits_a_map
from ..ir.builder import Emitter
from ..ir.editing import block_like, inherit_attributes, move_ops, replace_values
from ..ir.expressions import Index, IndexExpr
from ..ir.mlir_traits import is_isolated
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, walk
from ..ir.trip_count import Bounds
from ..lowering.affine import why_not_lowerable
from ..lowering.edit import why_results_must_stay
from ..models import Loop, LoopBuilder
from ..models.registry import as_loop, builder_of
from ..models.scf import UNSIGNED

Fill: TypeAlias = Callable[[Emitter, Loop, Sequence[SSAValue]], Sequence[SSAValue]]
"""Makes one trip from the arguments of a body, and gives what it yields, as `move_body` does."""


def derived_name(index: SSAValue, suffix: str | None) -> str | None:
    """As `%i_rest` for `%i`, so that a later pass can choose the new loop."""
    return f"{index.name_hint}_{suffix}" if index.name_hint and suffix else index.name_hint


def attributes_of(loop: Loop, tag: str | None = None) -> dict[str, Attribute]:
    """The attributes that may promise something of the loop, such as `parallel`."""
    return {name: x for name, x in loop.op.attributes.items() if name not in (UNSIGNED, tag)}


def close_loop(
    edit: Emitter,
    builder: LoopBuilder,
    like: Loop,
    ranges: Sequence[Bounds],
    inits: Sequence[SSAValue],
    body: Block,
    yielded: Sequence[SSAValue],
) -> Operation:
    """Insert a loop around `body`, which has no terminator yet, with the attributes of `like`."""
    op = builder.build(edit, like, ranges, inits, body, yielded)
    inherit_attributes(op, attributes_of(like))
    return op


def move_body(inside: Emitter, loop: Loop, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
    """Move one trip of `loop` here, and return what it yields.

    `arguments` stand for its induction variables, and then for its iter_args.
    """
    replacements = dict(zip(_arguments(loop), arguments, strict=True))
    yielded = as_loop(loop.op).yielded
    replace_values(inside.rewriter, replacements)
    move_ops(inside.rewriter, body_ops(loop.body), inside.point)
    return [replacements.get(value, value) for value in yielded]


def copy_body(inside: Emitter, loop: Loop, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
    """As `move_body`, but `loop` keeps its ops."""
    copies = dict(zip(_arguments(loop), arguments, strict=True))
    for op in body_ops(loop.body):
        inside.copy(op, copies)
    return [copies.get(value, value) for value in loop.yielded]


def first_index(edit: Emitter, loop: Loop) -> SSAValue:
    """The induction variable on the first trip, computed as the ops in `loop` need it."""
    return index_for(edit, loop, loop.ranges[0].lower)


def index_for(edit: Emitter, loop: Loop, index: Index) -> SSAValue:
    type, builder = loop.induction_variable.type, builder_of(loop.op)
    return edit.value(builder.index(edit, index, type) if builder else index, type)


def why_body_must_stay(loop: Loop, first: Index) -> Refusal | None:
    """Why trips cannot stand outside `loop`, with indices that count from `first`."""
    if is_isolated(loop.op):
        return Refusal(f"{loop.op.name} is isolated from above")
    builder = builder_of(loop.op)
    is_lowered = builder and builder.is_affine and not fits_a_map(IndexExpr.of(first))
    return why_results_must_stay(loop.op) or why_not_lowerable(walk(loop.op) if is_lowered else ())


def erase_unused(edit: Emitter, values: Iterable[SSAValue], within: Operation) -> None:
    """Erase the computations in `within` that a rewrite has left without a use."""
    pending = list(values)
    while pending:
        op = pending.pop().owner
        if isinstance(op, Operation) and op is not within and within.is_ancestor(op):
            operands = op.operands[:]
            if erase_if_unused(edit, op):
                pending += operands


def erase_if_unused(edit: Emitter, op: Operation | Block) -> bool:
    if not isinstance(op, Operation) or op.parent is None or not is_harmless(op):
        return False
    if any(result.first_use for result in op.results):
        return False
    edit.rewriter.erase(op)
    return True


def _arguments(loop: Loop) -> list[SSAValue]:
    return [*loop.induction_variables, *(slot.iter_arg for slot in loop.slots)]


def why_not_buildable(loop: Loop, ranges: Sequence[Bounds]) -> Refusal | None:
    """Why `copy_loop` cannot make a copy of `loop` over `ranges`."""
    if loop.is_parallel and loop.op.results:
        return Refusal("its reductions would start again in a copy")
    builder = builder_for(loop, ranges)
    return builder if isinstance(builder, Refusal) else None


def copy_loop(
    edit: Emitter,
    loop: Loop,
    ranges: Sequence[Bounds],
    inits: Sequence[SSAValue],
    suffix: str | None = None,
) -> Operation:
    """Insert a copy of `loop` over other ranges. An affine one becomes scf if they need that."""
    if refusal := why_not_buildable(loop, ranges):
        raise ValueError(f"{refusal.reason}; a plan has to ask why_not_buildable")
    return build_loop(edit, loop, ranges, inits, copy_body, suffix)


def build_loop(
    edit: Emitter,
    like: Loop,
    ranges: Sequence[Bounds],
    inits: Sequence[SSAValue],
    fill: Fill,
    suffix: str | None = None,
) -> Operation:
    """Insert a loop with the indices and the slots of `like`. `builder_for` must have agreed."""
    builder = builder_for(like, ranges)
    assert not isinstance(builder, Refusal), builder
    body = block_like(_arguments(like))
    for index in body.args[: len(ranges)]:
        index.name_hint = derived_name(index, suffix)
    yielded = fill(edit.at(InsertPoint.at_end(body)), like, body.args)
    return close_loop(edit, builder, like, ranges, inits, body, yielded)


def rebuild(
    edit: Emitter,
    loop: Loop,
    ranges: Sequence[Bounds],
    more: Sequence[tuple[SSAValue, SSAValue]] = (),
) -> Operation:
    """Replace `loop` by one with the same body. `builder_for` must have agreed.

    `more` has the init and the yielded value of each slot for which the body has a new argument.
    """
    builder, here, end = builder_for(loop, ranges), edit.before(loop.op), loop.body.last_op
    assert not isinstance(builder, Refusal), builder
    assert end is not None
    inits = [*loop.inits, *(init for init, _ in more)]
    yielded = [*loop.yielded, *(value for _, value in more)]
    body = loop.op.regions[0].detach_block(loop.body)
    new = close_loop(here, builder, loop, ranges, inits, body, yielded)
    edit.rewriter.erase(end)
    edit.replace(loop.op, new.results[: len(loop.op.results)])
    return new
