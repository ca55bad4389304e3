"""Picks a schedule for a nest from the public transforms. See `docs/passes/optimize-loops.md`."""

from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ...ir.editing import drop_name_suffixes
from ...ir.refusal import Refusal
from ...ir.traversal import enclosing_symbol, walk
from ...models import Loop, loop_of
from ...rewriting.options import Options
from ...rewriting.tracking import current_op
from ...rewriting.transform import Refused
from .nest import Nest
from .search import Search

DEFAULT_CACHE, MOST_OPS = 1 << 20, 2000


@dataclass(frozen=True, kw_only=True)
class Optimize(Options):
    noalias: bool = False
    """Take memref arguments not to overlap."""
    cache: int = DEFAULT_CACHE
    """The bytes that a tile should fit in."""


def why_too_large(loop: Operation) -> Refusal | None:
    size = sum(1 for _ in walk(loop))
    reason = f"it has {size:,} ops, and the limit is {MOST_OPS:,}"
    return Refusal(reason, kind="limit") if size > MOST_OPS else None


def optimize_loops(
    loop: Loop | Operation, *, noalias: bool = False, cache: int = DEFAULT_CACHE
) -> list[Loop]:
    """Optimise the nest at `loop`. Returns all loops that it has then, in the order of the text."""
    options, op = Optimize(noalias=noalias, cache=cache), current_op(loop)
    if refusal := why_too_large(op):
        raise Refused(refusal.reason, [op], refusal)
    scope, nest = enclosing_symbol(op), Nest([op], PatternRewriter(op))
    Search(nest, options.noalias, options.cache).run()
    if nest.steps:
        drop_name_suffixes(scope)
    return list(filter(None, map(loop_of, nest.loops())))
