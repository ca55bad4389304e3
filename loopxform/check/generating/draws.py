"""Picks the inputs of each run, and runs the original on them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, cycle
from random import Random

from ...ir.names import op_name
from ...models.registry import access_of
from ..comparing.evidence import Trial
from ..reporting.coverage import Coverage
from ..reporting.size_coverage import SizeCoverage
from ..running.program import Run
from ..running.values import Undefined, width_or_none
from ..semantics import is_opaque
from .arguments import Arguments
from .data import STYLES
from .inputs import Inputs, Overlap
from .sizes import MARGIN, SMALL, Size, Sizes, SizeSearch
from .thresholds import compared_constants, constants_in, largest_step

LITTLE = 25
"""Optional work may use the fuel of one run divided by this number."""
_MOST_GROWTHS = 24
_TURNS = ("plain", "overlap", "sizes", "plain", "sizes", "constants")
_PATIENCE = 18
"""If a loop has not been entered after this many runs, we search for arguments that enter it."""
_TRIES_PER_TURN = 10


class Draws:
    def __init__(
        self,
        trial: Trial,
        arguments: Arguments,
        overlaps: Iterator[tuple[Overlap, ...]],
        reach: SizeCoverage,
        coverage: Coverage,
        seed: int,
    ) -> None:
        """`reach` and `coverage` record the sizes and the loops that the compared runs covered."""
        self._trial, self._arguments, self._overlaps = trial, arguments, overlaps
        self._reach, self._coverage, self._seed = reach, coverage, seed
        self._old_constants, new = constants_in(trial.old_ops), constants_in(trial.new_ops)
        self._constants = self._old_constants | new
        self._has_transfers = any(op_name(x).startswith("vector.transfer") for x in trial.new_ops)
        self._search = SizeSearch(arguments.sizes, self._old_constants, new, reach.limits, seed)

    @property
    def bounds(self) -> list[Size]:
        return self._search.bounds

    def stop_overlapping(self) -> None:
        self._overlaps = iter(())

    def overlapping(self, number: int) -> Inputs | None:
        overlaps = next(self._overlaps, None)
        return (
            replace(self._arguments.draw(2 * number, "tame"), overlaps=overlaps)
            if overlaps
            else None
        )

    def mixed(self) -> Iterator[Inputs]:
        """Yield inputs forever, taking each kind in `_TURNS` in turn."""
        plain, sized, near = count(), self._sized(), self._near_constants()
        entering = self._entering_loops()
        for number, turn in enumerate(cycle(_TURNS)):
            inputs = None
            if turn == "overlap":
                inputs = self.overlapping(number)
            elif turn == "sizes":
                inputs = next(sized, None)
            elif turn == "constants":
                inputs = next(near, None)
            elif turn == "plain" and number >= _PATIENCE:
                inputs = next(entering, None)
            yield inputs or self._arguments.draw(next(plain))

    def _sized(self) -> Iterator[Inputs]:
        def cost_of(sizes: Sizes) -> int | None:
            run = self._probe(sizes)
            return run.ops if run.is_complete else None

        if self._search.calibrate(cost_of, largest_step(self._trial.old_ops)):
            for number, sizes in enumerate(self._search.draws(self._trial.fuel)):
                # An even seed gives small data, with which a run is most likely to finish.
                yield self._arguments.sized(2 * number, sizes)

    def _probe(self, sizes: Sizes) -> Run:
        return self.grow(self._arguments.sized(0, sizes), self._trial.fuel // 5)[1]

    def _near_constants(self) -> Iterator[Inputs]:
        old, new = self._trial.old_ops, self._trial.new_ops
        reads = (op for op in old if access_of(op) or is_opaque(op) or op.name == "func.call")
        types = (getattr(x, "element_type", x) for op in reads for x in op.result_types)
        if not (self._arguments.has_integer_data or any(map(width_or_none, types))):
            return
        before, after = compared_constants(old), compared_constants(new)
        tested = before | after

        def priority(constant: int) -> tuple[bool, bool, int]:
            return constant not in before ^ after, constant not in tested, -abs(constant)

        constants = sorted((x for x in self._constants | tested if abs(x) > 1), key=priority)
        thrice = (constant for constant in constants for _ in range(3))
        for number, constant in enumerate(cycle(thrice)):
            yield self._arguments.near(number, constant, self.bounds)

    def _entering_loops(self) -> Iterator[Inputs | None]:
        """Search for inputs that enter the loops which have not run yet.

        Each step varies a few arguments, and keeps the change unless fewer loops are entered.
        """
        trial, coverage, random = self._trial, self._coverage, Random(self._seed)
        constants, allowance = sorted(self._old_constants), trial.fuel // 5
        best, most = self._arguments.draw(0, "tame"), -1
        while coverage.loops_entered < len(coverage.loops) and allowance > 0:
            found = None
            for _ in range(_TRIES_PER_TURN):
                if (inputs := self._arguments.varied(best, random, constants)) is None:
                    return
                run = trial.run_original(inputs, max(trial.fuel // (5 * LITTLE), 1))
                allowance -= run.ops
                if run.is_complete and (entered := len(coverage.loops_in(run))) >= most:
                    best, most = inputs, entered
                    if coverage.is_extended_by(run):
                        found = inputs
                        break
            yield found
        # Keep varying the best inputs, or a loop that was hard to enter would run only once.
        while most >= 0:
            yield self._arguments.varied(best, random, constants)
            yield None

    def far(self) -> Iterator[Inputs]:
        """Yield inputs in which a size exceeds a new constant that no size has exceeded yet.

        Unlike `mixed`, this ignores the cost that `SizeSearch` estimates.
        """
        hopeless: set[Size] = set()
        for limit, sizes in self._reach.unpassed().items():
            for size in sizes:
                if size in hopeless or limit not in self._reach.unpassed():
                    continue
                inputs = self._cheapest_with(size, limit + MARGIN)
                run = inputs and self.grow(inputs, self._trial.fuel)[1]
                if inputs and run and run.is_complete:
                    yield inputs
                    continue
                hopeless.add(size)
                if run and isinstance(run.stop, Undefined):
                    self._reach.confine(size)

    def _cheapest_with(self, size: Size, number: int) -> Inputs | None:
        """Return inputs with `size` set to `number`, or None if a run would cost too much.

        The other sizes are as small as they can be while the same loops are entered.
        """
        sample = 4 * SMALL

        def sizes(others: int, own: int) -> Sizes:
            small = dict.fromkeys(self._arguments.sizes, SMALL)
            return small | dict.fromkeys(self.bounds, others) | {size: own}

        runs = {others: self._probe(sizes(others, sample)) for others in range(1, SMALL + 1)}
        wanted = self._coverage.loops_in(runs[SMALL])
        for others, run in runs.items():
            if others == SMALL or (run.is_complete and self._coverage.loops_in(run) >= wanted):
                growth = run.ops - self._probe(sizes(others, SMALL)).ops
                if growth * number // sample <= self._trial.fuel:
                    return self._arguments.sized(0, sizes(others, number))
                break
        return None

    def grow(self, inputs: Inputs, fuel: int) -> tuple[Inputs, Run]:
        """Run the original, and enlarge the memrefs until it stays within their bounds."""
        limit, run = self._trial.spent + 2 * fuel, self._trial.run_original(inputs, fuel)
        for _ in range(_MOST_GROWTHS):
            if self._trial.spent > limit or (grown := self._arguments.grown(inputs, run)) is None:
                break
            inputs, run = grown, self._trial.run_original(grown, fuel)
        return inputs, run

    def fit(self, inputs: Inputs) -> tuple[Inputs, Run]:
        """Run the original, with memrefs as large as it needs, and no larger."""
        fuel = self._trial.fuel
        inputs, run = self.grow(inputs, fuel)
        # A transfer stops at the end of its memref, so a missing mask shows only in a larger one.
        keeps_room = self._has_transfers and inputs.seed // STYLES % 2
        if run.is_complete and run.ops <= fuel // LITTLE and not keeps_room:
            apart = replace(inputs, overlaps=())
            alone = self._trial.run_original(apart) if inputs.overlaps else run
            tight = self._arguments.tightened(inputs, alone)
            if tight != inputs and (rerun := self._trial.run_original(tight)).is_complete:
                return tight, rerun
        return inputs, run
