"""Applies a transform to a loop. Functions, patterns, scripts and the optimizer all come here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint
from xdsl.utils.exceptions import PassFailedException

from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..lowering.edit import Edit
from ..models.branches import is_in_fallback
from .tracking import Handle, Rewritten

if TYPE_CHECKING:
    from .transform import Request, Transform

_SPARE_SWEEPS, _SPARE_VISITS = 100, 200_000
_GROWTH, _SPARE_REWRITES = 100, 50_000


class Observer:
    """Receives each plan, refusal and rewrite, so that it can make remarks or follow loops."""

    last_plan: Any = None

    def declined(self, transform: Transform[Any], op: Operation, refusal: Refusal) -> None: ...

    def planned(self, transform: Transform[Any], op: Operation, plan: Any) -> None:
        self.last_plan = plan

    def rewrote(self, transform: Transform[Any], plan: Any, change: Rewritten) -> None: ...


def apply_transform(
    transform: Transform[Any],
    op: Operation,
    request: Request,
    rewriter: PatternRewriter,
    observer: Observer,
) -> Sequence[Operation] | Refusal:
    """Return the loops that `op` has become, or the reason why nothing changed.

    A transform that `repeats` is applied to `op` and to the loops in it, from the outside in, until
    it declines them all.
    """

    def once(op: Operation) -> Sequence[Operation] | Refusal:
        if isinstance(found := transform.specialized(op, request), Refusal):
            return found
        own = found.transform
        if isinstance(plan := own.plan_op(op, found.request), Refusal):
            observer.declined(own, op, plan)
            return plan
        observer.planned(own, op, plan)
        for source, name in found.consumed:
            del source.attributes[name]
        rewriter.current_operation, rewriter.insertion_point = op, InsertPoint.before(op)
        made = own.rewrite_in(plan, edit := Edit(rewriter, op))
        observer.rewrote(own, plan, Rewritten(op, made, edit.copies))
        return made

    return _Repetition(transform, op, once).run() if transform.repeats else once(op)


class _Repetition:
    def __init__(
        self,
        transform: Transform[Any],
        root: Operation,
        once: Callable[[Operation], Sequence[Operation] | Refusal],
    ) -> None:
        self._transform, self._once = transform, once
        self._skips_fallbacks = transform.skips_fallbacks and not is_in_fallback(root)
        self._versions = [Handle.of(root)]
        """The loops that the root has become so far."""
        self._loops = list(dict.fromkeys([*self._versions, *self._within([root])]))
        self._refusals: list[Refusal] = []
        self._declined: dict[Operation, Refusal] = {}
        """The refusals since the last rewrite. Asking again would give the same answers."""

    def run(self) -> Sequence[Operation] | Refusal:
        if not until_stable(self._sweep, lambda: [len(self._loops)]):
            return next((x for x in self._refusals if not x.is_obvious), self._refusals[0])
        return [op for version in self._versions if (op := version.current)]

    def _within(self, ops: Iterable[Operation]) -> list[Handle]:
        nested = (x for op in ops for x in walk(op) if x.regions)
        taken = filter(self._transform.takes, nested)
        return [Handle.of(x) for x in taken if not (self._skips_fallbacks and is_in_fallback(x))]

    def _sweep(self) -> list[str]:
        rewrites, following, self._refusals = list[str](), list[Handle](), []
        for op in dict.fromkeys(handle.current for handle in self._loops):
            if op is None or (handle := Handle.of(op)).current is None:
                continue
            versions = [version.current for version in self._versions]
            if isinstance(made := self._declined.get(op) or self._once(op), Refusal):
                self._declined[op] = made
                self._refusals.append(made)
                following.append(handle)
                continue
            self._declined.clear()
            rewrites.append(type(self._transform).__name__)
            following += self._within(made)
            if op in versions:
                self._versions[versions.index(op) : versions.index(op) + 1] = map(Handle.of, made)
        self._loops = following
        return rewrites


def until_stable(sweep: Callable[[], Sequence[str]], sizes: Callable[[], Iterable[int]]) -> bool:
    """Call `sweep` until it changes nothing, and return whether anything changed.

    `sweep` returns a name for each of its rewrites. `sizes` returns the size of each function,
    since reaching a fixed point may take one sweep for each op of the largest. If the sweeps or the
    rewrites far exceed what the sizes explain, this raises `PassFailedException`.
    """
    sweeps, rewrites, total, largest = 0, 0, 0, 0
    while names := sweep():
        sweeps, rewrites = sweeps + 1, rewrites + len(names)
        # Count the ops only now, because most runs end before the third sweep.
        if sweeps == 3:
            counts = [1, *sizes()]
            total, largest = sum(counts), max(counts)
        if total and (
            sweeps > max(_SPARE_SWEEPS + largest, _SPARE_VISITS // total)
            or rewrites > _GROWTH * total + _SPARE_REWRITES
        ):
            culprits = ", ".join(dict.fromkeys(names))
            raise PassFailedException(f"{culprits} never stops matching, after {sweeps} sweeps")
    return sweeps > 0
