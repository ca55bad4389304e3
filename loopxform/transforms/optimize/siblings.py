"""Fuses consecutive nests that stream through the same large buffers, and contracts temporaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ...analysis.bands import loops_of_band
from ...analysis.memory.buffers import Buffer
from ...analysis.memory.effects import effects_of
from ...ir.refusal import Refusal
from ...models.branches import is_in_fallback
from ...models.registry import as_loop, is_loop
from ...transforms.reordering import copy_in_place
from ..contract import Contract
from ..fuse import Fuse
from ..hoist import Hoist
from ..interchange import Interchange
from ..parallelize import Parallelize
from ..privatize import Privatize
from ..scalar_replace import ReplaceScalars
from ..tile import Tile
from ..unroll import Unroll
from ..version import Version
from .cost import BYTES_PER_CYCLE_FROM_MEMORY, Estimate
from .halos import fold_halos
from .innermost import Innermost, innermost_loops
from .jams import LEAST_GAIN, total_cycles
from .nest import Nest
from .parallel_input import make_sequential, parallel_loops
from .target import Target

MOST_NESTS, MOST_OPS_BETWEEN = 8, 32
STRIP_OF_COLUMNS, STRIP_OF_ROWS = 1024, 32
_WOULD_BE_SEQUENTIAL = Refusal(
    "fusing it with the nest before it would make its outermost loop sequential; "
    "run parallel-to-for first to allow that"
)


@dataclass(frozen=True)
class Sweep:
    """A nest that passes once over its buffers, in the order of memory."""

    cycles: float
    sizes: dict[Buffer, float]
    """The bytes that it accesses of each buffer."""

    @staticmethod
    def of(nest: Nest, target: Target) -> "Sweep | None":
        inner_loops = innermost_loops(nest.ops(), nest.block)
        if parallel_loops(nest) or any(x.is_short for x in inner_loops):
            with nest.trial() as copy:
                make_sequential(copy, parallel_loops(copy))
                _unroll_short_loops(copy)
                inner_loops = innermost_loops(copy.ops(), copy.block)
        if len(inner_loops) != 1 or not _streams(inner := inner_loops[0]):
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


def _streams(inner: Innermost) -> bool:
    moving = [x for x in inner.streams if x.moves(-1)]
    return not inner.carried and bool(moving) and all(x.is_dense(-1) for x in moving)


def _unroll_short_loops(nest: Nest) -> None:
    def short() -> list[Operation]:
        inner_loops = innermost_loops(nest.ops(), nest.block)
        return [x.op for x in inner_loops if x.is_short and x.op.parent is not nest.block]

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


@dataclass(frozen=True)
class Fusion:
    noalias: bool
    versioning: bool

    def apply(self, nest: Nest) -> Refusal | None:
        """Fuse the outermost loops of `nest`, or leave it unchanged and return why."""
        first = as_loop(nest.loops()[0])
        rank = sum(len(x.ranges) for x in loops_of_band(first) if x.is_parallel)
        refusal = Refusal("they cannot be fused", is_obvious=True)
        for move in (
            self._fuse,
            *(partial(self._fuse_strips, axis, rank) for axis in range(1, rank)),
        ):
            with nest.trial() as copy:
                self._prepare(copy)
                is_fused = move(copy) and not any(
                    x.carried for x in innermost_loops(copy.ops(), copy.block)
                )
                is_serial = first.is_parallel and not all(
                    as_loop(x).is_parallel for x in _roots(copy)
                )
            if is_fused and not is_serial:
                fold_halos(nest)
                nest.replay(copy.steps, 0)
                self._contract(nest)
                return None
            if is_fused:
                refusal = _WOULD_BE_SEQUENTIAL
        return refusal

    def _prepare(self, nest: Nest) -> None:
        if self.versioning and not self.noalias:
            nest.apply(Version(all_pairs=True), *_roots(nest))
        _unroll_short_loops(nest)

    def _fuse(self, nest: Nest, loops: Sequence[Operation] = ()) -> bool:
        loops = loops or _roots(nest)
        fuse = Fuse(shift=True, inner=False, noalias=self.noalias)
        return nest.apply(fuse, *loops) and not any(x.parent for x in loops)

    def _fuse_strips(self, axis: int, rank: int, nest: Nest) -> bool:
        """Cut the nests into strips along `axis` that run in parallel, and fuse within a strip."""
        tile = Tile(sizes=[*[1] * axis, STRIP_OF_COLUMNS if axis == rank - 1 else STRIP_OF_ROWS])
        for position in reversed(list(map(nest.loops().index, _roots(nest)))):
            for step in (tile, Interchange(order=(axis, *range(axis)))):
                if not nest.apply(step, nest.loops()[position]):
                    return False
        if not self._fuse(nest) or len(roots := _roots(nest)) != 1:
            return False
        return self._fuse(nest, list(filter(is_loop, as_loop(roots[0]).body.ops)))

    def _contract(self, nest: Nest) -> None:
        for transform in (ReplaceScalars(noalias=self.noalias), Hoist(noalias=self.noalias)):
            for root in _roots(nest):
                nest.apply(transform, root)
        if any(nest.apply(Contract(), root) for root in _roots(nest)):
            return
        for root in filter(_uses_a_temporary, _roots(nest)):
            # Contraction changes ops outside the nest, so the trial needs a copy of the function.
            if as_loop(root).is_parallel and (copy := copy_in_place(root)):
                trial = Nest([copy], PatternRewriter(copy))
                if self._contract_privately(trial):
                    nest.replay(trial.steps, nest.loops().index(root))

    def _contract_privately(self, nest: Nest) -> bool:
        """Iterations of a parallel loop cannot share a row, so give each a temporary of its own."""
        make_sequential(nest, parallel_loops(nest))
        steps = (Contract(), Privatize(noalias=self.noalias), Parallelize(noalias=self.noalias))
        return all(nest.apply(step, nest.loops()[0]) for step in steps)


def _uses_a_temporary(op: Operation) -> bool:
    return any(x.memref and Buffer.of(x.memref).kind == "allocation" for x in effects_of(op))


def _roots(nest: Nest) -> list[Operation]:
    return [x for x in nest.outermost_loops() if not is_in_fallback(x)]
