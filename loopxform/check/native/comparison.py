"""Compares two compiled versions of a function, until they differ or the time runs out."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...ir.names import op_name
from ..comparing.comparison import Comparison
from ..comparing.evidence import Doubt, Shown
from ..comparing.versions import Settings, Version
from ..generating.inputs import Inputs
from ..generating.sizes import SMALL, Size, Sizes
from ..generating.thresholds import longest_static_loop, near_static_loops
from ..reporting import causes
from ..reporting.report import Difference, FunctionReport
from ..running.program import Program, Run
from ..running.values import OutOfFuel, Unsupported
from .arguments import NativeArguments
from .large_sizes import LargeSizes, Outcome
from .program import (
    UNLIMITED,
    NativeProgram,
    NativeRun,
    OutsideABuffer,
    PastAnExtent,
    processor_time,
)
from .trial import NativeTrial

_QUICK_RUN = 0.2
"""If a run takes less than this many seconds, we can afford runs that only probe the original."""
_SHARE_FOR_SMALL_RUNS = 0.3
"""No more small runs are started once this share of the time has been used."""
_PAST_UNROLLING = 11
"""A size at which an unrolled or pipelined loop runs both its body and its remainder."""


class NativeComparison(Comparison):
    def __init__(
        self, name: str, original: Program, versions: Sequence[Version], settings: Settings
    ) -> None:
        super().__init__(name, original, versions, settings)
        assert isinstance(self._trial, NativeTrial)
        self._native, self._start = self._trial, 0.0
        self._fuel: int | None = None
        self._last: NativeRun | None = None
        self._large_bounds: list[Size] = []
        self._confined: Sizes = {}
        self._limit: str | None = None
        self._is_dominant = self._hides_faults = False
        self._was_finite: dict[str, bool] = {}
        """For each buffer of floats, whether some run left a finite number in it."""

    def _trial_with(self, changed: Program) -> NativeTrial:
        assert isinstance(self._original, NativeProgram)
        assert isinstance(changed, NativeProgram)
        settings = self._settings
        return NativeTrial(self._name, self._original, changed, settings.fuel, settings.timeout)

    def _new_arguments(self) -> NativeArguments:
        entry, trial = self._original.entries[self._name], self._trial
        return NativeArguments(entry, self._settings.seed, trial.old_ops, trial.leeway.data)

    def run(self, progress: Callable[[str], None]) -> FunctionReport:
        progress(f"{self._name}: compiling")
        try:
            self._native.compile()
            self._start = processor_time()
            return self._search(progress)
        except Unsupported as reason:
            return self._report(inconclusive=causes.not_native(str(reason)))

    def _may_overlap(self) -> bool:
        # LLVM relies on these promises, and no check finds that they are broken.
        promises = ("memref.assume_alignment", "memref.distinct_objects")
        return super()._may_overlap() and all(
            op_name(x) not in promises for x in self._trial.old_ops
        )

    def _attempt(self, earlier: Program, inputs: Inputs) -> Shown | Doubt | None:
        trial = self._trial_with(earlier)
        trial.most_ops = self._native.most_ops
        try:
            return trial.attempt(inputs)
        except Unsupported:
            return None

    def _seconds_left(self) -> float:
        return self._settings.timeout - (processor_time() - self._start)

    def _allowance(self, share: float) -> Callable[[], bool]:
        end = processor_time() + share * self._settings.timeout / 4
        return lambda: processor_time() < end

    @property
    def _bounds(self) -> list[Size]:
        return [*self._large_bounds, *self._draws.bounds]

    def _fit(self, inputs: Inputs) -> tuple[Inputs, Run]:
        inputs, run = self._draws.grow(inputs, self._fuel or self._native.usual_fuel)
        assert isinstance(run, NativeRun)
        if isinstance(run.stop, OutOfFuel):
            self._limit = self._limit or str(run.stop)
        self._last = run
        return inputs, run

    def _affordable_draws(self) -> Iterator[Inputs]:
        """Yield a small run, an overlap, ever larger runs, and then the interpreter's inputs."""
        mixed, start = self._draws.mixed(), dict.fromkeys(self._arguments.sizes, SMALL)
        self._fuel = UNLIMITED
        first = yield from self._with_sizes(start)
        self._fuel = None
        if first.kind == "complete" and self._last and isinstance(self._arguments, NativeArguments):
            self._arguments.keep_extents(self._last.state.inputs)
        self._large_bounds = self._sizes_that_cost(start, first)
        if overlapping := self._draws.overlapping(0):
            yield self._arguments.with_sizes(overlapping, start)
        if first.kind == "complete":
            self._fuel = UNLIMITED
            yield from self._large_draws(start, first)
            self._fuel = None
            yield from self._tight_draws(start, first)
        is_stuck = self._last and self._last.seconds >= self._settings.timeout
        reserve = 0 if self._coverage.lacks_innermost_loops else 1 - _SHARE_FOR_SMALL_RUNS
        while (
            not is_stuck and self._seconds_left() > reserve * self._settings.timeout + first.seconds
        ):
            yield next(mixed)

    def _tight_draws(self, start: Sizes, first: Outcome) -> Iterator[Inputs]:
        """Yield small inputs whose memrefs end where the accesses of the original do."""
        assert isinstance(self._arguments, NativeArguments)
        if first.seconds < _QUICK_RUN and self._arguments.has_spare_room:
            sizes = {x: min(_PAST_UNROLLING, self._confined.get(x, UNLIMITED)) for x in start}
            inputs, run = self._draws.grow(self._arguments.sized(0, sizes), self._native.fuel)
            if run.is_complete:
                yield self._arguments.without_room(inputs, self._native.run_original)

    def _tally(self, inputs: Inputs, old: Run, new: Run) -> None:
        super()._tally(inputs, old, new)
        assert isinstance(old, NativeRun)
        if self._was_finite and all(self._was_finite.values()):
            return
        for output in self._native.differences.outputs(old):
            name = output.buffer
            if name and not self._was_finite.get(name) and (samples := output.sampled_floats()):
                self._was_finite[name] = any(samples)

    def _sizes_that_cost(self, start: Sizes, first: Outcome) -> list[Size]:
        """Return the sizes that affect how long a run takes, or all if trying each takes long."""
        if first.kind != "complete" or first.seconds > _QUICK_RUN:
            return list(start)

        def costs(size: Size, number: int) -> bool:
            inputs = self._arguments.sized(0, start | {size: number})
            run = self._draws.grow(inputs, self._native.usual_fuel)[1]
            return not run.is_complete or run.ops != first.ops

        # A loop with a large step has a single iteration at every small size.
        numbers = sorted({4 * SMALL, max(4 * SMALL, 2 * self._step)})
        return [size for size in start if any(costs(size, x) for x in numbers)]

    def _large_draws(self, start: Sizes, first: Outcome) -> Iterator[Inputs]:
        limits = {size: self._reach.limits_of(size) for size in self._large_bounds}
        sizes = LargeSizes(start, first, limits, self._seconds_left)
        self._confined, search = sizes.confined, sizes.search()
        with suppress(StopIteration):
            wanted = next(search)
            while True:
                outcome = yield from self._with_sizes(wanted)
                wanted = search.send(outcome)

    def _with_sizes(self, sizes: Sizes) -> Generator[Inputs, None, Outcome]:
        """Yield inputs with these sizes, and again with other data if the results were NaN."""
        started, slower = processor_time(), self._out_of_fuel
        yield replace(self._arguments.sized(0, sizes), dominant=self._is_dominant)
        run = self._last
        assert run
        seconds = processor_time() - started
        if isinstance(run.stop, PastAnExtent | OutsideABuffer):
            return Outcome("out of bounds", run.ops, seconds)
        if not run.is_complete or self._out_of_fuel > slower:
            return Outcome("failed", run.ops, seconds)
        samples = [x.sampled_floats() for x in self._native.differences.outputs(run)]
        self._hides_faults = any(sum(x) < 0.8 * len(x) for x in samples)
        if self._hides_faults and not self._is_dominant and self._seconds_left() > seconds:
            self._is_dominant = True
            return (yield from self._with_sizes(sizes))
        return Outcome("complete", run.ops, seconds, run.seconds + self._native.changed_seconds)

    def _shortfall(self) -> str | None:
        if self._doubts:
            return self._doubts[0]
        undefined = next((causes.undefined(x) for x, _ in self._discards.most_common(1)), None)
        if not self._compared:
            reasons = [undefined, self._limit and f"a run of the original needs {self._limit}"]
            return f"no run completed: {'; '.join(filter(None, reasons)) or causes.WRAPS}"
        if self._coverage.lacks_innermost_loops:
            return causes.no_innermost_loop(undefined)
        if loop := self._coverage.abandoned_loop:
            return f"a run that enters {loop} needs {self._limit}" if self._limit else causes.WRAPS
        hidden = (name for name, is_finite in self._was_finite.items() if not is_finite)
        if self._coverage.loops and self._has_changed and (name := next(hidden, None)):
            return causes.never_finite(name)
        unpassed = self._reach.unpassed()
        limits = {x for x, sizes in unpassed.items() if not self._confined.keys() >= set(sizes)}
        old, new = self._trial.old_ops, self._trial.new_ops
        if limits := limits - near_static_loops(new, limits, longest_static_loop(old)):
            return causes.size_not_exceeded(max(limits), "a larger --timeout or more --runs")
        return None

    @property
    def _has_changed(self) -> bool:
        old, new = (x.entries[self._name] for x in (self._original, self._versions[-1].program))
        return old.region is not new.region

    def _why_stopped(self, runs: str) -> str:
        return f"in {runs}, {causes.WRAPS}"

    def _report(
        self, difference: Difference | None = None, inconclusive: str | None = None
    ) -> FunctionReport:
        if self._hides_faults and not difference and not inconclusive:
            self._notes.append(
                "many results of the largest run were NaN or infinite, which hides faults"
            )
        if self._confined and not difference:
            self._notes.append(causes.confined(min(self._confined.values())))
        return super()._report(difference, inconclusive)
