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
from ..models.ranges import Ranges
from ..models.registry import as_loop, builder_of
from ..models.scf import UNSIGNED

Fill: TypeAlias = Callable[[Emitter, Loop, Sequence[SSAValue]], Sequence[SSAValue]]
"""A function that emits a loop body from its arguments and returns the values to yield."""


def derived_name(index: SSAValue, suffix: str | None) -> str | None:
    """Return a name such as `i_rest` for `%i`, by which a later pass can select the new loop."""
    return f"{index.name_hint}_{suffix}" if index.name_hint and suffix else index.name_hint


def attributes_of(loop: Loop, tag: str | None = None) -> dict[str, Attribute]:
    """Return the attributes that may state a property of the loop, such as `parallel`."""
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


def compute_sums(edit: Emitter, bounds: Bounds, known: Ranges) -> None:
    """Emit a bound like `%i + 32` with `nsw` if it cannot wrap, so later passes can read it."""
    ints = edit.ints(bounds.type)
    for option in dict.fromkeys(end for span in bounds.spans() for end in span):
        base = (option - option.offset).atom
        if isinstance(base, SSAValue) and option.offset and not bounds.unsigned:
            fits = known.fits(option, bounds.type) and known.fits(option.offset, bounds.type)
            edit.evaluated[option, bounds.type] = ints.add(base, option.offset, fits)


def move_body(inside: Emitter, loop: Loop, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
    """Move the body of `loop` to `inside`, and return the values that it yields.

    `arguments` replace its induction variables, followed by its iter_args.
    """
    replacements = dict(zip(_arguments(loop), arguments, strict=True))
    yielded = as_loop(loop.op).yielded
    replace_values(inside.rewriter, replacements)
    move_ops(inside.rewriter, body_ops(loop.body), inside.point)
    return [replacements.get(value, value) for value in yielded]


def copy_body(inside: Emitter, loop: Loop, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
    """Copy the body of `loop` to `inside`. The arguments and the result are as for `move_body`."""
    copies = dict(zip(_arguments(loop), arguments, strict=True))
    for op in body_ops(loop.body):
        inside.copy(op, copies)
    return [copies.get(value, value) for value in loop.yielded]


def first_index(edit: Emitter, loop: Loop) -> SSAValue:
    """Emit the first value of the induction variable, as a valid affine index if it was one."""
    return index_for(edit, loop, loop.ranges[0].lower)


def index_for(edit: Emitter, loop: Loop, index: Index) -> SSAValue:
    type, builder = loop.induction_variable.type, builder_of(loop.op)
    return edit.value(builder.index(edit, index, type) if builder else index, type)


def why_body_must_stay(loop: Loop, first: Index) -> Refusal | None:
    """Return why the body cannot move out of `loop`, with an index that starts at `first`."""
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
    """Return why `copy_loop` cannot copy `loop` with the bounds `ranges`, or None if it can.

    Call this in the `plan` of a transform, so that its `rewrite` cannot fail.

    Args:
        loop: The loop to copy.
        ranges: The bounds of the copy, one entry for each induction variable.

    Returns:
        A `Refusal` for the plan to return, or None.
    """
    if loop.is_parallel and loop.op.results:
        return Refusal("it is a parallel loop with reductions, which a copy would restart")
    builder = builder_for(loop, ranges)
    return builder if isinstance(builder, Refusal) else None


def copy_loop(
    edit: Emitter,
    loop: Loop,
    ranges: Sequence[Bounds],
    inits: Sequence[SSAValue],
    suffix: str | None = None,
) -> Operation:
    """Insert a copy of `loop` that has other bounds. `loop` itself is not changed.

    The copy of an affine loop is an scf loop if the new bounds are not affine. With the range from
    8 to 10 and the suffix "rest":

        for %i = 0 to 10 { f(%i) }    gives    for %i_rest = 8 to 10 { f(%i_rest) }

    Args:
        edit: The builder that `Transform.rewrite` receives. The copy goes at its insertion point.
        loop: The loop to copy.
        ranges: The bounds of the copy, one entry for each induction variable, like `loop.ranges`.
        inits: The initial values of the copy's iter_args, like `loop.inits`.
        suffix: Text to append, after an underscore, to the names of the induction variables.

    Returns:
        The new loop op.

    Raises:
        ValueError: `why_not_buildable` gives a reason against this copy.
    """
    if refusal := why_not_buildable(loop, ranges):
        raise ValueError(f"{refusal.reason}; check why_not_buildable in the plan first")
    return build_loop(edit, loop, ranges, inits, copy_body, suffix)


def build_loop(
    edit: Emitter,
    like: Loop,
    ranges: Sequence[Bounds],
    inits: Sequence[SSAValue],
    fill: Fill,
    suffix: str | None = None,
) -> Operation:
    """Insert a loop with the block arguments of `like`, and a body that `fill` emits.

    The plan must have checked that `builder_for` accepts `ranges`.
    """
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
    """Replace `loop` by a loop over `ranges` with the same body.

    The plan must have checked that `builder_for` accepts `ranges`. For each iter_arg that the
    caller has added to the body, `more` has its initial value and its yielded value.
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
