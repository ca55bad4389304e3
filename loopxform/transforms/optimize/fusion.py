"""Fuses consecutive nests, and contracts the temporary buffers between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ...analysis.bands import loops_of_band
from ...analysis.memory.buffers import Buffer
from ...analysis.memory.effects import effects_of
from ...analysis.parallel_nesting import must_stay_parallel
from ...ir.refusal import Refusal
from ...models.branches import is_in_fallback
from ...models.registry import as_loop, is_loop
from ...transforms.reordering import copy_in_place
from ..contract import Contract
from ..fuse import Fuse
from ..interchange import Interchange
from ..parallelize import Parallelize
from ..privatize import Privatize
from ..tile import Tile
from ..version import Version
from .finishing import keep_in_registers
from .halos import fold_halos
from .innermost import innermost_loops
from .nest import Application, Nest
from .parallel_input import make_sequential
from .siblings import unroll_short_loops

STRIP_OF_COLUMNS, STRIP_OF_ROWS = 1024, 32
_NOT_FUSED = Refusal("they cannot be fused", is_obvious=True)
_WOULD_BE_SEQUENTIAL = Refusal(
    "not fused with the previous nest, as the fused outermost loop would be sequential; "
    "run parallel-to-for first to allow that"
)


@dataclass(frozen=True)
class Fusion:
    noalias: bool
    versioning: bool
    threads: bool

    def apply(self, nest: Nest) -> Refusal | None:
        """Fuse the outermost loops of `nest`, or leave it unchanged and return why."""
        if isinstance(steps := self.plan(nest), Refusal):
            return steps
        fold_halos(nest)
        nest.replay(steps, 0)
        self._contract(nest)
        return None

    def plan(self, nest: Nest) -> Sequence[Application] | Refusal:
        first = as_loop(nest.loops()[0])
        if any(map(must_stay_parallel, nest.loops())):
            return _NOT_FUSED
        # After sequential loops are fused, it may be too late to make them parallel. A loop with a
        # run-time bound is left to the later step for threads, which tests its trip count.
        wants_threads = self.threads and not first.is_parallel and first.ranges[0].count
        if wants_threads and not isinstance(steps := self._plan(nest, is_parallel=True), Refusal):
            return steps
        return self._plan(nest, first.is_parallel)

    def _plan(self, nest: Nest, is_parallel: bool) -> Sequence[Application] | Refusal:
        """If `is_parallel` is set, the fused nest must have a parallel outermost loop."""
        band = loops_of_band(as_loop(nest.loops()[0]))
        rank, refusal = sum(len(x.ranges) for x in band) if is_parallel else 0, _NOT_FUSED
        for move in (
            self._fuse,
            *(partial(self._fuse_strips, axis, rank) for axis in range(1, rank)),
        ):
            with nest.trial() as copy:
                self._prepare(copy, is_parallel)
                is_fused = move(copy) and not any(
                    x.carried for x in innermost_loops(copy.ops(), copy.block)
                )
                is_serial = is_parallel and not all(as_loop(x).is_parallel for x in _roots(copy))
            if is_fused and not is_serial:
                return copy.steps
            if is_fused:
                refusal = _WOULD_BE_SEQUENTIAL
        return refusal

    def _prepare(self, nest: Nest, is_parallel: bool) -> None:
        if self.versioning and not self.noalias:
            nest.apply(Version(all_pairs=True), *_roots(nest))
        unroll_short_loops(nest)
        if is_parallel and self.threads:
            for op in reversed([x for x in nest.loops() if not is_in_fallback(x)]):
                if not as_loop(op).slots:
                    nest.apply(Parallelize(noalias=self.noalias), op)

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
        if not self._fuse(nest):
            return False
        # With run-time bounds, further loops take the strips that only one of the nests has.
        shared = max((list(filter(is_loop, as_loop(x).body.ops)) for x in _roots(nest)), key=len)
        return self._fuse(nest, shared)

    def _contract(self, nest: Nest) -> None:
        keep_in_registers(nest, self.noalias)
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
        make_sequential(nest, nest.loops())
        steps = (Contract(), Privatize(noalias=self.noalias), Parallelize(noalias=self.noalias))
        return all(nest.apply(step, nest.loops()[0]) for step in steps)


def _uses_a_temporary(op: Operation) -> bool:
    return any(x.memref and Buffer.of(x.memref).kind == "allocation" for x in effects_of(op))


def _roots(nest: Nest) -> list[Operation]:
    return [x for x in nest.outermost_loops() if not is_in_fallback(x)]
