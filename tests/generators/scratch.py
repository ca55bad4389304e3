"""Generates nests that use a scratch buffer, and often in a way that cannot be privatized."""

from generators.writer import BUFFER, GRID, Writer

VIEW = "memref<4xi64, strided<[{}], offset: {}>>"


class Kernel:
    def __init__(self, w: Writer):
        self.w, self.is_affine = w, w.chance(0.5)
        self.grid, self.row = w.buffer(GRID), w.name()
        # The buffer is an argument that overlaps nothing, or is local to the kernel.
        if w.chance(0.5):
            w.buffers.append((self.row, self.row, BUFFER))
            w.unaliased.add(self.row)
        else:
            w.emit(f"{self.row} = memref.alloca() : {BUFFER}")
            for position in range(16):
                w.emit(f"affine.store {w.constant(position)}, {self.row}[{position}] : {BUFFER}")
        self.size = self.bound(w.choose([0, 2, 4, 4]))

    def bound(self, number):
        return self.w.choose([self.w.argument, self.w.constant])(number, "index")

    def loop(self, lower, upper, step, body):
        w, index = self.w, self.w.name()
        if self.is_affine:
            lower, upper = (f"affine_map<(d0) -> (d0)>({x})" for x in (lower, upper))
            w.emit(f"affine.for {index} = {lower} to {upper} step {step} {{")
        else:
            w.emit(f"scf.for {index} = {lower} to {upper} step {self.bound(step)} {{")
        body(index)
        w.emit("}")

    def place(self, position):
        """Return an element of the buffer, which is sometimes reached through a view."""
        w = self.w
        if w.chance(0.8):
            return f"{self.row}[{position}] : {BUFFER}"
        stride, offset = w.choose([(1, 0), (1, 0), (2, 0), (1, 1)])
        type = VIEW.format(stride, offset)
        view = w.value(f"memref.subview {self.row}[{offset}] [4] [{stride}] : {BUFFER} to {type}")
        return f"{view}[{position}] : {type}"

    def over_elements(self, indices, is_row, body):
        w = self.w
        if not is_row:
            return body(w.constant(w.choose([0] * 7 + [1]), "index"))
        upper = w.choose([self.size] * 8 + [self.bound(3), indices[-1]])
        return self.loop(w.constant(0, "index"), upper, w.choose([1] * 9 + [2]), body)

    def maybe_guarded(self, indices, body):
        w = self.w
        if w.chance(0.75):
            return body()
        if w.chance(0.5):
            predicate = w.choose(["slt", "sge", "ne"])
            test = f"arith.cmpi {predicate}, {w.choose(indices)}, {self.bound(2)} : index"
        else:
            test = f"arith.trunci {w.value(f'memref.load {self.cell(indices)}')} : i64 to i1"
        w.emit(f"scf.if {w.value(test)} {{")
        body()
        if w.chance(0.5):
            w.emit("} else {")
            body()
        return w.emit("}")

    def cell(self, indices):
        return f"{self.grid}[{indices[0]}, {indices[-1]}] : {GRID}"

    def write_and_read(self, indices):
        w, is_row = self.w, self.w.chance(0.5)

        def write(position):
            value = w.mix([w.as_i64(x, "index") for x in (*indices, position)])
            w.emit(f"memref.store {value}, {self.place(position)}")

        def read(position):
            values = [w.value(f"memref.load {x}") for x in (self.place(position), cell)]
            w.emit(f"memref.store {w.mix(values)}, {cell}")

        cell = self.cell(indices)
        for step in w.choose([[write, read]] * 6 + [[write], [read, write], [write, write, read]]):
            self.maybe_guarded(indices, lambda x=step: self.over_elements(indices, is_row, x))

    def nest(self, indices, depth):
        w = self.w
        if not depth:
            return self.maybe_guarded(indices, lambda: self.write_and_read(indices))
        ends = [self.bound(w.choose([0, 0, 1])), self.bound(w.choose([0, 1, 3, 4, 5, 5]))]
        if indices and w.chance(0.3):
            ends[w.chance(0.5)] = indices[-1]
        self.loop(*ends, w.choose([1, 1, 1, 2, 3]), lambda x: self.nest([*indices, x], depth - 1))
        return self.write_and_read(indices) if indices and w.chance(0.15) else None


def write_scratch(w: Writer):
    kernel = Kernel(w)
    for _ in range(w.choose([1, 1, 2])):
        kernel.nest([], w.choose([1, 2, 2, 3]))
    for position in range(w.choose([0, 0, 4])):
        w.print(w.value(f"affine.load {kernel.row}[{position}] : {BUFFER}"))
