"""Runs two compiled versions on one input, and confirms a difference before it is reported.

A difference counts only if it depends neither on what uninitialized memory holds nor, where the
original allows its floats to be reordered, on rounding errors. Both are measured by further runs.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..comparing.evidence import Doubt, Shown, Trial
from ..generating.inputs import Inputs
from ..reporting import causes
from ..running.program import Run
from ..running.values import OutOfFuel, Undefined, Unsupported
from ..semantics.loops import PARALLEL_LOOPS
from .differences import Differences, Noise, Unsteady
from .memory import GARBAGE
from .program import UNLIMITED, NativeProgram, NativeRun, Wraps

_FAR_LONGER, _SLACK = 100, 0.25
"""The new version may take this many times as long as the original, plus at least these seconds."""
_FUEL_TO_FIND_A_RACE = 300_000


class NativeTrial(Trial):
    def __init__(
        self, name: str, old: NativeProgram, new: NativeProgram, fuel: int, timeout: float
    ) -> None:
        super().__init__(name, old, new, fuel)
        self._old, self._new, self.timeout = old, new, timeout
        self.differences = Differences(self._entry, self.leeway)
        self.most_ops, self.changed_seconds = 0, 0.0

    def compile(self) -> None:
        for title, program in (("the original", self._old), ("the new version", self._new)):
            try:
                program.executable(self._name)
            except Unsupported as reason:
                raise Unsupported(f"{title} cannot be run natively: {reason}") from None

    @property
    def usual_fuel(self) -> int:
        """The fuel for a run that is not meant to be larger than all the runs so far."""
        return max(self.fuel, 2 * self.most_ops)

    def _start(
        self, program: NativeProgram, inputs: Inputs, fuel: int, seconds: float
    ) -> NativeRun:
        run = program.run_natively(self._name, inputs, self._entry.names, fuel, seconds)
        self.spent += run.ops
        return run

    def run_original(self, inputs: Inputs, fuel: int | None = None) -> NativeRun:
        run = self._start(self._old, inputs, fuel or self.usual_fuel, self.timeout)
        if run.is_complete:
            self.most_ops = max(self.most_ops, run.ops)
        return run

    def run_changed(self, inputs: Inputs, old: Run) -> NativeRun | None:
        """Run the new version, and return None if MLIR's lowering cannot run it faithfully."""
        assert isinstance(old, NativeRun)
        seconds = min(_FAR_LONGER * old.seconds, 2 * self.timeout) + max(_SLACK, self.timeout / 40)
        new = self._start(self._new, inputs, UNLIMITED, seconds)
        self.changed_seconds = new.seconds
        return None if isinstance(new.stop, Wraps) else new

    def before_undefined(self, inputs: Inputs, old: Run) -> Shown | None:
        assert isinstance(old, NativeRun)
        exits = (k for k, x in enumerate(self.differences.events(old), 1) if x.may_exit)
        if (last := max(exits, default=None)) is None:
            return None
        found = self.attempt(replace(inputs, last_effect=last))
        return found if isinstance(found, Shown) else None

    def judge(self, inputs: Inputs, old: Run, new: Run) -> Shown | Doubt | None:
        assert isinstance(old, NativeRun)
        assert isinstance(new, NativeRun)
        if not (observation := new.arena and self.differences.first(old, new)):
            return Doubt(_slower(new)) if isinstance(new.stop, OutOfFuel) else None
        if old.unspecified:
            return Doubt(causes.unspecified(old.unspecified))
        if any(op.name in PARALLEL_LOOPS for op in self.old_ops) and (
            doubt := self._doubt_about_parallel_loops(inputs)
        ):
            return doubt
        noise: Noise = []
        if self.leeway.tolerance and new.is_complete:
            try:
                noise = self._rounding_errors(inputs, old, new)
                if not self.differences.first(old, new, noise):
                    self.floats_differ = True
                    return None
            except Unsteady:
                return Doubt(causes.ROUNDING_DECIDES)
        try:
            garbage = [replace(inputs, garbage=k) for k in range(1, len(GARBAGE))]
            noise = [*noise, *_pairs(old, [self.run_original(x) for x in garbage])]
            observation = self.differences.first(old, new, noise)
        except Unsteady:
            observation = None
        return Shown(inputs, observation) if observation else Doubt(causes.UNWRITTEN_MEMORY)

    def _rounding_errors(self, inputs: Inputs, old: NativeRun, new: NativeRun) -> Noise:
        """Run each version with every result rounded up, and then down, which bounds its errors.

        No fixed tolerance covers the errors of a long sum.
        """
        types = (getattr(x, "element_type", x) for op in self.old_ops for x in op.result_types)
        if any(type.name == "bf16" for type in types):
            # Rounding to this type ignores the processor's mode.
            raise Unsteady
        directed = [replace(inputs, rounding=direction) for direction in (1, -1)]
        olds, news = map(self.run_original, directed), (self.run_changed(x, old) for x in directed)
        return [*_pairs(old, list(olds)), *_pairs(new, list(news))]

    def _doubt_about_parallel_loops(self, inputs: Inputs) -> Doubt | None:
        """Interpret the start of the original, to see if the order of its iterations matters."""
        run = self._old.run(self._name, inputs, _FUEL_TO_FIND_A_RACE)
        if run.state.had_parallel_effects:
            return Doubt(causes.UNORDERED_EFFECTS)
        has_race = isinstance(run.stop, Undefined) and "has a race" in str(run.stop)
        if has_race or (inputs.overlaps and not run.is_complete):
            return Doubt(causes.POSSIBLE_RACE)
        return None


def _pairs(run: NativeRun, variants: Sequence[NativeRun | None]) -> Noise:
    complete = [x for x in variants if x and x.is_complete and type(x.stop) is type(run.stop)]
    if len(complete) < len(variants):
        raise Unsteady
    return [(run, variant) for variant in complete]


def _slower(new: NativeRun) -> str:
    return f"the original ends, but the new version was stopped, as it needs {new.stop}"
