"""`generate-copies`: see `docs/passes/generate-copies.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import generate_copies
from loopxform.transforms.copies import GenerateCopies, GenerateCustomCopies

__all__ = ["GenerateCopiesPass", "GenerateLoopCopies"]


@documented_by(generate_copies)
@dataclass(frozen=True, kw_only=True)
class GenerateLoopCopies(GenerateCustomCopies, TransformPattern):
    """Copies what an iteration of the matched loop uses to local buffers."""


@documented_by(generate_copies)
@dataclass(frozen=True, kw_only=True)
class GenerateCopiesPass(GenerateCopies, TransformPass):
    """Copies the part of each buffer that an iteration uses to local memory, and back."""

    name = "generate-copies"
