"""Adds run-time checks for undefined behaviour to a program whose affine ops have been lowered.

Without them, an original that runs past the end of a row would finish, and a correct new version
would seem to differ. MLIR's `--generate-runtime-verification` also rejects the halo of a stencil,
which is outside a view but inside its buffer. Each check is a call, which LLVM inlines.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import func, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, MemRefType, SymbolRefAttr, VectorType
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.hints import isa

from ...ir.integers import constant_of
from ...ir.names import op_name
from ...ir.properties import properties_of
from ...ir.views import has_identity_layout, static_part
from ..running.values import Unsupported, width_or_none
from . import conditions
from .arithmetic import condition_of
from .elements import element_of
from .extraction import MARK
from .preconditions import BELOW, index_constant

_ACCESSES = {"memref.load": 0, "memref.store": 1, "vector.load": 0, "vector.store": 1}
"""The position of each op's memref among its operands. The indices follow it."""
_SAME_BASE = (
    *("memref.subview", "memref.reinterpret_cast", "memref.reshape", "memref.transpose"),
    *("memref.collapse_shape", "memref.expand_shape", "memref.extract_strided_metadata"),
)
"""The views whose offset counts from the start of their source's buffer."""
_VIEWS = (*_SAME_BASE, "memref.view")


@dataclass(frozen=True)
class Site:
    """A check in the program. For a check of bounds, `axis` is the dimension that it checks."""

    fault: str
    axis: int | None = None
    argument: tuple[str, int] | None = None
    """The function and the position, if the memref is an argument."""


class Checks:
    def __init__(
        self, functions: Sequence[func.FuncOp], marks: int, unchecked: Sequence[str]
    ) -> None:
        """`marks` is the number of marks in `functions`. `unchecked` names ops to leave alone."""
        self.sites, self._marks = [Site("")], marks
        self._helpers: dict[str, str] = {}
        ops = [op for function in functions for op in function.body.walk()]
        self._called = {op.callee for op in ops if isinstance(op, func.CallOp)}
        for op in ops:
            if op_name(op) not in unchecked:
                self._check(op)

    def __str__(self) -> str:
        helpers = (f"func.func private @{name}{text}" for text, name in self._helpers.items())
        return "\n".join([conditions.prelude(self._marks), *helpers])

    def _insert(
        self, point: InsertPoint, body: str, operands: Sequence[SSAValue | int], *sites: Site
    ) -> None:
        """Insert a call of `body`, which has `%a0`, `%a1`, ... and the number of the first site."""
        ops: list[Operation] = []
        values: list[SSAValue] = []
        for each in (*operands, len(self.sites)):
            if isinstance(each, int):
                ops.append(index_constant(each))
            values.append(ops[-1].results[0] if isinstance(each, int) else each)
        self.sites += sites
        text = conditions.function([x.type for x in values[:-1]], body)
        name = self._helpers.setdefault(text, f"lx.check.{len(self._helpers)}")
        Rewriter.insert_op([*ops, func.CallOp(name, values, [])], point)

    def _check(self, op: Operation) -> None:
        name = op_name(op)
        # LLVM would use these flags differently in each version, and so change the results.
        op.properties.pop("fastmath", None)
        op.attributes.pop("fastmath", None)
        if name in _ACCESSES:
            memref, *indices = op.operands[_ACCESSES[name] :]
            self._in_bounds(op, memref, conditions.access, indices)
            self._in_allocation(op, memref, indices)
        elif name == "memref.subview":
            dynamic = iter(op.operands[1:])
            static = (static_part(op, part) for part in ("offsets", "sizes", "strides"))
            parts = [next(dynamic) if x == DYNAMIC_INDEX else x for part in static for x in part]
            self._in_bounds(op, op.operands[0], conditions.subview, parts)
        elif name == "memref.copy" and isa(type := op.operands[0].type, MemRefType):
            body = conditions.same_shape(len(type.shape), *op.operand_types)
            fault = Site("memref.copy has operands of different shapes")
            self._insert(InsertPoint.before(op), body, op.operands, fault)
        elif isinstance(op, func.CallOp) and op.callee == SymbolRefAttr(BELOW):
            self._insert(
                InsertPoint.before(op), conditions.IS_BELOW, op.operands, Site("an affine op")
            )
            Rewriter.erase_op(op)
        elif name == "memref.alloca":
            self._fill_with_garbage(op)
        elif isinstance(op, scf.ForOp):
            self._loop(op, op.operands[:3])
        elif isinstance(op, scf.ParallelOp):
            ranges = zip(op.lowerBound, op.upperBound, op.step, strict=True)
            self._loop(op, [x for each in ranges for x in each])
        elif name == "scf.condition" or op.successors:
            self._insert(InsertPoint.before(op), conditions.ONE_ITERATION, ())
        elif found := condition_of(op):
            self._insert(InsertPoint.before(op), found.body, op.operands, Site(found.fault))

    def _in_bounds(
        self,
        op: Operation,
        memref: SSAValue,
        condition: conditions.OfMemRef,
        operands: Sequence[SSAValue | int],
    ) -> None:
        if not isa(type := memref.type, MemRefType) or not operands:
            return
        argument = None
        if isinstance(memref, BlockArgument):
            function = memref.block.parent_op()
            if isinstance(function, func.FuncOp) and memref.block is function.body.first_block:
                argument = function.sym_name.data, memref.index
        is_from_outside = argument and SymbolRefAttr(argument[0]) not in self._called
        if is_from_outside or (has_identity_layout(type) and not _is_view(memref)):
            fault = "index {index} is out of bounds for a dimension of size {size}"
            sites = (Site(fault, axis, argument) for axis in range(len(type.shape)))
            self._insert(InsertPoint.before(op), condition(type), [memref, *operands], *sites)

    def _in_allocation(self, op: Operation, memref: SSAValue, indices: Sequence[SSAValue]) -> None:
        """Check an access that may skip the canaries. An allocation has no guard pages."""
        type, allocation, lanes = memref.type, _allocation_of(memref), 1
        if allocation is None or not isa(type, MemRefType) or not isa(allocation.type, MemRefType):
            return
        stored = op.operands[0].type
        if isa(stored, VectorType) and stored != type.element_type:
            lanes = (1, *stored.get_shape())[-1]
        if has_identity_layout(allocation.type) and (lanes > 1 or _is_view(memref)):
            body = conditions.in_allocation(type, allocation.type, lanes)
            fault = Site(f"it {'reads' if op.results else 'writes'} outside an allocation")
            self._insert(InsertPoint.before(op), body, [memref, *indices, allocation], fault)

    def _fill_with_garbage(self, alloca: Operation) -> None:
        type = alloca.results[0].type
        assert isa(type, MemRefType)
        try:
            size = element_of(type.element_type).size
        except Unsupported:
            return
        if has_identity_layout(type):
            self._insert(InsertPoint.after(alloca), conditions.garbage(type, size), alloca.results)

    def _loop(self, loop: Operation, bounds: Sequence[SSAValue]) -> None:
        # A store in the body would keep LLVM from vectorizing it, so the check sets the mark.
        calls = (x for x in loop.regions[0].block.ops if isinstance(x, func.CallOp))
        mark = next((x for x in calls if x.callee == SymbolRefAttr(MARK)), None)
        number = constant_of(mark.operands[0]) if mark else None
        if mark and number is not None:
            Rewriter.erase_op(mark)
        type, is_unsigned = bounds[0].type, "unsignedCmp" in properties_of(loop)
        width = None if isinstance(type, IndexType) else width_or_none(type)
        text = conditions.loop(len(bounds) // 3, width, is_unsigned)
        operands = [*bounds, self._marks if number is None else number]
        self._insert(
            InsertPoint.before(loop), text, operands, Site("a loop's step is not positive")
        )


def _allocation_of(memref: SSAValue) -> SSAValue | None:
    while isinstance(memref, OpResult) and op_name(memref.op) in ("memref.cast", *_SAME_BASE):
        memref = memref.op.operands[0]
    maker = op_name(memref.op) if isinstance(memref, OpResult) else None
    return memref if maker in ("memref.alloc", "memref.alloca") else None


def _is_view(memref: SSAValue) -> bool:
    while isinstance(memref, OpResult) and op_name(memref.op) == "memref.cast":
        memref = memref.op.operands[0]
    return isinstance(memref, OpResult) and op_name(memref.op) in _VIEWS
