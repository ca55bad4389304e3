"""Generates loops with loads, copies and loop-carried values, and a `stage` on some of their ops."""

from generators.writer import BUFFER, Writer, types

LOCAL = "memref<3x2xi64>"
PAIR = "memref<2xi64, strided<[1], offset: ?>>"


class Kernel:
    def __init__(self, w: Writer):
        self.w, self.is_affine, self.stage = w, w.chance(0.5), 0
        self.buffers = [w.buffer() for _ in range(3)]
        w.unaliased.update(x for x, memory, _ in w.buffers if self.is_alone(memory, 0.8))
        self.local = w.value(f"memref.alloca() : {LOCAL}")
        for place in range(6):
            w.emit(f"affine.store {w.constant(place)}, {self.cell(place // 2, place % 2)}")

    def is_alone(self, memory, probability):
        return sum(x == memory for _, x, _ in self.w.buffers) == 1 and self.w.chance(probability)

    def cell(self, row, column):
        return f"{self.local}[{row}, {column}] : {LOCAL}"

    def bound(self, number):
        return self.w.choose([self.w.argument, self.w.constant])(number, "index")

    def mark(self):
        """Return the attribute of the next op. Stages mostly rise, as operands need them to."""
        self.stage = max(0, self.stage + self.w.choose([0, 0, 0, 0, 1, 1, 2, -1]))
        return f"{{stage = {min(self.stage, 3)}}}" if self.w.chance(0.6) else ""

    def apply(self, expression):
        return self.w.value(f"affine.apply affine_map<(d0) -> ({expression})>({self.index})")

    def element(self, buffer, values):
        w = self.w
        if w.chance(0.15):
            bits = w.value(f"arith.andi {w.choose(values)}, {w.constant(15)} : i64")
            return "memref", f"{buffer}[{w.value(f'arith.index_cast {bits} : i64 to index')}]"
        subscript = self.apply(w.choose(["d0", "d0", "d0 + 1", "d0 + 2", "d0 + 3", "0", "12 - d0"]))
        return "affine" if self.is_affine and w.chance(0.5) else "memref", f"{buffer}[{subscript}]"

    def load(self, values):
        dialect, element = self.element(self.w.choose(self.buffers), values)
        values.append(self.w.value(f"{dialect}.load {element} {self.mark()} : {BUFFER}"))

    def store(self, values):
        w = self.w
        dialect, element = self.element(w.choose([*self.buffers, *self.buffers[-1:] * 3]), values)
        w.emit(f"{dialect}.store {w.mix(w.some(values))}, {element} {self.mark()} : {BUFFER}")

    def copy(self, values):
        w = self.w
        row = self.apply(w.choose(["0", "d0 mod 2", "d0 mod 3", "(d0 floordiv 2) mod 2"]))
        source = w.value(
            f"memref.subview {w.choose(self.buffers)}[{self.index}] [2] [1] : {BUFFER} to {PAIR}"
        )
        target = w.value(f"memref.subview {self.local}[{row}, 0] [1, 2] [1, 1] : {LOCAL} to {PAIR}")
        w.emit(f'"memref.copy"({source}, {target}) {self.mark()} : ({PAIR}, {PAIR}) -> ()')
        column = w.constant(w.choose([0, 1]), "index")
        values.append(w.value(f"memref.load {self.cell(row, column)}"))

    def nested(self, values):
        w = self.w
        test = w.value(f"arith.trunci {w.choose(values)} : i64 to i1")
        w.emit(w.choose([f"scf.if {test} {{", f"affine.for {w.name()} = 0 to 2 {{"]))
        inner = list(values)
        self.load(inner)
        self.store(inner)
        w.emit(f"}} {self.mark()}")

    def loop(self):
        w, self.index = self.w, self.w.name()
        lower, upper = (
            self.bound(w.choose([0, 0, 1, 3])),
            self.bound(w.choose([0, 2, 3, 7, 12, 12])),
        )
        step, carried = w.choose([1, 1, 1, 2, 3]), [w.name() for _ in range(w.choose([0, 1, 3]))]
        inits = ", ".join(f"{x} = {w.constant(w.random.randint(0, 99))}" for x in carried)
        rest = f"iter_args({inits}) -> ({types(carried)}) {{" if carried else "{"
        dialect = "affine" if self.is_affine else "scf"
        if self.is_affine and w.chance(0.3):
            upper = f"min affine_map<()[s0] -> (s0, 9)>()[{upper}]"
        step = step if self.is_affine else self.bound(step)
        header = f"{dialect}.for {self.index} = {lower} to {upper} step {step} {rest}"
        results, values = w.open(header, len(carried)), [*carried, w.as_i64(self.index, "index")]
        kinds = [self.load] * 3 + [self.store] * 2 + [self.copy, self.nested]
        for write in [w.choose([self.load, self.copy]), *w.random.choices(kinds, k=3), self.store]:
            write(values)
        options = [*values, *carried, w.mix(w.some(values)), w.mix(values[-2:])]
        w.terminate(f"{dialect}.yield", [w.choose(options) for _ in carried])
        w.emit("}")
        for result in results:
            w.print(result)


def write_pipeline(w: Writer):
    Kernel(w).loop()
