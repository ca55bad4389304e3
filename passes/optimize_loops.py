"""`optimize-loops`: see `docs/passes/optimize-loops.md`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cache

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.analysis.memory.aliasing import pairs_in
from loopxform.driver.documenting import documented_by
from loopxform.driver.overlap import held_back, warning_once
from loopxform.driver.passes import PatternPass
from loopxform.driver.patterns import AimedPattern
from loopxform.driver.remarks import Remarks
from loopxform.driver.sweep import Targets
from loopxform.ir.refusal import Refusal
from loopxform.ir.traversal import enclosing_symbol, ops_from
from loopxform.models.branches import is_in_fallback
from loopxform.models.registry import is_loop
from loopxform.rewriting.naming import OpNamer
from loopxform.transforms import optimize_loops
from loopxform.transforms.optimize import Optimize, why_too_large
from loopxform.transforms.optimize.choosing import schedule
from loopxform.transforms.optimize.explaining import explain, pass_names
from loopxform.transforms.optimize.fusion import Fusion
from loopxform.transforms.optimize.nest import Nest
from loopxform.transforms.optimize.siblings import Sweep, run_ending_at

__all__ = ["OptimizeLoops", "OptimizeLoopsPass"]

_ADVICE = "use versioning=true to test for that at run time, or noalias=true if they never do"
_MAY_OVERLAP = Refusal("noalias=true would allow fusing it with the previous nest")


@documented_by(optimize_loops)
@dataclass(frozen=True, kw_only=True)
class OptimizeLoops(Optimize, AimedPattern):
    """Optimizes all nests of a function, from the last to the first, when it matches the first.

    In that order, the loop numbers in the pipeline that a remark gives for a nest are valid both in
    the input and after the pipelines of the earlier remarks.
    """

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not is_loop(op) or self._skips(op):
            return
        targets = self.targets(op, rewriter)
        if op in targets.settled or not targets.admits(op):
            return
        function, namer = enclosing_symbol(op), OpNamer()
        roots = [x for x in _roots(function, targets) if not self._skips(x)]
        numbers = {x: namer.number(x) or 1 for x in roots}

        @cache
        def sweep_of(root: Operation) -> Sweep | None:
            return None if why_too_large(root) else Sweep.of(Nest([root], rewriter), self)

        while roots:
            run = roots[-run_ending_at(roots, sweep_of, self) :]
            nest = Nest(ops_from(run[0], run[-1]), rewriter)
            unfused = self._fuse(nest, function, numbers[run[0]]) if len(run) > 1 else None
            if not nest.steps:
                run, nest = run[-1:], Nest(run[-1:], rewriter)
                why = f"; {unfused.reason}" if unfused and not unfused.is_obvious else ""
                self._optimize(run[0], nest, function, numbers[run[0]], why)
            targets.settled.update(nest.loops())
            del roots[-len(run) :]

    def _fuse(self, nest: Nest, function: Operation, number: int) -> Refusal | None:
        name = self.remarks and self.remarks.name(nest.loops()[0])
        refusal = Fusion(self.noalias, self.versioning, self.threads).apply(nest)
        if refusal and self._fuses_with_noalias(nest):
            refusal = _MAY_OVERLAP
            if not self.remarks and (held := held_back()) is not None:
                held.add(function, _ADVICE)
        if nest.steps:
            self.add_threads(nest, self.noalias)
        if self.remarks and nest.steps:
            self.remarks.add(f"{name}: {explain(nest, nest, function, number)}")
        return refusal

    def _fuses_with_noalias(self, nest: Nest) -> bool:
        """Return whether only overlap prevents fusion, if a remark or a warning would say so."""
        if self.noalias or self.versioning:
            return False
        is_wanted = self.remarks or ((held := held_back()) is not None and held.allows_search())
        return bool(is_wanted) and not isinstance(Fusion(True, False, False).plan(nest), Refusal)

    def _skips(self, loop: Operation) -> bool:
        return not self.loop and is_in_fallback(loop)

    def _optimize(
        self, root: Operation, nest: Nest, function: Operation, number: int, why: str
    ) -> None:
        if refusal := why_too_large(root):
            self.declined(root, f"not optimized: {refusal.reason}")
            return
        name, best = self.remarks and self.remarks.name(root), nest
        held = None if self.versioning else held_back()
        may_matter = not self.noalias and (name or held is not None) and pairs_in(root)
        if may_matter and (name or (held is not None and held.allows_search())):
            with nest.trial() as best:
                schedule(best, True, self)
                self.add_threads(best, True)
        unversioned = self.optimize(nest)
        is_held_back = pass_names(best) != pass_names(nest)
        why += f"; not versioned: {unversioned.reason}" if unversioned and is_held_back else ""
        if self.remarks and nest.steps:
            self.remarks.add(f"{name}: {explain(nest, best, function, number)}{why}")
        elif self.remarks:
            self.declined(root, explain(nest, best, function, number) + why)
        elif held is not None and is_held_back:
            held.add(function, _ADVICE)


def _roots(op: Operation, targets: Targets) -> Iterator[Operation]:
    for inner in (x for region in op.regions for block in region.blocks for x in block.ops):
        if is_loop(inner) and targets.admits(inner):
            yield inner
        elif inner.get_attr_or_prop("sym_name") is None:
            yield from _roots(inner, targets)


@documented_by(optimize_loops)
@dataclass(frozen=True, kw_only=True)
class OptimizeLoopsPass(Optimize, PatternPass):
    """Speeds up each loop nest with the transforms that a cost model chooses."""

    name = "optimize-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with warning_once(self):
            super().apply(ctx, op)

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        options = {field.name: getattr(self, field.name) for field in fields(Optimize)}
        return [OptimizeLoops(remarks=remarks, **options, **self.aim)]
