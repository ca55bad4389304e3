"""Builds loops through their models: new ones, and copies with other ranges."""

from collections.abc import Sequence

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.forms import builder_for
from ..analysis.refusals import Refusal
from ..ir.builder import Emitter
from ..ir.editing import block_like, body_ops, move_ops, replace_values
from ..ir.trip_count import Bounds
from ..models import Loop, LoopBuilder
from ..models.registry import builder_of
from ..models.scf import UNSIGNED
from .transform import as_loop


def derived_name(index: SSAValue, suffix: str | None) -> str | None:
    """As `%i_rest` for `%i`, so that a later pass can choose the new loop."""
    return f"{index.name_hint}_{suffix}" if index.name_hint and suffix else index.name_hint


def hints_of(loop: Loop, tag: str | None = None) -> dict[str, Attribute]:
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
    op.attributes = hints_of(like) | op.attributes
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
        inside.rewriter.insert(op.clone(copies), inside.point)
    return [copies.get(value, value) for value in loop.yielded]


def first_index(edit: Emitter, loop: Loop) -> SSAValue:
    """The induction variable on the first trip, computed as the ops in `loop` need it."""
    (bounds,), builder = loop.ranges, builder_of(loop.op)
    index = builder.index(edit, bounds.lower, bounds.type) if builder else bounds.lower
    return edit.value(index, bounds.type)


def _arguments(loop: Loop) -> list[SSAValue]:
    return [*loop.induction_variables, *(slot.iter_arg for slot in loop.slots)]


def why_not_buildable(loop: Loop, ranges: Sequence[Bounds]) -> Refusal | None:
    """Why `copy_loop` cannot make a copy of `loop` over `ranges`."""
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
    builder = builder_for(loop, ranges)
    if isinstance(builder, Refusal):
        raise ValueError(f"{builder.reason}; a plan has to ask why_not_buildable")
    body = block_like(_arguments(loop))
    for index in body.args[: len(ranges)]:
        index.name_hint = derived_name(index, suffix)
    yielded = copy_body(edit.at(InsertPoint.at_end(body)), loop, body.args)
    return close_loop(edit, builder, loop, ranges, inits, body, yielded)
