"""Generates fused stencils whose temporary is live in a sliding window, and often beyond it."""

from generators.writer import GRID, Writer

ROW = "memref<6xi64, strided<[1], offset: ?>>"


class Stencil:
    """It never reads an element that it has not written, as that value would be undefined."""

    def __init__(self, w: Writer):
        self.w, self.is_affine, self.is_transposed = w, w.chance(0.5), w.chance(0.15)
        self.grid, self.lag = w.buffer(GRID), w.choose([0, 0, 1, 2, 2, 3, 4])
        self.is_filled, self.is_dynamic = w.chance(0.25), w.chance(0.4)
        self.type = "memref<?x24xi64>" if self.is_dynamic else GRID
        size = w.argument(24, "index") * self.is_dynamic
        self.whole = w.value(f"memref.alloc({size}) : {self.type}")
        self.view, self.view_type, self.start = self.whole, self.type, w.choose([0, 0, 1, 3])
        if self.start:
            self.view_type = f"memref<20x20xi64, strided<[24, 1], offset: {25 * self.start}>>"
            box = f"[{self.start}, {self.start}] [20, 20] [1, 1]"
            self.view = w.value(
                f"memref.subview {self.whole}{box} : {self.type} to {self.view_type}"
            )
        self.zero, self.columns = w.constant(0, "index"), self.bound(6)
        self.rows = self.bound(w.choose([0, 1, 7, 9, 9, 9]))

    def bound(self, number):
        return self.w.choose([self.w.argument, self.w.constant])(number, "index")

    def loop(self, upper, body):
        w, index = self.w, self.w.name()
        if self.is_affine:
            w.emit(f"affine.for {index} = 0 to affine_map<(d0) -> (d0)>({upper}) {{")
        else:
            w.emit(f"scf.for {index} = {self.zero} to {upper} step {w.constant(1, 'index')} {{")
        body(index)
        w.emit("}")

    def plus(self, index, offset):
        if self.is_affine:
            return self.w.value(f"affine.apply affine_map<(d0) -> (d0 + {offset})>({index})")
        return self.w.value(f"arith.addi {index}, {self.w.constant(offset, 'index')} : index")

    def place(self, row, column):
        subscripts = f"{column}, {row}" if self.is_transposed else f"{row}, {column}"
        return f"{self.view}[{subscripts}] : {self.view_type}"

    @property
    def dialect(self):
        return "affine" if self.is_affine else "memref"

    def write(self, row, column, may_skip=False):
        w = self.w
        old = w.value(f"memref.load {self.grid}[{row}, {column}] : {GRID}")
        value = w.mix([old, w.as_i64(row, "index"), w.as_i64(column, "index")])
        if may_skip:
            w.emit(f"scf.if {w.value(f'arith.trunci {old} : i64 to i1')} {{")
        w.emit(f"{self.dialect}.store {value}, {self.place(row, column)}")
        w.emit("}" * may_skip)

    def read(self, rows, column, target):
        w, cell = self.w, f"{self.grid}[{target}, {column}] : {GRID}"
        values = [w.value(f"{self.dialect}.load {self.place(row, column)}") for row in rows]
        w.emit(f"memref.store {w.mix([*values, w.value(f'memref.load {cell}')])}, {cell}")

    def write_row(self, row):
        w, kind = self.w, self.w.choose(["scalars"] * 4 + ["vector", "copy"])
        if kind == "scalars" or self.is_transposed:
            self.loop(self.columns, lambda j: self.write(row, j))
        elif kind == "vector":
            lanes = w.value(f"vector.load {self.grid}[{row}, {self.zero}] : {GRID}, vector<6xi64>")
            w.emit(f"vector.store {lanes}, {self.place(row, self.zero)}, vector<6xi64>")
        else:
            box, type = f"[{self.plus(row, self.start)}, {self.start}] [1, 6] [1, 1]", ROW
            source = w.value(f"memref.subview {self.grid}{box} : {GRID} to {type}")
            target = w.value(f"memref.subview {self.whole}{box} : {self.type} to {type}")
            w.emit(f"memref.copy {source}, {target} : {type} to {type}")

    def prologue(self):
        self.loop(self.w.constant(self.lag, "index"), self.write_row)

    def steady_state(self, i):
        w, newest = self.w, self.plus(i, self.lag)
        offsets = range(self.lag + 1 + 2 * (self.is_filled and w.chance(0.3)))
        rows = [self.plus(i, w.choose(offsets)) for _ in range(w.choose([1, 2, 3]))]
        rows += [self.zero] * w.chance(0.1)
        may_skip, stray = self.is_filled and w.chance(0.4), w.chance(0.25)

        def rest(j):
            if stray:
                self.write(self.plus(i, w.choose(range(8))), j, w.chance(0.5))
            self.read(rows, j, i)
            if w.chance(0.15):
                self.read(rows, self.zero, i)

        if w.chance(0.5):
            self.loop(self.columns, lambda j: (self.write(newest, j, may_skip), rest(j)))
        else:
            self.write_row(newest)
            self.loop(self.columns, rest)

    def epilogue(self):
        row = self.plus(
            self.w.choose([self.rows] * 4 + [self.zero]), self.w.choose(range(self.lag))
        )
        self.loop(self.columns, lambda j: self.read([row], j, self.zero))


def write_windows(w: Writer):
    x = Stencil(w)
    if x.is_filled:
        x.loop(w.constant(18, "index"), x.write_row)
    # Without a prologue of its own, a time step reads rows that the one before it has left.
    is_carried = w.chance(0.2)
    if is_carried:
        x.prologue()

    def time_step(_=None):
        if not is_carried:
            x.prologue()
        x.loop(x.rows, x.steady_state)
        if x.lag and w.chance(0.4):
            x.epilogue()

    x.loop(x.bound(2), time_step) if w.chance(0.4) else time_step()
    w.print(w.as_i64(w.value(f"memref.dim {x.whole}, {x.zero} : {x.type}"), "index"))
    w.emit(f"memref.dealloc {x.whole} : {x.type}")
