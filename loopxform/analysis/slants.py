"""Finds the skew factors and delays with which a stencil can be tiled in time, and checks them."""

from collections.abc import Sequence

from ..ir.expressions import IndexExpr
from ..ir.refusal import Refusal
from .dependence.advice import MOST_FACTOR, Slant, advise
from .dependence.conflicts import Conflicts
from .dependence.schedules import Level
from .dependence.statements import Statement
from .memory.aliasing import Aliasing
from .memory.effects import effects_of
from .sweeps import Stencil


def slants_of(
    stencil: Stencil, tiled: Sequence[int], aliasing: Aliasing
) -> dict[int, Slant] | Refusal:
    """Return a slant for each of the dimensions `tiled`, with which tiles of any size are legal."""
    time, sweeps = stencil.time.dimensions[0], stencil.sweeps
    effects = {x: k for k, y in enumerate(sweeps) for op in y.ops for x in effects_of(op)}
    conflicts = Conflicts([time.loop.op], aliasing, lambda _: effects)

    def place(x: Statement) -> tuple[int, list[IndexExpr]]:
        return effects[x.effect], [sweeps[effects[x.effect]].coordinates[k].index for k in tiled]

    advice = advise(conflicts, place, len(sweeps), len(tiled))
    # If isl finds no slant, check the steepest one, so that the refusal can name a dependence.
    steepest = Slant(MOST_FACTOR, [MOST_FACTOR * k // len(sweeps) for k in range(len(sweeps))])
    slants = [slant or steepest for slant in advice]

    def schedule(statement: Statement) -> list[Level]:
        number, indices = place(statement)
        return [
            Level(x + IndexExpr.of(time.index) * factor + delays[number], block=None)
            for x, (factor, delays) in zip(indices, slants, strict=True)
        ]

    if refusal := conflicts.why_illegal(schedule):
        return refusal.explained(f"no skew factor up to {MOST_FACTOR} makes the tiles legal: ")
    return dict(zip(tiled, slants, strict=True))
