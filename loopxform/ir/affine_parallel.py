"""The bounds, steps and reductions of `affine.parallel`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf, nan
from typing import TypeVar, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    DenseIntElementsAttr,
    IntegerAttr,
    IntegerType,
    Signedness,
    StringAttr,
)
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from .integers import width_of

_T = TypeVar("_T")
_SIGNS = {
    "maxs": Signedness.SIGNED,
    "mins": Signedness.SIGNED,
    "maxu": Signedness.UNSIGNED,
    "minu": Signedness.UNSIGNED,
}


@dataclass(frozen=True)
class Reduction:
    name: str
    combiner: type[Operation] | None
    """The op that combines two values. It is None for "assign", which keeps any one of them."""
    identity: float | str
    """A number, or the "least" or "greatest" signed value of the type."""

    def accepts(self, type: Attribute) -> bool:
        if self.combiner is None:
            return True
        if isinstance(self.identity, float):
            return isa(type, AnyFloat)
        sign = _SIGNS.get(self.name)
        return isa(type, IntegerType) and sign in (None, type.signedness.data)


def is_ieee(type: Attribute) -> bool:
    """Return whether `type` is a float with infinities and NaN, whose constants xDSL can make."""
    return str(type) in ("bf16", "f16", "f32", "f64")


def has_identities(type: Attribute) -> bool:
    return is_ieee(type) if isa(type, AnyFloat) else width_of(type) > 0


REDUCTIONS = (
    Reduction("addf", arith.AddfOp, 0.0),
    Reduction("addi", arith.AddiOp, 0),
    Reduction("andi", arith.AndIOp, -1),
    Reduction("assign", None, 0),
    Reduction("maximumf", arith.MaximumfOp, -inf),
    Reduction("maxnumf", arith.MaxnumfOp, nan),
    Reduction("maxs", arith.MaxSIOp, "least"),
    Reduction("maxu", arith.MaxUIOp, 0),
    Reduction("minimumf", arith.MinimumfOp, inf),
    Reduction("minnumf", arith.MinnumfOp, nan),
    Reduction("mins", arith.MinSIOp, "greatest"),
    Reduction("minu", arith.MinUIOp, -1),
    Reduction("mulf", arith.MulfOp, 1.0),
    Reduction("muli", arith.MuliOp, 1),
    Reduction("ori", arith.OrIOp, 0),
    Reduction("xori", arith.XOrIOp, 0),
)
"""In the order of MLIR's enum. MLIR's generic form gives the position, and xDSL's op the name."""

_BY_KEY: dict[int | str, Reduction] = dict(enumerate(REDUCTIONS)) | {r.name: r for r in REDUCTIONS}


def reductions_of(op: Operation) -> list[Reduction] | None:
    """Return the reduction of each result, or None if one is missing or unknown."""
    kinds = cast(ArrayAttr[Attribute], op.properties["reductions"])
    keys = [
        kind.data if isinstance(kind, StringAttr) else cast(IntegerAttr, kind).value.data
        for kind in kinds
    ]
    if len(keys) != len(op.results) or any(key not in _BY_KEY for key in keys):
        return None
    return [_BY_KEY[key] for key in keys]


def bound_groups(op: Operation, side: str, values: Sequence[_T]) -> list[list[_T]]:
    """Split `values`, the results of the "lower" or "upper" map, into a group per dimension."""
    sizes = cast(DenseIntElementsAttr, op.properties[f"{side}BoundsGroups"]).get_values()
    remaining = iter(values)
    return [list(islice(remaining, size)) for size in sizes]


def steps_of(op: Operation) -> list[int]:
    return [step.value.data for step in cast(ArrayAttr[IntegerAttr], op.properties["steps"])]
