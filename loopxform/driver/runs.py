"""One run of a driver. What a pattern has to remember lives here, and ends with the run."""

from collections.abc import Generator, Iterable
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker

from ..analysis.choice import Choice
from ..analysis.numbering import LoopSet


@dataclass
class Targets:
    """What one pattern is aimed at."""

    choice: Choice
    chosen: LoopSet | None
    """None if no loops were named."""
    settled: LoopSet = field(default_factory=LoopSet)
    """The loops that the pattern has dealt with."""
    changed: LoopSet = field(default_factory=LoopSet)
    """The chosen loops that it has changed, and will try again."""

    def admits(self, op: Operation, or_within: bool = False) -> bool:
        if self.chosen is None:
            return self.choice.covers(op)
        while op not in self.chosen:
            if not or_within or (parent := op.parent_op()) is None:
                return False
            op = parent
        return True

    def follow(self, copies: Iterable[tuple[Operation, Operation]]) -> None:
        """The copy of a loop is chosen, or settled, if that loop was."""
        for old, new in copies:
            for loops in filter(None, (self.chosen, self.settled)):
                if old in loops:
                    loops.update([new])


@dataclass
class Run:
    root: Operation
    targets: dict[int, Targets] = field(default_factory=dict[int, Targets])
    """By the `id` of a pattern, as equal patterns are still two."""


_CURRENT: ContextVar[Run | None] = ContextVar("run", default=None)


@contextmanager
def running(root: Operation) -> Generator[Run]:
    token = _CURRENT.set(run := Run(root))
    try:
        yield run
    finally:
        _CURRENT.reset(token)


class _Walk:
    """Follows a user's own walker, which does not say when it starts or ends.

    It takes a new rewriter for each sweep, and a run ends with a sweep that changes nothing.
    """

    def __init__(self) -> None:
        self._run: Run | None = None
        self._changed = False

    def run(self, root: Operation, rewriter: PatternRewriter) -> Run:
        if self._note not in rewriter.operation_removal_handler:
            if not self._changed:
                self._run = None
            self._changed = False
            rewriter.operation_insertion_handler.append(self._note)
            rewriter.operation_modification_handler.append(self._note)
            rewriter.operation_removal_handler.append(self._note)
        if self._run is None or self._run.root is not root:
            self._run = Run(root)
        return self._run

    def _note(self, op: Operation) -> None:
        self._changed = True


_WALKS: WeakKeyDictionary[PatternRewriteWalker, _Walk] = WeakKeyDictionary()


def run_of(op: Operation, rewriter: PatternRewriter) -> Run:
    if run := _CURRENT.get():
        return run
    root = outermost(op)
    for handler in rewriter.operation_modification_handler:
        if isinstance(walker := getattr(handler, "__self__", None), PatternRewriteWalker):
            return _WALKS.setdefault(walker, _Walk()).run(root, rewriter)
    return Run(root)


def outermost(op: Operation) -> Operation:
    while (parent := op.parent_op()) is not None:
        op = parent
    return op
