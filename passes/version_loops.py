"""`version-loops`: see `docs/passes/version-loops.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import version_loops
from loopxform.transforms.version import Version

__all__ = ["VersionLoops", "VersionLoopsPass"]


@documented_by(version_loops)
@dataclass(frozen=True, kw_only=True)
class VersionLoops(Version, TransformPattern):
    """Puts the matched nest under a run-time test that its buffers do not overlap."""


@documented_by(version_loops)
@dataclass(frozen=True, kw_only=True)
class VersionLoopsPass(Version, TransformPass):
    """Puts each nest under a run-time test that its buffers do not overlap."""

    name = "version-loops"
