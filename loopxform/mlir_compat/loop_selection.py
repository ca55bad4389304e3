"""Decides which loops MLIR's passes transform, and translates their options for each loop.

Each function gets the values of MLIR's options and a loop of the kind that the pass is for. It
returns the options of our pass, or None to leave the loop alone.
"""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from xdsl.ir import Operation

from ..ir.mlir_traits import is_isolated
from ..ir.traversal import body_ops
from ..models import loop_of
from ..rewriting.tracking import LoopSet

Values: TypeAlias = Mapping[str, Any]

FULLY = -1
"""The unroll factor that asks for full unrolling."""
DEFAULT_TILE_SIZE = 4
_ANY_TRIPS = 1 << 63


def _around(op: Operation) -> Iterator[Operation]:
    while parent := op.parent_op():
        yield (op := parent)


def _depth(op: Operation) -> int:
    return sum(outer.name == op.name for outer in _around(op))


def _is_innermost(op: Operation) -> bool:
    return not any(inner is not op and inner.name == op.name for inner in op.walk())


def _band_length(op: Operation) -> int:
    """Count the loops from `op` inwards that are perfectly nested, with no other op between."""
    body = body_ops(op.regions[0].block)
    return 1 + _band_length(body[0]) if [x.name for x in body] == [op.name] else 1


def _is_directly_in_function(op: Operation) -> bool:
    return (parent := op.parent_op()) is not None and is_isolated(parent)


def _trips(op: Operation) -> int | None:
    return loop.ranges[0].count_if_run if (loop := loop_of(op)) else None


def fuse(given: Values, op: Operation) -> Values | None:
    return {"shift": given["mode"] != "sibling"}


def contract_after_fusion(given: Values, op: Operation) -> Values | None:
    """Take the functions with affine loops. MLIR shrinks no buffer when it fuses siblings."""
    has_loops = op.name == "func.func" and any(x.name == "affine.for" for x in op.walk())
    return {} if has_loops and given["mode"] != "sibling" else None


def generate_copies(given: Values, op: Operation) -> Values | None:
    """Copies go below the tile loops anyway, so `skip-non-unit-stride-loops` has no effect."""
    kibibytes = given["fast-mem-capacity"]
    return {"memory_space": given["fast-mem-space"], "max_bytes": kibibytes and kibibytes * 1024}


def tile_band(given: Values, op: Operation) -> Values | None:
    if not _is_directly_in_function(op):
        return None
    length = _band_length(op)
    if given["tile-size"]:
        return {"sizes": [given["tile-size"]] * length}
    return {"sizes": [*given["tile-sizes"], *[DEFAULT_TILE_SIZE] * length][:length]}


def tile_parallel(given: Values, op: Operation) -> Values | None:
    if op.results or not _is_innermost(op) or not (loop := loop_of(op)):
        return None
    return {"sizes": given["parallel-loop-tile-sizes"][: len(loop.ranges)] or 1}


def permute(given: Values, op: Operation) -> Values | None:
    """Invert the permutation: MLIR says where each loop goes, and `order` where it comes from."""
    places = given["permutation-map"]
    if len(places) < 2 or _band_length(op) != len(places):
        return None
    return {"order": [places.index(place) for place in range(len(places))]}


def _unroll_by(given: Values, op: Operation) -> Values | None:
    factor, trips = given["unroll-factor"], _trips(op)
    if factor == FULLY:
        return {"max_trips": _ANY_TRIPS}
    if trips is not None and trips < factor and not given["unroll-up-to-factor"]:
        return None
    return {"factor": factor}


def has_threshold(given: Values) -> bool:
    """Return whether one run fully unrolls all short loops, whatever `unroll-num-reps` says."""
    return given.get("unroll-full-threshold") is not None and given["unroll-factor"] == FULLY


def unroll_affine(given: Values, op: Operation) -> Values | None:
    threshold = given["unroll-full-threshold"]
    if has_threshold(given):
        return {"max_trips": threshold} if threshold else None
    return _unroll_by(given, op) if _is_innermost(op) else None


def unroll_at_depth(given: Values, op: Operation) -> Values | None:
    # MLIR's pass accepts this option, but never reads it.
    given = {**given, "unroll-up-to-factor": False}
    return _unroll_by(given, op) if _depth(op) == given["loop-depth"] else None


def jam(given: Values, op: Operation) -> Values | None:
    return None if _depth(op) else {"factor": given["unroll-jam-factor"]}


def note_scf_parallel(root: Operation) -> Values:
    return {"original scf.parallel": LoopSet(x for x in root.walk() if x.name == "scf.parallel")}


def parallelize(given: Values, op: Operation) -> Values | None:
    if op.results and not given["parallel-reductions"]:
        return None
    # Count the scf.parallel loops that we made from reductions, as MLIR would have made them
    # affine.parallel loops and counted them.
    nested = sum(
        outer.name == "affine.parallel"
        or (outer.name == "scf.parallel" and outer not in given["original scf.parallel"])
        for outer in _around(op)
    )
    return {} if given["max-nested"] is None or nested < given["max-nested"] else None


def peel(given: Values, op: Operation) -> Values | None:
    return {"at": "front" if given["peel-front"] else "back"}
