"""Checks one op: its terminators, and the counts and types of the values that it passes on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects import affine, cf, scf
from xdsl.dialects.builtin import AffineMapAttr, ShapedType
from xdsl.ir import Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.traits import IsTerminator, NoTerminator

from ..ir.affine_maps import ACCESSES, applied_maps
from ..ir.affine_parallel import bound_groups, reductions_of, steps_of
from ..ir.errors import message_of
from ..ir.integers import INDEX
from ..ir.names import op_name
from ..ir.properties import properties_of
from ..models import edges_of, loop_of
from .calls import Calls, is_call


def structure_fault(op: Operation, calls: Calls) -> str | None:
    try:
        if fault := next(_block_faults(op), None) or next(_region_faults(op), None):
            return fault
        if fault := next(_position_faults(op), None):
            return fault
        if is_call(op):
            return calls.fault(op)
        op.verify_()
        if op_name(op) == "memref.transpose":
            return _transpose_fault(op)
        return next(_affine_faults(op), None) or next(_flow_faults(op), None)
    except Exception as error:
        return message_of(error)


def _match(
    what: str, values: Iterable[SSAValue], other: str, others: Iterable[SSAValue]
) -> Iterator[str]:
    types, other_types = [x.type for x in values], [x.type for x in others]
    if len(types) != len(other_types):
        yield f"{len(types)} {what}, but {len(other_types)} {other}"
    for position, (type, other_type) in enumerate(zip(types, other_types, strict=False)):
        if type != other_type:
            found = f"the {what} have {type} at position {position}"
            yield f"{found}, but the {other} have {other_type}"


def _position_faults(op: Operation) -> Iterator[str]:
    """Check what `Operation.verify` does, without counting a region's blocks once per block."""
    if (block := op.parent) is None or (region := block.parent) is None:
        return
    if op.successors and op is not block.last_op:
        yield "it has successors, so it must end its block"
    if any(successor.parent is not region for successor in op.successors):
        yield "it branches to a block of another region"
    if op is block.last_op and not op.has_trait(IsTerminator) and region.parent is not None:
        has_one_block = region.first_block is region.last_block
        if not (has_one_block and region.parent.has_trait(NoTerminator)):
            yield "it ends its block, but is not a terminator"


def _block_faults(op: Operation) -> Iterator[str]:
    for region in op.regions:
        if region.first_block is not None and region.first_block.first_use is not None:
            yield "the entry block of a region has a predecessor"
        if any(block.is_empty for block in region.blocks) and not op.has_trait(NoTerminator):
            yield "a block has no terminator"


def _ends_in(
    region: Region, kind: type[Operation], name: str, targets: Sequence[SSAValue], skip: int = 0
) -> Iterator[str]:
    block = region.first_block
    if block is None or block.next_block is not None:
        yield "a region must have exactly one block"
    elif not isinstance(block.last_op, kind):
        yield f"a region must end in {kind.name}"
    else:
        yield from _match(f"operands of {kind.name}", block.last_op.operands[skip:], name, targets)


def _region_faults(op: Operation) -> Iterator[str]:
    yield_op = affine.YieldOp if op.name.startswith("affine.") else scf.YieldOp
    if isinstance(op, scf.ForOp | affine.ForOp):
        yield from _ends_in(op.body, yield_op, "results", op.results)
        inits = op.iter_args if isinstance(op, scf.ForOp) else op.inits
        yield from _match("inits", inits, "results", op.results)
        yield from _match("inits", inits, "iter_args", op.body.block.args[1:])
    elif isinstance(op, scf.WhileOp):
        before, after = op.before_region, op.after_region
        yield from _ends_in(before, scf.ConditionOp, "results", op.results, skip=1)
        yield from _ends_in(after, scf.YieldOp, "inits", op.operands)
        yield from _match("inits", op.operands, "before arguments", before.block.args)
        yield from _match("results", op.results, "after arguments", after.block.args)
    elif isinstance(op, scf.IfOp | affine.IfOp | scf.IndexSwitchOp | scf.ExecuteRegionOp):
        for region in op.regions:
            if region.first_block is not None and region.first_block.args:
                yield "a region must not have arguments"
            if isinstance(op, scf.ExecuteRegionOp):
                for block in region.blocks:
                    if isinstance(last := block.last_op, scf.YieldOp):
                        yield from _match("yielded values", last.operands, "results", op.results)
            elif region.blocks or region is op.regions[0]:
                yield from _ends_in(region, yield_op, "results", op.results)
            elif op.results:
                yield "it has results, but no else region"
    elif op.name == "affine.parallel":
        yield from _ends_in(op.regions[0], yield_op, "results", op.results)


def _transpose_fault(op: Operation) -> str | None:
    """Check a `memref.transpose`. xDSL has no class for it, and the analyses rely on its
    permutation being valid.
    """
    (source,), (result,) = op.operand_types, op.result_types
    map = properties_of(op).get("permutation")
    if not isinstance(source, ShapedType) or not isinstance(result, ShapedType):
        return None
    axes = AffineMap.identity(source.get_num_dims()).results
    if not isinstance(map, AffineMapAttr) or Counter(map.data.results) != Counter(axes):
        return "it needs a permutation of the dimensions of its source"
    return None if result.get_num_dims() == len(axes) else "it must not change the rank"


def _affine_faults(op: Operation) -> Iterator[str]:
    if not op.name.startswith("affine."):
        return
    for applied in applied_maps(op):
        wanted, results = applied.map.num_dims + applied.map.num_symbols, len(applied.map.results)
        if len(applied.operands) != wanted:
            yield f"a map takes {wanted} operands, but has {len(applied.operands)}"
        if isinstance(op, ACCESSES):
            if isinstance(type := op.memref.type, ShapedType) and results != type.get_num_dims():
                yield f"{results} indices for a memref of rank {type.get_num_dims()}"
        elif results == 0 and op.name in ("affine.for", "affine.min", "affine.max"):
            yield "a map has no results"
    parent = op.parent_op()
    if op.name == "affine.parallel":
        yield from _parallel_faults(op)
    if isinstance(op, affine.YieldOp) and parent and not parent.name.startswith("affine."):
        yield f"it cannot end a region of {parent.name}"


def _parallel_faults(op: Operation) -> Iterator[str]:
    indices = op.regions[0].block.args
    for side, applied in zip(("lower", "upper"), applied_maps(op), strict=True):
        results = range(len(applied.map.results))
        groups = bound_groups(op, side, results)
        if len(groups) != len(indices) or not all(groups) or sum(map(len, groups)) != len(results):
            yield f"each of the {len(indices)} indices needs one group of {side} bounds"
    if len(steps_of(op)) != len(indices) or any(index.type != INDEX for index in indices):
        yield "each induction variable needs a step, and must have type index"
    if (reductions := reductions_of(op)) is None:
        yield "each result needs a known reduction"
    for reduction, type in zip(reductions or (), op.result_types, strict=False):
        if not reduction.accepts(type):
            yield f"the reduction {reduction.name!r} cannot give a result of type {type}"


def _flow_faults(op: Operation) -> Iterator[str]:
    if isinstance(op, cf.BranchOp):
        yield from _match("operands", op.operands, "block arguments", op.successor.args)
    elif isinstance(op, cf.ConditionalBranchOp):
        yield from _match("operands", op.then_arguments, "block arguments", op.then_block.args)
        yield from _match("operands", op.else_arguments, "block arguments", op.else_block.args)
    # These two checks also cover the ops of other dialects that have a model.
    for edge in edges_of(op) or ():
        yield from _match(f"operands of {edge.point.name}", edge.operands, "inputs", edge.inputs)
    if loop := loop_of(op):
        slots = loop.slots
        yield from _match("inits", (s.init for s in slots), "results", (s.result for s in slots))
