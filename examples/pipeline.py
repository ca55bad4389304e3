"""Lowers an affine kernel to branches, with a pipeline of loopxform's passes and xDSL's own.

Run it as `python examples/pipeline.py examples/transpose.mlir`.
"""

# pyright: strict

import sys
from pathlib import Path

from loopxform.passes.affine_to_scf import AffineToScfPass
from loopxform.passes.coalesce import CoalescePass
from loopxform.passes.for_to_while import ForToWhilePass
from loopxform.passes.scf_to_cf import ScfToCfPass
from xdsl.context import Context
from xdsl.dialects import affine, arith, builtin, func, memref
from xdsl.parser import Parser
from xdsl.passes import PassPipeline
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionElimination

PIPELINE = PassPipeline(
    (
        CoalescePass(),
        AffineToScfPass(),
        CommonSubexpressionElimination(),
        ForToWhilePass(),
        ScfToCfPass(),  # xDSL's convert-scf-to-cf would leave the scf.while.
        CanonicalizePass(),
    )
)

ctx = Context()
for dialect in (affine.Affine, arith.Arith, builtin.Builtin, func.Func, memref.MemRef):
    ctx.load_dialect(dialect)
module = Parser(ctx, Path(sys.argv[1]).read_text(encoding="utf-8")).parse_module()
PIPELINE.apply(ctx, module)
print(module)
