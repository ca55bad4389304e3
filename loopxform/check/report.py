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
    difference: Difference | None = None
    inconclusive: str | None = None
    """Why the runs say too little, if they do."""

    @property
    def verdict(self) -> Verdict:
        return (
            "difference"
            if self.difference
            else "inconclusive"
            if self.inconclusive
            else "no difference"
        )

    def __str__(self) -> str:
        heading = f"{self.name}: {self.verdict}" + " found" * (self.verdict == "no difference")
        if self.compared or self.discarded or self.out_of_fuel:
            runs = "1 run" if self.compared == 1 else f"{self.compared} runs"
            loops = f"; {self.loops_entered} of {self.loops} loop bodies ran" if self.loops else ""
            heading += f" ({runs} compared, {self.discarded} discarded,"
            heading += f" {self.out_of_fuel} out of fuel{loops})"
        lines = [heading]
        if found := self.difference:
            lines += [f"with {found.arguments}"] * bool(found.arguments)
            lines.append(found.observation)
            lines += [f"first seen after {found.first_pass}"] * bool(found.first_pass)
        elif self.inconclusive:
            lines.append(self.inconclusive)
        return "\n  ".join(lines)


@dataclass(frozen=True)
class Report:
    functions: tuple[FunctionReport, ...]

    @property
    def verdict(self) -> Verdict:
        verdicts = {function.verdict for function in self.functions}
        if "difference" in verdicts:
            return "difference"
        return "no difference" if verdicts == {"no difference"} else "inconclusive"

    def __str__(self) -> str:
        return "\n".join(map(str, self.functions)) or "inconclusive: there is no function to run"
