"""`normalize-loops`: see `docs/normalize-loops.md`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Operation
from xdsl.ir.affine import AffineConstantExpr, AffineExpr
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from loopxform.affine_lowering import lower, why_not_lowerable
from loopxform.affine_maps import MapBuilder, bound_maps
from loopxform.builder import Emitter
from loopxform.driver import PatternPass
from loopxform.edit import Edit
from loopxform.editing import replace_induction_variable, replace_op
from loopxform.integers import INDEX, constant_of
from loopxform.models import Loop, loop_of
from loopxform.remarks import Remarks
from loopxform.trip_count import IterationSpace, exceeds_trip_limit

__all__ = ["NormalizeLoop", "NormalizeLoopsPass"]


def _is_normal(op: scf.ForOp | affine.ForOp) -> bool:
    if isinstance(op, scf.ForOp):
        return constant_of(op.lb) == 0 and constant_of(op.step) == 1
    lowers = bound_maps(op)[0].constants()
    return lowers is not None and max(lowers) == 0 and op.step.value.data == 1


def _starts_at_a_maximum(loop: Loop) -> bool:
    """Such an index is no affine function of a counter, so the loop cannot stay affine."""
    if not isinstance(loop.op, affine.ForOp):
        return False
    start = bound_maps(loop.op)[0]
    return len(start.map.results) > 1 and start.constants() is None


def _why_not(loop: Loop | None) -> str | None:
    if loop is None or (loop.bounds and loop.bounds.has_bad_step):
        return "the step is not positive"
    if loop.bounds and exceeds_trip_limit([loop.bounds]):
        return "the loop runs 2^63 times or more"
    return why_not_lowerable(loop.op.walk()) if _starts_at_a_maximum(loop) else None


def _normalize_scf(op: Operation, emitter: Emitter) -> None:
    loop = loop_of(op)
    assert loop is not None
    assert loop.bounds is not None
    emitter.reuse(loop.bounds.lower, loop.bounds.step)
    space = IterationSpace.emit(emitter, [loop.bounds])
    op.operands = [*(emitter.value(x, space.type) for x in (0, space.total, 1)), *op.operands[3:]]
    inside = emitter.at(InsertPoint.at_start(loop.body))
    counter = loop.body.insert_arg(space.type, 0)
    index = inside.value(loop.bounds.emit_value(inside, counter, space.type), loop.bounds.type)
    emitter.rewriter.notify_op_modified(op)
    replace_induction_variable(emitter.rewriter, loop.induction_variable, index)


def _normalize_affine(op: affine.ForOp, loop: Loop, emitter: Emitter) -> None:
    lowers, uppers = bound_maps(op)
    step, constant_lowers = op.step.value.data, lowers.constants()

    def start(builder: MapBuilder) -> AffineExpr:
        if constant_lowers:
            return AffineConstantExpr(max(constant_lowers))
        return builder.results_of(lowers)[0]

    builder = MapBuilder()
    if loop.bounds and loop.bounds.count is not None:
        counts = [AffineExpr.constant(loop.bounds.count)]
    else:
        spans = [builder.difference(end, start(builder)) for end in builder.results_of(uppers)]
        counts = [span if step == 1 else span.ceil_div(step) for span in spans]
    end = builder.build(counts)

    counter = loop.body.insert_arg(INDEX, 0)
    builder = MapBuilder()
    value = builder.build([builder.dimension(counter) * step + start(builder)])
    inside = emitter.at(InsertPoint.at_start(loop.body))
    index = inside.compute(affine.ApplyOp, value.operands, INDEX, {"map": AffineMapAttr(value.map)})
    replace_induction_variable(emitter.rewriter, loop.induction_variable, index)

    body = emitter.rewriter.move_region_contents_to_new_regions(op.body)
    upper = AffineMapAttr(end.map)
    new = affine.ForOp.from_region((), end.operands, op.inits, op.result_types, 0, upper, body)
    new.attributes.update(op.attributes)
    replace_op(emitter.rewriter, op, emitter.insert(new).results)


@dataclass(frozen=True, kw_only=True)
class NormalizeLoop(RewritePattern):
    """Makes an `scf.for` or `affine.for` count from 0 by 1."""

    remarks: Remarks | None = None

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, scf.ForOp | affine.ForOp) or _is_normal(op):
            return
        loop = loop_of(op)
        if (reason := _why_not(loop)) or loop is None:
            if self.remarks:
                self.remarks.declined(op, f"not normalized: {reason}")
            return
        leaves_affine = _starts_at_a_maximum(loop)
        if self.remarks:
            how = " as an scf.for, since its lower bound is a max" if leaves_affine else ""
            self.remarks.done(op, f"normalized{how}")
        with Edit(rewriter, op) as emitter:
            if leaves_affine:
                lowered = lower(op, emitter)
                assert lowered is not None
                _normalize_scf(lowered, emitter.before(lowered))
            elif isinstance(op, affine.ForOp):
                _normalize_affine(op, loop, emitter)
            else:
                _normalize_scf(op, emitter)


@dataclass(frozen=True, kw_only=True)
class NormalizeLoopsPass(PatternPass):
    """Makes every `scf.for` and `affine.for` count from 0 by 1."""

    name = "normalize-loops"

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [NormalizeLoop(remarks=remarks)]
