"""Moves a branch on a loop-invariant condition out of its loop. See `docs/passes/unswitch.md`."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue

from ..analysis.invariance import NOUNDEF, invariant_ops, may_be_poison, values_in_reached_bounds
from ..analysis.loop_entry import Place, places_in, why_entry_is_unknown
from ..ir.builder import Emitter
from ..ir.integers import constant_of
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..models import Loop, loop_of
from ..models.branches import Test, take_arm
from ..models.registry import as_loop_or_op, is_loop
from ..rewriting.building import erase_unused
from ..rewriting.guards import emit_runs, is_known_to_run, put_under, runs_test
from ..rewriting.transform import Request, Transform
from ..rewriting.versions import why_not_duplicated


@dataclass(frozen=True)
class Plan:
    loop: Operation
    branch: Operation
    test: Test
    computation: Sequence[Operation]
    """The ops in the loop that compute the condition."""
    needs_guard: bool
    """Whether the condition may be poison when the loop has no iterations."""


@dataclass(frozen=True, kw_only=True)
class Unswitch(Transform[Plan]):
    verb = "unswitched"
    skips_fallbacks = True
    repeats = True

    max_ops: int = 500
    """The largest total number of ops that the copies of one loop may have."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        return self.plan_op(loop.op, request)

    def plan_op(self, op: Operation, request: Request) -> Plan | Refusal:
        if refusal := why_entry_is_unknown(op):
            return refusal
        refusal = None
        for found in _candidates(op):
            if isinstance(found, Plan):
                found = self._why_not_doubled(found) or found
            if isinstance(found, Plan):
                return found
            refusal = refusal or found
        return refusal or Refusal("it has no branch on a loop-invariant condition", is_obvious=True)

    def _why_not_doubled(self, plan: Plan) -> Refusal | None:
        def size(op: Operation) -> int:
            return sum(1 for _ in islice(walk(op), min(self.max_ops + 1, sys.maxsize)))

        versions = size(_versions_of(plan.loop))
        if versions > self.max_ops or versions + size(plan.loop) - size(plan.branch) > self.max_ops:
            return Refusal(
                f"its copies would have more than max-ops={self.max_ops} ops", kind="limit"
            )
        return why_not_duplicated(plan.loop)

    def describe(self, plan: Plan) -> str:
        return f"unswitched an {plan.branch.name}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        loop, values = loop_of(plan.loop), dict[SSAValue, SSAValue]()
        for op in plan.computation:
            edit.copy(op, values)
        test = replace(plan.test, operands=tuple(values.get(x, x) for x in plan.test.operands))
        guard = None
        if loop and plan.needs_guard and test.set:
            guard = runs_test(edit, loop)
        elif loop and plan.needs_guard:
            test = Test((edit.value(edit.both(emit_runs(edit, loop), test.operands[0]), i1),))

        is_decided = [Test.of(op) == plan.test for op in walk(plan.loop)]
        versions = [plan.loop]

        def other_version(inside: Emitter) -> Sequence[SSAValue]:
            versions.append(inside.copy(plan.loop, {}))
            return versions[-1].results

        branch = put_under(edit, test, [plan.loop], plan.loop.results, other_version)
        if loop and guard:
            put_under(edit, guard, [branch], branch.results, lambda _: loop.inits)
        for version, holds in zip(versions, (True, False), strict=True):
            for op in [op for op, wanted in zip(walk(version), is_decided, strict=True) if wanted]:
                if version.is_ancestor(op):
                    operands = op.operands[:]
                    take_arm(edit, op, holds)
                    erase_unused(edit, operands, version)
        return versions


def _candidates(loop: Operation) -> Iterator[Plan | Refusal]:
    counted, trusted = loop_of(loop), values_in_reached_bounds(loop)
    for place in places_in(loop):
        for op in walk(place.op):
            test = Test.of(op)
            if test is None or all(constant_of(x) is not None for x in test.operands):
                continue
            if (computation := invariant_ops(test.operands, loop)) is None or test.may_trap:
                continue
            if not any(may_be_poison(x, trusted) for x in test.operands):
                yield Plan(loop, op, test, computation, needs_guard=False)
            elif op is place.op and place.runs_in_every_iteration and not place.after:
                needs_guard = counted is not None and not is_known_to_run(counted)
                if needs_guard and test.set and counted and counted.is_parallel and loop.results:
                    yield Refusal(
                        "the condition may be poison if the loop is empty", (op,), kind="undefined"
                    )
                else:
                    yield Plan(loop, op, test, computation, needs_guard)
            elif not is_loop(place.op):
                yield _why_not_reached(op, place)


def _why_not_reached(branch: Operation, place: Place) -> Refusal:
    why = (
        f"{op_name(place.after)} may not return"
        if place.after
        else "not every iteration reaches it"
    )
    return Refusal(
        f"the condition of an {branch.name} may be poison when it is not reached, and {why};"
        f" {NOUNDEF} on the function argument would rule that out",
        (branch,),
        kind="undefined",
    )


def _versions_of(loop: Operation) -> Operation:
    """Return the outermost branch that contains only copies of `loop`, or else `loop` itself."""
    while (parent := loop.parent_op()) and Test.of(parent) and loop.parent:
        if any(op.regions and op is not loop for op in loop.parent.ops):
            break
        loop = parent
    return loop


def unswitch(loop: Loop | Operation, *, max_ops: int = 500) -> list[Loop | Operation]:
    """Move branches on loop-invariant conditions out of a loop and its inner loops.

    The loop is copied for each side of the branch:

        for %i { a; if %c { b } }    becomes    if %c { for %i { a; b } } else { for %i { a } }

    Args:
        loop: The outermost loop to unswitch.
        max_ops: The largest total number of ops that the copies of one loop may have.

    Returns:
        The copies of the loop, each as a `Loop` if it is counted and otherwise as an op.

    Raises:
        Refused: No branch can be moved.
        ValueError: `max_ops` is not a positive integer.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return list(map(as_loop_or_op, Unswitch(max_ops=max_ops)(loop)))
