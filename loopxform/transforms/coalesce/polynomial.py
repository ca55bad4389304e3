"""Integer polynomials over numbered unknowns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Polynomial:
    terms: dict[tuple[int, ...], int]
    """The coefficient, never zero, of each sorted product of unknowns."""

    @staticmethod
    def of(terms: Iterable[tuple[Iterable[int], int]]) -> "Polynomial":
        sums: defaultdict[tuple[int, ...], int] = defaultdict(int)
        for unknowns, coefficient in terms:
            sums[tuple(sorted(unknowns))] += coefficient
        return Polynomial({unknowns: total for unknowns, total in sums.items() if total})

    @staticmethod
    def constant(number: int) -> "Polynomial":
        return Polynomial({(): number} if number else {})

    @staticmethod
    def unknown(number: int) -> "Polynomial":
        return Polynomial({(number,): 1})

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.of([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + other * Polynomial.constant(-1)

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.of(
            (a + b, x * y) for a, x in self.terms.items() for b, y in other.terms.items()
        )

    @property
    def size(self) -> int:
        return sum(len(unknowns) + x.bit_length() // 64 + 1 for unknowns, x in self.terms.items())
