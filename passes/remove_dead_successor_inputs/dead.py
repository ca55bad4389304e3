"""Removes dead inputs, with the operands that feed them and the ops that only computed those."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import cast

from xdsl.dialects.builtin import DenseArrayBase, IntegerType, i32
from xdsl.ir import Block, Operation, OpResult, SSAValue, SSAValues
from xdsl.pattern_rewriter import PatternRewriter

from loopxform.driver.documenting import documented_by
from loopxform.driver.patterns import AimedPattern
from loopxform.ir.editing import block_like, replace_values
from loopxform.ir.names import names_of
from loopxform.ir.traversal import walk
from loopxform.lowering.edit import Edit

from .flow import Flow
from .liveness import Liveness


@documented_by()
@dataclass(frozen=True, kw_only=True)
class RemoveDeadInputs(AimedPattern):
    """Removes the iter_args, block arguments and results that no side effect or return needs.

        %r, %unused = for iter_args(%a = %x, %b = %y) {          %r = for iter_args(%a = %x) {
          yield %a + 1, %b * %b                           ->       yield %a + 1
        }                                                        }

    Values that are tied, such as an iter_arg and its result, are removed together or not at all.

    Removing one value can make values of other ops dead. So the pattern handles a whole block at
    once, when it matches the first op in the block that has a `RegionBranchModel`. That includes
    the blocks nested in such ops.
    """

    extent = "block"

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        if op.parent is None or not _opens_analysis(op):
            return
        liveness = Liveness(op.parent, lambda owner: self.admits(owner, rewriter))
        dead = {owner: liveness.dead_inputs(flow) for owner, flow in liveness.flows.items()}
        dead = {owner: inputs for owner, inputs in dead.items() if inputs}
        doomed = _doomed_ops(liveness, dead)
        if self.remarks:
            for owner, inputs in dead.items():
                message = "removed, as nothing needs it" if owner in doomed else None
                self.remarks.done(owner, message or f"removed the dead {names_of(inputs)}")

        if dead:
            with Edit(rewriter, op) as edit:
                # If a loop loses its last side effect, its results can become affine symbols.
                for owner in dead:
                    edit.watch(owner)
                _remove(liveness, dead, doomed, rewriter)


def _remove(
    liveness: Liveness,
    dead: dict[Operation, list[SSAValue]],
    doomed: set[Operation],
    rewriter: PatternRewriter,
) -> None:
    released: list[SSAValue] = []
    survivors = {owner: set(inputs) for owner, inputs in dead.items() if owner not in doomed}
    for owner, inputs in survivors.items():
        released += _remove_operands(liveness.flows[owner], inputs, rewriter)
    outermost = [x for x in liveness.needs if x in doomed and not _is_inside(x, doomed)]
    # These ops use each other's results, so drop all their operands before erasing any.
    for nested in (nested for doomed_op in outermost for nested in walk(doomed_op)):
        released += nested.operands
        nested.operands = ()
    for doomed_op in outermost:
        rewriter.erase(doomed_op)
    for owner, inputs in survivors.items():
        _remove_inputs(owner, inputs, rewriter)
    _erase_unused(released, liveness, rewriter)


def _opens_analysis(op: Operation) -> bool:
    if Flow.of(op) is None:
        return False
    earlier = op
    while earlier := earlier.prev_op:
        if Flow.of(earlier):
            return False
    parent = op.parent_op()
    return parent is None or Flow.of(parent) is None


def _is_inside(op: Operation, others: Collection[Operation]) -> bool:
    parent: Operation | None = op
    while parent := parent.parent_op():
        if parent in others:
            return True
    return False


def _doomed_ops(liveness: Liveness, dead: dict[Operation, list[SSAValue]]) -> set[Operation]:
    """Return the dead ops that have a dead input or depend on one. Other dead code is kept."""
    readers: defaultdict[SSAValue, list[Operation]] = defaultdict(list)
    for op, needed in liveness.needs.items():
        for value in () if op in liveness.live_ops else needed:
            readers[value].append(op)
    doomed: set[Operation] = set()
    stack = [owner for owner in dead if owner not in liveness.live_ops]
    stack += (reader for inputs in dead.values() for input in inputs for reader in readers[input])
    while stack:
        if (op := stack.pop()) not in doomed:
            doomed.add(op)
            stack += (reader for result in op.results for reader in readers[result])
    return doomed


def _remove_operands(flow: Flow, dead: set[SSAValue], rewriter: PatternRewriter) -> list[SSAValue]:
    positions: defaultdict[Operation, set[int]] = defaultdict(set)
    for edge in flow.edges:
        inputs = enumerate(edge.inputs, edge.first_operand)
        positions[edge.point].update(position for position, input in inputs if input in dead)
    released: list[SSAValue] = []
    for point, removed in positions.items():
        operands = point.operands[:]
        kept = [position not in removed for position in range(len(operands))]
        released += (operands[position] for position in sorted(removed))
        point.operands = [operand for operand, keep in zip(operands, kept, strict=True) if keep]
        _shrink_segments(point, "operandSegmentSizes", kept)
        rewriter.notify_op_modified(point)
    return released


def _remove_inputs(op: Operation, dead: set[SSAValue], rewriter: PatternRewriter) -> None:
    _shrink_segments(op, "resultSegmentSizes", [result not in dead for result in op.results])
    op.results = SSAValues(result for result in op.results if result not in dead)
    for index, result in enumerate(op.results):
        result.index = index
    for region in op.regions:
        if (entry := region.first_block) is not None and not dead.isdisjoint(entry.args):
            _keep_arguments(entry, [arg for arg in entry.args if arg not in dead], rewriter)
    rewriter.notify_op_modified(op)


def _keep_arguments(block: Block, kept: Sequence[SSAValue], rewriter: PatternRewriter) -> None:
    """Replace `block` with one that has only the `kept` arguments.

    Erasing the other arguments one by one would take quadratic time.
    """
    region, new = block.parent, block_like(kept)
    assert region is not None
    region.insert_block_before(new, block)
    new.add_ops([block.detach_op(op) for op in block.ops])
    replace_values(rewriter, dict(zip(kept, new.args, strict=True)))
    region.erase_block(block)


def _shrink_segments(op: Operation, name: str, kept: Sequence[bool]) -> None:
    for table in (op.properties, op.attributes):
        if name in table:
            flags: Iterator[bool] = iter(kept)
            sizes = cast(DenseArrayBase[IntegerType], table[name]).get_values()
            table[name] = DenseArrayBase.from_list(i32, [sum(islice(flags, n)) for n in sizes])


def _erase_unused(released: list[SSAValue], liveness: Liveness, rewriter: PatternRewriter) -> None:
    while released:
        value = released.pop()
        if not isinstance(value, OpResult) or (op := value.op).parent is None:
            continue
        unused = all(result.first_use is None for result in op.results)
        if op in liveness.needs and op not in liveness.live_ops and unused:
            released += liveness.needs[op]
            rewriter.erase(op)
