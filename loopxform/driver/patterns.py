"""Patterns that can be aimed at loops, and the adapter that makes one of a transform."""

from abc import ABC
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ..analysis.numbering import LoopSet
from ..ir.refusal import Refusal
from ..lowering.edit import Edit
from ..transforms.finding import choice_of
from ..transforms.options import Options
from ..transforms.transform import Request, Transform
from .overlap import held_back
from .remarks import Remarks
from .runs import Run, Targets, run_of


@dataclass(frozen=True, kw_only=True)
class Aim(Options):
    """The options that choose loops. Each that is given narrows the choice."""

    function: str | Sequence[str] | None = None
    """Only in these functions."""
    loop: str | int | Sequence[str | int] | None = None
    """Only these loops, by induction variable or by the number in a remark."""
    tag: str | None = None
    """Only loops with this attribute."""


@dataclass(frozen=True, kw_only=True)
class AimedPattern(Aim, RewritePattern, ABC):
    remarks: Remarks | None = None

    def targets_in(self, run: Run) -> Targets:
        """Raises `NoSuchLoop`, on the first call in a run, if the choice matches nothing."""
        if (targets := run.targets.get(id(self))) is None:
            choice = choice_of(self.function, self.loop, self.tag)
            loops = choice.resolve(run.root) if choice.functions or choice.names_loops else ()
            chosen = LoopSet(loops) if choice.names_loops else None
            targets = run.targets[id(self)] = Targets(choice, chosen)
        return targets

    def targets(self, op: Operation, rewriter: PatternRewriter) -> Targets:
        return self.targets_in(run_of(op, rewriter))

    def admits(self, op: Operation, rewriter: PatternRewriter) -> bool:
        is_aimed = self.function or self.loop or self.tag
        return not is_aimed or self.targets(op, rewriter).admits(op)

    def done(self, op: Operation, message: str) -> None:
        if self.remarks:
            self.remarks.done(op, message)

    def declined(self, op: Operation, reason: str) -> None:
        if self.remarks:
            self.remarks.declined(op, reason)


@dataclass(frozen=True, kw_only=True)
class TransformPattern(AimedPattern):
    """With a `Transform` as its other base, a pattern that applies it."""

    @property
    def transform(self) -> Transform[Any]:
        return cast(Transform[Any], self)

    def transform_for(self, op: Operation) -> Transform[Any] | None:
        """`transform`, with the options that plan `op`. None leaves it alone."""
        return self.transform

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not op.regions:
            return
        targets, transform = self.targets(op, rewriter), self.transform
        is_chosen = targets.chosen is not None and op in targets.chosen
        if not transform.takes(op) or not targets.admits(op, or_within=transform.repeats):
            return
        if op in targets.settled and not is_chosen:
            return
        if (transform := self.transform_for(op)) is None:
            return
        settled = () if is_chosen else targets.settled
        request = Request(is_chosen, self.tag, settled, targets.chosen or (), bool(self.remarks))
        plan = transform.plan_op(op, request)
        self._note_overlap(op, plan)
        if isinstance(plan, Refusal):
            is_told = not plan.is_obvious or (is_chosen and op not in targets.changed)
            if self.remarks and is_told:
                self.declined(op, f"not {transform.verb}: {plan.reason}")
            return
        if self.remarks:
            self.done(op, transform.describe(plan))
        if targets.chosen is not None and not transform.repeats:
            targets.chosen.discard(op)
        made = self._rewrite(transform, op, plan, rewriter, targets)
        targets.settled.update(transform.settles(plan, made))
        if targets.chosen is not None and is_chosen and transform.repeats:
            targets.chosen.update(made)
            targets.changed.update(made)

    def _note_overlap(self, op: Operation, plan: object) -> None:
        # With remarks, the refusal itself names the option.
        if self.remarks or (held := held_back()) is None:
            return
        if isinstance(plan, Refusal) and plan.kind == "overlap":
            held.add(op)
        else:
            held.discard(op)

    def _rewrite(
        self,
        transform: Transform[Any],
        op: Operation,
        plan: Any,
        rewriter: PatternRewriter,
        targets: Targets,
    ) -> Sequence[Operation]:
        if self.remarks:
            rewriter.operation_removal_handler.append(self.remarks.forget)
        made = transform.rewrite_in(plan, edit := Edit(rewriter, op))
        targets.follow(edit.copies)
        if transform.skips_copies:
            targets.settled.update(new for _, new in edit.copies)
        if self.remarks:
            for old, new in edit.copies:
                self.remarks.replaced(old, new)
            rewriter.operation_removal_handler.remove(self.remarks.forget)
            for new in made:
                self.remarks.replaced(op, new)
                if not transform.repeats:
                    self.remarks.withdraw(new)
        return made
