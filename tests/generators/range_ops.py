"""Nests whose ops access ranges, call functions, or use subscripts and buffers that need care."""

from generators.writer import GRID, Writer

ROW = "memref<2xi64, strided<[1], offset: ?>>"
BUMP = f"""func.func private @bump(%row: {ROW}, %x: i64) {{
  affine.for %k = 0 to 2 {{
    %old = affine.load %row[%k] : {ROW}
    %three = arith.constant 3 : i64
    %scaled = arith.muli %old, %three : i64
    %new = arith.addi %scaled, %x : i64
    affine.store %new, %row[%k] : {ROW} }}
  func.return }}"""


class Statements:
    def __init__(self, w, grids, indices):
        self.w, self.grids, self.indices = w, grids, indices

    def op(self, name, *operands):
        values = (x if isinstance(x, str) else self.w.constant(x, "index") for x in operands)
        return self.w.value(f"arith.{name} {', '.join(values)} : index")

    def subscript(self, axis):
        w = self.w
        index = self.indices[axis] if w.chance(0.85) else w.choose(self.indices)
        if w.chance(0.2):
            index = self.op(
                *w.choose([("shrui", index, 1), ("andi", index, 1), ("andi", index, -2)])
            )
        return self.op("addi", self.op("muli", index, w.choose([1, 1, 2])), w.choose([0, 0, 0, 1]))

    def place(self):
        return f"{self.w.choose(self.grids)}[{self.subscript(0)}, {self.subscript(1)}]"

    def row(self):
        return self.w.value(f"memref.subview {self.place()} [1, 2] [1, 1] : {GRID} to {ROW}")

    def term(self):
        return self.w.mix([self.w.as_i64(index, "index") for index in self.indices])

    def copy(self):
        spare = self.w.value("memref.alloca() : memref<2xi64>")
        self.w.emit(f"memref.copy {self.row()}, {spare} : {ROW} to memref<2xi64>")
        self.w.emit(f"memref.copy {spare}, {self.row()} : memref<2xi64> to {ROW}")

    def call(self):
        self.w.emit(f"func.call @bump({self.row()}, {self.term()}) : ({ROW}, i64) -> ()")

    def transfer(self):
        w, types = self.w, "{in_bounds = [true]} :"
        lanes = w.value(
            f"vector.transfer_read {self.place()}, {self.term()} {types} {GRID}, vector<2xi64>"
        )
        twice = w.value(f"arith.addi {lanes}, {lanes} : vector<2xi64>")
        w.emit(f"vector.transfer_write {twice}, {self.place()} {types} vector<2xi64>, {GRID}")

    def atomic(self):
        old = self.w.value(
            f"memref.atomic_rmw addi {self.term()}, {self.place()} : (i64, {GRID}) -> i64"
        )
        if self.w.chance(0.5):
            self.w.emit(f"memref.store {old}, {self.place()} : {GRID}")

    def update(self):
        w, place, kinds = self.w, self.place(), ["addi", "addi", "subi", "xori", "muli"]
        operands = [w.value(f"memref.load {place} : {GRID}"), self.term()]
        w.random.shuffle(operands)
        new = w.value(f"arith.{w.choose(kinds)} {', '.join(operands)} : i64")
        w.emit(f"memref.store {new}, {place} : {GRID}")


def write_range_ops(w: Writer) -> None:
    if BUMP not in w.kernels:
        w.kernels.append(BUMP)
    grids = [w.buffer(GRID) for _ in range(2)]
    if w.buffers[-1][1] == grids[1]:
        w.unaliased.update(grids)
    zero, one, size = w.constant(0, "index"), w.constant(1, "index"), w.argument(3, "index")
    rotates = w.chance(0.4)
    if rotates:
        olds, grids = grids, [w.name(), w.name()]
        carried = ", ".join(f"{new} = {old}" for new, old in zip(grids, olds, strict=True))
        w.open(
            f"scf.for {w.name()} = {zero} to {size} step {one} iter_args({carried}) -> ({GRID}, {GRID}) {{",
            2,
        )
    for nest in range(w.choose([1, 2, 2])):
        indices = [w.name(), w.name()]
        for index in indices:
            w.emit(f"scf.for {index} = {zero} to {size} step {one} {{")
        statements = Statements(w, grids if w.chance(0.6) else [grids[nest]], indices)
        for _ in range(w.choose([1, 1, 2])):
            getattr(
                statements, w.choose(["copy", "call", "transfer", "atomic", "update", "update"])
            )()
        w.emit("} }")
    if rotates:
        yielded = w.choose([grids[::-1], grids[::-1], grids, grids[:1] * 2])
        w.emit(f"scf.yield {', '.join(yielded)} : {GRID}, {GRID} }}")


def write_flat(w: Writer) -> None:
    """Write `A[i * m + j]` with small shifts, where `j` may or may not stay below `m`."""
    buffer, flags = w.buffer(), w.choose(["", "overflow<nsw>"])
    zero, one, rows, m = (
        w.constant(0, "index"),
        w.constant(1, "index"),
        w.argument(3, "index"),
        w.argument(3, "index"),
    )
    i, j = w.name(), w.name()
    lower, shift = w.choose([0, 1]), w.constant(w.choose([-1, 0, 0, 1]), "index")
    end = w.value(f"arith.addi {m}, {shift} {flags} : index")
    start = one if lower else zero
    w.emit(
        f"scf.for {i} = {zero} to {rows} step {one} {{ scf.for {j} = {start} to {end} step {one} {{"
    )

    def place():
        row = w.value(f"arith.addi {i}, {w.constant(w.choose([0, 0, 1]), 'index')} {flags} : index")
        column = w.value(
            f"arith.addi {j}, {w.constant(w.choose([-lower, 0, 0, 1]), 'index')} {flags} : index"
        )
        product = w.value(f"arith.muli {row}, {m} {flags} : index")
        return f"{buffer}[{w.value(f'arith.addi {product}, {column} {flags} : index')}] : memref<16xi64>"

    old = w.value(f"memref.load {place()}")
    w.emit(f"memref.store {w.mix([old, w.as_i64(i, 'index')])}, {place()} }} }}")


def write_conditional_sum(w: Writer) -> None:
    """Write a value that is carried through two loops, and that is a reduction only sometimes."""
    i, j, outer, value = (w.name() for _ in range(4))
    (total,) = w.open(
        f"affine.for {i} = 0 to 5 iter_args({outer} = {w.argument(7)}) -> (i64) {{", 1
    )
    (inner,) = w.open(f"affine.for {j} = 0 to 3 iter_args({value} = {outer}) -> (i64) {{", 1)

    def step(value):
        term = w.mix([w.as_i64(i, "index"), w.as_i64(j, "index")])
        forms = [f"addi {term}, {value}", f"subi {value}, {term}"] * 4
        return w.value(
            f"arith.{w.choose([*forms, f'subi {term}, {value}', f'xori {value}, {term}'])} : i64"
        )

    for _ in range(w.choose([1, 2])):
        tested = value if w.chance(0.1) else w.as_i64(j, "index")
        test = w.value(f"arith.cmpi slt, {tested}, {w.as_i64(i, 'index')} : i64")
        other = w.constant(1) if w.chance(0.1) else value
        if w.chance(0.5):
            value = w.value(f"arith.select {test}, {step(value)}, {other} : i64")
        else:
            (merged,) = w.open(f"scf.if {test} -> (i64) {{", 1)
            w.emit(f"scf.yield {step(value)} : i64 }} else {{ scf.yield {other} : i64 }}")
            value = merged
    w.emit(f"affine.yield {value} : i64 }} affine.yield {inner} : i64 }}")
    w.print(total)
