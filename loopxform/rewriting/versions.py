"""Keeps two versions of a nest: a fast one under a run-time test, and the original as a fallback.

    scf.if %test { the nest, to be transformed } else { a copy of it } {loopxform.versioned}

The attribute only tells the optimizing passes to leave the fallback alone. No result depends on it.
"""

from collections.abc import Sequence

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from ..ir.builder import Emitter
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..lowering.edit import why_results_must_stay
from ..models import loop_of
from ..models.branches import VERSIONED, Test
from .building import derived_name
from .guards import put_under

_CONVERGENT = ("amdgpu.", "gpu.", "nvgpu.", "nvvm.", "omp.", "rocdl.")


def why_not_duplicated(loop: Operation) -> Refusal | None:
    """Return why `loop` cannot be copied into both regions of a new branch."""
    for op in walk(loop):
        if op_name(op).startswith(_CONVERGENT) and not op_name(op).endswith(("_id", "_dim")):
            reason = f"{op_name(op)} cannot be copied, as all threads may have to reach it"
            return Refusal(reason, (op,), kind="side-effect")
    return why_results_must_stay(loop)


def keep_fallback(edit: Emitter, test: SSAValue, ops: Sequence[Operation]) -> Operation:
    """Move `ops` under `test`, and copy them for when it fails. None may use another's results."""

    def fallback(inside: Emitter) -> Sequence[SSAValue]:
        copies = [inside.copy(op, {}) for op in ops]
        for loop in filter(None, (loop_of(x) for op in copies for x in walk(op))):
            for index in loop.induction_variables:
                index.name_hint = derived_name(index, "fallback")
        return [result for op in copies for result in op.results]

    results = [result for op in ops for result in op.results]
    branch = put_under(edit, Test((test,)), ops, results, fallback)
    branch.attributes[VERSIONED] = UnitAttr()
    return branch
