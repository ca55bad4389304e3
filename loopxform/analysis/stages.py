"""Divides the body of a loop into *stages* for unroll-and-jam, and judges their new order.

A stage is either an inner loop that is jammed, or the run of other ops between two such loops. All
copies of one stage execute before any copy of the next.

If the bounds of an inner loop vary between the copies, only the range that all copies have in
common is jammed. The other iterations of each copy are its *corners*. They belong to the runs
before and after the loop.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

from xdsl.ir import Block, Operation, SSAValue

from ..ir.expressions import Compound, IndexExpr
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, is_defined_in, walk
from ..models import Loop, LoopBuilder, Slot, loop_of
from ..models.loop_builder import run_time_value
from ..models.registry import builder_of
from .builder_choice import builder_for
from .dependence import why_order_is_fixed
from .dependence.conflicts import Conflicts
from .dependence.schedules import Level
from .dependence.statements import Statement
from .invariance import invariant_ops, is_harmless
from .memory.aliasing import Aliasing, decide
from .moving_bounds import MovingBounds, as_analysed, moving_bounds

Corners: TypeAlias = Literal["all", "first", "none"]


class Stages:
    def __init__(self, outer: Loop, corners: Corners = "none") -> None:
        """`corners` says which loops may have corners.

        With "first", no loop of the body is jammed after the first one that has corners.
        """
        self.outer = outer
        self.jammed: dict[Operation, tuple[Loop, LoopBuilder]] = {}
        self.triangular: dict[Operation, MovingBounds] = {}
        """The jammed loops that have corners."""
        self.shared: set[Operation] = set()
        """The ops that compute the same value in all copies, and so are emitted only once."""
        self.times: dict[Operation, tuple[int, ...]] = {}
        """For each op, the numbers of the stages that contain it, outermost first."""
        self._indices = set[SSAValue]()
        (bounds,) = outer.ranges
        self._corners = corners if bounds.constant_step and not bounds.unsigned else "none"
        self._read(outer, ())

    def _is_uniform(self, value: SSAValue) -> bool:
        is_outside = not is_defined_in(value, self.outer.op)
        return is_outside or value in self._indices or value.owner in self.shared

    def _read(self, loop: Loop, time: tuple[int, ...]) -> None:
        for op in body_ops(loop.body):
            inner, builder = loop_of(op), builder_of(op)
            if is_harmless(op) and all(map(self._is_uniform, op.operands)):
                self.shared.add(op)
            elif loop is self.outer and self.triangular and self._corners == "first":
                continue
            elif inner and builder and not inner.is_parallel:
                is_uniform = all(map(self._is_uniform, inner.ranges[0].values()))
                if builder_for(inner, inner.ranges) is not builder:
                    continue
                if not is_uniform and (moving := self._moving_bounds(inner, builder)):
                    self.triangular[op] = moving
                if is_uniform or op in self.triangular:
                    self.jammed[op] = inner, builder
                    self._indices.add(inner.induction_variable)
        for number, stage in enumerate(self.of(loop.body)):
            self.times.update((x, (*time, number)) for op in stage for x in walk(op))
            if number % 2:
                self._read(self.jammed[stage[0]][0], (*time, number))

    def _moving_bounds(self, inner: Loop, builder: LoopBuilder) -> MovingBounds | None:
        """Return the bounds of `inner`, if it can be jammed with corners."""
        if self._corners == "none":
            return None
        outer = self.outer

        def is_fixed(value: SSAValue) -> bool:
            is_invariant = invariant_ops([value], outer.op) is not None
            return value in self._indices or (is_invariant and self._is_uniform(value))

        moving = moving_bounds(inner, outer.induction_variable, is_fixed)
        if isinstance(moving, Refusal) or builder_for(inner, [moving.bounds]) is not builder:
            return None
        edges = filter(None, (moving.lower, moving.upper))
        compounds = (
            IndexExpr.of(x) for edge in edges for x in edge.terms if isinstance(x, Compound)
        )
        return moving if all(self._indices.isdisjoint(x.values()) for x in compounds) else None

    def of(self, body: Block) -> list[list[Operation]]:
        """Return the stages. Those with even numbers are runs, which may be empty."""
        stages: list[list[Operation]] = [[]]
        for op in body_ops(body):
            if op in self.jammed:
                stages += [[op], []]
            else:
                stages[-1].append(op)
        return stages

    def size(self, factor: int) -> int:
        """Return about how many ops the copies, their corners and the remainder loop have."""
        corners = sum(
            sum(1 for _ in walk(op)) * ((x.lower is not None) + (x.upper is not None))
            for op, x in self.triangular.items()
        )
        return len(self.times) * (factor + 1) + corners * (factor - 1)

    def passes_in_order(self, slot: Slot) -> bool:
        """Return whether each copy can get the value of `slot` from the previous copy.

        The value must be updated outside the jammed loops, and must not be used in an earlier
        stage.
        """
        end = self.outer.body.last_op
        users = [use.operation for use in slot.iter_arg.uses]
        owner = slot.yielded.owner
        if slot.yielded is slot.iter_arg:
            return True
        if not isinstance(owner, Operation) or owner.parent is not self.outer.body or end in users:
            return False
        return owner not in self.jammed and all(
            self.times[x][0] >= self.times[owner][0] for x in users
        )

    def why_illegal(self, factor: int, noalias: bool) -> Refusal | None:
        """Return a dependence that jamming `factor` copies would reverse, or another obstacle."""
        loop = self.outer
        index, step = loop.induction_variable, loop.ranges[0].constant_step

        def jammed(statement: Statement) -> list[Level]:
            """Order by group of copies, then by stage, inner index, stage, and so on."""
            *outer, last = self.times[statement.effect.op]
            inner = (x for pair in zip(outer, statement.indices[1:], strict=False) for x in pair)
            return [Level(index, block=step and step * factor), *map(Level, (*inner, last))]

        def attempt(aliasing: Aliasing) -> Refusal | None:
            conflicts = Conflicts([loop.op], aliasing)
            # A loop that carries no dependence is legal to jam, and that is quicker to find out.
            if not conflicts.why_illegal(lambda _: [Level(index, is_parallel=True)]):
                return None
            if not self.triangular:
                return conflicts.why_illegal(jammed, regroups=True)
            # The groups stay in order, so it is enough to look at one that starts anywhere.
            first = IndexExpr.of(run_time_value(index.type))
            group = first, first + (step or 1) * (factor - 1)
            schedule = conflicts.divide(lambda statement: self._pieces(statement, group))
            return conflicts.why_illegal(schedule, regroups=True)

        return why_order_is_fixed([loop.op]) or decide(loop.op, noalias, attempt)

    def _pieces(
        self, statement: Statement, group: tuple[IndexExpr, IndexExpr]
    ) -> Iterator[tuple[Sequence[IndexExpr], Sequence[Level]]]:
        """Divide the instances in a group by corner. Yield the constraints and levels of each."""
        index = self.outer.induction_variable
        *stages, last = self.times[statement.effect.op]
        within, levels = [index - group[0], group[1] - index], list[Level]()

        def at(edge: IndexExpr, end: IndexExpr, loop: Operation) -> IndexExpr:
            return as_analysed(edge, loop, self.outer.op).substitute(
                lambda value: end if value is index else value
            )

        for stage, inner in zip(stages, statement.indices[1:], strict=False):
            loop = inner.block.parent_op()
            if loop and (moving := self.triangular.get(loop)):
                if moving.lower:
                    start = at(moving.lower, group[moving.lower.terms[index] > 0], loop)
                    yield [*within, start - inner - 1], [*levels, Level(stage - 1)]
                    within.append(inner - start)
                if moving.upper:
                    end = at(moving.upper, group[moving.upper.terms[index] < 0], loop)
                    yield [*within, inner - end], [*levels, Level(stage + 1)]
                    within.append(end - inner - 1)
            levels += [Level(stage), Level(inner)]
        yield within, [*levels, Level(last)]
