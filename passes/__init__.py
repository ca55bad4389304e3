"""Registers the passes, reader and printer with `xdsl-opt`. Each is imported only when named."""

from collections.abc import Callable
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from xdsl.universe import Universe

__all__: list[str] = []


def _lazy(module: str, name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module(module, __name__), name)


class _YieldingPasses(dict[str, Callable[[], Any]]):
    """Leaves a name to another installed package that has a pass of that name.

    xDSL refuses to start if two packages have one, so a new pass of ours would break that user.
    """

    def items(self) -> Any:
        universes = (plugin.load() for plugin in entry_points(group="xdsl.universe"))
        others = [x.all_passes for x in universes if isinstance(x, Universe) and x is not UNIVERSE]
        return [(x, self[x]) for x in self if not any(x in other for other in others)]


UNIVERSE = Universe(
    all_passes={
        "affine-to-scf": _lazy(".affine_to_scf", "AffineToScfPass"),
        "normalize-loops": _lazy(".normalize_loops", "NormalizeLoopsPass"),
        "scf-to-cf": _lazy(".scf_to_cf", "ScfToCfPass"),
        "coalesce": _lazy(".coalesce", "CoalescePass"),
        "fold-subviews": _lazy(".fold_subviews", "FoldSubviewsPass"),
        "for-to-while": _lazy(".for_to_while", "ForToWhilePass"),
        "unroll": _lazy(".unroll", "UnrollPass"),
        "peel": _lazy(".peel", "PeelPass"),
        "software-pipeline": _lazy(".software_pipeline", "SoftwarePipelinePass"),
        "split": _lazy(".split", "SplitPass"),
        "hoist-invariants": _lazy(".hoist_invariants", "HoistInvariantsPass"),
        "scalar-replace": _lazy(".scalar_replace", "ScalarReplacePass"),
        "unswitch": _lazy(".unswitch", "UnswitchPass"),
        "while-to-for": _lazy(".while_to_for", "WhileToForPass"),
        "tile": _lazy(".tile", "TilePass"),
        "interchange": _lazy(".interchange", "InterchangePass"),
        "skew": _lazy(".skew", "SkewPass"),
        "unroll-and-jam": _lazy(".unroll_and_jam", "UnrollAndJamPass"),
        "fuse": _lazy(".fuse", "FusePass"),
        "demote-iter-args": _lazy(".demote_iter_args", "DemoteIterArgsPass"),
        "distribute": _lazy(".distribute", "DistributePass"),
        "privatize": _lazy(".privatize", "PrivatizePass"),
        "generate-copies": _lazy(".generate_copies", "GenerateCopiesPass"),
        "multi-buffer": _lazy(".multi_buffer", "MultiBufferPass"),
        "contract-buffers": _lazy(".contract_buffers", "ContractBuffersPass"),
        "parallelize": _lazy(".parallelize", "ParallelizePass"),
        "parallel-to-for": _lazy(".parallel_to_for", "ParallelToForPass"),
        "version-loops": _lazy(".version_loops", "VersionLoopsPass"),
        "optimize-loops": _lazy(".optimize_loops", "OptimizeLoopsPass"),
        "forall-to-parallel": _lazy(".forall_to_parallel", "ForallToParallelPass"),
        "loop-transform-interpreter": _lazy(
            ".loop_transform_interpreter", "LoopTransformInterpreterPass"
        ),
        "legalize-for-riscv": _lazy(".legalize_for_riscv", "LegalizeForRiscvPass"),
        "remove-dead-successor-inputs": _lazy(
            ".remove_dead_successor_inputs", "RemoveDeadSuccessorInputsPass"
        ),
    },
    all_frontends={"loopxform": _lazy("loopxform.syntax", "LoopxformFrontend")},
    all_targets={"loopxform": _lazy("loopxform.syntax", "LoopxformTarget")},
)
UNIVERSE.all_passes = _YieldingPasses(UNIVERSE.all_passes)
