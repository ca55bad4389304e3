"""Makes the inputs that show a difference as small as it can, for the report."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ..generating.arguments import Arguments
from ..generating.inputs import Inputs
from .evidence import Shown, Trial

_MOST_SHRINKS = 300


def shrunk(
    found: Shown, trial: Trial, arguments: Arguments, may_go_on: Callable[[], bool]
) -> Shown:
    def smaller(inputs: Inputs) -> Iterator[Inputs]:
        for dropped in (inputs.overlaps, *([x] for x in inputs.overlaps)):
            kept = tuple(x for x in inputs.overlaps if x not in dropped)
            if dropped:
                yield replace(inputs, overlaps=kept)
        yield from arguments.smaller(inputs)

    candidates = smaller(found.inputs)
    for _ in range(_MOST_SHRINKS):
        if not may_go_on() or (candidate := next(candidates, None)) is None:
            break
        if isinstance(again := trial.attempt(candidate), Shown):
            found, candidates = again, smaller(again.inputs)
    return found
