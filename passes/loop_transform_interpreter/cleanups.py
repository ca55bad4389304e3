"""`apply_cse`, `apply_dce` and `apply_patterns`.

Each cleans up inside its target ops, and does not erase or consume the targets themselves.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator
from xdsl.transforms.canonicalize import CanonicalizationRewritePattern
from xdsl.transforms.dead_code_elimination import region_dce

from loopxform.analysis.memory.effects import own_effects, returns_itself
from loopxform.ir.names import op_name
from loopxform.mlir_compat.cleanups import eliminate_common_subexpressions, guarding_cleanup

from .errors import StepError
from .handles import Handles
from .invocation import Action, Invocation, Payload

CANONICALIZATION = "transform.apply_patterns.canonicalization"
_LIMITS = ("max_iterations", "max_num_rewrites")


@dataclass(frozen=True)
class Cleanups:
    handles: Handles

    def actions(self) -> dict[str, Action]:
        return {
            "transform.apply_cse": self._on_each(self._cse),
            "transform.apply_dce": self._on_each(lambda _, target: _erase_dead_ops(target)),
            "transform.apply_patterns": self._on_each(self._patterns, ["apply_cse", *_LIMITS]),
            CANONICALIZATION: Action(_misplaced, results=0, operands=0),
        }

    def _on_each(
        self, clean: Callable[[Invocation, Operation], object], options: Sequence[str] = ()
    ) -> Action:
        def run(step: Invocation) -> Sequence[Payload]:
            with self.handles.dropping_erased_ops():
                # Skip a target that was erased as dead code inside an earlier target.
                for target in filter(step.root.is_ancestor, step.operands[0]):
                    clean(step, target)
            return []

        return Action(run, results=0, options=options)

    def _cse(self, step: Invocation, target: Operation) -> None:
        with self.handles.following_replacements():
            eliminate_common_subexpressions(target)

    def _patterns(self, step: Invocation, target: Operation) -> None:
        applier = GreedyRewritePatternApplier(
            _listed_patterns(step), ctx=step.settings.ctx, folding_enabled=True
        )
        walker = PatternRewriteWalker(applier, post_walk_func=region_dce)
        while True:
            with self.handles.following_replacements(), guarding_cleanup(target):
                for region in target.regions:
                    walker.rewrite_region(region)
            _erase_dead_ops(target)
            size = _size(target)
            if step.flag("apply_cse"):
                self._cse(step, target)
            if _size(target) == size:
                return


def _size(op: Operation) -> int:
    return sum(1 for _ in op.walk())


def _listed_patterns(step: Invocation) -> list[RewritePattern]:
    for limit in _LIMITS:
        if step.op.get_attr_or_prop(limit) is not None and step.integer(limit) != -1:
            raise StepError(f"'{limit}' is not supported: patterns run until nothing changes")
    names = [op_name(op) for op in step.op.walk() if op is not step.op]
    if other := next((name for name in names if name != CANONICALIZATION), None):
        raise StepError(f"it can contain only {CANONICALIZATION}, but contains {other}")
    return [CanonicalizationRewritePattern()] if names else []


def _misplaced(step: Invocation) -> Sequence[Payload]:
    raise StepError("it belongs inside a transform.apply_patterns")


def _erase_dead_ops(target: Operation) -> None:
    """Erase the unused ops in `target` that write nothing and are certain to end."""
    erased: list[Operation] = []

    def sweep(op: Operation) -> bool:
        """Erase the dead ops in `op`, last first. Return whether `op` would be dead if unused."""
        is_removable = returns_itself(op) and not any(x.is_write for x in own_effects(op))
        for block in (block for region in op.regions for block in reversed(region.blocks)):
            for inner in list(reversed(block.ops)):
                if not sweep(inner):
                    is_removable = False
                elif _is_unused(inner):
                    Rewriter.erase_op(inner)
                    erased.append(inner)
        return is_removable

    sweep(target)
    # Repeat, because a block may use a value that is defined in a later block.
    while erased:
        erased.clear()
        sweep(target)


def _is_unused(op: Operation) -> bool:
    is_terminator = op.next_op is None and op.has_trait(IsTerminator)
    # An op with neither results nor regions, such as a prefetch, exists only for its effect.
    if is_terminator or not (op.results or op.regions):
        return False
    return all(result.first_use is None for result in op.results)
