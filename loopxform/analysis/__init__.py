"""Finds out what is true of loops, and changes no IR. `docs/dependences.md` has the public part."""

from .dependence.queries import Dependence, dependences, why_not_reordered
from .dependence.solver import OverBudget

__all__ = ["Dependence", "OverBudget", "dependences", "why_not_reordered"]
