"""Finds consecutive nests that stream through the same large buffers, and so gain from fusion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

from xdsl.ir import Operation

from ...analysis.memory.buffers import Buffer
from ...analysis.memory.effects import effects_of
from ...models import loop_of
from ..unroll import Unroll
from .cost import BYTES_PER_CYCLE_FROM_MEMORY, Estimate
from .innermost import Innermost, innermost_loops
from .jams import LEAST_GAIN, total_cycles
from .nest import Nest
from .parallel_input import make_sequential, parallel_loops
from .target import Target

MOST_NESTS, MOST_OPS_BETWEEN = 8, 32


@dataclass(frozen=True)
class Sweep:
    """A nest that passes once over its buffers, in the order of memory."""

    cycles: float
    sizes: dict[Buffer, float]
    """The bytes that it accesses of each buffer."""

    @staticmethod
    def of(nest: Nest, target: Target) -> "Sweep | None":
        if not all((loop := loop_of(x)) and loop.ranges for x in nest.loops()):
            return None
        inner_loops = innermost_loops(nest.ops(), nest.block)
        if parallel_loops(nest) or any(map(_is_over_neighbours, inner_loops)):
            with nest.trial() as copy:
                make_sequential(copy, copy.loops())
                unroll_short_loops(copy)
                inner_loops = innermost_loops(copy.ops(), copy.block)
        if len(inner_loops) != 1 or not (inner := inner_loops[0]).is_streaming:
            return None
        size = Estimate(inner, target, range(len(inner.levels))).footprint(0) / len(inner.arrays)
        buffers = (Buffer.of(x.memref) for x in effects_of(nest.loops()[0]) if x.memref)
        points = inner.runs * prod(level.trip_count for level in inner.levels)
        is_single_pass = points <= size
        return (
            Sweep(total_cycles(inner_loops, target), dict.fromkeys(buffers, size))
            if is_single_pass
            else None
        )


def _is_over_neighbours(inner: Innermost) -> bool:
    """Return whether this is a short loop that computes one point, unlike one over channels."""
    return inner.is_short and not any(x.is_write and x.moves(-1) for x in inner.streams)


def unroll_short_loops(nest: Nest) -> None:
    def short() -> list[Operation]:
        inner_loops = innermost_loops(nest.ops(), nest.block)
        return [
            x.op for x in inner_loops if _is_over_neighbours(x) and x.op.parent is not nest.block
        ]

    while any(nest.apply(Unroll(), op) for op in short()):
        pass


def run_ending_at(
    roots: Sequence[Operation], sweep_of: Callable[[Operation], Sweep | None], target: Target
) -> int:
    """Return how many of the last `roots` would gain from being fused, or 1 if none would."""
    run: list[Sweep] = []
    for root, following in zip(roots[: -1 - MOST_NESTS : -1], [None, *roots[::-1]], strict=False):
        is_adjacent = following is None or _are_adjacent(root, following)
        if not is_adjacent or len(roots) == 1 or (sweep := sweep_of(root)) is None:
            break
        shared = sum(size for x, size in sweep.sizes.items() if any(x in y.sizes for y in run))
        cycles = sweep.cycles + max((x.cycles for x in run), default=0)
        saved = (
            shared / BYTES_PER_CYCLE_FROM_MEMORY if sum(sweep.sizes.values()) > target.cache else 0
        )
        if run and cycles < (cycles - saved) * LEAST_GAIN:
            break
        run.append(sweep)
    return max(1, len(run))


def _are_adjacent(first: Operation, second: Operation) -> bool:
    op = first
    for _ in range(MOST_OPS_BETWEEN):
        if (op := op.next_op) is None or op.regions:
            break
    return op is second
