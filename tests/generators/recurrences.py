"""Generates kernels that update a square table in place, and a `@main` that prints its hash."""

SIZE, MARGIN = 40, 2
TABLE = f"memref<{SIZE}x{SIZE}x{{}}>"
SIZES = (0, 1, 2, 5, 13, 14, 27, SIZE - 2 * MARGIN)


def _load(name, row, column, type):
    return f"%{name} = affine.load %A[{row} + {MARGIN}, {column} + {MARGIN}] : {TABLE.format(type)}"


def _store(name, row, column, type):
    return f"affine.store %{name}, %A[{row} + {MARGIN}, {column} + {MARGIN}] : {TABLE.format(type)}"


def pivots(random):
    """Return an update of the table from one of its rows and columns, and the element type."""
    column, row = (f"%k + {random.choice([0, 0, 1, -1])}" for _ in range(2))
    j = random.choice(["%j", "%j", "%j + 1", f"{SIZE - 2 * MARGIN} - %j"])
    return (
        f"""affine.for %k = 0 to %n {{ affine.for %i = 0 to %n {{ affine.for %j = 0 to %n {{
      {_load("a", "%i", column, "i64")}
      {_load("b", row, j, "i64")}
      {_load("old", "%i", j, "i64")}
      %x = arith.xori %a, %b : i64
      %new = arith.addi %old, %x : i64
      {_store("new", "%i", j, "i64")}
    }} }} }}""",
        "i64",
    )


def sweep(random):
    """Return an in-place stencil that reads to its left, and above and to its right."""
    offsets = [(0, -random.randint(1, 2)), (-1, random.randint(1, 2))]
    offsets += [(random.randint(-2, 2), random.randint(-2, 2)) for _ in range(random.randint(0, 2))]
    lines = []
    for k, (row, column) in enumerate(offsets):
        lines.append(_load(f"v{k}" if k else "s0", f"%i + {row}", f"%j + {column}", "f64"))
        lines += [f"%s{k} = arith.addf %s{k - 1}, %v{k} : f64"] if k else []
    end = random.choice(["%n", "%n", "affine_map<(i) -> (i)>(%i)"])
    return (
        f"""%count = arith.constant {len(offsets)}.5 : f64
    affine.for %i = 0 to %n {{ affine.for %j = 0 to {end} {{
      {" ".join(lines)}
      %new = arith.divf %s{len(offsets) - 1}, %count : f64
      {_store("new", "%i", "%j", "f64")}
    }} }}""",
        "f64",
    )


def intervals(random):
    """Return a dynamic program that takes the best of all ways to divide each interval in two."""
    predicate, i = random.choice(["sge", "slt", "ugt", "ule"]), f"{SIZE - 2 * MARGIN} - 1 - %r"

    def best(other):
        return f"""{_load(f"old{other}", i, "%j", "i64")}
          %test{other} = arith.cmpi {predicate}, %old{other}, %{other} : i64
          %new{other} = arith.select %test{other}, %old{other}, %{other} : i64
          {_store(f"new{other}", i, "%j", "i64")}"""

    start = f"affine_map<(r) -> ({SIZE - 2 * MARGIN} - r)>(%r)"
    return (
        f"""affine.for %r = 0 to %n {{ affine.for %j = {start} to {SIZE - 2 * MARGIN} {{
      {_load("shorter", i, "%j - 1", "i64")}
      {best("shorter")}
      affine.for %k = {start} to affine_map<(j) -> (j)>(%j) {{
        {_load("a", i, "%k", "i64")}
        {_load("b", "%k + 1", "%j", "i64")}
        %joined = arith.xori %a, %b : i64
        {best("joined")}
      }}
    }} }}""",
        "i64",
    )


def table_program(nest, type):
    table, is_float = TABLE.format(type), type == "f64"
    calls = "".join(
        f"%n{n} = arith.constant {n} : index\n func.call @trial(%n{n}) : (index) -> ()\n"
        for n in SIZES
    )
    return f"""func.func private @printI64(i64)
    func.func private @printNewline()
    func.func @kernel(%A: {table}, %n: index) {{
      {nest}
      func.return
    }}
    func.func @trial(%n: index) {{
      %A = memref.alloca() : {table}
      %factor = arith.constant 1000003 : i64
      affine.for %i = 0 to {SIZE} {{ affine.for %j = 0 to {SIZE} {{
        %place = affine.apply affine_map<(i, j) -> ((i * 7919 + j * 611) mod 1009)>(%i, %j)
        %number = arith.index_cast %place : index to i64
        %x = arith.{"sitofp" if is_float else "bitcast"} %number : i64 to {type}
        affine.store %x, %A[%i, %j] : {table}
      }} }}
      func.call @kernel(%A, %n) : ({table}, index) -> ()
      %hash = affine.for %k = 0 to {SIZE * SIZE} iter_args(%old = %factor) -> (i64) {{
        %x = affine.load %A[%k floordiv {SIZE}, %k mod {SIZE}] : {table}
        %bits = arith.bitcast %x : {type} to i64
        %scaled = arith.muli %old, %factor : i64
        %new = arith.addi %scaled, %bits : i64
        affine.yield %new : i64
      }}
      func.call @printI64(%hash) : (i64) -> ()
      func.call @printNewline() : () -> ()
      func.return
    }}
    func.func @main() {{
      {calls}
      func.return
    }}"""
