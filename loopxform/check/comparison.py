"""Runs one function of two versions on the same arguments, until they differ or the fuel is out."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation

from ..ir.names import op_name
from .arguments import Arguments
from .observations import first_difference
from .program import Inputs, Program, Run
from .report import Difference, FunctionReport
from .semantics import is_opaque
from .semantics.loops import LOOPS
from .values import OutOfFuel, Undefined, Unsupported

# In multiples of the fuel for one run of the original.
_FUEL_PER_FUNCTION, _FUEL_PER_CHANGED_RUN = 3, 8
_FAR_LONGER, _SLACK = 100, 50_000
_LITTLE = 25
"""Optional work gets the fuel of a run, divided by this."""
_MOST_GROWTHS, _MOST_SHRINKS = 24, 300


@dataclass(frozen=True)
class Version:
    program: Program
    after_pass: str | None = None


class Comparison:
    def __init__(
        self, name: str, original: Program, versions: Sequence[Version], fuel: int, seed: int
    ) -> None:
        """The last of `versions` is compared. The others only say where a difference began."""
        self._name, self._original, self._versions, self._fuel = name, original, versions, fuel
        self._entry = original.entries[name]
        final = versions[-1].program
        self._old_ops = original.reachable(name)
        self._new_ops = final.reachable(name) if name in final.entries else []
        self._arguments = Arguments(self._entry, seed, self._old_ops, self._new_ops)
        self._budget = _FUEL_PER_FUNCTION * fuel
        self._loops = [op for op in self._old_ops if op.name in LOOPS]
        self._entered: set[Operation] = set()
        self._compared = self._out_of_fuel = 0
        self._discards = Counter[str]()

    def run(self, runs: int, progress: Callable[[str], None]) -> FunctionReport:
        final = self._versions[-1].program
        if reason := self._why_not_comparable(final):
            return self._report(inconclusive=reason)
        try:
            for number in range(runs):
                progress(f"{self._name}: run {number + 1} of at most {runs}")
                budget = self._budget
                inputs, old = self._run_original(number)
                if self._count(old, inputs, final):
                    return self._report_difference(inputs, final)
                is_spent = self._budget <= (budget - self._budget if self._compared else 0)
                if is_spent or not (inputs.values or old.state.used_seed):
                    break
        except Unsupported as reason:
            return self._report(inconclusive=str(reason))
        return self._report(inconclusive=self._why_too_little())

    def _why_not_comparable(self, program: Program) -> str | None:
        if (entry := program.entries.get(self._name)) is None:
            return "it is not a func.func with a body any more"
        old = self._entry
        same = (entry.argument_types, entry.result_types) == (old.argument_types, old.result_types)
        return None if same else "its signature changed"

    def _run(self, program: Program, inputs: Inputs, fuel: int) -> Run:
        run = program.run(self._name, inputs, fuel, self._entry.names)
        self._budget -= run.ops
        if isinstance(run.stop, Unsupported):
            raise run.stop
        return run

    def _run_original(self, number: int) -> tuple[Inputs, Run]:
        little_fuel = self._fuel // _LITTLE
        fuel = little_fuel if self._arguments.is_long_shot(number) else self._fuel
        inputs = self._arguments.draw(number)
        run = self._run(self._original, inputs, fuel)
        for _ in range(_MOST_GROWTHS):
            if self._budget <= 0 or (grown := self._arguments.grown(inputs, run)) is None:
                break
            inputs, run = grown, self._run(self._original, grown, fuel)
        if run.is_complete and run.ops <= little_fuel:
            tight = self._arguments.tightened(inputs, run)
            if tight != inputs and (rerun := self._run(self._original, tight, fuel)).is_complete:
                return tight, rerun
        return inputs, run

    def _run_changed(self, program: Program, inputs: Inputs, old: Run) -> Run | None:
        """None if the fuel ran out too early to call that a difference."""
        far_longer = _FAR_LONGER * old.ops + _SLACK
        fuel = min(far_longer, _FUEL_PER_CHANGED_RUN * self._fuel)
        new = self._run(program, inputs, fuel)
        return None if isinstance(new.stop, OutOfFuel) and fuel < far_longer else new

    def _count(self, old: Run, inputs: Inputs, program: Program) -> bool:
        """Tally one run, and return whether it shows a difference."""
        if isinstance(old.stop, Undefined):
            self._discards[str(old.stop)] += 1
        elif not old.is_complete or (new := self._run_changed(program, inputs, old)) is None:
            self._out_of_fuel += 1
        else:
            self._compared += 1
            self._entered |= old.state.entered
            return first_difference(old, new, self._entry.result_types) is not None
        return False

    def _difference(self, program: Program, inputs: Inputs) -> str | None:
        old = self._run(self._original, inputs, self._fuel)
        new = self._run_changed(program, inputs, old) if old.is_complete else None
        return new and first_difference(old, new, self._entry.result_types)

    def _shrink(self, program: Program, inputs: Inputs) -> Inputs:
        self._budget, candidates = 2 * self._fuel, self._arguments.smaller(inputs)
        for _ in range(_MOST_SHRINKS):
            if self._budget <= 0 or (candidate := next(candidates, None)) is None:
                break
            if self._difference(program, candidate):
                inputs, candidates = candidate, self._arguments.smaller(candidate)
        return inputs

    def _report_difference(self, inputs: Inputs, final: Program) -> FunctionReport:
        if stranger := _lowered_op(self._old_ops, self._new_ops):
            reason = f"the runs differ, but they involve {stranger}, which has no semantics here"
            return self._report(inconclusive=reason)
        inputs = self._shrink(final, inputs)
        observation, version = next(
            (observation, version)
            for version in self._versions
            if not self._why_not_comparable(version.program)
            and (observation := self._difference(version.program, inputs))
        )
        arguments = self._arguments.describe(inputs)
        return self._report(
            Difference(observation=observation, arguments=arguments, first_pass=version.after_pass)
        )

    def _why_too_little(self) -> str | None:
        if not self._compared:
            reasons = [f"{text} in the original" for text, _ in self._discards.most_common(1)]
            reasons += [f"a run needs more than {self._fuel} ops of fuel"] * bool(self._out_of_fuel)
            return f"no run completed: {'; '.join(reasons)}"
        innermost = [x for x in self._loops if sum(op.name in LOOPS for op in x.walk()) == 1]
        if innermost and self._entered.isdisjoint(innermost):
            return "no innermost loop body ran"
        return None

    def _report(
        self, difference: Difference | None = None, inconclusive: str | None = None
    ) -> FunctionReport:
        return FunctionReport(
            name=self._name,
            compared=self._compared,
            discarded=self._discards.total(),
            out_of_fuel=self._out_of_fuel,
            loops=len(self._loops),
            loops_entered=len(self._entered.intersection(self._loops)),
            difference=difference,
            inconclusive=inconclusive,
        )


def _lowered_op(old: list[Operation], new: list[Operation]) -> str | None:
    """An opaque op that may stand for exact ops of the other version, as around a lowering."""
    dialects = {"arith", *(op_name(op).partition(".")[0] for op in old)}
    for op in new:
        if op.results and is_opaque(op) and op_name(op).partition(".")[0] not in dialects:
            return op_name(op)
    before, after = (
        Counter(op_name(x) for x in ops if x.regions and is_opaque(x)) for ops in (old, new)
    )
    return next(iter(before - after), None)
