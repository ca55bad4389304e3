"""`multi-buffer`: see `docs/passes/multi-buffer.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import multi_buffer
from loopxform.transforms.multi_buffer import MultiBuffer

__all__ = ["MultiBufferLoop", "MultiBufferPass"]


@documented_by(multi_buffer)
@dataclass(frozen=True, kw_only=True)
class MultiBufferLoop(MultiBuffer, TransformPattern):
    """Gives the scratch buffers of the matched loop several copies."""


@documented_by(multi_buffer)
@dataclass(frozen=True, kw_only=True)
class MultiBufferPass(MultiBuffer, TransformPass):
    """Gives a scratch buffer several copies, which the iterations use in turn."""

    name = "multi-buffer"
