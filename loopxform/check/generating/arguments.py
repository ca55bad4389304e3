"""Generates arguments that are likely to expose loop bugs, and shrinks them for the report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Literal, TypeAlias, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    IndexType,
    MemRefType,
    TensorType,
    UnrankedMemRefType,
)
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue
from xdsl.utils.hints import isa

from ...ir.expressions import Index, IndexExpr
from ...ir.integers import constant_of
from ...ir.names import op_name
from ...models import loop_of
from ..running.memory import OutOfBounds
from ..running.program import Entry, Run, statements
from ..running.values import signed, width_or_none
from .data import STYLES
from .flow import Flow, values_in
from .inputs import Inputs, Lengths
from .sizes import SMALL, Place, Size, Sizes

_Role: TypeAlias = Literal["lower", "step"]
_RANGES = {
    "tame": (2, 7),
    "near zero": (-4, 9),
    "negative": (-9, -1),
    "tiny": (0, 2),
    "long": (0, 40),
}
# The first themes give the runs that are most likely to finish. A large kernel uses up its fuel on
# those alone.
_THEMES = ("tame", "near zero", "tame", "ends", "negative", "tiny", "near zero", "long", "ends")
_ROOMY, _LARGEST_EXTENT = 1024, 1 << 20
_CASTS = ("arith.index_cast", "arith.ext")
_READS_SIZES = ("memref.dim", "memref.copy", "memref.extract_strided_metadata", "linalg.")


def _roles(entry: Entry) -> dict[SSAValue, _Role]:
    """Return the values that are used as steps, or as lower bounds but never as upper bounds."""
    ops = list(statements(entry.region))
    ranges = [bounds for loop in filter(None, map(loop_of, ops)) for bounds in loop.ranges]
    lowers = {value for bounds in ranges for value in _sources(bounds.lower)}
    uppers = {value for bounds in ranges for value in _sources(bounds.upper)}
    roles: dict[SSAValue, _Role] = dict.fromkeys(lowers - uppers, "lower")
    roles.update((value, "step") for bounds in ranges for value in _sources(bounds.step))
    return roles


def _sources(bound: Index) -> Iterator[SSAValue]:
    for value in IndexExpr.of(bound).values():
        while isinstance(value, OpResult) and value.op.name.startswith(_CASTS):
            value = value.op.operands[0]
        yield value


def declared_shape(type: Attribute) -> tuple[int, ...] | None:
    if isa(type, MemRefType | TensorType):
        return type.get_shape()
    return (DYNAMIC_INDEX,) if isa(type, UnrankedMemRefType) else None


def _element_width(type: Attribute) -> int:
    """Return the element width of a memref of integers, and 0 for any other type."""
    return (width_or_none(type.element_type) or 0) if isa(type, MemRefType) else 0


def _has_tensors(entry: Entry) -> bool:
    return any(isa(type, TensorType) for type in entry.argument_types)


def _read_extents(entry: Entry, ops: list[Operation]) -> list[Place]:
    """Return the dynamic extents that the program may use as bounds.

    The other dynamic extents only have to be large enough for the accesses.
    """
    dynamic = [
        Place(position, axis)
        for position, type in enumerate(entry.argument_types)
        for axis, size in enumerate(declared_shape(type) or ())
        if size == DYNAMIC_INDEX
    ]
    if _has_tensors(entry):
        return dynamic
    read: set[Place] = set()
    for op in ops:
        if op.operands and op_name(op).startswith(_READS_SIZES):
            source, axis = op.operands[0], constant_of(op.operands[-1])
            is_argument = isinstance(source, BlockArgument) and source.block.parent is entry.region
            if op.name != "memref.dim" or axis is None or not is_argument:
                return dynamic
            read.add(Place(cast(BlockArgument, source).index, axis))
    return [place for place in dynamic if place in read]


class Arguments:
    def __init__(self, entry: Entry, seed: int, ops: list[Operation]) -> None:
        """`ops` are the ops that a run of the original may execute."""
        self._entry, self._seed = entry, seed
        self._extents = _read_extents(entry, ops)
        self._extents_agree = any(op_name(op).startswith(("memref.copy", "linalg.")) for op in ops)
        self._extents_agree |= _has_tensors(entry)
        roles, block = _roles(entry), entry.region.first_block
        self._arguments = block.args if block else ()
        self._roles: list[_Role | None] = [roles.get(argument) for argument in self._arguments]
        flow = Flow(ops, through_memory=True)
        ranges = [bounds for loop in filter(None, map(loop_of, ops)) for bounds in loop.ranges]
        self._in_lowers = flow.behind(values_in(x.lower for x in ranges))
        in_uppers = flow.behind(values_in(x.upper for x in ranges))
        self._in_bounds = self._in_lowers | in_uppers | roles.keys()
        self._holding_lengths = [
            Place(x.index, is_in_memory=True)
            for x in self._arguments
            if x in in_uppers and _element_width(x.type) > 1
        ]

    @property
    def sizes(self) -> list[Size]:
        """Return the inputs that may decide how long a run takes."""
        integers: list[Size] = [
            (Place(argument.index),)
            for argument in self._integers
            if self._roles[argument.index] is None
        ]
        integers += [(place,) for place in self._holding_lengths]
        if self._extents_agree and self._extents:
            return [*integers, tuple(self._extents)]
        return [*integers, *((place,) for place in self._extents)]

    def sized(self, number: int, sizes: Sizes) -> Inputs:
        return self.with_sizes(self.draw(number, "tame"), sizes)

    def with_sizes(self, inputs: Inputs, sizes: Sizes) -> Inputs:
        for size, value in sizes.items():
            for place in size:
                inputs = self._with_size(inputs, place, value)
        return inputs

    def _with_size(self, inputs: Inputs, place: Place, value: int) -> Inputs:
        position, axis, is_in_memory = place
        old, fitting = inputs.values[position], min(value, self.most((place,)))
        if is_in_memory:
            has_starts = self._arguments[position] in self._in_lowers
            return inputs.with_lengths(Lengths(position, fitting, has_starts))
        if isinstance(old, tuple) and axis is not None:
            return inputs.with_value(position, (*old[:axis], value, *old[axis + 1 :]))
        return inputs.with_value(position, fitting)

    def most(self, size: Size) -> int:
        """Return the largest value that the type of `size` can hold."""
        type = self._entry.argument_types[size[0].position]
        width = _element_width(type) if size[0].is_in_memory else width_or_none(type) or 64
        return (1 << (width - 1)) - 1

    def size_in(self, inputs: Inputs, size: Size) -> int:
        (position, axis, is_in_memory), *_ = size
        if is_in_memory:
            return next((x.length for x in inputs.lengths if x.position == position), 0)
        value = inputs.values[position]
        return value[axis or 0] if isinstance(value, tuple) else value or 0

    def near(self, number: int, constant: int, bounds: Sequence[Size]) -> Inputs:
        """Return inputs whose integer data is within 1 of `constant`, with small loop bounds."""
        lengths: Sizes = {(place,): SMALL for place in self._holding_lengths}
        inputs = replace(self.sized(number, lengths), near=constant)
        random = Random(f"{self._seed} {number} near")
        data = [x for x in self._integers if x not in self._in_bounds]
        data = [x for x in data if (Place(x.index),) not in bounds]
        for order, argument in enumerate(data):
            if order == number // 3 % len(data) or random.random() < 0.5:
                shift = (0, 1, -1)[number % 3]
                value = signed(constant + shift, width_or_none(argument.type) or 64)
                inputs = inputs.with_value(argument.index, value)
        return inputs

    def varied(self, inputs: Inputs, random: Random, constants: Sequence[int]) -> Inputs | None:
        """Return `inputs` with new values for one or two arguments that loop bounds depend on."""
        if not (choices := [x for x in self._integers if x in self._in_bounds]):
            return None
        for argument in random.choices(choices, k=random.randint(1, 2)):
            others = [x for x in inputs.values if isinstance(x, int)]
            centre = random.choice(random.choice([[0], others, constants or [0]]))
            value = signed(centre + random.randint(-8, 8), width_or_none(argument.type) or 64)
            inputs = inputs.with_value(argument.index, value)
        return inputs

    @property
    def _integers(self) -> list[BlockArgument]:
        return [x for x in self._arguments if (width_or_none(x.type) or 0) > 1 and x.first_use]

    @property
    def has_integer_data(self) -> bool:
        return any(x not in self._in_bounds for x in self._integers)

    def draw(self, number: int, theme: str | None = None) -> Inputs:
        random = Random(f"{self._seed} {number}")
        theme = theme or _THEMES[number % len(_THEMES)]
        size = random.randint(*_RANGES[theme if theme in ("tiny", "long") else "tame"])
        spread = 2 if theme == "near zero" else 0
        values: list[int | tuple[int, ...] | None] = []
        for position, (type, role) in enumerate(
            zip(self._entry.argument_types, self._roles, strict=True)
        ):
            if (declared := declared_shape(type)) is not None:
                shape = [_ROOMY if n == DYNAMIC_INDEX else n for n in declared]
                for axis in range(len(shape)):
                    if Place(position, axis) in self._extents:
                        shape[axis] = size + random.randint(0, spread)
                values.append(tuple(shape))
            elif width := width_or_none(type):
                narrow_width = None if isinstance(type, IndexType) else width
                values.append(signed(_integer(random, theme, role, narrow_width), width))
            else:
                values.append(None)
        # If external calls write memory, they hide what was in it, so in some runs they do not.
        seed = STYLES * random.getrandbits(30) + number % STYLES
        return Inputs(tuple(values), seed, effects_write=number % 3 != 2)

    def tightened(self, inputs: Inputs, run: Run) -> Inputs:
        """Shrink each memref to what `run` accessed, so that other accesses are out of bounds."""
        for position, name in enumerate(self._entry.names):
            declared = declared_shape(self._entry.argument_types[position]) or ()
            if DYNAMIC_INDEX not in declared:
                continue
            view = run.state.views[name]
            touched = list(filter(None, map(view.layout.position, view.buffer.cells)))
            shape = list(view.sizes)
            for axis, size in enumerate(declared):
                if size == DYNAMIC_INDEX and Place(position, axis) not in self._extents:
                    shape[axis] = 1 + max((indices[axis] for indices in touched), default=-1)
            inputs = inputs.with_value(position, tuple(shape))
        return inputs

    def grown(self, inputs: Inputs, run: Run) -> Inputs | None:
        """Enlarge the dynamic extent, if any, that made an access of `run` out of bounds."""
        stop = run.stop
        for position, name in enumerate(self._entry.names):
            if isinstance(stop, OutOfBounds) and run.state.views.get(name) is stop.view:
                declared = declared_shape(self._entry.argument_types[position]) or ()
                if stop.index >= 0 and declared[stop.axis] == DYNAMIC_INDEX:
                    shape = list(stop.view.sizes)
                    shape[stop.axis] = 8 * (stop.index + 1)
                    if Place(position, stop.axis) in self._extents:
                        sizes = (self.size_in(inputs, size) for size in self.sizes)
                        fitting = [x for x in sizes if stop.index < x <= _LARGEST_EXTENT]
                        shape[stop.axis] = min(fitting, default=stop.index + 1)
                    return inputs.with_value(position, tuple(shape))
        return None

    def smaller(self, inputs: Inputs) -> Iterator[Inputs]:
        if inputs.near is not None:
            yield replace(inputs, near=None)
        for held in inputs.lengths:
            for length in _nearer_zero(held.length):
                yield inputs.with_lengths(held._replace(length=length))
        for position, (value, type) in enumerate(
            zip(inputs.values, self._entry.argument_types, strict=True)
        ):
            if isinstance(value, int):
                yield from (inputs.with_value(position, x) for x in _nearer_zero(value))
            for axis, declared in enumerate(declared_shape(type) or ()):
                if isinstance(value, tuple) and declared == DYNAMIC_INDEX:
                    for size in _nearer_zero(value[axis]):
                        yield inputs.with_value(position, (*value[:axis], size, *value[axis + 1 :]))


def _integer(random: Random, theme: str, role: _Role | None, width: int | None) -> int:
    if theme == "ends" and width and width > 1:
        most = (1 << (width - 1)) - 1
        if role == "step":
            return random.choice([1, 2, 3, most // 3 + 1, most // 2 + 1, most])
        # Stay near the ends of the signed range, or near zero, where the unsigned range wraps.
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
