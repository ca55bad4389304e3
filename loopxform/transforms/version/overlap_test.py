"""Emits the run-time test that buffers do not overlap.

Each buffer occupies a range of bytes, which its pointer, offset, sizes and strides give. Addresses
are only subtracted and compared as unsigned numbers, so the test also holds where they wrap.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple, cast

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, StridedLayoutAttr, i1
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.utils.hints import isa

from ...analysis.memory.aliasing import Pair
from ...analysis.memory.buffers import Buffer
from ...analysis.memory.tested import DISJOINT, DISTINCT_ELEMENTS
from ...ir.builder import Emitter
from ...ir.integers import INDEX, Int, constant_of
from ...ir.names import name_of
from ...ir.views import element_bytes, has_identity_layout

MOST_SPAN = 1 << 48
"""A dimension that spans more elements fails the test, so that no length in bytes overflows."""
_INSPECTIONS = (
    memref.ExtractAlignedPointerAsIndexOp,
    memref.ExtractStridedMetaDataOp,
    memref.GetGlobalOp,
)


def why_untestable(pair: Pair) -> str | None:
    """Return why no test can show that the two buffers are apart."""
    names = [name_of(x.value, "an unnamed buffer") for x in pair]
    for name, type in zip(names, (x.value.type for x in pair), strict=True):
        if not isa(type, MemRefType):
            return f"{name} is unranked"
        if not has_identity_layout(type) and not isinstance(type.layout, StridedLayoutAttr):
            return f"the layout of {name} is not given as strides"
        if element_bytes(type.element_type) is None:
            return f"{name} has {type.element_type} elements, whose size depends on the target"
        for size, stride in zip(type.get_shape(), _static_strides(type), strict=True):
            step = max(abs(stride or 0), 1)
            if size == 0 or max(size, 1) > MOST_SPAN // step:
                return f"{name} is empty, or spans more than 2^48 elements"
    a, b = (cast(MemRefType, x.value.type) for x in pair)
    if a.memory_space != b.memory_space:
        return f"{names[0]} and {names[1]} are in different memory spaces"
    if pair[0].identity == pair[1].identity and None not in _static_strides(a):
        return f"the strides of {names[0]} are constants that may make its elements overlap"
    return None


def _static_strides(type: MemRefType) -> Sequence[int | None]:
    if isinstance(type.layout, StridedLayoutAttr):
        return type.layout.get_strides()
    strides: list[int | None] = [1]
    for size in reversed(type.get_shape()):
        strides.append(None if size == DYNAMIC_INDEX or not strides[-1] else strides[-1] * size)
    return strides[:-1][::-1]


class _Axis(NamedTuple):
    step: Int
    """The magnitude of the stride."""
    span: Int
    """The distance, in elements, between the first element and the last."""
    is_reversed: Int
    fits: Int
    """Whether the size is positive and `span` is below `MOST_SPAN`. If not, `span` is wrong."""


class _Bytes(NamedTuple):
    start: Int
    last: Int
    """The distance from `start` to the last byte."""
    fits: Int


class OverlapTest(Emitter):
    """Inserts tests after the arith ops at the start of a function, and reuses what is there."""

    def __init__(self, rewriter: PatternRewriter, entry: Block) -> None:
        self._known: dict[object, Operation] = {}
        ops = iter(entry.ops)
        while (op := next(ops)).name.startswith("arith.") or isinstance(op, _INSPECTIONS):
            self._known[_key(type(op), op.operands, op.result_types[0], op.properties)] = op
        super().__init__(rewriter, op)
        self._function = cast(Operation, entry.parent_op())

    def compute(
        self,
        kind: type[Operation],
        operands: Sequence[SSAValue],
        type: Attribute,
        properties: dict[str, Attribute] | None = None,
    ) -> OpResult:
        if (key := _key(kind, operands, type, properties or {})) not in self._known:
            self._known[key] = super().compute(kind, operands, type, properties).op
        return self._known[key].results[0]

    def are_apart(self, pairs: Iterable[Pair]) -> SSAValue:
        tests = [
            self._has_distinct_elements(a) if a.identity == b.identity else self._are_disjoint(a, b)
            for a, b in pairs
        ]
        return self.value(self._all(tests), i1)

    def _are_disjoint(self, first: Buffer, second: Buffer) -> Int:
        a, b, ints = self._bytes(first), self._bytes(second), self.ints()
        ends = [
            ints.less(x.last, ints.sub(y.start, x.start), unsigned=True)
            for x, y in ((a, b), (b, a))
        ]
        return self._marked(DISJOINT, self._all([a.fits, b.fits, ends[0]]), ends[1], "disjoint")

    def _has_distinct_elements(self, buffer: Buffer) -> Int:
        """Test that each dimension steps over all those after it, or all those before it."""
        ints, axes = self.ints(), self._layout(buffer.value)[1]

        def is_ordered(axes: Iterable[_Axis]) -> Int:
            inner: Int = 0
            tests: list[Int] = []
            for axis in axes:
                tests.append(ints.less(inner, axis.step, unsigned=True))
                inner = ints.add(inner, axis.span)
            return self._all(tests)

        orders = (self.value(is_ordered(x), i1) for x in (reversed(axes), axes))
        row_major, column_major = orders
        either = self.compute(arith.OrIOp, (row_major, column_major), i1)
        fits = self._all(axis.fits for axis in axes)
        return self._marked(DISTINCT_ELEMENTS, fits, either, "distinct")

    def _marked(self, mark: str, a: Int, b: Int, name: str) -> Int:
        both = self.compute(arith.AndIOp, (self.value(a, i1), self.value(b, i1)), i1)
        both.op.attributes[mark] = cast(Attribute, self._function.get_attr_or_prop("sym_name"))
        both.name_hint = both.name_hint or name
        return both

    def _all(self, tests: Iterable[Int]) -> Int:
        def both(a: Int, b: Int) -> Int:
            if a is b or constant_of(a) is not None or constant_of(b) is not None:
                return self.both(a, b)
            return self.compute(arith.AndIOp, (self.value(a, i1), self.value(b, i1)), i1)

        return reduce(both, tests, True)

    def _bytes(self, buffer: Buffer) -> _Bytes:
        ints, value = self.ints(), buffer.value
        if isinstance(value, OpResult):
            value = self.compute(memref.GetGlobalOp, (), value.type, dict(value.op.properties))
        pointer = self.compute(memref.ExtractAlignedPointerAsIndexOp, (value,), INDEX)
        size = element_bytes(cast(MemRefType, value.type).element_type) or 0
        first, axes = self._layout(value)
        span: Int = 0
        for axis in axes:
            span = ints.add(span, axis.span)
            first = ints.sub(first, ints.select(axis.is_reversed, axis.span, 0))
        start = ints.add(pointer, ints.mul(first, size))
        last = ints.add(ints.mul(span, size), size - 1)
        return _Bytes(start, last, self._all(axis.fits for axis in axes))

    def _layout(self, value: SSAValue) -> tuple[Int, list[_Axis]]:
        """Return the offset and the dimensions, as constants where the type gives them."""
        type = cast(MemRefType, value.type)
        strided = type.layout if isinstance(type.layout, StridedLayoutAttr) else None
        sizes = [None if size == DYNAMIC_INDEX else size for size in type.get_shape()]
        static = [strided.get_offset() if strided else 0, *sizes, *_static_strides(type)]
        offset, *parts = (
            self._metadata(value).results[position] if number is None else number
            for position, number in enumerate(static, 1)
        )
        pairs = zip(parts[: len(sizes)], parts[len(sizes) :], strict=True)
        return offset, [self._axis(size, stride, strided is not None) for size, stride in pairs]

    def _metadata(self, value: SSAValue) -> Operation:
        type = cast(MemRefType, value.type)
        base = MemRefType(type.element_type, [], memory_space=type.memory_space)
        if (key := _key(memref.ExtractStridedMetaDataOp, (value,), base, {})) not in self._known:
            self._known[key] = self.insert(memref.ExtractStridedMetaDataOp(value))
        return self._known[key]

    def _axis(self, size: Int, stride: Int, may_be_reversed: bool) -> _Axis:
        ints = self.ints()
        is_reversed = may_be_reversed and ints.less(stride, 0)
        step = ints.select(is_reversed, ints.sub(0, stride), stride)
        most = ints.div(MOST_SPAN, ints.select(ints.equal(step, 0), 1, step), unsigned=True)
        last = ints.sub(size, 1)
        return _Axis(step, ints.mul(last, step), is_reversed, ints.less(last, most, unsigned=True))


def _key(
    kind: type[Operation],
    operands: Sequence[SSAValue],
    type: Attribute,
    properties: dict[str, Attribute],
) -> object:
    return kind, tuple(operands), type, frozenset(properties.items())
