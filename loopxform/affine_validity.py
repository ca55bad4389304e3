"""Which values may index affine ops, by MLIR's rules, which xDSL does not check."""

from collections.abc import Callable, Iterator, Sequence

from xdsl.dialects import affine
from xdsl.dialects.builtin import AffineMapAttr, UnregisteredOp
from xdsl.ir import BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.traits import IsolatedFromAbove

from .affine_maps import AppliedMap, bound_maps, constraints_of
from .effects import is_effect_free, may_trap
from .integers import INDEX

ACCESSES = (affine.LoadOp, affine.StoreOp, affine.VectorLoadOp, affine.VectorStoreOp)
_DIMENSION_ARITHMETIC = ("affine.apply", "affine.delinearize_index", "affine.linearize_index")
_SIZED_BY_OPERANDS = ("memref.alloc", "memref.view", "memref.subview", "memref.cast")
# MLIR lets these make a symbol of symbols, though they may trap or hold a loop.
_PURE_TO_MLIR = (
    *_DIMENSION_ARITHMETIC,
    *("affine.min", "affine.max", "affine.for", "affine.if", "scf.for"),
    *("arith.remsi", "arith.remui", "arith.floordivsi"),
)


def is_isolated(op: Operation) -> bool:
    return op.has_trait(IsolatedFromAbove, value_if_unregistered=False)


def is_affine_scope(op: Operation) -> bool:
    return is_isolated(op) or op.name == "gpu.launch" or op.parent is None


def _is_top_level(region: Region | None) -> bool:
    """Whether no loop lies between `region` and the nearest affine scope."""
    return region is None or region.parent is None or is_affine_scope(region.parent)


def applied_maps(op: Operation) -> Sequence[AppliedMap]:
    """The affine maps of `op`, with their operands."""
    if isinstance(op, affine.ForOp):
        return bound_maps(op)
    if isinstance(op, affine.IfOp):
        return [constraints_of(op)[0]]
    if op.name == "affine.parallel":
        lower, upper = _map(op, "lowerBoundsMap"), _map(op, "upperBoundsMap")
        split = lower.num_dims + lower.num_symbols
        end = split + upper.num_dims + upper.num_symbols
        return [AppliedMap(lower, op.operands[:split]), AppliedMap(upper, op.operands[split:end])]
    if isinstance(op, ACCESSES):
        return [AppliedMap(op.map.data, op.indices)]
    if op.name in ("affine.apply", "affine.min", "affine.max"):
        return [AppliedMap(_map(op, "map"), op.operands[:])]
    return ()


def _map(op: Operation, name: str) -> AffineMap:
    attribute = op.properties[name]
    assert isinstance(attribute, AffineMapAttr)
    return attribute.data


class AffineValidity:
    """Answers hold until the IR changes. An op that we do not know is trusted to be pure."""

    def __init__(self) -> None:
        self._symbols: dict[SSAValue, bool] = {}
        self._dimensions: dict[SSAValue, bool] = {}

    def fault(self, op: Operation) -> str | None:
        """Why the operands of an affine op are invalid."""
        if not op.name.startswith("affine."):
            return None
        for position, (operand, as_symbol) in enumerate(self._roles(op)):
            if isinstance(op, affine.ApplyOp):
                if as_symbol and self.is_dimension(operand) and not self.is_symbol(operand):
                    return f"affine operand {position} is a dimension, used as a symbol"
            elif not (self.is_symbol if as_symbol else self.is_dimension)(operand):
                role = "symbol" if as_symbol else "dimension"
                return f"affine operand {position} is not a valid {role}"
        return None

    def _roles(self, op: Operation) -> Iterator[tuple[SSAValue, bool]]:
        if op.name in ("affine.min", "affine.max"):
            return
        for applied in applied_maps(op):
            # xDSL's parser files every index of an access under the symbols.
            all_dimensions = isinstance(op, ACCESSES) and applied.map.num_dims == 0
            for position, operand in enumerate(applied.operands):
                yield operand, position >= applied.map.num_dims and not all_dimensions

    def is_symbol(self, value: SSAValue) -> bool:
        return _all_reached(value, self._symbol_rule, self._symbols)

    def is_dimension(self, value: SSAValue) -> bool:
        return _all_reached(value, self._dimension_rule, self._dimensions)

    def _symbol_rule(self, value: SSAValue) -> bool | Sequence[SSAValue]:
        if value.type != INDEX:
            return False
        if _is_top_level(value.owner.parent_region()):
            return True
        if not isinstance(value, OpResult):
            return False
        op = value.op
        if op.name in ("memref.dim", "tensor.dim"):
            source = op.operands[0].owner
            is_view = isinstance(source, Operation) and source.name in _SIZED_BY_OPERANDS
            return is_view or _is_top_level(source.parent_region())
        is_pure = op.name in _PURE_TO_MLIR or isinstance(op, UnregisteredOp)
        return (is_pure or (is_effect_free(op) and not may_trap(op))) and op.operands[:]

    def _dimension_rule(self, value: SSAValue) -> bool | Sequence[SSAValue]:
        if self.is_symbol(value):
            return True
        if isinstance(value, BlockArgument) and (owner := value.block.parent_op()):
            is_index = isinstance(owner, affine.ForOp) and value.index == 0
            return is_index or owner.name == "affine.parallel"
        is_derived = isinstance(value, OpResult) and value.op.name in _DIMENSION_ARITHMETIC
        return is_derived and isinstance(value, OpResult) and value.op.operands[:]


def _all_reached(
    start: SSAValue,
    rule: Callable[[SSAValue], bool | Sequence[SSAValue]],
    known: dict[SSAValue, bool],
) -> bool:
    """`rule` gives a verdict, or values that must all pass. Chains are too long to recurse on."""
    stack: list[tuple[SSAValue, Sequence[SSAValue] | None]] = [(start, None)]
    while stack:
        value, needed = stack.pop()
        if needed is not None:
            known[value] = all(known[other] for other in needed)
        elif value not in known:
            verdict = rule(value)
            known[value] = verdict is True
            if not isinstance(verdict, bool):
                stack += [(value, verdict), *((other, None) for other in verdict)]
    return known[start]
