"""Bounds the run-time sizes of a band, so that its new bounds can be shown not to overflow.

In a skewed nest, a new bound such as `%t + %n + 31` overflows only if `%n` is close to 2^63. The
accesses in the nest may show that it is not. Otherwise, a run-time test can.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import FixedBitwidthType, i1
from xdsl.ir import SSAValue

from ..analysis.bands import Band, Dimension
from ..analysis.memory.effects import may_not_return
from ..ir.builder import Emitter
from ..ir.expressions import IndexExpr
from ..ir.integers import width_of
from ..ir.intervals import Interval
from ..ir.refusal import Refusal
from ..ir.traversal import is_defined_in
from ..ir.views import has_distinct_elements
from ..models.ranges import Ranges
from ..models.registry import access_of
from .speculation import emit_all_run, unsafe_values


def implied_by_accesses(band: Band) -> Iterator[IndexExpr]:
    """Yield facts that hold once the outermost loop runs.

    A loop that accesses another element in each iteration has no more iterations than there are
    elements in memory. That says nothing if another loop of the band is empty.
    """
    spans = {each: _span(each) for each in band.dimensions}
    accesses = [x for op in band.loops[-1].body.ops if (x := access_of(op))]
    for each, span in () if may_not_return(band.loops[0].op) else spans.items():
        others = (x for x in band.dimensions[1:] if x is not each)
        if span is None or not all(x.bounds.min_count or spans[x] == span for x in others):
            continue
        for access in accesses if set(span.values()).isdisjoint(band.indices) else ():
            type = (access.stored or access.op.results[0]).type
            subscripts = map(Ranges(access.op).exact, access.subscripts)
            is_dense = has_distinct_elements(access.memref) and not access.extent
            if (
                is_dense
                and isinstance(type, FixedBitwidthType)
                and any(_moves_only_with(x, each) for x in subscripts)
            ):
                yield IndexExpr.of((1 << 63) // max(type.bitwidth // 8, 1)) - span


def _span(each: Dimension) -> IndexExpr | None:
    bounds = each.bounds
    is_plain = bounds.constant_step == 1 and not bounds.unsigned
    return IndexExpr.of(bounds.upper) - bounds.lower if is_plain else None


def _moves_only_with(subscript: IndexExpr, each: Dimension) -> bool:
    rest = subscript - IndexExpr.of(each.index) * subscript.terms.get(each.index, 0)
    return rest != subscript and not any(is_defined_in(x, each.loop.op) for x in rest.values())


def limits_on(sizes: Iterable[SSAValue], known: Ranges) -> dict[SSAValue, int]:
    """Return the limit to test for each size that is not known to be small."""
    limits = {x: 1 << width_of(x.type) * 3 // 4 for x in sizes}
    return {x: n for x, n in limits.items() if not known(x).within(Interval(-n, n))}


@dataclass(frozen=True)
class SizeTest:
    """A run-time test that each size is at least 0, and far below the end of its type."""

    limits: dict[SSAValue, int]
    outer: Sequence[Dimension]
    """The loops that must be seen to run first, as a size may be poison if one of them is empty."""

    @staticmethod
    def of(band: Band) -> "SizeTest | None":
        known, first = Ranges(band.loops[0].op), band.dimensions[0]
        values = (x for each in band.dimensions for x in each.bounds.values())
        limits = limits_on((x for x in values if x not in band.indices), known)
        all_first = [(first, replace(first.bounds, upper=IndexExpr.sum(limits)))]
        unsafe = unsafe_values(band, [*all_first, *((x, x.bounds) for x in band.dimensions)])
        if not limits or isinstance(unsafe, Refusal):
            return None
        needed = {each for outer in unsafe.values() for each in outer}
        return SizeTest(limits, [each for each in band.dimensions if each in needed])

    @property
    def facts(self) -> list[IndexExpr]:
        return [y for x, n in self.limits.items() for y in (IndexExpr.of(x), IndexExpr.of(n) - x)]

    def emit(self, edit: Emitter) -> SSAValue:
        holds = emit_all_run(edit, self.outer)
        for value, limit in self.limits.items():
            holds = edit.both(holds, edit.ints(value.type).less(value, limit, unsigned=True))
        return edit.value(holds, i1)
