"""Lowers one affine op to scf, arith, memref and vector."""

from collections.abc import Callable, Iterable, Sequence
from typing import cast

from xdsl.dialects import affine, arith, memref, scf, ub, vector
from xdsl.dialects.builtin import (
    AnyFloat,
    FloatAttr,
    IntegerType,
    MemRefType,
    Signedness,
    i1,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint
from xdsl.utils.hints import isa

from ..ir.affine_maps import (
    DYNAMIC,
    applied_maps,
    constraints_of,
    inner_basis,
    static_basis,
)
from ..ir.affine_parallel import Reduction, bound_groups, has_identities, reductions_of, steps_of
from ..ir.affine_validity import has_index_rules
from ..ir.builder import Emitter
from ..ir.editing import inherit_attributes
from ..ir.expressions import IndexExpr, greatest, least
from ..ir.integers import INDEX, Int, limits, width_of
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.views import has_unit_stride
from ..models.ranges import Ranges

_VECTOR_ACCESSES = (affine.VectorLoadOp, affine.VectorStoreOp)


def is_lowerable(op: Operation) -> bool:
    return op.name in _LOWERINGS


def why_not_lowerable(ops: Iterable[Operation], context: str = "") -> Refusal | None:
    """Return why one of `ops` must stay affine. The reason starts with `context`."""
    for op in filter(has_index_rules, ops):
        if obstacle := _obstacle(op):
            return Refusal(context + obstacle, (op,), kind="affine")
    return None


def _obstacle(op: Operation) -> str | None:
    if not is_lowerable(op):
        return f"{op_name(op)} has no lowering, and needs affine indices"
    if isinstance(op, _VECTOR_ACCESSES) and not has_unit_stride(cast(MemRefType, op.memref.type)):
        return f"{op.name} is on a memref whose last stride is not 1, which vector ops reject"
    if op.name != "affine.parallel":
        return None
    if reductions_of(op) is None:
        return "an affine.parallel has an unknown reduction"
    if any(map(_has_a_sign, op.result_types)):
        return "an affine.parallel reduces signed or unsigned integers, which arith ops reject"
    type = _type_without_identity(op)
    return f"an affine.parallel reduces {type}, for which no identity is known" if type else None


def _type_without_identity(op: Operation) -> Attribute | None:
    kinds = zip(reductions_of(op) or (), op.result_types, strict=True)
    return next((type for kind, type in kinds if kind.combiner and not has_identities(type)), None)


def _has_a_sign(type: Attribute) -> bool:
    return isa(type, IntegerType) and type.signedness.data is not Signedness.SIGNLESS


def lower(op: Operation, emitter: Emitter) -> Operation | None:
    """Lower `op`. Return the op that replaces it, or None if it became index arithmetic."""
    here = emitter.before(op)
    new = _LOWERINGS[op.name](op, here)
    if isinstance(new, Operation):
        inherit_attributes(new, op.attributes)
        emitter.replace(op, here.insert(new).results)
        return new
    results = [here.value(result, INDEX) for result in new]
    for result in results if op.attributes else ():
        if here.computed_here(result):
            inherit_attributes(cast(Operation, result.owner), op.attributes)
    emitter.replace(op, results)
    return None


def _evaluate(op: Operation, emitter: Emitter, indices: Iterable[IndexExpr]) -> list[Int]:
    ints, known = emitter.ints(), Ranges(op)
    return [ints.evaluate(index, known) for index in indices]


def _values(op: Operation, emitter: Emitter, indices: Iterable[IndexExpr]) -> list[SSAValue]:
    return [emitter.value(value) for value in _evaluate(op, emitter, indices)]


def _take_region(region: Region, emitter: Emitter) -> Region:
    """Move the blocks of `region` to a new region, with `scf.yield` as their terminator."""
    if (block := region.first_block) is not None and (old := block.last_op) is not None:
        new = scf.YieldOp.create(operands=old.operands[:], attributes=old.attributes)
        emitter.before(old).insert(new)
        emitter.rewriter.erase(old)
    return emitter.rewriter.move_region_contents_to_new_regions(region)


def _for(op: Operation, emitter: Emitter) -> Operation:
    assert isinstance(op, affine.ForOp)
    lowers, uppers = (bound.expressions() for bound in applied_maps(op))
    bounds = _values(op, emitter, [greatest(lowers), least(uppers)])
    bounds.append(emitter.value(op.step.value.data))
    return scf.ForOp.create(
        operands=[*bounds, *op.inits],
        result_types=op.result_types,
        regions=[_take_region(op.body, emitter)],
    )


def _if(op: Operation, emitter: Emitter) -> Operation:
    assert isinstance(op, affine.IfOp)
    ints = emitter.ints()
    constraints, equalities = constraints_of(op)
    values = _evaluate(op, emitter, constraints.expressions())
    holds: Int = True
    for value, is_equality in zip(values, equalities, strict=True):
        holds = emitter.both(holds, ints.equal(value, 0) if is_equality else ints.less(-1, value))
    return scf.IfOp.create(
        operands=[emitter.value(holds, i1)],
        result_types=op.result_types,
        regions=[_take_region(region, emitter) for region in op.regions],
    )


def _parallel(op: Operation, emitter: Emitter) -> Operation:
    ints = emitter.ints()
    lowers, uppers = (bound.expressions() for bound in applied_maps(op))
    lower_bounds = _values(op, emitter, map(greatest, bound_groups(op, "lower", lowers)))
    upper_bounds = _values(op, emitter, map(least, bound_groups(op, "upper", uppers)))
    steps = [ints.value(step) for step in steps_of(op)]
    reductions = list(zip(reductions_of(op) or (), op.result_types, strict=True))
    inits = [identity_value(emitter, *reduction) for reduction in reductions]
    if not steps:
        # A loop without dimensions runs once. An scf.parallel needs a dimension to express that.
        op.regions[0].block.insert_arg(INDEX, 0)
        lower_bounds, upper_bounds, steps = [ints.value(0)], [ints.value(1)], [ints.value(1)]
    terminator = op.regions[0].block.last_op
    assert terminator is not None
    combiners = [combiner_region(emitter, *reduction) for reduction in reductions]
    emitter.before(terminator).insert(scf.ReduceOp(terminator.operands[:], combiners))
    emitter.rewriter.erase(terminator)
    body = emitter.rewriter.move_region_contents_to_new_regions(op.regions[0])
    return scf.ParallelOp(lower_bounds, upper_bounds, steps, body, inits)


def identity_value(emitter: Emitter, reduction: Reduction, type: Attribute) -> SSAValue:
    identity = reduction.identity
    if reduction.combiner is None:
        return emitter.insert(ub.PoisonOp(type)).result
    if isinstance(identity, str):
        return emitter.value(limits(width_of(type))[identity == "greatest"], type)
    if isinstance(identity, int):
        return emitter.value(identity, type)
    return emitter.insert(arith.ConstantOp(FloatAttr(identity, cast(AnyFloat, type)))).result


def combiner_region(emitter: Emitter, reduction: Reduction, type: Attribute) -> Region:
    block = Block(arg_types=[type, type])
    inside = emitter.at(InsertPoint.at_end(block))
    result: SSAValue = block.args[1]
    if reduction.combiner is not None:
        combine = cast(Callable[..., Operation], reduction.combiner)
        result = inside.insert(combine(*block.args)).results[0]
    inside.insert(scf.ReduceReturnOp(result))
    return Region(block)


def _access(kind: type[Operation]) -> Callable[[Operation, Emitter], Operation]:
    def lower_access(op: Operation, emitter: Emitter) -> Operation:
        (applied,) = applied_maps(op)
        others = op.operands[: len(op.operands) - len(applied.operands)]
        indices = _values(op, emitter, applied.expressions())
        return kind.create(operands=[*others, *indices], result_types=op.result_types)

    return lower_access


def _apply(op: Operation, emitter: Emitter) -> Sequence[Int]:
    return _evaluate(op, emitter, applied_maps(op)[0].expressions())


def _min(op: Operation, emitter: Emitter) -> Sequence[Int]:
    return _evaluate(op, emitter, [least(applied_maps(op)[0].expressions())])


def _max(op: Operation, emitter: Emitter) -> Sequence[Int]:
    return _evaluate(op, emitter, [greatest(applied_maps(op)[0].expressions())])


def _delinearize_index(op: Operation, emitter: Emitter) -> Sequence[Int]:
    rest: Int = op.operands[0]
    indices: list[Int] = []
    for size in reversed(inner_basis(op, len(op.results))):
        index, rest = _evaluate(
            op, emitter, [IndexExpr.of(rest) % size, IndexExpr.of(rest) // size]
        )
        indices.append(index)
    return [rest, *reversed(indices)]


def _linearize_index(op: Operation, emitter: Emitter) -> Sequence[Int]:
    ints = emitter.ints()
    linear, *inner = op.operands[: len(op.operands) - static_basis(op).count(DYNAMIC)]
    for index, size in zip(inner, inner_basis(op, len(inner) + 1), strict=True):
        linear = ints.add(ints.mul(linear, size), index)
    return [linear]


_LOWERINGS: dict[str, Callable[[Operation, Emitter], Operation | Sequence[Int]]] = {
    "affine.for": _for,
    "affine.if": _if,
    "affine.parallel": _parallel,
    "affine.apply": _apply,
    "affine.min": _min,
    "affine.max": _max,
    "affine.delinearize_index": _delinearize_index,
    "affine.linearize_index": _linearize_index,
    "affine.load": _access(memref.LoadOp),
    "affine.store": _access(memref.StoreOp),
    "affine.vector_load": _access(vector.LoadOp),
    "affine.vector_store": _access(vector.StoreOp),
}
