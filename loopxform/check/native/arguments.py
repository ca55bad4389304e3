"""The interpreter's arguments, with dynamic extents that fit in real memory.

The interpreter stores only the elements that a run accesses, so its memrefs can be huge.
"""

from collections.abc import Callable
from dataclasses import replace

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation

from ..generating.arguments import Arguments, declared_shape
from ..generating.inputs import FloatData, Inputs
from ..generating.sizes import Place, Sizes
from ..running.program import Entry, Run
from ..running.values import Stop
from .program import OutsideABuffer, PastAnExtent

_SPARE, _MOST_ELEMENTS_AT_FIRST, _LARGEST_EXTENT = 8, 1 << 22, 1 << 27


class NativeArguments(Arguments):
    def __init__(self, entry: Entry, seed: int, ops: list[Operation], floats: FloatData) -> None:
        super().__init__(entry, seed, ops)
        self._floats: FloatData = floats
        self._dynamic = [
            (position, axis)
            for position, type in enumerate(entry.argument_types)
            for axis, size in enumerate(declared_shape(type) or ())
            if size == DYNAMIC_INDEX
        ]
        self._unread = [x for x in self._dynamic if Place(*x) not in self._extents]
        self._least = dict.fromkeys(self._unread, 0)

    def draw(self, number: int, theme: str | None = None) -> Inputs:
        return self._roomy(replace(super().draw(number, theme), ieee=True, floats=self._floats))

    def sized(self, number: int, sizes: Sizes) -> Inputs:
        return self._roomy(super().sized(number, sizes))

    def _roomy(self, inputs: Inputs) -> Inputs:
        """Make the extents that the program does not read a little larger than its sizes."""
        largest = max((abs(self.size_in(inputs, size)) for size in self.sizes), default=0)
        for position, axis in self._unread:
            rank = sum(other == position for other, _ in self._dynamic)
            # A size far above this belongs to a run that will soon be out of fuel.
            most = round(_MOST_ELEMENTS_AT_FIRST ** (1 / rank))
            extent = largest + _SPARE if largest <= most else _SPARE
            inputs = self._with_size(
                inputs, Place(position, axis), max(extent, self._least[position, axis])
            )
        return inputs

    @property
    def has_spare_room(self) -> bool:
        return bool(self._unread)

    def without_room(self, inputs: Inputs, run: Callable[[Inputs], Run]) -> Inputs:
        """Shrink the extents that the program does not read to what the original needs.

        A load of one element too many is then out of bounds. An extent stays as it is unless a
        bounds check limits it, because the original may read past an unchecked one unnoticed.
        """
        for place in (Place(*x) for x in self._unread):
            bad, good, is_checked = -1, self.size_in(inputs, (place,)), False
            while good - bad > 1:
                middle = (good + bad) // 2
                stop = run(self._with_size(inputs, place, middle)).stop
                if stop is None:
                    good = middle
                else:
                    bad, is_checked = middle, isinstance(stop, PastAnExtent)
            if is_checked:
                inputs = self._with_size(inputs, place, good)
        return inputs

    def keep_extents(self, inputs: Inputs) -> None:
        """Start later runs with the extents that a small run needed, instead of growing them."""
        self._least = {x: self.size_in(inputs, (Place(*x),)) for x in self._unread}

    def grown(self, inputs: Inputs, run: Run) -> Inputs | None:
        wanted = {x: self._wanted(inputs, *x, run.stop) for x in self._dynamic}
        larger: Sizes = {(Place(*x),): extent for x, extent in wanted.items() if extent}
        if not larger or max(larger.values()) > _LARGEST_EXTENT:
            return None
        for (place,), extent in larger.items():
            inputs = self._with_size(inputs, place, extent)
        return inputs

    def _wanted(self, inputs: Inputs, position: int, axis: int, stop: Stop | None) -> int | None:
        """Return a larger value for an extent, if that may be what stopped the run."""
        extent = self.size_in(inputs, (Place(position, axis),))
        is_read = (position, axis) not in self._unread
        if isinstance(stop, OutsideABuffer) and stop.is_after and not is_read:
            return 4 * (extent + 1) if self._entry.names[position] in stop.region.members else None
        if not isinstance(stop, PastAnExtent) or stop.index < 0:
            return None
        if (axis, extent) != (stop.axis, stop.size) or stop.position not in (position, None):
            return None
        sizes = (self.size_in(inputs, size) for size in self.sizes if is_read)
        is_flat = declared_shape(self._entry.argument_types[position]) == (DYNAMIC_INDEX,)
        factor = 8 if is_flat else 2
        return min((x for x in sizes if x > stop.index), default=factor * (stop.index + 1))
