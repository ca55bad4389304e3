"""The passes of MLIR 22 and their counterparts. `docs/from-mlir.md` shows this table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from xdsl.ir import Operation

from . import loop_selection as select
from .loop_selection import FULLY, Values
from .pipeline_syntax import boolean, integer, integers, strings


@dataclass(frozen=True)
class Option:
    read: Callable[[str], Any]
    """Parses the value. It raises a `ValueError` whose message describes what it expects."""
    default: Any = None


@dataclass(frozen=True)
class Counterpart:
    name: str
    """The name of our pass, as `-p` takes it."""
    on: tuple[str, ...] = ()
    """The ops that our pass is limited to, if MLIR's pass handles fewer kinds than ours."""
    options: Mapping[str, Option] = field(default_factory=dict[str, Option])
    """MLIR's options that we support. Without `select`, our options have the same names."""
    lacks: Mapping[str, str] = field(default_factory=dict[str, str])
    """MLIR's other options, each with its default, which is the only value that we accept."""
    select: Callable[[Values, Operation], Values | None] | None = None
    chooses: bool = False
    """Whether `select` overrides our pass's own choice of loops."""
    survey: Callable[[Operation], Values] | None = None
    """Reads more values for `select` from the IR, before the pass runs."""
    then: tuple[str, Callable[[Values, Operation], Values | None]] | None = None
    """Another of our passes that runs afterwards, with a `select` of its own."""
    needs_function: bool = False
    """Whether MLIR's pass runs on each `func.func` of a module, and so skips nested modules."""
    is_shielded: bool = False
    """Whether this is a pass of xDSL that needs `guarding_cleanup` to handle loops correctly."""
    note: str = ""
    """How our pass differs from MLIR's."""


def _unroll_factor(text: str) -> int:
    try:
        return FULLY if text == str(FULLY) else integer(1)(text)
    except ValueError:
        raise ValueError(f"a positive integer, or {FULLY} to unroll fully") from None


def _fusion_mode(text: str) -> str:
    if text not in ("greedy", "producer", "sibling"):
        raise ValueError("greedy, producer or sibling")
    return text


def _permutation(text: str) -> tuple[int, ...]:
    places = integers(0)(text)
    if sorted(places) != list(range(len(places))):
        raise ValueError("a permutation of 0, 1, ...")
    return places


def _one_file(text: str) -> str | None:
    if len(paths := strings(text)) > 1 or "" in paths:
        raise ValueError("one file")
    return paths[0] if paths else None


_AFFINE_FOR, _SCF_FOR, _SCF_PARALLEL = ("affine.for",), ("scf.for",), ("scf.parallel",)
_OFF = Option(boolean, False)

PRELOAD, LIBRARY, INTERPRETER = (
    "transform-preload-library",
    "transform-library-paths",
    "transform-interpreter",
)
REPEATS = "unroll-num-reps"

COUNTERPARTS: Mapping[str, Counterpart] = {
    "affine-data-copy-generate": Counterpart(
        "generate-copies",
        _AFFINE_FOR,
        {
            "fast-mem-space": Option(integer(0), 1),
            "fast-mem-capacity": Option(integer(1, (1 << 64) - 1)),
            "skip-non-unit-stride-loops": _OFF,
        },
        lacks={
            "generate-dma": "false",
            "min-dma-transfer": "1024",
            "slow-mem-space": "0",
            "tag-mem-space": "0",
        },
        select=select.generate_copies,
        needs_function=True,
        note="Copies with `memref.copy`, out of any memory space, once per iteration of a loop. "
        "Keeps the elements that the loop does not write.",
    ),
    "affine-loop-coalescing": Counterpart(
        "coalesce", needs_function=True, note="Also merges parallel loops."
    ),
    "affine-loop-fusion": Counterpart(
        "fuse",
        _AFFINE_FOR,
        {"mode": Option(_fusion_mode, "greedy"), "maximal": _OFF},
        lacks={
            "compute-tolerance": "3.000000e-01",
            "fast-mem-space": "0",
            "local-buf-threshold": "0",
        },
        select=select.fuse,
        then=("contract-buffers", select.contract_after_fusion),
        note="Shifts loops instead of slicing them, and then runs `contract-buffers`. "
        "The mode `producer` is the same as the default, `greedy`, and "
        "`sibling` only fuses loops with equal ranges. No cost model, so `maximal` has no effect.",
    ),
    "affine-loop-invariant-code-motion": Counterpart(
        "hoist-invariants",
        _AFFINE_FOR,
        needs_function=True,
        note="If the loop may be empty, an op that may trap is hoisted under a guard.",
    ),
    "affine-loop-normalize": Counterpart(
        "normalize-loops",
        ("affine.for", "affine.parallel"),
        lacks={"promote-single-iter": "false"},
        needs_function=True,
        note="A loop whose trip count may overflow can become an scf loop.",
    ),
    "affine-loop-tile": Counterpart(
        "tile",
        _AFFINE_FOR,
        {"tile-size": Option(integer(0)), "tile-sizes": Option(integers(1), ())},
        lacks={"cache-size": "512", "separate": "false"},
        select=select.tile_band,
        needs_function=True,
        note=f"No cache model: a loop without a size gets {select.DEFAULT_TILE_SIZE}. "
        "A size of 1 makes no tile loop.",
    ),
    "affine-loop-unroll": Counterpart(
        "unroll",
        _AFFINE_FOR,
        {
            "unroll-factor": Option(_unroll_factor, 4),
            "unroll-full-threshold": Option(integer(0)),
            REPEATS: Option(integer(0, 100), 1),
            "unroll-up-to-factor": _OFF,
        },
        lacks={"cleanup-unroll": "false"},
        select=select.unroll_affine,
        chooses=True,
        note="Also loops with `min` or `max` bounds.",
    ),
    "affine-loop-unroll-jam": Counterpart(
        "unroll-and-jam",
        _AFFINE_FOR,
        {"unroll-jam-factor": Option(integer(1), 4)},
        select=select.jam,
        note="Takes every nest, not just the first. Tests dependences. Skips innermost loops.",
    ),
    "affine-parallelize": Counterpart(
        "parallelize",
        _AFFINE_FOR,
        {"max-nested": Option(integer(0)), "parallel-reductions": _OFF},
        select=select.parallelize,
        survey=select.note_scf_parallel,
        needs_function=True,
        note="A reduction gives `scf.parallel`. A float reduction needs `fastmath`.",
    ),
    "affine-scalrep": Counterpart(
        "scalar-replace",
        ("affine.for", "func.func"),
        needs_function=True,
        note="Also forwards `memref` accesses, and keeps elements in iter_args.",
    ),
    "canonicalize": Counterpart(
        "canonicalize",
        lacks={
            "disable-patterns": "",
            "enable-patterns": "",
            "max-iterations": "10",
            "max-num-rewrites": "-1",
            "region-simplify": "normal",
            "test-convergence": "false",
            "top-down": "true",
        },
        is_shielded=True,
        note="Has fewer patterns. Keeps dead iter_args, every `scf.while`, "
        "and every unsigned loop that is not dead.",
    ),
    "convert-scf-to-cf": Counterpart(
        "scf-to-cf",
        lacks={"allow-pattern-rollback": "true"},
        note="Correct even if the last increment wraps. Leaves an `scf.forall` with outputs.",
    ),
    "cse": Counterpart("cse", is_shielded=True, note="Keeps every `scf.while`."),
    "loop-invariant-code-motion": Counterpart(
        "hoist-invariants", note="Also moves loads, stores and divisions, under a guard if need be."
    ),
    "lower-affine": Counterpart("affine-to-scf", note="Declines a nest with DMA or prefetch."),
    "reconcile-unrealized-casts": Counterpart("reconcile-unrealized-casts"),
    "remove-dead-values": Counterpart(
        "remove-dead-successor-inputs",
        lacks={"canonicalize": "true"},
        note="Changes only loops and branches. Also inlines those that have only one path.",
    ),
    "scf-for-loop-peeling": Counterpart(
        "peel",
        _SCF_FOR,
        {"peel-front": _OFF},
        lacks={"skip-partial": "true"},
        select=select.peel,
        note="A single iteration gets no loop, and the loops copied into it are not peeled.",
    ),
    "scf-for-to-while": Counterpart(
        "for-to-while", note="Correct even if the last increment wraps."
    ),
    "scf-forall-to-for": Counterpart(
        "parallel-to-for", ("scf.forall",), note="Declines a loop with shared outputs."
    ),
    "scf-forall-to-parallel": Counterpart(
        "forall-to-parallel", note="Declines a loop with shared outputs."
    ),
    "scf-parallel-for-to-nested-fors": Counterpart(
        "parallel-to-for", _SCF_PARALLEL, note="Also loops with reductions."
    ),
    "scf-parallel-loop-fusion": Counterpart(
        "fuse", _SCF_PARALLEL, note="Also loops with other ops between them."
    ),
    "scf-parallel-loop-tiling": Counterpart(
        "tile",
        _SCF_PARALLEL,
        {"parallel-loop-tile-sizes": Option(integers(1), ())},
        lacks={"no-min-max-bounds": "false"},
        select=select.tile_parallel,
        chooses=True,
        note="A size of 1 makes no tile loop.",
    ),
    "test-affine-loop-unswitch": Counterpart(
        "unswitch", ("affine.for", "affine.parallel"), note="Also moves `scf.if`."
    ),
    "test-loop-permutation": Counterpart(
        "interchange",
        _AFFINE_FOR,
        {"permutation-map": Option(_permutation, ()), "check-validity": _OFF},
        select=select.permute,
        chooses=True,
        note="Always tests dependences.",
    ),
    "test-loop-unrolling": Counterpart(
        "unroll",
        _SCF_FOR,
        {
            "unroll-factor": Option(_unroll_factor, 1),
            "loop-depth": Option(integer(0), 0),
            "unroll-up-to-factor": _OFF,
        },
        lacks={"annotate": "false"},
        select=select.unroll_at_depth,
        chooses=True,
    ),
    "test-scf-uplift-while-to-for": Counterpart(
        "while-to-for", note="Only where the step is positive and the counter cannot wrap."
    ),
    "test-transform-dialect-erase-schedule": Counterpart("test-transform-dialect-erase-schedule"),
    INTERPRETER: Counterpart(
        "loop-transform-interpreter",
        options={"entry-point": Option(str)},
        lacks={
            "debug-bind-trailing-args": "",
            "debug-payload-root-tag": "",
            "disable-expensive-checks": "false",
        },
        note="Runs only the ops that docs/transform-scripts.md lists.",
    ),
    PRELOAD: Counterpart(
        "loop-transform-interpreter",
        options={LIBRARY: Option(_one_file)},
        note=f"Takes one file, as the script of each `--{INTERPRETER}` after it.",
    ),
}

WITHOUT_COUNTERPART: Mapping[str, str] = {
    "affine-expand-index-ops": "--lower-affine expands them, with all other affine ops",
    "affine-expand-index-ops-as-affine": "--lower-affine expands them to arith ops",
    "scf-for-loop-canonicalization": "--scf-for-loop-peeling folds min and max where it peels",
    "scf-for-loop-range-folding": "xDSL's pass of that name is wrong where a new bound wraps",
    "scf-for-loop-specialization": "--scf-for-loop-peeling gives full tiles a constant extent too",
    "test-scf-parallel-loop-collapsing": "-p coalesce merges the dimensions of a parallel loop",
    **dict.fromkeys(
        (
            "affine-fold-memref-alias-ops",
            "affine-pipeline-data-transfer",
            "affine-raise-from-memref",
            "affine-simplify-min-max",
            "affine-simplify-structures",
            "affine-super-vectorize",
            "affine-super-vectorizer-test",
            "buffer-loop-hoisting",
            "control-flow-sink",
            "convert-affine-for-to-gpu",
            "convert-parallel-loops-to-gpu",
            "convert-scf-to-emitc",
            "convert-scf-to-openmp",
            "convert-scf-to-spirv",
            "fold-memref-alias-ops",
            "inline",
            "lift-cf-to-scf",
            "loop-invariant-subset-hoisting",
            "mem2reg",
            "one-shot-bufferize",
            "optimize-allocation-liveness",
            "outline-shape-computation",
            "ownership-based-buffer-deallocation",
            "sccp",
            "scf-parallel-loop-specialization",
            "symbol-dce",
            "test-scf-pipelining",
        ),
        "",
    ),
}
"""MLIR's passes that we lack, each with advice or an empty string.

Those that start with `o` must be listed, or with a single dash they would be read as `-o` and a
file name.
"""
