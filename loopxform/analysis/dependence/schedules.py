"""Schedules, and the conditions under which they reverse two instances.

A schedule gives each statement a list of levels, and instances run in the lexicographic order of
those lists. Instances that no level tells apart keep their original order. For example:

    interchange   [Level(j), Level(i)]
    parallelize   [Level(i, is_parallel=True)]
    tile          [Level(i, block=None), Level(j, block=None)]
    fuse          [Level(i1)] for the statements of one loop, and [Level(i2)] for those of the next

In the conditions, `x0`, `x1`, ... are the indices of one instance, and `y0`, ... those of another.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from ...ir.expressions import Index, IndexExpr
from .solver import all_of, any_of
from .statements import Statement


class Level(NamedTuple):
    time: Index
    """An affine expression in the indices around the statement."""
    is_parallel: bool = False
    """Whether instances with different times may run in any order, or at once."""
    block: int | None = 1
    """How many consecutive times may share one iteration, as in a tile. None means any number."""


Schedule: TypeAlias = Callable[[Statement], Sequence[Level]]


def depth_of(statement: Statement, levels: Sequence[Level]) -> int:
    """Return how many of the statement's indices it takes to cover all that `levels` use."""
    used = {value for level in levels for value in IndexExpr.of(level.time).values()}
    return max((k for k, index in enumerate(statement.indices, 1) if index in used), default=0)


def shared_depth(a: Statement, b: Statement) -> int:
    return sum(x is y for x, y in zip(a.indices, b.indices, strict=False))


def same_iteration(depth: int) -> str:
    return all_of(f"x{k} = y{k}" for k in range(depth))


def runs_before(is_parallel: Sequence[bool], on_a_tie: bool) -> str | None:
    """Return the condition that `x` runs before `y` in the loops around both. None means never."""
    carriers = (k for k, parallel in enumerate(is_parallel) if not parallel)
    cases = [all_of([same_iteration(k), f"x{k} < y{k}"]) for k in carriers]
    cases += [same_iteration(len(is_parallel))] if on_a_tie else []
    return any_of(cases) if cases else None


def _keeps_outermost_order(a: Statement, b: Statement, level: Level) -> bool:
    """A level that only shifts the outermost loop around both needs no question to isl."""
    if level.is_parallel or not shared_depth(a, b) or a.is_parallel[0]:
        return False
    return (IndexExpr.of(level.time) - a.indices[0]).constant is not None


def may_run_after(a: Statement, b: Statement, schedule: Schedule) -> str | None:
    """Return the condition that `schedule` lets `x` of `a` run after `y` of `b`, or beside it.

    It is only valid where `x` ran before `y` in the original order.
    """
    cases, ties = list[str](), list[str]()
    for level, other in zip(schedule(a), schedule(b), strict=False):
        gap = (IndexExpr.of(level.time) - other.time).constant
        if gap is not None and not IndexExpr.of(level.time).terms and level.block == 1:
            if gap > 0 or (gap and level.is_parallel):
                cases.append(all_of(ties))
            if gap:
                break
            continue
        x, y = a.text(level.time, "x"), b.text(other.time, "y")
        if gap != 0 or not _keeps_outermost_order(a, b, level):
            cases.append(all_of([*ties, f"{x} {'!=' if level.is_parallel else '>'} {y}"]))
        if level.block is not None:
            ties.append(f"{y} - {level.block} < {x} < {y} + {level.block}")
    return any_of(cases) if cases else None
