"""Generates nests with run-time sizes and float sums, for `optimize-loops` to change."""

from generators.writer import Writer

SIDE = 23
MATRIX = f"memref<{SIDE}x{SIDE}xf64>"
HELPERS = f"""
func.func private @printI64(i64)
func.func private @printNewline()
func.func private @fill(%m: {MATRIX}, %seed: f64) {{
  affine.for %i = 0 to {SIDE * SIDE} {{
    %n = arith.index_cast %i : index to i64
    %x = arith.sitofp %n : i64 to f64
    %y = arith.addf %x, %seed : f64
    %z = arith.divf %seed, %y : f64
    affine.store %z, %m[%i floordiv {SIDE}, %i mod {SIDE}] : {MATRIX}
  }}
  func.return
}}
func.func private @show(%m: {MATRIX}) {{
  %factor = arith.constant 1000003 : i64
  %digest = affine.for %i = 0 to {SIDE * SIDE} iter_args(%old = %factor) -> (i64) {{
    %x = affine.load %m[%i floordiv {SIDE}, %i mod {SIDE}] : {MATRIX}
    %bits = arith.bitcast %x : f64 to i64
    %scaled = arith.muli %old, %factor : i64
    %new = arith.addi %scaled, %bits : i64
    affine.yield %new : i64
  }}
  func.call @printI64(%digest) : (i64) -> ()
  func.call @printNewline() : () -> ()
  func.return
}}
"""


def _cell(w, indices):
    row, column = w.random.sample([*indices, "0"], 2)
    return f"[{row}{' + 1' * w.chance(0.1)}, {column}{' + 1' * w.chance(0.1)}]"


def _statement(w, indices):
    """Write `target += a * b`, which rounds differently if the iterations are reordered."""
    target = f"{w.choose(['%c', '%c', '%c', '%b'])}{_cell(w, indices)} : {MATRIX}"
    target = "%variable[] : memref<f64>" if w.chance(0.12) else target
    a, b = (w.value(f"affine.load {x}{_cell(w, indices)} : {MATRIX}") for x in ("%a", "%b"))
    product = w.value(f"arith.mulf {w.value(f'arith.mulf {a}, %small : f64')}, {b} : f64")
    total = w.value(f"arith.addf {w.value(f'affine.load {target}')}, {product} : f64")
    w.emit(f"affine.store {total}, {target}")


def _nest(w, indices, depth):
    index, lower, upper = w.name(), "0", w.choose(["%n", "%n", "%m"])
    if indices and w.chance(0.2):
        outer = f"affine_map<(d0) -> (d0)>({indices[-1]})"
        lower, upper = w.choose([(outer, upper), (lower, outer)])
    w.emit(f"affine.for {index} = {lower} to {upper} {{")
    indices = [*indices, index]
    if depth > 1 and w.chance(0.3):
        _statement(w, indices)
        w.emit("affine.store %small, %variable[] : memref<f64>")
    for _ in range(w.choose([1, 1, 1, 2])):
        _nest(w, indices, depth - 1) if depth > 1 else _statement(w, indices)
    if depth > 1 and w.chance(0.3):
        held = w.value("affine.load %variable[] : memref<f64>")
        w.emit(f"affine.store {held}, %c{_cell(w, indices)} : {MATRIX}")
    w.emit("}")


def kernel_program(random):
    w = Writer(random)
    for _ in range(w.choose([1, 2])):
        _nest(w, [], w.choose([2, 2, 3, 3]))
    body, matrices = "\n".join(w.lines), ("%a", "%b", "%c")
    signature = f"({MATRIX}, {MATRIX}, {MATRIX}, index, index) -> ()"
    fills = "".join(
        f"""{name} = memref.alloca() : {MATRIX}
        {name}_seed = arith.constant {random.randint(2, 99)}.0 : f64
        func.call @fill({name}, {name}_seed) : ({MATRIX}, f64) -> ()\n"""
        for name in matrices
    )
    return f"""{HELPERS}
    func.func @kernel({", ".join(f"{x}: {MATRIX}" for x in matrices)}, %n: index, %m: index) {{
      %small = arith.constant 0.01 : f64
      %variable = memref.alloca() : memref<f64>
      affine.store %small, %variable[] : memref<f64>
      {body}
      func.return
    }}
    func.func @main() {{
      {fills}
      %n = arith.constant {random.randint(9, SIDE - 1)} : index
      %m = arith.constant {random.choice([0, 1, 5, 13])} : index
      func.call @kernel(%a, %b, %c, %n, %m) : {signature}
      func.call @show(%b) : ({MATRIX}) -> ()
      func.call @show(%c) : ({MATRIX}) -> ()
      func.return
    }}"""
