"""Generates chains of loops with different ranges, which read the neighbors of what others wrote."""

from generators.writer import GRID, Writer

KINDS = ["scf.for"] * 3 + ["affine.for"] * 3 + ["scf.parallel"] * 2 + ["affine.parallel"]


class Chain:
    def __init__(self, w: Writer):
        self.w, self.kind = w, w.choose(KINDS)
        self.is_affine, self.is_parallel = "affine" in self.kind, "parallel" in self.kind
        self.type = w.choose(["index", "i32", "i8"]) if self.kind == "scf.for" else "index"
        self.grids = [w.buffer(GRID) for _ in range(3)]
        # Only sequential loops may get overlapping buffers, as parallel ones would race.
        if self.is_parallel or w.chance(0.85):
            w.buffers[:] = [(name, name, GRID) for name in self.grids]
            w.unaliased.update(self.grids)
        self.step, self.rank = w.choose([1, 1, 1, 2, 3]), w.choose([1, 2, 2])
        self.start = self.number(4, w.chance(0.25))
        self.size = self.number(w.choose([0, 3, 4, 5, 6, 9, 14, 17, 17]), w.chance(0.7))

    def number(self, number, at_run_time=False):
        return (self.w.argument if at_run_time else self.w.constant)(number, self.type)

    def plus(self, value, offset):
        if self.is_affine:
            return self.w.value(f"affine.apply affine_map<(d0) -> (d0 + {offset})>({value})")
        flags = "overflow<nsw>" * self.w.chance(0.9)
        return self.w.value(f"arith.addi {value}, {self.number(offset)} {flags} : {self.type}")

    def range(self):
        w = self.w
        lower = self.plus(self.start, w.choose([0, 0, 1, -1]))
        upper = self.plus(self.size, w.choose([0, 0, 1, -1, 2]))
        return (
            self.number(w.choose([3, 5, 19]), True) if w.chance(0.07) else lower,
            self.number(w.choose([-9, 4, 12]), True) if w.chance(0.15) else upper,
        )

    def element(self, grid, indices, reach):
        w = self.w
        subscripts = [self.plus(x, w.choose(reach)) for x in indices]
        if self.type != "index":
            subscripts = [
                w.value(f"arith.index_cast {x} : {self.type} to index") for x in subscripts
            ]
        row = [] if len(indices) == 2 else [w.constant(4, "index")]
        return f"{grid}[{', '.join(row + subscripts)}] : {GRID}"

    def body(self, indices, carried):
        w, dialect = self.w, "affine" if self.is_affine else "memref"
        target = w.choose(self.grids)
        sources = [x for x in self.grids if x != target or not self.is_parallel]
        places = (self.element(w.choose(sources), indices, [0, 0, -1, 1, 2]) for _ in range(2))
        loaded = [w.value(f"{dialect}.load {place}") for place in places]
        value = w.mix([*loaded, *carried, w.as_i64(indices[0], self.type)])
        w.emit(f"{dialect}.store {value}, {self.element(target, indices, [0, 0, 0, 1])}")
        return value

    def sequential(self, ranges, indices, inits):
        w, index, arguments = self.w, self.w.name(), [self.w.name() for _ in inits]
        (lower, upper), *inner = ranges
        carried = f"iter_args({arguments[0]} = {inits[0]}) -> (i64)" if inits else ""
        if self.is_affine:
            limit = f"min affine_map<(d0) -> (d0, 15)>({upper})" if w.chance(0.15) else upper
            header = f"affine.for {index} = {lower} to {limit} step {self.step} {carried} {{"
        else:
            step = self.number(self.step)
            header = f"scf.for {index} = {lower} to {upper} step {step} {carried} : {self.type} {{"
        results, indices = w.open(header, len(inits)), [*indices, index]
        if inner:
            yielded = self.sequential(inner, indices, arguments)
        else:
            yielded = [self.body(indices, arguments)][: len(inits)]
        w.terminate(f"{self.kind.split('.')[0]}.yield", yielded)
        w.emit("}")
        return results

    def parallel(self, ranges):
        w, indices = self.w, [self.w.name() for _ in ranges]
        lowers, uppers = (", ".join(side) for side in zip(*ranges, strict=True))
        steps = ", ".join(
            [str(self.step) if self.is_affine else self.number(self.step)] * len(ranges)
        )
        w.emit(f"{self.kind} ({', '.join(indices)}) = ({lowers}) to ({uppers}) step ({steps}) {{")
        self.body(indices, [])
        w.emit("}")


def write_stages(w: Writer):
    chain, results = Chain(w), []
    columns = chain.range()
    for number in range(w.choose([2, 2, 3, 4])):
        ranges = [chain.range(), columns if w.chance(0.7) else chain.range()]
        # A first loop of rank 1 fills one row, as a boundary condition does.
        ranges = ranges[: 1 if number == 0 and w.chance(0.25) else chain.rank]
        if chain.is_parallel:
            chain.parallel(ranges)
        else:
            results += chain.sequential(ranges, [], [w.constant(number)] * w.chance(0.3))
    for result in results:
        w.print(result)
