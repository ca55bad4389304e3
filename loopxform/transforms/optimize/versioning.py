"""Decides whether a nest gains more from a run-time test for overlap than the test costs."""

from math import prod

from ...ir.refusal import Refusal
from ...rewriting.transform import Request
from ..version import Version
from ..version.size_test import SizeTest
from .choosing import schedule
from .innermost import innermost_loops
from .nest import Nest
from .target import Target

CYCLES_PER_PAIR = 50
"""A generous estimate, which allows for the divisions that guard run-time sizes."""

# Which pairs a later step needs only shows once the steps before it have been made.
_VERSION = Version(all_pairs=True)


def optimize_under_test(nest: Nest, target: Target) -> Refusal | None:
    """Version `nest` and optimize its fast version, or leave it unchanged and return why."""
    root = nest.loops()[0]
    if isinstance(plan := _VERSION.plan_op(root, Request()), Refusal):
        return plan
    assert not isinstance(plan, SizeTest)
    with nest.trial() as plain:
        schedule(plain, False, target)
        accesses = _accesses(plain)
    with nest.trial() as fast:
        fast.apply(_VERSION, fast.loops()[0])
        schedule(fast, False, target)
        # The cost model takes invariant accesses to be free, so it misses those that were removed.
        saved = max(plain.cycles - fast.cycles, accesses - _accesses(fast))
    if saved <= CYCLES_PER_PAIR * len(plan.pairs):
        return Refusal("the cost model expects the test to cost more than it gains")
    nest.replay(fast.steps, 0)
    nest.gain = fast.gain
    return None


def _accesses(nest: Nest) -> float:
    """Estimate how many loads and stores the innermost loops execute."""
    return sum(
        inner.runs * prod(level.trip_count for level in inner.levels) * len(inner.streams)
        for inner in innermost_loops(nest.ops(), nest.block)
    )
