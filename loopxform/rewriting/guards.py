"""Builds *guards*: branches that run ops only if a loop has at least one iteration."""

from collections.abc import Sequence

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..ir.affine_maps import fits_a_map
from ..ir.affine_validity import AffineValidity
from ..ir.builder import Emitter
from ..ir.editing import move_ops, replace_values
from ..ir.integers import Int
from ..ir.intervals import ANY_INDEX
from ..ir.traversal import body_ops
from ..models import Loop
from ..models.branches import Arm, Test
from ..models.ranges import Ranges
from ..models.registry import builder_of


def is_known_to_run(loop: Loop) -> bool:
    unsigned = any(bounds.unsigned for bounds in loop.ranges)
    return Ranges(loop.op, unsigned).runs(loop)


def emit_runs(edit: Emitter, loop: Loop) -> Int:
    runs: Int = True
    for bounds in loop.ranges:
        runs = edit.both(runs, bounds.emit_runs(edit))
    return runs


def runs_test(edit: Emitter, loop: Loop) -> Test | None:
    """Return the condition that `loop` has an iteration, or None if it is known to have one.

    For an affine loop, the condition is an affine set, unless evaluating that may overflow.
    """
    if is_known_to_run(loop):
        return None
    builder, known = builder_of(loop.op), Ranges(loop.op)
    if builder and builder.is_affine:
        slack = [upper - lower - 1 for bounds in loop.ranges for upper, lower in bounds.spans()]
        intervals = (known.interval(known.exact(x)) for x in slack)
        if all(map(fits_a_map, slack)) and all(x.within(ANY_INDEX) for x in intervals):
            unknown = [x for x in slack if x.constant is None or x.constant < 0]
            return Test.none_negative(unknown or slack, AffineValidity().at(loop.op).is_symbol)
    return Test((edit.value(emit_runs(edit, loop), i1),))


def guard_around(loop: Loop) -> Operation | None:
    """Return the branch directly around `loop`, if all it does is skip `loop` when it is empty."""
    branch = loop.op.parent_op()
    if branch is None or branch.results or (test := Test.of(branch)) is None or test.may_trap:
        return None
    otherwise = branch.regions[1].first_block
    if (otherwise and body_ops(otherwise)) or len(loop.ranges) != 1:
        return None
    (bounds,), known = loop.ranges, Ranges(branch)
    if bounds.unsigned or not bounds.constant_step or bounds.has_bad_step:
        return None
    shortfall = known.exact(bounds.lower, bounds) - known.exact(bounds.upper, bounds)
    for low, high, is_strict, type, unsigned in test.comparisons(holds=False):
        if unsigned or type != bounds.type:
            continue
        if known.exact(high, bounds) - known.exact(low, bounds) - is_strict == shortfall:
            return branch
    return None


def if_runs(edit: Emitter, loop: Loop, emit_body: Arm) -> Sequence[SSAValue]:
    """Call `emit_body`, under a guard if one is needed.

    Return its results, which are the loop's initial values if the loop is empty.
    """
    test = runs_test(edit, loop)
    return test.branch(edit, emit_body, lambda _: loop.inits).results if test else emit_body(edit)


def put_under(
    edit: Emitter, test: Test, ops: Sequence[Operation], results: Sequence[SSAValue], otherwise: Arm
) -> Operation:
    """Move `ops` into a new branch on `test`, whose results replace `results` of those ops."""
    branch = test.branch(edit.before(ops[0]), lambda _: results, otherwise)
    end = branch.regions[0].block.last_op
    assert end is not None
    replace_values(edit.rewriter, dict(zip(results, branch.results, strict=True)))
    end.operands = results
    move_ops(edit.rewriter, ops, InsertPoint.before(end))
    return branch
