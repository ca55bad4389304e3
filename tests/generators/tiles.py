"""Generates tiled nests whose accesses have halos, strides, conditions, views and vectors."""

from generators.writer import GRID, Writer

SIZE = 24
ANY_GRID = "memref<?x?xi64>"


class Kernel:
    def __init__(self, w: Writer):
        self.w, self.grids = w, []
        are_apart = w.chance(0.7)
        for _ in range(w.choose([1, 2, 2, 3])):
            name = w.name() if are_apart else w.buffer(GRID)
            if are_apart:
                w.buffers.append((name, name, GRID))
                w.unaliased.add(name)
            self.grids.append(name)

    def number(self, number):
        return self.w.choose([self.w.argument, self.w.constant])(number, "index")

    def op(self, name, a, b):
        b = self.w.constant(b, "index") if isinstance(b, int) else b
        flag = " overflow<nsw>" * (name in ("addi", "muli") and self.w.chance(0.5))
        return self.w.value(f"arith.{name} {a}, {b}{flag} : index")

    def nest(self):
        """Each index stays from 1 to 10, so that `2 * i + 1` and `i - 1` are in bounds."""
        w, tiles = self.w, []
        for _ in range(w.choose([1, 2, 2])):
            start, end, size = w.name(), self.number(w.choose([1, 6, 9, 11, 11])), w.choose([2, 4])
            lower, step = self.number(w.choose([1, 2])), w.constant(size, "index")
            w.emit(f"scf.for {start} = {lower} to {end} step {step} {{")
            tiles.append((start, end, size))
        for _ in range(w.choose([1, 1, 2])):
            self.points(tiles, []) if w.chance(0.85) else self.fill(tiles)
            if w.chance(0.1):
                w.print(w.constant(7))
        w.emit("}" * len(tiles))

    def points(self, tiles, indices):
        w = self.w
        if len(indices) == 2:
            return [self.statement(indices) for _ in range(w.choose([1, 1, 2]))]
        if len(indices) < len(tiles):
            lower, end, size = tiles[len(indices)]
            upper = self.op("minsi", self.op("addi", lower, size), end)
        else:
            lower, upper = self.number(1), self.number(w.choose([0, 1, 4, 11]))
        if indices and w.chance(0.15):
            upper = self.op("minsi", upper, indices[0])
        index, step = (
            w.name(),
            w.choose([w.constant] * 6 + [w.argument])(w.choose([1, 1, 1, 2]), "index"),
        )
        if w.chance(0.1):
            ends = [w.value(f"arith.index_cast {x} : index to i32") for x in (lower, upper, step)]
            w.emit(f"scf.for {index} = {ends[0]} to {ends[1]} step {ends[2]} : i32 {{")
            index = w.value(f"arith.index_cast {index} : i32 to index")
        else:
            w.emit(f"scf.for {index} = {lower} to {upper} step {step} {{")
        self.points(tiles, [*indices, index])
        return w.emit("}")

    def fill(self, tiles):
        w, (start, end, size) = self.w, tiles[-1]
        rows = self.op("minsi", w.value(f"arith.subi {end}, {start} : index"), size)
        step = w.choose([1, 1, 2])
        type = f"memref<?x3xi64, strided<[{SIZE}, {step}], offset: ?>>"
        view = f"{w.choose(self.grids)}[{start}, {tiles[0][0]}] [{rows}, 3] [1, {step}]"
        view = w.value(f"memref.subview {view} : {GRID} to {type}")
        w.emit(f"linalg.fill ins({w.constant(5)} : i64) outs({view} : {type})")

    def subscript(self, index, indices):
        w = self.w
        match w.choose(
            ["same"] * 8 + ["halo"] * 4 + ["double", "sum", "reverse", "half", "edge", "other"]
        ):
            case "halo":
                return self.op("addi", index, w.choose([-1, 1]))
            case "double":
                return self.op("muli", index, 2)
            case "sum":
                return self.op("addi", *indices)
            case "reverse":
                return w.value(f"arith.subi {self.number(20)}, {index} : index")
            case "half":
                return self.op("divsi", index, 2)
            case "edge":
                name, shift, edge = w.choose([("maxsi", -1, 1), ("minsi", 1, 10)])
                return self.op(name, self.op("addi", index, shift), edge)
            case "other":
                return w.choose([*indices, self.number(3)])
        return index

    def place(self, subscripts):
        w, grid, type = self.w, self.w.choose(self.grids), GRID
        if w.chance(0.15):
            type = f"memref<22x22xi64, strided<[{SIZE}, 1], offset: {SIZE}>>"
            grid = w.value(f"memref.subview {grid}[1, 0] [22, 22] [1, 1] : {GRID} to {type}")
        elif w.chance(0.1):
            grid, type = w.value(f"memref.cast {grid} : {GRID} to {ANY_GRID}"), ANY_GRID
        return f"{grid}[{', '.join(subscripts)}] : {type}"

    def statement(self, indices):
        w, subscripts = self.w, lambda: [self.subscript(x, indices) for x in indices]
        target, is_guarded = subscripts(), w.chance(0.25)
        if is_guarded:
            # Without the condition, the store would be out of bounds.
            shift = w.choose([self.number(-4), self.number(17)])
            target[0] = w.value(f"arith.addi {indices[0]}, {shift} : index")
            test = w.value(f"arith.cmpi ult, {target[0]}, {self.number(w.choose([5, 22]))} : index")
            w.emit(f"scf.if {test} {{")
        values = [
            w.value(f"memref.load {self.place(subscripts())}") for _ in range(w.choose([0, 1, 2]))
        ]
        if w.chance(0.1):
            lanes = w.value(f"vector.load {self.place(indices)}, vector<2xi64>")
            w.emit(f"vector.store {lanes}, {self.place(indices)}, vector<2xi64>")
        value = w.mix([*values, *(w.as_i64(x, "index") for x in indices)])
        w.emit(f"memref.store {value}, {self.place(target)}")
        w.emit("}" * is_guarded)


def write_tiles(w: Writer):
    Kernel(w).nest()
