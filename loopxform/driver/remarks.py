"""What a pass did to each op, or why it did nothing."""

from collections.abc import Generator
from contextlib import contextmanager

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ..ir.traversal import walk
from ..rewriting.naming import OpNamer
from ..rewriting.tracking import Rewritten


class Remarks:
    """Collects the remarks of patterns. The driver retries ops, so each refusal is kept once."""

    def __init__(self) -> None:
        self._name = OpNamer()
        self._lines: list[str] = []
        self._refusals: dict[Operation, int] = {}
        self._selected: set[Operation] = set()

    def renumber(self) -> None:
        """Count ops as they stand now: a new run begins."""
        self._name = OpNamer()

    def done(self, op: Operation, message: str) -> None:
        """Record a rewrite, ahead of making it. It supersedes an earlier refusal of `op`."""
        self.withdraw(op)
        del self._refusals[op]
        self._lines.append(f"{self._name(op)}: {message}")

    def name(self, op: Operation) -> str:
        """For a line that can only be written once `op` has gone."""
        return self._name(op)

    def add(self, line: str) -> None:
        self._lines.append(line)

    def declined(self, op: Operation, reason: str, *, is_selected: bool = False) -> None:
        """Record a refusal. `is_selected` says that the user named `op`, and is owed the reason."""
        if is_selected:
            self._selected.add(op)
        if op not in self._refusals:
            self._refusals[op] = len(self._lines)
            self._lines.append(f"{self._name(op)}: {reason}")

    def replaced(self, old: Operation, new: Operation) -> None:
        """Call `new` by the number of `old`."""
        self._name.numbers.follow([(old, new)])

    def follow(self, change: Rewritten, is_final: bool) -> None:
        """Number the new loops as the old ones. After a final rewrite, they get no refusals."""
        self._name.numbers.follow(change.successors)
        for new in change.made if is_final else ():
            self.withdraw(new)

    @contextmanager
    def watching(self, rewriter: PatternRewriter) -> Generator[None]:
        rewriter.operation_removal_handler.append(self.forget)
        try:
            yield
        finally:
            rewriter.operation_removal_handler.remove(self.forget)

    def withdraw(self, op: Operation) -> None:
        """Say nothing of declining `op`, now or later."""
        if (line := self._refusals.get(op, -1)) >= 0:
            self._lines[line] = ""
        self._refusals[op] = -1

    def forget(self, erased: Operation) -> None:
        """A refusal no longer holds of an op that has gone."""
        for op in walk(erased):
            if op in self._refusals:
                self.withdraw(op)

    def lines(self) -> list[str]:
        """Copies of a loop share its number, and what is said of them all is said once."""
        return list(dict.fromkeys(filter(None, self._lines)))

    def selected_refusals(self) -> list[str]:
        """Return only the lines on loops that were selected, and then declined."""
        positions = sorted(
            self._refusals[op] for op in self._selected if self._refusals.get(op, -1) >= 0
        )
        return list(dict.fromkeys(self._lines[position] for position in positions))
