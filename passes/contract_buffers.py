"""`contract-buffers`: see `docs/passes/contract-buffers.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import contract_buffers
from loopxform.transforms.contract import Contract

__all__ = ["ContractBuffers", "ContractBuffersPass"]


@documented_by(contract_buffers)
@dataclass(frozen=True, kw_only=True)
class ContractBuffers(Contract, TransformPattern):
    """Shrinks the temporaries of the matched function, or of a selected loop."""


@documented_by(contract_buffers)
@dataclass(frozen=True, kw_only=True)
class ContractBuffersPass(Contract, TransformPass):
    """Shrinks a temporary buffer to the part that is live at one time."""

    name = "contract-buffers"
