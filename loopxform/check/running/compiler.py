"""Compiles ops to closures over a list of registers. xDSL's interpreter is 100 times too slow."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects import cf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from ...ir.names import op_name
from .machine import Machine
from .values import OutOfFuel, Undefined, Unsupported, Value, signed, width_or_none

Step: TypeAlias = Callable[[], object]
Semantics: TypeAlias = Callable[["Compiler", Operation], None]
"""A function that emits the steps of one op."""
_Jump: TypeAlias = Callable[[], tuple[Block | None, Sequence[int]]]
"""A function that returns the next block (None to leave the region) and its operands' registers."""

_EXITS = (
    *("func.return", "scf.yield", "scf.condition", "scf.reduce", "scf.reduce.return"),
    "scf.forall.in_parallel",
    *("affine.yield", "memref.alloca_scope.return", "linalg.yield"),
)


@dataclass(frozen=True)
class Body:
    arguments: Sequence[int]
    run: Callable[[], list[Value]]
    """Runs the region, and returns the operands of the terminator that left it."""


class Compiler:
    """Compiles one function."""

    def __init__(
        self,
        machine: Machine,
        semantics: Callable[[Operation], Semantics],
        callee: Callable[[Operation], Callable[..., list[Value]] | None],
        least_ops: Callable[[Region], int],
    ) -> None:
        self.machine, self.callee, self.least_ops = machine, callee, least_ops
        self.registers: list[Value] = []
        self._semantics = semantics
        self._numbers: dict[SSAValue, int] = {}
        self._steps: list[Step] = []
        self.allocates_on_stack = False

    def constant(self, value: Value) -> int:
        """Return a new register, which holds `value` until it is written."""
        self.registers.append(value)
        return len(self.registers) - 1

    def register(self, value: SSAValue) -> int:
        if value not in self._numbers:
            self._numbers[value] = self.constant(0)
        return self._numbers[value]

    def registers_of(self, values: Iterable[SSAValue]) -> list[int]:
        return [self.register(value) for value in values]

    def emit(self, step: Step) -> None:
        self._steps.append(step)

    def define(self, op: Operation, compute: Callable[..., Sequence[Value]]) -> None:
        """Emit a step that calls `compute` on the operands of `op` to get its results.

        This works for any op, but is slower than a step that is written for it.
        """
        r, operands, results = (
            self.registers,
            self.registers_of(op.operands),
            self.registers_of(op.results),
        )

        def step() -> None:
            for number, value in zip(results, compute(*[r[x] for x in operands]), strict=True):
                r[number] = value

        self.emit(step)

    def refuse(self, reason: str) -> None:
        """Emit a step that makes the check inconclusive if a run reaches it."""

        def stop() -> None:
            raise Unsupported(reason)

        self.emit(stop)

    def call(self, body: Body, arguments: Sequence[Value]) -> list[Value]:
        for number, value in zip(body.arguments, arguments, strict=True):
            self.registers[number] = value
        return body.run()

    def region(
        self, region: Region, frees_stack: bool = False, yields: Sequence[SSAValue] | None = None
    ) -> Body:
        """Compile `region`.

        If the terminator is known only to a loop model, `yields` gives the values to return.
        """
        outer_steps, outer_allocates = self._steps, self.allocates_on_stack
        self.allocates_on_stack = False
        blocks = {block: self._block(block, yields is not None) for block in region.blocks}
        entry = region.first_block
        if entry is None:
            body = Body((), list)
        elif yields is not None:
            body = self._straight(entry, *blocks[entry][:2], self.registers_of(yields))
        elif len(blocks) == 1 and (last := entry.last_op) and last.name in _EXITS:
            body = self._straight(entry, *blocks[entry][:2], self.registers_of(last.operands))
        else:
            body = self._branching(entry, blocks)
        if frees_stack and self.allocates_on_stack:
            body, self.allocates_on_stack = self._with_own_stack(body), False
        self._steps, self.allocates_on_stack = (
            outer_steps,
            self.allocates_on_stack or outer_allocates,
        )
        return body

    def _block(self, block: Block, is_closed: bool) -> tuple[list[Step], int, _Jump]:
        self._steps = steps = list[Step]()
        ops = list(block.ops)
        is_open = not ops or not ops[-1].has_trait(IsTerminator, value_if_unregistered=False)
        for op in ops if is_open and not is_closed else ops[:-1]:
            self._semantics(op)(self, op)
        jump = (
            self._jump(ops[-1])
            if ops and (ops[-1].successors or not is_open)
            else lambda: (None, ())
        )
        return steps, max(len(ops), 1), jump

    def _straight(self, block: Block, steps: list[Step], cost: int, results: list[int]) -> Body:
        machine, r = self.machine, self.registers

        def run() -> list[Value]:
            machine.fuel -= cost
            if machine.fuel < 0:
                raise OutOfFuel
            for step in steps:
                step()
            return [r[x] for x in results] if results else []

        return Body(self.registers_of(block.args), run)

    def _branching(
        self, entry: Block, blocks: Mapping[Block, tuple[list[Step], int, _Jump]]
    ) -> Body:
        machine, r = self.machine, self.registers
        compiled = {block: (self.registers_of(block.args), *x) for block, x in blocks.items()}

        def run() -> list[Value]:
            _, steps, cost, jump = compiled[entry]
            entered = machine.state.entered
            while True:
                machine.fuel -= cost
                if machine.fuel < 0:
                    raise OutOfFuel
                for step in steps:
                    step()
                block, operands = jump()
                values = [r[x] for x in operands]
                if block is None:
                    return values
                entered.add(block)
                arguments, steps, cost, jump = compiled[block]
                for number, value in zip(arguments, values, strict=True):
                    r[number] = value

        return Body(compiled[entry][0], run)

    def _jump(self, op: Operation) -> _Jump:
        r, operands = self.registers, self.registers_of(op.operands)
        if op.name in _EXITS or isinstance(op, cf.BranchOp):
            target = (op.successors[0] if op.successors else None, operands)
            return lambda: target
        if isinstance(op, cf.ConditionalBranchOp):
            then = (op.then_block, self.registers_of(op.then_arguments))
            otherwise = (op.else_block, self.registers_of(op.else_arguments))
            return lambda: then if r[operands[0]] else otherwise
        if isinstance(op, cf.SwitchOp):
            width = width_or_none(op.flag.type) or 64
            labels = op.case_values.get_values() if op.case_values else ()
            cases = {
                signed(label, width): (block, self.registers_of(values))
                for label, block, values in zip(
                    labels, op.case_blocks, op.case_operand, strict=True
                )
            }
            default = (op.default_block, self.registers_of(op.default_operands))
            return lambda: cases.get(r[operands[0]] or 0, default)

        def stop() -> tuple[Block | None, Sequence[int]]:
            if op.name == "ub.unreachable":
                raise Undefined("ub.unreachable is reached")
            raise Unsupported(f"the checker does not know the terminator {op_name(op)}")

        return stop

    def _with_own_stack(self, body: Body) -> Body:
        def run() -> list[Value]:
            stack = self.machine.state.stack
            height = len(stack)
            results = body.run()
            while len(stack) > height:
                stack.pop().free()
            return results

        return Body(body.arguments, run)


class Function:
    def __init__(self, region: Region, compiler: Compiler) -> None:
        self._body, self._registers = compiler.region(region, frees_stack=True), compiler.registers
        self._active = 0

    def __call__(self, *arguments: Value) -> list[Value]:
        r = self._registers
        saved = r.copy() if self._active else None
        self._active += 1
        try:
            for number, value in zip(self._body.arguments, arguments, strict=True):
                r[number] = value
            return self._body.run()
        finally:
            self._active -= 1
            if saved is not None:
                r[:] = saved
