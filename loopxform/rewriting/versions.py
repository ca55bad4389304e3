"""Keeps two versions of a nest: a fast one under a run-time test, and the original as a fallback.

    scf.if %test { the nest, to be transformed } else { a copy of it } {loopxform.versioned}

The attribute only tells the optimizing passes to leave the fallback alone. No result depends on it.
"""

from collections.abc import Sequence

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from ..ir.builder import Emitter
from ..ir.traversal import walk
from ..models import loop_of
from ..models.branches import VERSIONED, Test
from .building import derived_name
from .guards import put_under


def keep_fallback(edit: Emitter, test: SSAValue, ops: Sequence[Operation]) -> Operation:
    """Move `ops` under `test`, and copy them for when it fails. Only the last may have results."""

    def fallback(inside: Emitter) -> Sequence[SSAValue]:
        copies = [inside.copy(op, {}) for op in ops]
        for loop in filter(None, (loop_of(x) for op in copies for x in walk(op))):
            for index in loop.induction_variables:
                index.name_hint = derived_name(index, "fallback")
        return copies[-1].results

    branch = put_under(edit, Test((test,)), ops, ops[-1].results, fallback)
    branch.attributes[VERSIONED] = UnitAttr()
    return branch
