"""`scalar-replace`: see `docs/passes/scalar-replace.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import scalar_replace
from loopxform.transforms.scalar_replace import ReplaceScalars

__all__ = ["ScalarReplace", "ScalarReplacePass"]


@documented_by(scalar_replace)
@dataclass(frozen=True, kw_only=True)
class ScalarReplace(ReplaceScalars, TransformPattern):
    """Keeps memref elements in SSA values, in the matched loop or function."""


@documented_by(scalar_replace)
@dataclass(frozen=True, kw_only=True)
class ScalarReplacePass(ReplaceScalars, TransformPass):
    """Keeps memref elements in iter_args, and forwards stores to loads."""

    name = "scalar-replace"
