"""Copies the code that some functions can reach into a module that links with `runtime.c` alone.

Every symbol gets a new name, so that none can clash with the C library. Each external call, each
unknown op and each global becomes a call to a declaration, which `stubs.py` later defines.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    IndexType,
    IntAttr,
    ModuleOp,
    SymbolRefAttr,
    TensorType,
)
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.hints import isa

from ...ir.effects import is_effect_free
from ...ir.names import op_name
from ...ir.properties import move_properties_out_of_attributes, properties_of
from ...models.registry import is_loop
from ...verifier.calls import Calls
from ..reporting.coverage import BRANCHING
from ..running.keys import op_key
from ..running.program import statements
from ..running.values import Unsupported, holds_floats, token
from ..semantics.control import calls_exit
from ..semantics.float_functions import APPROXIMATE
from ..semantics.memref import global_name
from .memory_spaces import remove_memory_spaces
from .preconditions import BELOW, index_constant, state_preconditions

MARK = "lx.mark"
_COMPILED = (
    *("affine", "arith", "bufferization", "builtin", "cf", "complex", "func", "index", "linalg"),
    *("llvm", "math", "memref", "scf", "tensor", "ub", "vector"),
)
# These could reach code outside the program, whose effects would then really happen.
_REFUSED = ("llvm.call", "llvm.invoke", "llvm.inline_asm", "llvm.mlir.addressof")
_NEAREST = IntAttr(0)


@dataclass(frozen=True)
class Effect:
    """An external call, an op that MLIR cannot lower, or a `cf.assert`."""

    name: str
    key: int
    """A number that is the same for the same effect in every version."""
    op: str
    tensors: frozenset[int]
    """The operands that were tensors, which have no identity and are never written."""
    exits: bool
    """Whether this is a call that never returns, such as one of `exit`."""


class Extraction:
    def __init__(self, entries: Sequence[Region]) -> None:
        self.module, self._symbols = ModuleOp([]), Calls()
        self.effects: dict[str, Effect] = {}
        self.globals: dict[str, str] = {}
        """The name of the global that each declaration returns."""
        self.fences: set[str] = set()
        """The declarations that return their operand, without letting a compiler see that."""
        self.marks: list[Operation | Block] = []
        """The loop or the block that has run, once `MARK` was called with its position."""
        self._declared: dict[object, str] = {}
        self._names: dict[Region, str] = {}
        self._bodies: list[Region] = []
        self.entries = list(map(self._function, entries))
        self._declare(MARK, func.FuncOp.external(MARK, [IndexType()], []))
        self._declare(BELOW, func.FuncOp.external(BELOW, [IndexType()] * 2, []))
        for body in self._bodies:
            self._copy(body)
        remove_memory_spaces(self.module)

    def _function(self, body: Region) -> str:
        if body not in self._names:
            self._names[body] = f"lx.function.{len(self._names)}"
            self._bodies.append(body)
        return self._names[body]

    def _declare(self, identity: object, declaration: func.FuncOp) -> str:
        if identity not in self._declared:
            self._declared[identity] = declaration.sym_name.data
            self.module.body.block.add_op(declaration)
        return self._declared[identity]

    def _copy(self, body: Region) -> None:
        parent, name, ops = body.parent, self._names[body], list(statements(body))
        if isinstance(parent, func.FuncOp):
            copy = func.FuncOp(name, parent.function_type, body.clone(), arg_attrs=parent.arg_attrs)
        else:
            values = dict[SSAValue, SSAValue]()
            outermost = [op.clone(values) for op in ops if op.parent_region() is body]
            copy = func.FuncOp(name, ((), ()), Region(Block([*outermost, func.ReturnOp()])))
        self.module.body.block.add_op(copy)
        for op, twin in list(zip(ops, statements(copy.body), strict=False)):
            for covered, block in _covered(op, twin):
                number = index_constant(len(self.marks))
                self.marks.append(covered)
                mark = [number, func.CallOp(MARK, [number], [])]
                Rewriter.insert_op(mark, InsertPoint.at_start(block))
            state_preconditions(twin)
            self._redirect(op, twin, copy)

    def _redirect(self, op: Operation, twin: Operation, function: func.FuncOp) -> None:
        name = op_name(op)
        if name in _REFUSED:
            raise Unsupported(f"--native does not run {name}")
        if getattr(properties_of(op).get("roundingmode"), "value", _NEAREST) != _NEAREST:
            raise Unsupported(f"LLVM ignores the rounding mode of {name}")
        if name == "memref.get_global":
            self._load_global(op, twin, function)
        elif name in ("func.call", "func.constant"):
            field = "callee" if name == "func.call" else "value"
            symbol = cast(SymbolRefAttr, properties_of(op)[field])
            callee = self._symbols.lookup(op, symbol)
            if isinstance(callee, func.FuncOp) and callee.body.blocks:
                move_properties_out_of_attributes(twin)
                twin.properties[field] = SymbolRefAttr(self._function(callee.body))
            elif name == "func.call":
                self._record(twin, str(symbol))
        elif name == "cf.assert":
            self._record(twin, f"a failing cf.assert {properties_of(op)['msg']}")
        elif name == "vector.print" or _is_unknown_effect(op):
            self._record(twin, name)
        elif name in APPROXIMATE:
            self._hide_operands(twin)

    def _hide_operands(self, op: Operation) -> None:
        """Keep MLIR and LLVM from folding a math function, which may change its last bits.

        They would fold it in one version only, for instance after its loop was unrolled.
        """
        for position, operand in enumerate(list(op.operands)):
            if holds_floats(type := operand.type) and not isa(type, TensorType):
                fence = func.FuncOp.external(f"lx.fence.{len(self._declared)}", [type], [type])
                self.fences.add(name := self._declare(type, fence))
                call = func.CallOp(name, [operand], [type])
                Rewriter.insert_op(call, InsertPoint.before(op))
                op.operands[position] = call.results[0]

    def _load_global(self, op: Operation, twin: Operation, function: func.FuncOp) -> None:
        symbol = cast(SymbolRefAttr, properties_of(op)["name"])
        if (definition := self._symbols.lookup(op, symbol)) is None:
            raise Unsupported(f"the global {symbol} is not defined")
        getter = func.FuncOp.external(f"lx.global.{len(self._declared)}", [], op.result_types)
        name = self._declare(definition, getter)
        self.globals[name] = global_name(definition, symbol)
        call = func.CallOp(name, [], op.result_types)
        Rewriter.insert_op(call, InsertPoint.at_start(function.body.blocks[0]))
        Rewriter.replace_op(twin, [], call.results)

    def _record(self, op: Operation, title: str) -> None:
        key = 1 + token(op_key(op), list(map(str, op.operand_types))) % (1 << 62)
        stub = f"lx.effect.{len(self._declared)}"
        name = self._declare(key, func.FuncOp.external(stub, op.operand_types, op.result_types))
        tensors = frozenset(k for k, x in enumerate(op.operand_types) if isa(x, TensorType))
        self.effects[name] = Effect(title, key, op_name(op), tensors, calls_exit(op))
        Rewriter.replace_op(op, func.CallOp(name, op.operands, op.result_types))


def _is_unknown_effect(op: Operation) -> bool:
    is_known = op_name(op).partition(".")[0] in _COMPILED
    return not (is_known or op.regions or op.successors or is_effect_free(op))


def _covered(op: Operation, twin: Operation) -> Iterator[tuple[Operation | Block, Block]]:
    """Yield what `Coverage` tracks for `op`, each with the block of the copy that shows it ran."""
    if is_loop(op):
        yield op, twin.regions[-1].blocks[0]
    elif op.name in BRANCHING:
        for ours, theirs in zip(op.regions, twin.regions, strict=True):
            yield from zip(ours.blocks, theirs.blocks, strict=True)
    elif len(op.successors) > 1:
        yield from zip(op.successors, twin.successors, strict=True)
