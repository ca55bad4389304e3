"""What holds of loops. Nothing here changes the IR. `docs/dependences.md` has the public part."""

from .dependence.conflicts import Dependence
from .dependence.solver import OverBudget
from .queries import dependences, why_not_reordered

__all__ = ["Dependence", "OverBudget", "dependences", "why_not_reordered"]
