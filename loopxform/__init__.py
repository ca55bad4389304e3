"""MLIR's loop transformations for xDSL. `docs/api.md` lists the public modules.

Every `xdsl-opt` start imports this package, so it imports nothing of xDSL's.
"""

from pkgutil import extend_path

# In a checkout's root this folder shadows the installed package, which also holds `passes`.
__path__ = extend_path(__path__, __name__)

__all__: list[str] = []
