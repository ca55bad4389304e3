"""Patterns that can be limited to selected loops, and the adapter from a transform to a pattern."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, cast

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..models.branches import is_in_fallback
from ..rewriting.applying import Observer, apply_transform
from ..rewriting.factors import WithFactor
from ..rewriting.options import Options
from ..rewriting.selection import choice_of
from ..rewriting.tracking import LoopSet, Rewritten
from ..rewriting.transform import Request, Transform
from .overlap import held_back
from .remarks import Remarks
from .sweep import Extent, Sweep, Targets


@dataclass(frozen=True, kw_only=True)
class Aim(Options):
    """The options that select loops. If several are given, a loop must match all of them."""

    function: str | Sequence[str] | None = None
    """Transform only the loops in these functions."""
    loop: str | int | Sequence[str | int] | None = None
    """Transform only these loops, named by induction variable or by their number in a remark."""
    tag: str | None = None
    """Transform only the loops that have this attribute."""


@dataclass(frozen=True, kw_only=True)
class AimedPattern(Aim, RewritePattern, ABC):
    remarks: Remarks | None = None

    extent: ClassVar[Extent] = "op"

    def __post_init__(self) -> None:
        super().__post_init__()
        if cast(object, self.remarks) is True:
            raise ValueError("a pattern takes remarks=Remarks(); only a pass takes remarks=True")

    @abstractmethod
    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        """Match and rewrite `op`. Subclasses implement this instead of `match_and_rewrite`."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        sweep = Sweep.of(op, rewriter)
        if sweep.is_in_order or sweep.restore_order(self, self.extent, op, rewriter):
            self.rewrite_op(op, rewriter)

    def find_targets(self, root: Operation) -> Targets:
        """Return the selected loops, or raise `NoSuchLoop` if an option matches nothing."""
        choice = choice_of(self.function, self.loop, self.tag)
        loops = choice.resolve(root) if choice.functions or choice.names_loops else ()
        return Targets(choice, LoopSet(loops) if choice.names_loops else None)

    def targets(self, op: Operation, rewriter: PatternRewriter) -> Targets:
        sweep = Sweep.of(op, rewriter)
        if id(self) not in sweep.targets:
            # In a user's walker, only the pattern object survives from one sweep to the next, so
            # the last sweep is stored on it.
            last, vars(self)["_last_sweep"] = vars(self).get("_last_sweep"), sweep
            is_same_run = last is not None and sweep.continues(last)
            targets = (
                last.targets[id(self)] if last and is_same_run else self.find_targets(sweep.root)
            )
            sweep.targets[id(self)] = targets
        return sweep.targets[id(self)]

    def admits(self, op: Operation, rewriter: PatternRewriter) -> bool:
        is_aimed = self.function or self.loop or self.tag
        return not is_aimed or self.targets(op, rewriter).admits(op)

    def done(self, op: Operation, message: str) -> None:
        if self.remarks:
            self.remarks.done(op, message)

    def declined(self, op: Operation, reason: str) -> None:
        if self.remarks:
            self.remarks.declined(op, reason, is_selected=bool(self.loop or self.tag))


@dataclass(frozen=True, kw_only=True)
class TransformPattern(AimedPattern):
    """A base class that turns a `Transform` into an xDSL rewrite pattern.

    Derive a frozen dataclass from your transform and from this class. The pattern applies the
    transform to every selected loop, and takes the transform's options too.

        @dataclass(frozen=True, kw_only=True)
        class SplitLoop(Split, TransformPattern):
            pass

    Args:
        function: Transform only the loops in these functions.
        loop: Transform only these loops, named by induction variable or by number.
        tag: Transform only the loops that have this attribute.
        remarks: A `Remarks` that collects what was transformed, and why a loop was not.

    Raises:
        ValueError: An option has an invalid value.
        NoSuchLoop: `function`, `loop` or `tag` matches nothing.
    """

    @property
    def transform(self) -> Transform[Any]:
        return cast(Transform[Any], self)

    def find_targets(self, root: Operation) -> Targets:
        targets, transform = super().find_targets(root), self.transform
        if isinstance(transform, WithFactor) and transform.factor_from:
            # This reads every factor, so that a bad one is reported before anything is changed.
            annotated = transform.annotated(filter(targets.choice.covers, walk(root)))
            targets.chosen = targets.chosen or LoopSet(annotated)
        return targets

    def transform_for(self, op: Operation) -> Transform[Any] | None:
        """Return the transform with the options to use for `op`, or None to leave `op` alone."""
        return self.transform

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not op.regions:
            return
        targets, stable = self.targets(op, rewriter), Sweep.of(op, rewriter).stable[id(self)]
        is_chosen = targets.chosen is not None
        if not self.transform.takes(op) or not targets.admits(op) or op in stable:
            return
        if (op in targets.settled and not is_chosen) or not (transform := self.transform_for(op)):
            return
        if transform.skips_fallbacks and not self.loop and is_in_fallback(op):
            return
        settled = () if is_chosen else targets.settled
        request = Request(is_chosen, self.tag, settled, targets.chosen or (), bool(self.remarks))
        with self.remarks.watching(rewriter) if self.remarks else nullcontext():
            made = apply_transform(transform, op, request, rewriter, _Bookkeeper(self, targets, op))
        if isinstance(made, Refusal) and is_chosen and self.remarks:
            self.declined(op, f"not {transform.verb}: {made.reason}")
        if transform.repeats:
            nest = [op] if isinstance(made, Refusal) else made
            stable.update(x for each in nest for x in walk(each) if x.regions)


def needs_regions(pattern: RewritePattern) -> bool:
    """Return whether `pattern` is known to ignore every op that has no regions."""
    methods = type(pattern).match_and_rewrite, getattr(type(pattern), "rewrite_op", None)
    return methods == (TransformPattern.match_and_rewrite, TransformPattern.rewrite_op)


@dataclass
class _Bookkeeper(Observer):
    """Records the remarks of a pattern, and keeps its targets up to date."""

    pattern: TransformPattern
    targets: Targets
    root: Operation

    def declined(self, transform: Transform[Any], op: Operation, refusal: Refusal) -> None:
        if self.pattern.remarks and not refusal.is_obvious:
            self.pattern.remarks.declined(op, f"not {transform.verb}: {refusal.reason}")
        self._note_overlap(op, refusal.kind == "overlap")

    def planned(self, transform: Transform[Any], op: Operation, plan: Any) -> None:
        if self.pattern.remarks:
            self.pattern.remarks.done(op, transform.describe(plan))
        if self.targets.chosen is not None:
            self.targets.chosen.discard(op)
            self.targets.chosen.discard(self.root)
        self._note_overlap(op, False)

    def rewrote(self, transform: Transform[Any], plan: Any, change: Rewritten) -> None:
        self.targets.settled.follow(change.copies)
        if self.targets.chosen is not None:
            # A selected loop does not pass the selection on to its copy in a new fallback.
            self.targets.chosen.follow(
                (old, new)
                for old, new in change.copies
                if is_in_fallback(old) or not is_in_fallback(new)
            )
        self.targets.settled.update(transform.settles(plan, change.made))
        if transform.skips_copies:
            self.targets.settled.update(new for _, new in change.copies)
        if self.pattern.remarks:
            self.pattern.remarks.follow(change, is_final=not transform.repeats)

    def _note_overlap(self, op: Operation, is_held_back: bool) -> None:
        # With remarks on, no warning is needed, as the refusal itself suggests `noalias`.
        if not self.pattern.remarks and (held := held_back()) is not None:
            (held.add if is_held_back else held.discard)(op)
