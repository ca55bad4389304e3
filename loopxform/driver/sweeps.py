"""Runs patterns to a fixed point."""

from collections import Counter
from collections.abc import Sequence

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.utils.exceptions import PassFailedException

from ..analysis.numbering import enclosing_symbol
from ..ir.editing import drop_name_suffixes
from .patterns import AimedPattern
from .runs import running
from .verify_each import apply_checked, title_of

_SPARE_SWEEPS, _SPARE_VISITS = 100, 200_000
_GROWTH, _SPARE_REWRITES = 100, 50_000


def apply_patterns(
    module: Operation, patterns: Sequence[RewritePattern], *, verify_each: bool = False
) -> bool:
    """Apply `patterns` to the ops in any op until none matches, and return whether any did.

    No dead code is erased. A pattern that never stops matching raises `PassFailedException`. With
    `verify_each`, so does one that leaves invalid IR, or changes it without telling the rewriter.
    """
    with running(module) as run:
        for pattern in patterns:
            if isinstance(pattern, AimedPattern):
                pattern.targets_in(run)
                if pattern.remarks:
                    pattern.remarks.renumber()
        if verify_each:
            return apply_checked(module, patterns, _sweep_until_stable)
        return _sweep_until_stable(module, patterns)


class _Applier(RewritePattern):
    """Applies the first pattern that matches, as xDSL's greedy applier does, and takes notes."""

    def __init__(self, patterns: Sequence[RewritePattern]) -> None:
        self._patterns = patterns
        self.matched: dict[str, None] = {}
        self.changed_functions: set[Operation] = set()
        self.rewrites = 0

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        block = op.parent
        for pattern in self._patterns:
            pattern.match_and_rewrite(op, rewriter)
            if rewriter.has_done_action:
                self.matched[title_of(pattern)] = None
                self.rewrites += 1
                for place in filter(None, (op, block and block.parent_op())):
                    is_function = place.get_attr_or_prop("sym_name") is not None
                    self.changed_functions.add(place if is_function else enclosing_symbol(place))
                return


def _sweep_until_stable(root: Operation, patterns: Sequence[RewritePattern]) -> bool:
    applier = _Applier(patterns)
    # Whole sweeps, so that an outer loop is always tried before the loops in it.
    walker = PatternRewriteWalker(applier, apply_recursively=False)
    limit = _Limit(root)
    while sum(map(walker.rewrite_region, root.regions)):
        if limit.is_passed(applier.rewrites):
            names = ", ".join(applier.matched)
            raise PassFailedException(f"{names} never stops matching, after {limit.sweeps} sweeps")
        applier.matched.clear()
    for function in applier.changed_functions:
        drop_name_suffixes(function)
    return applier.rewrites > 0


class _Limit:
    """When to give up. Ending may take a sweep per op of a function, and small IR gets more."""

    def __init__(self, root: Operation) -> None:
        self.sweeps = 0
        self._root = root
        self._sizes: list[int] = []

    def is_passed(self, rewrites: int) -> bool:
        self.sweeps += 1
        # Most runs end here, and are spared the counting.
        if self.sweeps < 3:
            return False
        if not self._sizes:
            self._sizes = [1, *Counter(map(enclosing_symbol, self._root.walk())).values()]
        total, largest = sum(self._sizes), max(self._sizes)
        most_sweeps = max(_SPARE_SWEEPS + largest, _SPARE_VISITS // total)
        return self.sweeps > most_sweeps or rewrites > _GROWTH * total + _SPARE_REWRITES
