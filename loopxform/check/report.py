"""What a check saw."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Verdict: TypeAlias = Literal["no difference", "difference", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Difference:
    observation: str
    """The first thing that differs."""
    arguments: str = ""
    first_pass: str | None = None
    """The first pass after which it appears, if a pipeline was checked."""


@dataclass(frozen=True, kw_only=True)
class FunctionReport:
    name: str
    compared: int = 0
    discarded: int = 0
    """Runs in which the original has undefined behaviour."""
    out_of_fuel: int = 0
    loops: int = 0
    loops_entered: int = 0
    """Loops of the original whose bodies ran in a compared run."""
    largest_size: int | None = None
    """What each run-time bound and extent reached in a compared run. None if there is none."""
    largest_together: int | None = None
    """What they all reached in one run."""
    notes: tuple[str, ...] = ()
    difference: Difference | None = None
    inconclusive: str | None = None
    """Why the runs say too little, if they do."""

    @property
    def verdict(self) -> Verdict:
        if self.difference:
            return "difference"
        return "inconclusive" if self.inconclusive else "no difference"

    def __str__(self) -> str:
        verdict = "no difference found" if self.verdict == "no difference" else self.verdict
        has_run = self.compared or self.discarded or self.out_of_fuel
        lines = [
            f"{self.name}: {verdict} ({self._extent()})" if has_run else f"{self.name}: {verdict}"
        ]
        if found := self.difference:
            if found.arguments:
                lines.append(f"with {found.arguments}")
            lines.append(found.observation)
            if found.first_pass:
                lines.append(f"first seen after {found.first_pass}")
        elif self.inconclusive:
            lines.append(self.inconclusive)
        return "\n  ".join([*lines, *(f"note: {note}" for note in self.notes)])

    def _extent(self) -> str:
        runs = "1 run" if self.compared == 1 else f"{self.compared} runs"
        parts = [f"{runs} compared, {self.discarded} discarded, {self.out_of_fuel} out of fuel"]
        if self.loops:
            parts.append(f"{self.loops_entered} of {self.loops} loop bodies ran")
        if self.largest_size is not None and not self.difference:
            parts.append(
                f"each size up to {self.largest_size}, all at once {self.largest_together}"
            )
        return "; ".join(parts)


@dataclass(frozen=True)
class Report:
    functions: tuple[FunctionReport, ...]
    is_unchanged: bool = False
    """Whether the two versions are one program, but for names and locations."""

    @property
    def verdict(self) -> Verdict:
        verdicts = {function.verdict for function in self.functions}
        if "difference" in verdicts:
            return "difference"
        return "no difference" if verdicts == {"no difference"} else "inconclusive"

    def __str__(self) -> str:
        if not self.functions:
            return "inconclusive: there is no function to run"
        note = ["note: the program did not change"] if self.is_unchanged else []
        return "\n".join([*map(str, self.functions), *note])
