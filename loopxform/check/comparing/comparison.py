"""Runs two versions of a function on the same arguments, until they differ or the fuel runs out."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from xdsl.ir import Operation

from ...ir.names import counted
from ..generating.arguments import Arguments
from ..generating.draws import LITTLE, Draws
from ..generating.inputs import Inputs
from ..generating.overlaps import overlaps_of
from ..generating.sizes import Size
from ..generating.thresholds import largest_step
from ..reporting import causes
from ..reporting.arguments import describe
from ..reporting.coverage import Coverage
from ..reporting.report import Difference, FunctionReport
from ..reporting.size_coverage import SizeCoverage
from ..running.program import Program, Run
from ..running.values import Aborted, OutOfFuel, Undefined, Unsupported
from ..semantics.control import calls_exit
from ..semantics.views import POINTER
from .evidence import Doubt, Shown, Trial
from .shrinking import shrunk
from .versions import Settings, Version, mismatch

_FUEL_PER_FUNCTION = 3
"""The fuel for all runs of a function, as a multiple of the fuel for one run of the original."""
_MOST_DOUBTS = 8


def compare(
    name: str,
    original: Program,
    versions: Sequence[Version],
    settings: Settings,
    progress: Callable[[str], None],
    kind: "type[Comparison]",
) -> FunctionReport:
    """Compare the function `name` in `original` and in the last of `versions`.

    The earlier versions are only used to find the pass that introduced a difference.
    """
    if reason := mismatch(name, original, versions[-1].program):
        return FunctionReport(name=name, inconclusive=reason)
    if (needed := original.least_ops(name)) > settings.fuel:
        return FunctionReport(name=name, inconclusive=causes.too_long(needed, settings.fuel))
    return kind(name, original, versions, settings).run(progress)


def _reads_addresses(ops: Sequence[Operation]) -> bool:
    return any(op.name == POINTER for op in ops)


class Comparison:
    """Compares interpreted runs. The native mode overrides how runs are made and limited."""

    def __init__(
        self, name: str, original: Program, versions: Sequence[Version], settings: Settings
    ) -> None:
        self._name, self._original, self._versions = name, original, versions
        self._settings, entry, final = settings, original.entries[name], versions[-1].program
        self._trial = trial = self._trial_with(final)
        self._arguments = self._new_arguments()
        self._reach = SizeCoverage(
            self._arguments, (entry, trial.old_ops), (final.entries[name], trial.new_ops)
        )
        self._coverage, self._new_coverage = Coverage(trial.old_ops), Coverage(trial.new_ops)
        shared = {k: x for k, x in original.globals(False).items() if k in final.globals(False)}
        # A version that adds a run-time test for overlap is meant to be right under overlap.
        adds_test = _reads_addresses(trial.new_ops) and not _reads_addresses(trial.old_ops)
        self._overlap_is_a_note = settings.alias == "note" and not adds_test
        overlaps = overlaps_of(entry, shared, settings.seed, adds_test)
        if not self._may_overlap():
            overlaps = iter(())
        self._draws = Draws(
            trial, self._arguments, overlaps, self._reach, self._coverage, settings.seed
        )
        self._compared = self._out_of_fuel = self._slower = self._aborted = 0
        self._has_inputs, self._step = True, largest_step(trial.old_ops)
        self._discards = Counter[str]()
        self._doubts: list[str] = []
        self._notes: list[str] = []

    def _trial_with(self, changed: Program) -> Trial:
        return Trial(self._name, self._original, changed, self._settings.fuel)

    def _new_arguments(self) -> Arguments:
        entry = self._original.entries[self._name]
        return Arguments(entry, self._settings.seed, self._trial.old_ops)

    def _may_overlap(self) -> bool:
        return self._settings.alias != "none"

    @property
    def _bounds(self) -> list[Size]:
        return self._draws.bounds

    def _fit(self, inputs: Inputs) -> tuple[Inputs, Run]:
        trial = self._trial
        return self._draws.fit(trial.in_ieee(inputs) if trial.floats_differ else inputs)

    def _allowance(self, share: float) -> Callable[[], bool]:
        """Return a test of whether optional work has yet to use `share` of what one run may."""
        limit = self._trial.spent + int(share * self._settings.fuel)
        return lambda: self._trial.spent <= limit

    def run(self, progress: Callable[[str], None]) -> FunctionReport:
        try:
            return self._search(progress)
        except Unsupported as reason:
            return self._report(inconclusive=causes.unsupported(str(reason)))

    def _search(self, progress: Callable[[str], None]) -> FunctionReport:
        runs = self._settings.runs
        draws = islice(self._affordable_draws(), min(runs, sys.maxsize))
        for number, inputs in enumerate(draws, 1):
            progress(f"{self._name}: run {number} of at most {runs}")
            inputs, old = self._fit(inputs)
            if difference := self._compare(inputs, old):
                return self._report(difference)
            self._has_inputs = bool(inputs.values or old.state.used_seed)
            if not self._has_inputs or len(self._doubts) >= _MOST_DOUBTS:
                break
        return self._report(inconclusive=self._shortfall() or self._failed_assertion())

    def _failed_assertion(self) -> str | None:
        # Without inputs, the one run is all that the function can do.
        never_returns = self._has_inputs and self._aborted == self._compared
        is_meant = any(map(calls_exit, self._trial.old_ops))
        return causes.ALWAYS_ASSERTS if never_returns and not is_meant else None

    def _affordable_draws(self) -> Iterator[Inputs]:
        trial = self._trial
        for number, inputs in enumerate(self._draws.mixed(), 1):
            spent = trial.spent
            yield inputs
            # Stop early if the remaining fuel would not cover another run like this one.
            next_cost = (trial.spent - spent) // 2 if self._compared else 0
            is_last = trial.spent + next_cost >= _FUEL_PER_FUNCTION * trial.fuel
            if is_last or number == 3 * self._settings.runs // 4:
                yield from self._draws.far()
            if is_last:
                return

    def _compare(self, inputs: Inputs, old: Run) -> Difference | None:
        if isinstance(old.stop, Undefined):
            self._discards[str(old.stop)] += 1
            return self._conclude(inputs, self._trial.before_undefined(inputs, old))
        if not old.is_complete or (new := self._trial.run_changed(inputs, old)) is None:
            self._out_of_fuel += 1
            self._slower += old.is_complete
            self._coverage.add_abandoned(old)
            return None
        found = self._trial.judge(inputs, old, new)
        if isinstance(found, Shown) or not isinstance(new.stop, OutOfFuel):
            self._tally(inputs, old, new)
        else:
            self._out_of_fuel += 1
        return self._conclude(inputs, found)

    def _conclude(self, inputs: Inputs, found: Shown | Doubt | None) -> Difference | None:
        if isinstance(found, Shown):
            is_a_note = found.inputs.overlaps and self._overlap_is_a_note
            may_go_on = self._allowance(1 / LITTLE if is_a_note else 1)
            found = shrunk(found, self._trial, self._arguments, may_go_on)
        overlaps = found.inputs.overlaps if isinstance(found, Shown) else inputs.overlaps
        if found and overlaps and self._overlap_is_a_note:
            self._note_overlap(found)
            return None
        if isinstance(found, Doubt):
            self._doubts.append(found.reason)
        return self._blame(found) if isinstance(found, Shown) else None

    def _tally(self, inputs: Inputs, old: Run, new: Run) -> None:
        self._compared += 1
        self._aborted += isinstance(old.stop, Aborted)
        self._coverage.add(old)
        self._new_coverage.add(new)
        # A bound that the loops cannot have reached with so few ops, as in an empty range, does not
        # show that the program was tested at that size.
        sizes = {size: self._arguments.size_in(inputs, size) for size in self._bounds}
        self._reach.add({size: x if x <= old.ops * self._step else 0 for size, x in sizes.items()})

    def _note_overlap(self, found: Shown | Doubt) -> None:
        self._draws.stop_overlapping()
        if isinstance(found, Shown):
            arguments = describe(self._original.entries[self._name], found.inputs)
            self._notes.append(
                f"the versions differ if arguments overlap (--alias=may makes this a difference):"
                f" with {arguments}, {found.observation}"
            )

    def _blame(self, found: Shown) -> Difference:
        first = self._versions[-1]
        for version in self._versions[:-1]:
            if mismatch(self._name, self._original, version.program):
                continue
            if isinstance(earlier := self._attempt(version.program, found.inputs), Shown):
                found, first = earlier, version
                break
        arguments = describe(self._original.entries[self._name], found.inputs)
        return Difference(
            observation=found.observation, arguments=arguments, first_pass=first.after_pass
        )

    def _attempt(self, earlier: Program, inputs: Inputs) -> Shown | Doubt | None:
        return self._trial_with(earlier).attempt(inputs)

    def _shortfall(self) -> str | None:
        trial, limit = self._trial, None if self._slower else self._settings.fuel
        if self._doubts:
            return self._doubts[0]
        if not self._compared:
            reasons = [causes.undefined(text) for text, _ in self._discards.most_common(1)]
            reasons += [causes.out_of_fuel("a run", limit)] if self._out_of_fuel else []
            return f"no run completed: {'; '.join(reasons)}"
        if loop := self._coverage.abandoned_loop:
            return causes.out_of_fuel(f"a run that enters {loop}", limit)
        if self._coverage.lacks_innermost_loops:
            commonest = (causes.undefined(text) for text, _ in self._discards.most_common(1))
            return causes.no_innermost_loop(next(commonest, None))
        # Without inputs, the one run is all that the function can do, whatever its floats are.
        floats_differ = trial.floats_differ and self._has_inputs
        if floats_differ and trial.finite_floats < trial.floats / 2:
            return causes.FEW_FINITE_FLOATS
        if floats_differ and not trial.floats:
            return causes.NO_FLOATS
        if largest := max(self._reach.unpassed(), default=None):
            return causes.size_not_exceeded(largest)
        return None

    def _why_stopped(self, runs: str) -> str:
        return f"the new version is far slower, and was stopped in {runs}"

    def _report(
        self, difference: Difference | None = None, inconclusive: str | None = None
    ) -> FunctionReport:
        notes = list(self._notes)
        if not difference and not inconclusive:
            if self._trial.floats_differ:
                notes.append(f"the float ops differ, but IEEE arithmetic gave {self._trial.leeway}")
            if self._slower:
                notes.append(self._why_stopped(counted(self._slower, "run")))
            missed = self._coverage.note("the original"), self._new_coverage.note("the new version")
            notes += filter(None, missed)
        return FunctionReport(
            name=self._name,
            compared=self._compared,
            discarded=self._discards.total(),
            out_of_fuel=self._out_of_fuel,
            loops=len(self._coverage.loops),
            loops_entered=self._coverage.loops_entered,
            largest_size=min(self._reach.reached.values(), default=None),
            largest_together=self._reach.together if self._reach.reached else None,
            notes=tuple(notes),
            difference=difference,
            inconclusive=inconclusive,
        )
