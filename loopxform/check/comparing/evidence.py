"""Runs two versions on one input, and confirms a difference before it is reported.

In a first run, a float is a hash of how it was computed, and an op that the checker does not know
computes an arbitrary function of its operands. Both can make a correct rewrite look wrong. So a
difference counts only if IEEE arithmetic shows it too, and if it depends neither on what the
unknown ops compute nor on what uninitialized memory holds.
"""

from collections import Counter
from dataclasses import dataclass, replace

from xdsl.ir import Operation

from ...ir.names import op_name
from ..generating.inputs import Inputs
from ..reporting import causes
from ..running.keys import op_key
from ..running.program import Program, Run
from ..running.values import OutOfFuel, Unsupported, holds_floats
from ..semantics import is_opaque
from ..semantics.loops import PARALLEL_LOOPS
from .leeway import leeway_of
from .observations import Observation, Observer

_FAR_LONGER, _SLACK = 100, 50_000
"""The new version may run this many times as long as the original, plus at least this many ops."""
_FUEL_PER_CHANGED_RUN = 8
"""The fuel for a run of the new version, as a multiple of the fuel for a run of the original."""
_IEEE_TRIES, _INTERPRETATIONS, _MOST_OBSERVATIONS = 8, 6, 200


@dataclass(frozen=True)
class Shown:
    inputs: Inputs
    observation: str


@dataclass(frozen=True)
class Doubt:
    reason: str


class Trial:
    """Runs one function in the original and in the new version, and judges what differs."""

    def __init__(self, name: str, original: Program, changed: Program, fuel: int) -> None:
        self._name, self._original, self._changed, self.fuel = name, original, changed, fuel
        self._entry = original.entries[name]
        self.old_ops, self.new_ops = original.reachable(name), changed.reachable(name)
        self.spent = 0
        self.floats_differ = False
        """Whether hashed floats differed while IEEE arithmetic agreed. Later runs then use IEEE."""
        self.floats = self.finite_floats = 0
        types = [*self._entry.argument_types, *(t for op in self.old_ops for t in op.result_types)]
        self._has_floats = any(map(holds_floats, types))
        self.leeway = leeway_of(self.old_ops, self.new_ops)
        self._is_sequential = not any(op.name in PARALLEL_LOOPS for op in self.old_ops)
        self._has_uncounted_loops = any(x.name == "scf.while" or x.successors for x in self.new_ops)

    def run_original(self, inputs: Inputs, fuel: int | None = None) -> Run:
        return self._run(self._original, inputs, fuel or self.fuel)

    def _run(self, program: Program, inputs: Inputs, fuel: int) -> Run:
        run = program.run(self._name, inputs, fuel, self._entry.names)
        self.spent += run.ops
        if isinstance(run.stop, Unsupported):
            raise run.stop
        return run

    def in_ieee(self, inputs: Inputs) -> Inputs:
        return replace(inputs, ieee=True, floats=self.leeway.data)

    def run_changed(self, inputs: Inputs, old: Run) -> Run | None:
        """Run the new version.

        Return None if it ran out of fuel without having differed, and gave no reason to think that
        it would not end.
        """
        far_longer = _FAR_LONGER * old.ops + max(_SLACK, self.fuel // 50)
        fuel = min(far_longer, _FUEL_PER_CHANGED_RUN * self.fuel)
        # A loop that has become parallel must be right in any order.
        backwards = self._is_sequential and inputs.effects_write
        # A loop that is far too long is run as far as possible, as it may soon do something wrong.
        inputs = replace(
            inputs,
            backwards=backwards,
            may_leave_views=old.state.left_a_view,
            speculates_tensors=True,
            gives_up_early=False,
        )
        new = self._run(self._changed, inputs, fuel)
        if not isinstance(new.stop, OutOfFuel) or self._observe(old, new):
            return new
        is_huge = new.state.longest_loop > _FUEL_PER_CHANGED_RUN * max(self.fuel, far_longer)
        return new if fuel == far_longer and (is_huge or self._has_uncounted_loops) else None

    def before_undefined(self, inputs: Inputs, old: Run) -> Shown | None:
        """Compare what happens before the original has undefined behaviour.

        Any external call may end the program, so the new version must get as far as the last one.
        """
        exits = (number for number, x in enumerate(old.state.trace, 1) if x.may_exit)
        if (last := max(exits, default=None)) is None:
            return None
        found = self.attempt(replace(inputs, last_effect=last))
        return found if isinstance(found, Shown) else None

    def judge(self, inputs: Inputs, old: Run, new: Run) -> Shown | Doubt | None:
        if not (observations := self._observe(old, new)):
            return None if new.is_complete else Doubt(causes.slower(old.ops, new.ops))
        if self._has_floats and not inputs.ieee:
            return self._judge_in_ieee(inputs)
        if inputs.ieee and self.leeway.tolerance and self._agree_unrounded(inputs):
            self.floats_differ = True
            return None
        if stranger := _lowered_op(self.old_ops, self.new_ops):
            return Doubt(causes.unknown_ops("differ, but they involve", [stranger]))
        same_effects = Counter(x.key for x in old.state.trace) == Counter(
            x.key for x in new.state.trace
        )
        if old.state.had_parallel_effects and same_effects:
            return Doubt(causes.UNORDERED_EFFECTS)
        unknown = [*old.state.uninterpreted, *new.state.uninterpreted]
        if unknown and not (observations := self._lasting(inputs, observations, "salt")):
            names = list(dict.fromkeys(unknown))[:3]
            return Doubt(causes.unknown_ops("differ only through", names))
        if old.state.read_garbage and not (
            observations := self._lasting(inputs, observations, "garbage")
        ):
            return Doubt(causes.UNWRITTEN_MEMORY)
        text, cause = observations[0].text, new.state.first_poison
        return Shown(inputs, f"{text}; {cause}" if cause and "poison" in text else text)

    def attempt(self, inputs: Inputs) -> Shown | Doubt | None:
        old = self.run_original(inputs)
        new = self.run_changed(inputs, old) if old.is_complete else None
        return new and self.judge(inputs, old, new)

    def _observe(self, old: Run, new: Run) -> list[Observation]:
        observer = Observer(old, new, self._entry.result_types, self.leeway)
        observations = observer.differences(_MOST_OBSERVATIONS)
        self.floats += observer.floats
        self.finite_floats += observer.finite_floats
        return observations

    def _judge_in_ieee(self, inputs: Inputs) -> Shown | Doubt | None:
        limit = self.spent + self.fuel
        for number in range(_IEEE_TRIES):
            if found := self.attempt(replace(self.in_ieee(inputs), seed=inputs.seed + number)):
                return found
            if self.spent > limit:
                break
        self.floats_differ = True
        return None

    def _agree_unrounded(self, inputs: Inputs) -> bool:
        """Return whether the versions agree when both compute in doubles.

        This is needed because no fixed tolerance covers the rounding errors of a long sum in a
        narrow type.
        """
        unrounded = replace(inputs, unrounded=True)
        old = self.run_original(unrounded)
        new = self.run_changed(unrounded, old) if old.is_complete else None
        return new is not None and new.is_complete and not self._observe(old, new)

    def _lasting(self, inputs: Inputs, found: list[Observation], what: str) -> list[Observation]:
        """Return the observations that do not depend on `what`, which names a field of `Inputs`."""
        limit = self.spent + 2 * self.fuel
        for number in range(1, 1 + _INTERPRETATIONS):
            varied = replace(inputs, **{what: number})
            old = self.run_original(varied)
            # Only the original gets other uninitialized data. If only the new version reads
            # uninitialized memory, that is a real difference.
            new = self.run_changed(inputs if what == "garbage" else varied, old)
            again = self._observe(old, new) if old.is_complete and new else []
            found = [observation for observation in found if observation in again]
            if not found or self.spent > limit:
                break
        return found


def _lowered_op(old: list[Operation], new: list[Operation]) -> str | None:
    """Return the name of an unknown op that makes the versions impossible to compare, if any.

    That is an op of a dialect that only the new version uses, or an op with regions that was
    changed or removed.
    """
    dialects = {"arith", *(op_name(op).partition(".")[0] for op in old)}
    for op in new:
        if op.results and is_opaque(op) and op_name(op).partition(".")[0] not in dialects:
            return op_name(op)
    before, after = (
        {op_key(x): x for x in ops if x.regions and is_opaque(x)} for ops in (old, new)
    )
    return next((op_name(op) for key, op in before.items() if key not in after), None)
