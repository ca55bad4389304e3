"""Records which loop bodies and branches of a function ran."""

from collections.abc import Iterator, Sequence

from xdsl.ir import Block, Operation

from ...ir.names import name_of, op_name
from ...models.registry import is_loop
from ..running.program import Run

BRANCHING = ("scf.if", "affine.if", "scf.index_switch")


class Coverage:
    def __init__(self, ops: Sequence[Operation]) -> None:
        self.loops = list(filter(is_loop, ops))
        self._branches = dict(_branches(ops))
        self._entered: set[Operation | Block] = set()
        self._abandoned: set[Operation | Block] = set()

    def add(self, run: Run) -> None:
        self._entered |= run.state.entered

    def add_abandoned(self, run: Run) -> None:
        self._abandoned |= run.state.entered

    @property
    def abandoned_loop(self) -> str | None:
        """Name a loop that was entered only in runs that ran out of fuel."""
        missed = self._abandoned - self._entered
        if (loop := next((x for x in self.loops if x in missed), None)) is None:
            return None
        names = [name_of(x, "") for x in loop.regions[0].blocks[0].args[:1]]
        return " ".join([op_name(loop), *filter(None, names)])

    @property
    def loops_entered(self) -> int:
        return len(self._entered.intersection(self.loops))

    def loops_in(self, run: Run) -> set[Operation]:
        return {loop for loop in self.loops if loop in run.state.entered}

    def is_extended_by(self, run: Run) -> bool:
        return not self.loops_in(run) <= self._entered

    @property
    def lacks_innermost_loops(self) -> bool:
        innermost = [x for x in self.loops if sum(map(is_loop, x.walk())) == 1]
        return bool(innermost) and self._entered.isdisjoint(innermost)

    def note(self, version: str) -> str | None:
        missed = [name for block, name in self._branches.items() if block not in self._entered]
        if not missed:
            return None
        share = f"{len(missed)} of {len(self._branches)} branches of {version} never ran"
        return f"{share}{'; the first is' if len(missed) > 1 else ':'} {missed[0]}"


def _branches(ops: Sequence[Operation]) -> Iterator[tuple[Block, str]]:
    for op in ops:
        if op.name in BRANCHING:
            on = f" on {name}" if op.operands and (name := name_of(op.operands[0], "")) else ""
            for number, region in enumerate(op.regions):
                if (block := region.first_block) and (len(block.ops) > 1 or op.results):
                    yield block, f"the {_title(op, number)} of {op.name}{on}"
        elif len(op.successors) > 1:
            for number, block in enumerate(op.successors, 1):
                yield block, f"target {number} of a {op_name(op)}"


def _title(op: Operation, region: int) -> str:
    if op.name == "scf.index_switch":
        return f"case region {region}" if region else "default"
    return "else region" if region else "then region"
