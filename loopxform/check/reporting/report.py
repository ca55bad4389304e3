"""The results of a check."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Verdict: TypeAlias = Literal["no difference", "difference", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Difference:
    """A difference between two versions of a function, with arguments that reproduce it.

    Attributes:
        observation: The first thing that differs, such as "result 0 was 7, and is now -1".
        arguments: Small arguments with which it appears, such as "%i = 0".
        first_pass: The first pass after which it appears, if a pipeline was checked.
    """

    observation: str
    arguments: str = ""
    first_pass: str | None = None


@dataclass(frozen=True, kw_only=True)
class FunctionReport:
    """The result of comparing the two versions of one function. `str` gives it as text.

    Attributes:
        name: The name of the function, with its `@`.
        compared: The number of runs whose outcomes were compared.
        discarded: The number of runs in which the original had undefined behaviour.
        out_of_fuel: The number of runs that were stopped for executing too many ops or, in the
            native mode, for exceeding a limit on time or memory.
        loops: The number of loops in the original.
        loops_entered: How many of those loops had their body run in a compared run.
        largest_size: The value that every run-time bound and extent reached, each in at least one
            compared run. None if the function has no such size.
        largest_together: The value that all of those sizes reached in a single run.
        notes: Observations that do not affect the verdict, such as a branch that never ran.
        difference: The `Difference` that was found, or None.
        inconclusive: The reason why the runs prove too little, or None.
    """

    name: str
    compared: int = 0
    discarded: int = 0
    out_of_fuel: int = 0
    loops: int = 0
    loops_entered: int = 0
    largest_size: int | None = None
    largest_together: int | None = None
    notes: tuple[str, ...] = ()
    difference: Difference | None = None
    inconclusive: str | None = None

    @property
    def verdict(self) -> Verdict:
        """One of "no difference", "difference" and "inconclusive"."""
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
            alone, together = self.largest_size, self.largest_together
            parts.append(f"sizes up to {alone} one at a time, and up to {together} all at once")
        return "; ".join(parts)


@dataclass(frozen=True)
class Report:
    """The result of `check` for a whole module. `str` gives the text of `loopxform-check`.

    Attributes:
        functions: A `FunctionReport` for each function.
        is_unchanged: Whether the two versions are the same program, apart from names and locations.
        is_native: Whether the versions were compiled, rather than interpreted.
    """

    functions: tuple[FunctionReport, ...]
    is_unchanged: bool = False
    is_native: bool = False

    @property
    def verdict(self) -> Verdict:
        """The worst verdict of any function: "difference", "inconclusive" or "no difference". A
        module without functions is inconclusive.
        """
        verdicts = {function.verdict for function in self.functions}
        if "difference" in verdicts:
            return "difference"
        return "no difference" if verdicts == {"no difference"} else "inconclusive"

    def __str__(self) -> str:
        if not self.functions:
            return "inconclusive: there is no function to run"
        note = ["note: the program did not change"] if self.is_unchanged else []
        if self.is_native and self.verdict != "difference":
            note.append(
                "note: native runs cannot see data races, poison, or some reads out of bounds"
            )
        return "\n".join([*map(str, self.functions), *note])
