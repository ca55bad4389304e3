"""Remarks, which say what a pass did to each op, or why it did nothing."""

from collections.abc import Generator
from contextlib import contextmanager

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ..ir.traversal import walk
from ..rewriting.naming import OpNamer
from ..rewriting.tracking import Rewritten


class Remarks:
    """Collects what patterns did to each loop, or why they declined it.

    Give one to a pattern, run the pattern, and then read `lines()`:

        remarks = Remarks()
        apply_patterns(module, [CoalesceLoops(remarks=remarks)])
        remarks.lines()  # ["@scale: scf.for #1 (%i): merged 2 loops"]

    The driver offers an op to a pattern several times, but only its first refusal is kept.
    """

    def __init__(self) -> None:
        self._name = OpNamer()
        self._lines: list[str] = []
        self._refusals: dict[Operation, int] = {}
        self._selected: set[Operation] = set()

    def renumber(self) -> None:
        """Number the ops afresh. This is called at the start of each run of the driver."""
        self._name = OpNamer()

    def done(self, op: Operation, message: str) -> None:
        """Record a rewrite, before it is made. This withdraws any earlier refusal of `op`."""
        self.withdraw(op)
        del self._refusals[op]
        self._lines.append(f"{self._name(op)}: {message}")

    def name(self, op: Operation) -> str:
        """Return the name of `op` in remarks, for a line that is added after `op` is erased."""
        return self._name(op)

    def add(self, line: str) -> None:
        """Record a complete line, which should start with the `name` of an op."""
        self._lines.append(line)

    def declined(self, op: Operation, reason: str, *, is_selected: bool = False) -> None:
        """Record why `op` was declined.

        `is_selected` says that the user asked for this op, so the reason is printed even without
        the `remarks` option.
        """
        if is_selected:
            self._selected.add(op)
        if op not in self._refusals:
            self._refusals[op] = len(self._lines)
            self._lines.append(f"{self._name(op)}: {reason}")

    def replaced(self, old: Operation, new: Operation) -> None:
        """Give `new` the number that `old` has in remarks."""
        self._name.numbers.follow([(old, new)])

    def follow(self, change: Rewritten, is_final: bool) -> None:
        """Give the new loops the numbers of the old ones.

        With `is_final`, later refusals of the new loops are not reported.
        """
        self._name.numbers.follow(change.successors)
        for new in change.made if is_final else ():
            self.withdraw(new)

    @contextmanager
    def watching(self, rewriter: PatternRewriter) -> Generator[None]:
        """Withdraw the refusals of the ops that `rewriter` erases in this context."""
        rewriter.operation_removal_handler.append(self.forget)
        try:
            yield
        finally:
            rewriter.operation_removal_handler.remove(self.forget)

    def withdraw(self, op: Operation) -> None:
        """Remove any refusal of `op`, and ignore later ones."""
        if (line := self._refusals.get(op, -1)) >= 0:
            self._lines[line] = ""
        self._refusals[op] = -1

    def forget(self, erased: Operation) -> None:
        """Withdraw the refusals of an erased op, and of the ops inside it."""
        for op in walk(erased):
            if op in self._refusals:
                self.withdraw(op)

    def lines(self) -> list[str]:
        """Return the remarks in order, without duplicates.

        Copies of a loop share its number, so a remark that applies to all of them appears once.
        """
        return list(dict.fromkeys(filter(None, self._lines)))

    def selected_refusals(self) -> list[str]:
        """Return only the remarks about loops that were selected and then declined."""
        positions = sorted(
            self._refusals[op] for op in self._selected if self._refusals.get(op, -1) >= 0
        )
        return list(dict.fromkeys(self._lines[position] for position in positions))
