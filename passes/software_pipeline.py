"""`software-pipeline`: see `docs/passes/software-pipeline.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import software_pipeline
from loopxform.transforms.pipeline import SoftwarePipeline

__all__ = ["SoftwarePipelineLoop", "SoftwarePipelinePass"]


@documented_by(software_pipeline)
@dataclass(frozen=True, kw_only=True)
class SoftwarePipelineLoop(SoftwarePipeline, TransformPattern):
    """Overlaps the stages of successive iterations of the matched loop."""


@documented_by(software_pipeline)
@dataclass(frozen=True, kw_only=True)
class SoftwarePipelinePass(SoftwarePipeline, TransformPass):
    """Pipelines innermost loops, and loops that copy their data in."""

    name = "software-pipeline"
