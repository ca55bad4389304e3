"""Arguments that are aimed at loop bugs, and smaller ones for a report."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Literal, TypeAlias

from xdsl.dialects import scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr
from xdsl.utils.hints import isa

from ..ir.affine_maps import applied_maps
from ..ir.integers import constant_of
from .memory import OutOfBounds
from .program import Entry, Inputs, Run, statements
from .values import show, signed, width_or_none

_Role: TypeAlias = Literal["lower", "step"]
_RANGES = {
    "tame": (2, 7),
    "near zero": (-4, 9),
    "negative": (-9, -1),
    "tiny": (0, 2),
    "long": (0, 40),
}
# The first runs are the likeliest to complete; a large kernel gets only those.
_THEMES = ("tame", "near zero", "tame", "ends", "negative", "tiny", "near zero", "long", "ends")
_ROOMY = 1024
_READS_SIZES = ("memref.dim", "memref.copy", "memref.extract_strided_metadata")


def _roles(entry: Entry) -> dict[SSAValue, _Role]:
    roles: dict[SSAValue, _Role] = {}
    for op in statements(entry.region):
        if isinstance(op, scf.ForOp | scf.ParallelOp):
            rank = len(op.lowerBound) if isinstance(op, scf.ParallelOp) else 1
            roles.update(dict.fromkeys(op.operands[2 * rank : 3 * rank], "step"))
            lowers = op.operands[:rank]
        else:
            is_loop = op.name in ("affine.for", "affine.parallel")
            lowers = applied_maps(op)[0].operands if is_loop else ()
        for value in lowers:
            roles.setdefault(value, "lower")
    for op in reversed(list(statements(entry.region))):
        if op.name.startswith(("arith.index_cast", "arith.ext")) and op.results[0] in roles:
            roles.setdefault(op.operands[0], roles[op.results[0]])
    return roles


def _constants(ops: list[Operation]) -> Iterator[int]:
    results = (result for op in ops for result in op.results)
    maps = (applied.map for op in ops for applied in applied_maps(op))
    parts = (part for each in maps for result in each.results for part in result.dfs())
    numbers = [
        *map(constant_of, results),
        *(x.value for x in parts if isinstance(x, AffineConstantExpr)),
    ]
    return (abs(number) for number in numbers if number and 8 <= abs(number) <= 4096)


def _declared_shape(type: Attribute) -> tuple[int, ...] | None:
    if isa(type, MemRefType):
        return type.get_shape()
    return (DYNAMIC_INDEX,) if isa(type, UnrankedMemRefType) else None


class Arguments:
    def __init__(self, entry: Entry, seed: int, old: list[Operation], new: list[Operation]) -> None:
        """`old` and `new` are the ops that the two versions may run."""
        self._entry, self._seed = entry, seed
        # Dynamic sizes that the program reads may be loop bounds, so they start small.
        self._shapes_matter = any(op.name in _READS_SIZES for op in old)
        self._thresholds = sorted({*_constants(old + new), 64, 256})
        roles, block = _roles(entry), entry.region.first_block
        self._roles: list[_Role | None] = (
            [roles.get(argument) for argument in block.args] if block else []
        )

    def draw(self, number: int) -> Inputs:
        random = Random(f"{self._seed} {number}")
        theme = _THEMES[number % len(_THEMES)]
        size = random.randint(*_RANGES["tiny" if theme == "tiny" else "tame"])
        values: list[int | tuple[int, ...] | None] = []
        for type, role in zip(self._entry.argument_types, self._roles, strict=True):
            if (shape := _declared_shape(type)) is not None:
                spread = 2 * (theme == "near zero")
                dynamic = (
                    size + random.randint(0, spread) if self._shapes_matter else _ROOMY
                    for _ in shape
                )
                values.append(
                    tuple(
                        d if n == DYNAMIC_INDEX else n for n, d in zip(shape, dynamic, strict=True)
                    )
                )
            elif width := width_or_none(type):
                is_narrow = not isinstance(type, IndexType)
                values.append(
                    signed(_integer(random, theme, role, width if is_narrow else None), width)
                )
            else:
                values.append(None)
        integers = [position for position, value in enumerate(values) if isinstance(value, int)]
        if self.is_long_shot(number) and integers:
            position, threshold = random.choice(integers), random.choice(self._thresholds)
            width = width_or_none(self._entry.argument_types[position]) or 64
            values[position] = signed(threshold + random.choice([-1, 0, 1, 2, threshold]), width)
        # The seed's parity picks small or wide data in memory.
        return Inputs(tuple(values), 2 * random.getrandbits(31) + number % 2)

    def is_long_shot(self, number: int) -> bool:
        """Whether one argument of that run is near a constant, such as a tile size."""
        return number % 5 == 4

    def tightened(self, inputs: Inputs, run: Run) -> Inputs:
        """`inputs` with only the room that `run` touched, so that any more is out of bounds."""
        for position, name in enumerate(self._entry.names):
            declared = _declared_shape(self._entry.argument_types[position]) or ()
            if DYNAMIC_INDEX in declared and not self._shapes_matter:
                buffer = run.state.buffers[name].buffer
                touched = [*map(buffer.position, buffer.cells), [-1] * len(declared)]
                ends = (max(indices) + 1 for indices in zip(*touched, strict=True))
                sizes = (
                    end if n == DYNAMIC_INDEX else n for n, end in zip(declared, ends, strict=True)
                )
                inputs = _with(inputs, position, tuple(sizes))
        return inputs

    def grown(self, inputs: Inputs, run: Run) -> Inputs | None:
        """`inputs` with room for the access that stopped `run`, if a dynamic size was too small."""
        stop = run.stop
        for position, name in enumerate(self._entry.names):
            if isinstance(stop, OutOfBounds) and run.state.buffers.get(name) is stop.view:
                declared = _declared_shape(self._entry.argument_types[position]) or ()
                if stop.index >= 0 and declared[stop.axis] == DYNAMIC_INDEX:
                    shape = list(stop.view.sizes)
                    shape[stop.axis] = (stop.index + 1) * (1 if self._shapes_matter else 8)
                    return _with(inputs, position, tuple(shape))
        return None

    def smaller(self, inputs: Inputs) -> Iterator[Inputs]:
        for position, (value, type) in enumerate(
            zip(inputs.values, self._entry.argument_types, strict=True)
        ):
            if isinstance(value, int):
                yield from (_with(inputs, position, x) for x in _nearer_zero(value))
            for axis, declared in enumerate(_declared_shape(type) or ()):
                if isinstance(value, tuple) and declared == DYNAMIC_INDEX:
                    for size in _nearer_zero(value[axis]):
                        yield _with(inputs, position, (*value[:axis], size, *value[axis + 1 :]))

    def describe(self, inputs: Inputs) -> str:
        parts: list[str] = []
        entry = self._entry
        for name, type, value in zip(entry.names, entry.argument_types, inputs.values, strict=True):
            if isinstance(value, int):
                parts.append(f"{name} = {show(value, type)}")
            elif value is not None and value != _declared_shape(type):
                parts.append(f"{name} of shape {'x'.join(map(str, value))}")
        return ", ".join(parts)


def _integer(random: Random, theme: str, role: _Role | None, width: int | None) -> int:
    if theme == "ends" and width and width > 1:
        most = (1 << (width - 1)) - 1
        if role == "step":
            return random.choice([1, 2, 3, most // 3 + 1, most // 2 + 1, most])
        # The signed ends, and around zero the unsigned ones.
        return random.choice([most, most, -most - 1, 0]) + random.randint(-4, 4) * random.choice(
            [0, 1, 5]
        )
    if role == "step":
        return random.choice([1, 1, 2, 3, 4])
    if role == "lower" and theme in ("tame", "long"):
        return random.randint(0, 1)
    return random.randint(*_RANGES.get(theme, _RANGES["near zero"]))


def _nearer_zero(number: int) -> list[int]:
    sign = 1 if number > 0 else -1
    options = dict.fromkeys([0, 1, 2, -1, sign * (abs(number) // 2), number - sign])
    return [x for x in options if abs(x) < abs(number) and (x >= 0 or number < 0)]


def _with(inputs: Inputs, position: int, value: int | tuple[int, ...]) -> Inputs:
    return replace(
        inputs, values=(*inputs.values[:position], value, *inputs.values[position + 1 :])
    )
