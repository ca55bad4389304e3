"""What a check compares, and its settings."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..reporting import causes
from ..running.program import Program

Alias: TypeAlias = Literal["note", "may", "none"]


@dataclass(frozen=True)
class Version:
    program: Program
    after_pass: str | None = None


@dataclass(frozen=True)
class Settings:
    runs: int
    fuel: int
    seed: int
    alias: Alias
    timeout: float


def mismatch(name: str, original: Program, changed: Program) -> str | None:
    """Return why the function `name` cannot be compared in two versions, if it cannot."""
    if (new := changed.entries.get(name)) is None:
        return causes.MISSING
    old = original.entries[name]
    same = (new.argument_types, new.result_types) == (old.argument_types, old.result_types)
    return None if same else causes.NEW_SIGNATURE
