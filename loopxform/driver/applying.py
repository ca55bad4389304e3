"""Runs patterns in xDSL's walker, and adds what that lacks: a limit, and checks on each rewrite."""

from collections import Counter
from collections.abc import Sequence

from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern

from ..ir.editing import drop_name_suffixes
from ..ir.traversal import enclosing_symbol, walk
from ..rewriting.applying import until_stable
from .patterns import AimedPattern, needs_regions
from .sweep import Sweep
from .verify_each import apply_checked, title_of


def apply_patterns(
    module: Operation, patterns: Sequence[RewritePattern], *, verify_each: bool = False
) -> bool:
    """Apply rewrite patterns to the IR until none of them matches.

    This is xDSL's greedy driver, except that it always tries an outer loop before the loops in it,
    erases no dead code, and stops a pattern that never finishes.

        apply_patterns(module, [CoalesceLoops(), ForToWhile()])

    Args:
        module: The op whose regions are rewritten in place. It need not be a module.
        patterns: Our patterns or any others. On each op, the first that matches is applied.
        verify_each: Verify the IR after each rewrite, and check that no pattern changes the IR
            without telling the rewriter.

    Returns:
        Whether any pattern matched.

    Raises:
        PassFailedException: A pattern never stops matching, or a check of `verify_each` fails.
        NoSuchLoop: The `function`, `loop` or `tag` option of a pattern matches nothing.
    """
    for pattern in patterns:
        if isinstance(pattern, type | ModulePass):
            got = f"the class {pattern.__name__}" if isinstance(pattern, type) else "a pass"
            raise TypeError(f"expected a pattern object, such as CoalesceLoops(), but got {got}")
    aimed = [pattern for pattern in patterns if isinstance(pattern, AimedPattern)]
    targets = {id(pattern): pattern.find_targets(module) for pattern in aimed}
    for remarks in filter(None, (pattern.remarks for pattern in aimed)):
        remarks.renumber()

    def drive(root: Operation, patterns: Sequence[RewritePattern]) -> bool:
        applier = _Applier(patterns)
        kind = _RegionOpWalker if all(map(needs_regions, patterns)) else PatternRewriteWalker

        def sweep() -> list[str]:
            # Walk the whole IR each time, so that an outer loop is tried before the loops in it.
            walker, applier.matched = kind(applier, apply_recursively=False), []
            Sweep(root, targets, is_in_order=True).listen(walker.listener)
            for region in root.regions:
                walker.rewrite_region(region)
            return applier.matched

        changed = until_stable(sweep, lambda: Counter(map(enclosing_symbol, walk(root))).values())
        for function in applier.changed_functions:
            drop_name_suffixes(function)
        return changed

    return apply_checked(module, patterns, drive) if verify_each else drive(module, patterns)


class _RegionOpWalker(PatternRewriteWalker):
    """Offers only the ops that have regions. Most ops have none, and each offer takes time."""

    def _populate_worklist(self, op: Operation | Region | Block) -> None:
        roots = op.blocks if isinstance(op, Region) else [op]
        for nested in reversed([x for root in roots for x in walk(root) if x.regions]):
            self._worklist.push(nested)


class _Applier(RewritePattern):
    """Applies the first pattern that matches, and records it and the function it changed."""

    def __init__(self, patterns: Sequence[RewritePattern]) -> None:
        self._patterns = patterns
        self.matched: list[str] = []
        self.changed_functions: set[Operation] = set()

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        block = op.parent
        for pattern in self._patterns:
            pattern.match_and_rewrite(op, rewriter)
            if rewriter.has_done_action:
                self.matched.append(title_of(pattern))
                for place in filter(None, (op, block and block.parent_op())):
                    is_function = place.get_attr_or_prop("sym_name") is not None
                    self.changed_functions.add(place if is_function else enclosing_symbol(place))
                return
