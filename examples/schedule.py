"""Transforms a matrix product step by step from Python, and checks that it computes the same.

Run it as `python examples/schedule.py examples/gemm.mlir`.
"""

import sys
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects import affine, arith, builtin, func

from loopxform.check import check
from loopxform.syntax import parse_module, print_module
from loopxform.transforms import (
    coalesce,
    distribute,
    find_loop,
    hoist_invariants,
    interchange,
    parallelize,
    peel,
    tile,
    unroll,
)

ctx = Context()
for dialect in (affine.Affine, arith.Arith, builtin.Builtin, func.Func):
    ctx.load_dialect(dialect)
text = Path(sys.argv[1]).read_text(encoding="utf-8")
module = parse_module(ctx, text)

# Separate the scaling of %c from the product, which makes the product a perfect nest to tile.
_scaling, product = distribute(find_loop(module, "i"))
(i_tile, _k_tile, _j_tile), _points = tile(product, sizes=(4, 8, 11))
# The tiles of %c are independent. Move their two loops outermost, and merge them into a
# single parallel loop.
i_tile, _j_tile, _k_tile = interchange(i_tile, order=(0, 2, 1))
tiles = parallelize(coalesce(i_tile, depth=2))
# 8 does not divide 30, so split off the last, partial tile of %k. Then unroll %j in the full tiles.
(full_tiles,) = peel(find_loop(tiles, "k_tile"))
unroll(find_loop(full_tiles, "j"))
hoist_invariants(tiles)

print(print_module(module))
print(check(text, module, runs=5).verdict, file=sys.stderr)
