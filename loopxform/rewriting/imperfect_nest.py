"""Interchanges two loops although the outer one has statements before or after the inner one.

The iterations of the inner loop form a *row* for each value of the outer index. The new nest runs
*columns*. If a bound of the inner loop is the outer index plus an offset, the rows end (or start)
on a *diagonal*, and the statements at that end of a row run between two columns:

    for %i = 0 to %n {                 becomes    for %i = 0 to %n { before(%i) }
      before(%i)                                  for %j = 0 to %n {
      for %j = 0 to %i { f(%i, %j) }                after(%j)
      after(%i)                                     for %i = %j + 1 to %n { f(%i, %j) }
    }                                             }

The statements at a fixed end of the rows get a loop of their own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.builder_choice import builder_for, own_builder
from ..analysis.dependence import why_illegal
from ..analysis.dependence.schedules import Level
from ..analysis.dependence.statements import Statement
from ..analysis.invariance import may_be_poison
from ..analysis.memory.effects import effects_of
from ..analysis.moving_bounds import MovingBounds, as_analysed, moving_bounds
from ..analysis.poison import defined_if_reached
from ..ir.builder import Emitter
from ..ir.effects import is_effect_free
from ..ir.expressions import Index, IndexExpr, greatest, least
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, free_values, is_defined_in, walk
from ..ir.trip_count import Bounds
from ..models import Loop, LoopBuilder, loop_of
from ..models.loop_like import loop_name
from ..models.ranges import Ranges
from ..models.registry import is_loop, loops_around
from .building import close_loop, compute_sums, derived_name, index_for
from .guards import if_runs
from .regrouping import allow_any_order

Ops = Sequence[Operation]


@dataclass(frozen=True)
class _Part:
    """One new outer loop. The old outer index stands for its index."""

    bounds: Bounds
    statements: Ops = ()
    rows: Bounds | None = None
    """The range of the old outer index in one column, or None if the part has no columns."""
    shift: Index = 0
    """The index of the column, minus the index of this loop."""
    is_column_first: bool = False
    suffix: str | None = None


@dataclass(frozen=True)
class ImperfectNest:
    outer: Loop
    inner: Loop
    builder: LoopBuilder
    parts: Sequence[_Part]
    needs_guard: bool
    """Whether a bound of the inner loop may be poison when the outer loop is empty."""
    remark = ""

    @staticmethod
    def plan(outer: Loop, noalias: bool) -> "ImperfectNest | Refusal":
        inner = _deepest_inner_loop(outer)
        if isinstance(moving := _read_bounds(outer, inner), Refusal):
            return moving
        ops, index = body_ops(outer.body), outer.induction_variable
        position = ops.index(inner.op)
        before, after = (
            [x for x in part if not _is_computation(x)]
            for part in (ops[:position], ops[position + 1 :])
        )
        # Each placement has the ops before the columns, on the diagonal, and after the columns.
        placements: list[tuple[Ops, Ops, Ops]] = [(before, (), after)]
        if moving.lower:
            placements = [((), before, after)]
        elif moving.upper:
            placements = [(before, after, ()), *([((), before + after, ())] if before else [])]
        refusals: list[Refusal] = []
        for first, diagonal, last in placements:
            refusal = _why_inseparable(outer, [first, diagonal, [inner.op], last])
            if refusal := refusal or _why_illegal(outer, inner, moving, first, last, noalias):
                refusals.append(refusal)
                continue
            whole = outer.ranges[0]
            parts = [_Part(whole, first, suffix="before")] if first else []
            parts += _columns(outer, moving, diagonal)
            parts += [_Part(whole, last, suffix="after")] if last else []
            if isinstance(builder := _builder(outer, inner, parts), Refusal):
                return builder
            defined = {index, *defined_if_reached(outer)}
            needs_guard = any(may_be_poison(x, defined) for x in moving.bounds.values())
            return ImperfectNest(outer, inner, builder, parts, needs_guard)
        return refusals[0]

    def apply(self, edit: Emitter) -> list[Operation]:
        """Replace the nest, and return the new loops in the order in which they are printed."""
        made: list[Operation] = []

        def emit(here: Emitter) -> Sequence[SSAValue]:
            made.extend(loop for part in self.parts for loop in self._build(here, part))
            return ()

        allow_any_order(edit, (), updates_in=self.outer.op)
        if self.needs_guard:
            if_runs(edit, self.outer, emit)
        else:
            emit(edit)
        edit.replace(self.outer.op, [])
        return made

    def _build(self, edit: Emitter, part: _Part) -> list[Operation]:
        like, old = self.inner if part.rows else self.outer, self.outer.induction_variable
        body, made = Block(arg_types=[old.type]), list[Operation]()
        body.args[0].name_hint = derived_name(like.induction_variable, part.suffix)
        inside = edit.at(InsertPoint.at_end(body))
        if not part.is_column_first:
            self._copy(inside, part.statements, part.statements, {old: body.args[0]})
        if part.rows:
            column = index_for(inside, self.inner, IndexExpr.of(part.shift) + body.args[0])
            rows = part.rows.substitute(lambda x: body.args[0] if x is old else x)
            made.append(self._build_column(inside, rows, column))
        if part.is_column_first:
            self._copy(inside, part.statements, part.statements, {old: body.args[0]})
        if not self.builder.is_affine:
            compute_sums(edit, part.bounds, Ranges(self.outer.op))
        return [close_loop(edit, self.builder, like, [part.bounds], (), body, ()), *made]

    def _build_column(self, edit: Emitter, rows: Bounds, column: SSAValue) -> Operation:
        old, ops = self.outer.induction_variable, body_ops(self.inner.body)
        body = Block(arg_types=[old.type])
        body.args[0].name_hint = old.name_hint
        values: dict[SSAValue, SSAValue] = {old: body.args[0]}
        values[self.inner.induction_variable] = column
        inside = edit.at(InsertPoint.at_end(body))
        self._copy(inside, ops, (), values)
        for op in ops:
            inside.copy(op, values)
        return close_loop(edit, self.builder, self.outer, [rows], (), body, ())

    def _copy(self, edit: Emitter, users: Ops, ops: Ops, values: dict[SSAValue, SSAValue]) -> None:
        """Copy `ops` of the outer body, and the computations there that `users` need."""
        wanted = {*ops, *_sources(self.outer, users)}
        for op in body_ops(self.outer.body):
            if op in wanted:
                edit.copy(op, values)


def _deepest_inner_loop(outer: Loop) -> Loop:
    def depth(loop: Loop) -> int:
        return max(len(loops_around(op)) for op in walk(loop.op) if is_loop(op))

    return max(filter(None, map(loop_of, outer.body.ops)), key=depth)


def _read_bounds(outer: Loop, inner: Loop) -> MovingBounds | Refusal:
    for loop in (outer, inner):
        if loop.is_parallel or loop.op.results or not loop.ranges:
            reason = f"{loop_name(loop)} must be a sequential loop without iter_args"
            return Refusal(f"the nest is imperfect, so {reason}", (loop.op,))
    index, (bounds,) = outer.induction_variable, outer.ranges
    if bounds.unsigned or bounds.constant_step != 1 or bounds.type != inner.ranges[0].type:
        return Refusal(f"{loop_name(outer)} must be signed, with a step of 1 and the inner type")
    moving = moving_bounds(inner, index, lambda value: not is_defined_in(value, outer.op))
    if isinstance(moving, Refusal):
        return moving
    ends = (IndexExpr.of(end) for end in (moving.bounds.lower, moving.bounds.upper))
    factors = [end.terms.get(index) for end in ends if index in end.values()]
    if factors not in ([], [1]):
        reason = "only one may vary, and it must be the outer index plus an offset"
        return Refusal(f"of the bounds of {loop_name(inner)}, {reason}", (inner.op,))
    return moving


def _is_computation(op: Operation) -> bool:
    return not op.regions and is_effect_free(op) and not any(effects_of(op))


def _sources(outer: Loop, users: Ops) -> set[Operation]:
    """Return the ops of the outer body that `users` use, directly or through computations."""
    found, pending = set[Operation](), list(users)
    while pending:
        for op in (value.owner for value in free_values(pending.pop())):
            if isinstance(op, Operation) and op.parent is outer.body and op not in found:
                found.add(op)
                pending += [op] if _is_computation(op) else []
    return found


def _why_inseparable(outer: Loop, groups: Sequence[Ops]) -> Refusal | None:
    for group in groups:
        others = _sources(outer, group).difference(group)
        if op := next((x for x in outer.body.ops if x in others and not _is_computation(x)), None):
            return Refusal(f"the result of {op_name(op)} would be needed in another loop", (op,))
    return None


def _why_illegal(
    outer: Loop, inner: Loop, moving: MovingBounds, first: Ops, last: Ops, noalias: bool
) -> Refusal | None:
    apart = {x: [Level(t)] for t, ops in ((0, first), (2, last)) for op in ops for x in walk(op)}
    diagonal = as_analysed(moving.lower or moving.upper or IndexExpr.of(0), inner.op, outer.op)

    def schedule(statement: Statement) -> list[Level]:
        if inner.op.is_ancestor(statement.effect.op):
            return [Level(1), Level(inner.induction_variable), Level(1)]
        return apart.get(statement.effect.op) or [Level(1), Level(diagonal), Level(0)]

    return why_illegal([outer.op], schedule, noalias)


def _columns(outer: Loop, moving: MovingBounds, diagonal: Ops) -> Iterator[_Part]:
    """Yield the columns that meet the diagonal, and whatever lies beyond its ends."""
    index, (whole,), known = outer.induction_variable, outer.ranges, Ranges(outer.op)
    if (edge := moving.lower or moving.upper) is None:
        yield _Part(moving.bounds, rows=whole)
        return

    def between(lower: Index, upper: Index) -> Bounds:
        ends = (IndexExpr.of(end).simplest() for end in (lower, upper))
        return Bounds(*ends, 1, whole.type)

    def is_empty(lower: Index, upper: Index) -> bool:
        return known.span(between(lower, upper)).most <= 0

    # With an offset of 1, running the column before the statements saves shifting its index.
    is_column_first = (offset := edge - index).constant == 1
    shift, corner = offset - is_column_first, IndexExpr.of(index) + (not is_column_first)
    main = _Part(whole, diagonal, None, shift, is_column_first)
    start, end = whole.lower, whole.upper
    if moving.upper:
        first = IndexExpr.of(moving.bounds.lower) - shift
        if not is_empty(first, start):
            yield _Part(between(moving.bounds.lower, shift + start), rows=whole, suffix="full")
        if not is_empty(start, first):
            if diagonal:
                yield _Part(between(start, least([end, first])), diagonal, suffix="empty")
            start = greatest([start, first])
        yield replace(main, bounds=between(start, end), rows=between(corner, end))
        return
    last = IndexExpr.of(moving.bounds.upper) - shift
    stop = end if is_empty(last, end) else least([end, last])
    yield replace(main, bounds=between(start, stop), rows=between(start, corner))
    if diagonal and not is_empty(last, end):
        yield _Part(between(greatest([start, last]), end), diagonal, suffix="empty")
    if not is_empty(end, last):
        yield _Part(between(shift + end, moving.bounds.upper), rows=whole, suffix="full")


def _builder(outer: Loop, inner: Loop, parts: Sequence[_Part]) -> LoopBuilder | Refusal:
    builder, known = own_builder(outer), Ranges(outer.op)
    ranges = [x for part in parts for x in (part.bounds, part.rows) if x]
    if isinstance(builder, Refusal) or builder_for(inner, ranges) is not builder:
        return Refusal(f"the new loops cannot all be built as {outer.op.name}")
    old = {x for loop in (outer, inner) for span in loop.ranges[0].spans() for x in span}
    new = {x for part in parts for span in part.bounds.spans() for x in span} - old
    if not all(known.fits(x, outer.ranges[0].type) for x in new):
        return Refusal("the new bounds may overflow", kind="undefined")
    return builder
