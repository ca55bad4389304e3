"""Decides how far the floats of a new version may differ from those of the original."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation

from ...ir.names import op_name
from ..generating.inputs import FloatData
from ..running.values import holds_floats
from ..semantics.float_functions import APPROXIMATE

_FOR_A_LIBRARY_FUNCTION = 1e-3
_FOR_ROUNDING = 1e-5
_FOR_ROUNDING_IN = {"f16": 2e-3, "bf16": 2e-2}
"""Each is about two units in the last place, which is the error that folding a constant can add."""
_FAST = ("reassoc", "contract", "arcp", "afn", "nnan", "ninf", "nsz")


@dataclass(frozen=True)
class Leeway:
    tolerance: float = 0
    """The allowed error, relative to the value, or absolute for values smaller than 1."""
    ignores_special_values: bool = False
    """Whether a NaN or an infinity may become anything, and a zero may change its sign."""

    @property
    def data(self) -> FloatData:
        if self.tolerance:
            return "near one"
        return "finite" if self.ignores_special_values else "any"

    def __str__(self) -> str:
        if self.tolerance:
            return f"results within {100 * self.tolerance:g}%, apart from rounding errors"
        return "the same finite values" if self.ignores_special_values else "the same bits"


def leeway_of(old: Sequence[Operation], new: Sequence[Operation]) -> Leeway:
    """Return the differences that the original allows.

    A `fastmath` flag counts only if the ops that it applies to have changed.
    """
    before, after = Counter(map(op_name, old)), Counter(map(op_name, new))
    gone, changed = (before - after).keys(), (before - after) | (after - before)
    flags = {flag for op in old for flag in _flags(op)}
    tolerances = [0.0]
    if not gone.isdisjoint(APPROXIMATE) or ("afn" in flags and "math.sqrt" in gone):
        tolerances += [_FOR_A_LIBRARY_FUNCTION, _for_rounding(old)]
    if (
        "reassoc" in flags
        or ("contract" in flags and any(name.endswith(".fma") for name in changed))
        or any("arcp" in _flags(op) for op in old if op_name(op) == "arith.divf")
        or any(map(_is_parallel_float_reduction, old))
    ):
        tolerances.append(_for_rounding(old))
    tolerance = max(tolerances)
    return Leeway(tolerance, bool(tolerance or flags & {"nnan", "ninf", "nsz"}))


def _flags(op: Operation) -> Sequence[str]:
    words = re.findall(r"\w+", str(op.get_attr_or_prop("fastmath") or ""))
    return _FAST if "fast" in words else [word for word in words if word in _FAST]


def _is_parallel_float_reduction(op: Operation) -> bool:
    return op.name.endswith(".parallel") and any(map(holds_floats, op.result_types))


def _for_rounding(ops: Sequence[Operation]) -> float:
    names = {getattr(x, "element_type", x).name for op in ops for x in op.result_types}
    return max((_FOR_ROUNDING_IN.get(x, _FOR_ROUNDING) for x in names), default=_FOR_ROUNDING)
