"""Generates imperfect nests whose inner bounds depend on outer indices, like those of solvers."""

from generators.writer import GRID, Writer

MARGIN = 7
"""Added to each subscript, as an index may be negative."""


class _Solver:
    def __init__(self, writer: Writer, is_affine, is_plain):
        self.writer, self.is_affine, self.is_plain = writer, is_affine, is_plain
        self.dialect = "affine" if is_affine else "scf"
        self.grids = [writer.buffer(GRID) for _ in range(3)]
        writer.buffers = [(name, name, type) for name, _, type in writer.buffers]
        writer.unaliased.update(self.grids)

    def fixed(self, least, most):
        """Return a sum, as a list of (factor, value) and an offset."""
        number = self.writer.random.randint(least, most)
        if self.writer.chance(0.4):
            return [], number
        narrow = self.writer.argument(number, "i32")
        self.writer.lines.insert(0, f"{narrow}_ = arith.index_cast {narrow} : i32 to index")
        return [(1, f"{narrow}_")], 0

    def moving(self, index):
        if not self.is_plain and self.writer.chance(0.2):
            return [(-1, index)], self.writer.random.randint(6, 8)
        terms, offset = self.fixed(-1, 2) if self.writer.chance(0.4) else self.fixed(0, 1)
        return [(1, index), *terms], offset

    def bound(self, sums, kind, indices):
        if not self.is_affine:
            value, *others = map(self.computed, sums)
            for other in others:
                value = self.writer.value(f"arith.{kind}si {value}, {other} : index")
            return value
        symbols = [x for terms, _ in sums for _, x in terms if x not in indices]
        names = {x: f"d{k}" for k, x in enumerate(indices)}
        names |= {x: f"s{k}" for k, x in enumerate(symbols)}
        results = (" + ".join([*(f"{names[x]} * {n}" for n, x in y), str(z)]) for y, z in sums)
        spaces = [", ".join(names[x] for x in each) for each in (indices, symbols)]
        map_ = f"affine_map<({spaces[0]})[{spaces[1]}] -> ({', '.join(results)})>"
        return f"{kind} {map_}({', '.join(indices)})[{', '.join(symbols)}]"

    def computed(self, sum_):
        value = self.writer.constant(sum_[1], "index")
        for factor, term in sum_[0]:
            op = "addi" if factor > 0 else "subi"
            value = self.writer.value(f"arith.{op} {value}, {term} : index")
        return value

    def element(self, grid, indices):
        row, column = (self.writer.choose(indices) for _ in range(2))
        if self.writer.chance(0.4):
            row = None
        offsets = [MARGIN + self.writer.choose([0] * 8 + [-1, 1]), MARGIN]
        sums = [([(1, x)] if x else [], n) for x, n in zip((row, column), offsets, strict=True)]
        if self.is_affine:
            subscripts = (" + ".join([*(x for _, x in terms), str(n)]) for terms, n in sums)
        else:
            subscripts = map(self.computed, sums)
        return f"{grid}[{', '.join(subscripts)}] : {GRID}"

    def statement(self, indices, values):
        writer, dialect = self.writer, "affine" if self.is_affine else "memref"
        target = self.element(writer.choose(self.grids[:2]), indices)
        source = self.element(writer.choose(self.grids), indices)
        loaded = [writer.value(f"{dialect}.load {x}") for x in (target, source)]
        value = writer.mix([*loaded, *values, *(writer.as_i64(x, "index") for x in indices)])
        writer.emit(f"{dialect}.store {value}, {target}")
        return value

    def loop(self, indices, values, depth):
        """Write a loop, and return its results."""
        writer, index = self.writer, self.writer.name()
        ends = [[self.fixed(-1, 2)], [self.fixed(5, 9) if writer.chance(0.8) else self.fixed(0, 2)]]
        sides = [[], [0], [0], [1], [1], [1], *([] if self.is_plain else [[0, 1]])]
        for side in writer.choose(sides) if indices else ():
            both = not self.is_plain and writer.chance(0.25)
            ends[side] = [self.moving(writer.choose(indices[:1] * 2 + indices)), *ends[side] * both]
        lower, upper = self.bound(ends[0], "max", indices), self.bound(ends[1], "min", indices)
        step = 2 if not indices and not self.is_plain and writer.chance(0.2) else 1
        step = step if self.is_affine else writer.constant(step, "index")
        header = f"{self.dialect}.for {index} = {lower} to {upper} step {step}"
        carried = [writer.name()] if indices and writer.chance(0.4) else []
        if carried:
            header += f" iter_args({carried[0]} = {writer.mix(values)}) -> (i64)"
        results, indices = writer.open(f"{header} {{", len(carried)), [*indices, index]
        values = [*values, *carried, writer.as_i64(index, "index")]
        for _ in range(writer.choose([1, 1, 2]) if depth > 1 else 0):
            if writer.chance(0.4):
                values += [self.statement(indices, values)][: writer.random.randint(0, 1)]
            values += self.loop(indices, values, depth - 1)
        last = self.statement(indices, values) if depth == 1 or writer.chance(0.7) else values[-1]
        writer.terminate(f"{self.dialect}.yield", [last] * len(carried))
        writer.emit("}")
        return results


def write_plain_solver(writer: Writer):
    """Write a nest of depth 2, in which at most one bound of each inner loop moves."""
    _Solver(writer, writer.chance(0.5), is_plain=True).loop([], [], 2)


def write_solver(writer: Writer):
    _Solver(writer, writer.chance(0.5), is_plain=False).loop([], [], writer.choose([2, 2, 2, 3]))
