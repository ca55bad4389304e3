"""`scf-to-cf`: see `docs/passes/scf-to-cf.md`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import cf, scf
from xdsl.dialects.builtin import DenseIntElementsAttr, UnknownLoc, VectorType, i64
from xdsl.ir import Block, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    OptSingleBlockRegionDef,
    SingleBlockRegionDef,
    VarSingleBlockRegionDef,
)
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import BlockInsertPoint, InsertPoint
from xdsl.traits import NoTerminator, SingleBlockImplicitTerminator

from loopxform.driver.documenting import documented_by
from loopxform.driver.passes import PatternPass
from loopxform.driver.patterns import AimedPattern
from loopxform.driver.remarks import Remarks
from loopxform.ir.builder import Emitter
from loopxform.ir.editing import inherit_attributes, replace_op, split_block
from loopxform.ir.integers import INDEX
from loopxform.ir.names import op_name
from loopxform.ir.refusal import Refusal
from loopxform.lowering.edit import Edit, why_results_must_stay
from loopxform.lowering.sequential import Sequential
from loopxform.models import edges_of, loop_of
from loopxform.models.registry import is_loop, loop_model_of
from loopxform.models.scf import ForModel
from loopxform.transforms.for_to_while import Overflow, lower_to_while, needs_exact_form
from loopxform.transforms.parallel_to_for import ParallelToFor

__all__ = ["ScfToCf", "ScfToCfPass"]

_LOOPS = ("scf.for", "scf.forall", "scf.parallel", "scf.while")
_LOWERED = (*_LOOPS, "scf.if", "scf.index_switch", "scf.execute_region")
_SINGLE_BLOCK_DEFS = (SingleBlockRegionDef, OptSingleBlockRegionDef, VarSingleBlockRegionDef)
# xDSL declares some regions of these dialects more loosely than MLIR does.
_SINGLE_BLOCK_DIALECTS = ("affine.", "linalg.", "memref.", "scf.", "tensor.")


def _allows_many_blocks(region: Region) -> bool:
    owner = region.parent
    if region.first_block is not region.last_block or isinstance(owner, scf.ExecuteRegionOp):
        return True
    if not isinstance(owner, IRDLOperation) or owner.name.startswith(_SINGLE_BLOCK_DIALECTS):
        return False
    definitions = owner.get_irdl_definition().regions
    return not (
        owner.has_trait(NoTerminator)
        or owner.has_trait(SingleBlockImplicitTerminator)
        or any(isinstance(definition, _SINGLE_BLOCK_DEFS) for _, definition in definitions)
    )


def _why_not(op: Operation) -> Refusal | None:
    if op.name not in _LOWERED:
        return Refusal(f"the pass lowers only scf ops, not {op.name}")
    region, parent = op.parent_region(), op.parent_op()
    if region is None or not _allows_many_blocks(region):
        return Refusal(
            f"{op_name(parent) if parent else 'its region'} may not allow more than one block"
        )
    if edges_of(op) is None and loop_of(op) is None:
        model = loop_model_of(op) if op.name == "scf.forall" else None
        reason = model and model.why_not_counted(op)
        return Refusal(reason or "a region ends in an unknown terminator")
    return why_results_must_stay(op)


def _lower_regions(op: Operation, edit: Edit) -> None:
    """Inline the blocks of `op` between the ops before it and the ops after it."""
    rewriter = edit.rewriter
    head, tail = split_block(op, rewriter)
    # The else region of an `scf.if` may have no block.
    entries = [region.first_block or tail for region in op.regions]
    for block in (block for region in op.regions for block in region.blocks):
        if isinstance(old := block.last_op, scf.ConditionOp):
            new = cf.ConditionalBranchOp(old.condition, entries[1], old.args, tail, old.args)
        elif isinstance(old, scf.YieldOp):
            new = cf.BranchOp(entries[0] if isinstance(op, scf.WhileOp) else tail, *old.operands)
        else:
            continue
        inherit_attributes(new, old.attributes)
        # An implicit yield has no location of its own.
        new.location = op.location if isinstance(old.location, UnknownLoc) else old.location
        rewriter.replace(old, new)
    entering = _entering_branch(op, entries, edit.before(op))
    edit.at(InsertPoint.at_end(head)).insert(entering)
    # LLVM looks for a loop's annotations on its back edge.
    annotated = entries[1].last_op if isinstance(op, scf.WhileOp) else entering
    assert annotated is not None
    inherit_attributes(annotated, op.attributes)
    for region in op.regions:
        rewriter.inline_region(region, BlockInsertPoint.before(tail))
    replace_op(rewriter, op, tail.args)


def _entering_branch(op: Operation, entries: Sequence[Block], emitter: Emitter) -> Operation:
    if isinstance(op, scf.IfOp):
        return cf.ConditionalBranchOp(op.cond, entries[0], (), entries[1], ())
    if not isinstance(op, scf.IndexSwitchOp):
        return cf.BranchOp(entries[0], *op.operands)
    default, *cases = entries
    if not cases:
        return cf.BranchOp(default)
    # Switch on all 64 bits. xDSL's own lowering uses the low 32, so 2^32 takes case 0 there.
    selector = emitter.value(emitter.ints(i64).convert(op.arg, INDEX), i64)
    values = DenseIntElementsAttr.from_list(VectorType(i64, [len(cases)]), op.cases.get_values())
    return cf.SwitchOp(selector, default, (), values, cases, [()] * len(cases))


@documented_by()
@dataclass(frozen=True, kw_only=True)
class ScfToCf(AimedPattern):
    """Lowers the matched scf op to branches, if the region around it may have several blocks.

        scf.for %i = %lb to %ub step %s {            cf.br ^test(%lb)
          use(%i)                            ->    ^test(%i):
        }                                            cf.cond_br %i < %ub, ^body, ^exit
                                                   ^body:
                                                     use(%i)
                                                     cf.br ^test(%i + %s)
                                                   ^exit:

    Args:
        overflow: Which loops get a check for overflow of their increment: "auto", "exact" or
            "undefined", as in `for-to-while`.
    """

    overflow: Overflow = "auto"

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        is_chosen_loop = (self.loop or self.tag) and is_loop(op)
        is_candidate = is_chosen_loop or op.name in _LOWERED
        if not is_candidate or not self.admits(op, rewriter):
            return
        if refusal := _why_not(op):
            self.declined(op, f"not lowered: {refusal.reason}")
            return
        loop = loop_of(op)
        exact = loop is not None and needs_exact_form(loop, self.overflow)
        check = ", with a check because the increment may overflow" if exact else ""
        self.done(op, f"lowered{check}")
        nest: Sequence[Operation] = [op]
        if loop and loop.is_parallel:
            nest = ParallelToFor().rewrite_in(Sequential(loop, ForModel()), Edit(rewriter, op))
        for each in nest:
            self._lower(each, rewriter)

    def _lower(self, op: Operation, rewriter: PatternRewriter) -> None:
        with Edit(rewriter, op, is_shallow=True) as edit:
            if loop := loop_of(op):
                op = lower_to_while(loop, needs_exact_form(loop, self.overflow), edit)
            _lower_regions(op, edit)


@documented_by(ScfToCf)
@dataclass(frozen=True, kw_only=True)
class ScfToCfPass(PatternPass):
    """Lowers the scf dialect, including `scf.while`, to branches."""

    name = "scf-to-cf"

    overflow: Overflow = "auto"
    """Which loops get a check for overflow of their increment, as in `for-to-while`."""

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [ScfToCf(overflow=self.overflow, remarks=remarks, **self.aim)]
