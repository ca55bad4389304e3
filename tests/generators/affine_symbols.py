"""Generates functions that give all sorts of index values to affine ops, validly or not."""

from dataclasses import dataclass

from generators.writer import Writer

ARGUMENTS = "%n: index, %c: i1, %w: i32, %top: memref<?x4xindex>, %bytes: memref<?xi8>"
SEGMENTS = "operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>"


@dataclass
class Symbols:
    w: Writer

    def recent(self, values):
        return self.w.choose(values[-3:] if self.w.chance(0.75) else values)

    def plain_value(self, values):
        w, a, b = self.w, self.recent(values), self.recent(values)
        return w.value(
            w.choose(
                [
                    "arith.constant 3 : index",
                    f"arith.addi {a}, {b} : index",
                    f"arith.{w.choose(['divsi', 'divui', 'ceildivsi', 'remsi', 'floordivsi'])} {a}, {w.choose([b, '%c2', '%c0'])} : index",
                    f"arith.select %c, {a}, {b} : index",
                    "arith.index_cast %w : i32 to index",
                    f"affine.apply affine_map<(d0, d1) -> (d0 + d1)>({a}, {b})",
                    f"affine.apply affine_map<(d0, d1) -> (d0 + d1)>({a}, {b})",
                    f"affine.apply affine_map<()[s0] -> (s0 + 1)>()[{a}]",
                    f"affine.min affine_map<(d0) -> (d0, 9)>({a})",
                    f"affine.linearize_index [{a}, {b}] by (4) : index",
                    f"memref.load %top[{a}, {b}] : memref<?x4xindex>",
                    f"memref.dim %top, {a} : memref<?x4xindex>",
                    f'"index.{w.choose(["add", "divs"])}"({a}, {b}) : (index, index) -> index',
                    '"gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index',
                    f'"unknown.op"({a}) : (index) -> index',
                ]
            )
        )

    def size(self, values):
        w, size, type = self.w, self.recent(values), "memref<?x4xindex>"
        maker = w.choose(["alloc", "alloc", "alloca", "view", "subview"])
        if maker == "view":
            made = w.value(f"memref.view %bytes[%c0][{size}] : memref<?xi8> to {type}")
        elif maker == "subview":
            source, type = type, "memref<?x4xindex, strided<[4, 1], offset: ?>>"
            offset = self.recent(values)
            made = w.value(
                f"memref.subview %top[{offset}, 0] [{size}, 4] [1, 1] : {source} to {type}"
            )
        else:
            made = w.value(f"memref.{maker}({size}) : {type}")
        if w.chance(0.3):
            source, type = type, type.replace("?x4", "?x?")
            made = w.value(f"memref.cast {made} : {source} to {type}")
        return w.value(f"memref.dim {made}, {w.choose(['%c0', '%c0', '%c1', '%n'])} : {type}")

    def affine_use(self, values):
        w, a = self.w, self.recent(values)
        w.emit(
            w.choose(
                [
                    f"affine.for {w.name()} = 0 to {a} {{}}",
                    f"affine.store %n, %top[{a}, 0] : memref<?x4xindex>",
                    f"affine.store %n, %top[%n, symbol({a})] : memref<?x4xindex>",
                    f"affine.if affine_set<(d0) : (d0 >= 0)>({a}) {{}}",
                    f"affine.parallel ({w.name()}) = (0) to (symbol({a})) {{}}",
                    f'"affine.prefetch"(%top, {a}) <{{isDataCache = true, isWrite = false, localityHint = 1 : i32, map = affine_map<(d0) -> (d0, 0)>}}> : (memref<?x4xindex>, index) -> ()',
                ]
            )
        )

    def loop(self, values, depth):
        w, index, slot, end = self.w, self.w.name(), self.w.name(), self.recent(values)
        dialect = w.choose(["scf", "affine"])
        if dialect == "scf":
            bounds = f"{w.choose(['%c0', '%c1'])} to {w.choose([end, '%c2'])} step {w.choose(['%c1', '%c1', '%c2'])}"
        else:
            bounds = f"{w.choose([0, 1])} to {w.choose(['%n', 2, 4])} step {w.choose([1, 1, 2])}"
        carried = f"iter_args({slot} = {self.recent(values)}) -> (index)"
        (result,) = w.open(f"{dialect}.for {index} = {bounds} {carried} {{", 1)
        if depth and w.chance(0.3):
            inner = self.loop([*values, index, slot, slot, slot], depth - 1)
        else:
            inner = self.recent(self.block([*values, slot, index], depth))
        w.emit(f"{dialect}.yield {inner} : index }}")
        return result

    def branch(self, values, depth):
        w = self.w
        dialect, test = w.choose(
            [
                ("scf", "%c"),
                ("affine", "affine_set<()[s0] : (s0 >= 0)>()[%n]"),
                ("affine", "affine_set<() : (1 >= 0)>()"),
            ]
        )
        (result,) = w.open(f"{dialect}.if {test} -> index {{", 1)
        w.emit(f"{dialect}.yield {self.recent(self.block(values, depth))} : index")
        w.emit(f"}} else {{ {dialect}.yield {self.recent(values)} : index }}")
        return result

    def foreign_region(self, values, depth):
        w = self.w
        if w.chance(0.5):
            names = [w.name() for _ in range(12)]
            w.emit(f'"gpu.launch"({", ".join(["%n"] * 6)}) <{{{SEGMENTS}}}> ({{')
            w.emit(f"^bb0({', '.join(f'{name}: index' for name in names)}):")
            self.block([names[0], *values], depth)
            w.emit(f'"gpu.terminator"() : () -> () }}) : ({", ".join(["index"] * 6)}) -> ()')
        else:
            name = w.name()
            w.emit(f'"unknown.region"() ({{ ^bb0({name}: index):')
            self.block([*values, name], depth)
            w.emit('"unknown.end"() : () -> () }) : () -> ()')

    def block(self, values, depth, length=3):
        w, values = self.w, list(values)
        for _ in range(w.random.randint(0, length)):
            if depth and w.chance(0.5):
                kind = w.choose([self.loop] * 5 + [self.branch] * 2 + [self.foreign_region])
                values += filter(None, [kind(values, depth - 1)])
            else:
                values.append(w.choose([self.plain_value] * 4 + [self.size])(values))
            if w.chance(0.25):
                self.affine_use(values)
        return values


def function(random):
    w = Writer(random)
    w.emit(f"func.func @f({ARGUMENTS}) {{")
    for number in range(3):
        w.emit(f"%c{number} = arith.constant {number} : index")
    w.emit(w.choose(["affine.for %i = 0 to 4 {", "scf.for %i = %c1 to %n step %c1 {"]))
    symbols = Symbols(w)
    symbols.affine_use(symbols.block(["%i", "%n", "%c2"], 2, length=4))
    w.emit("}\nfunc.return }")
    return "\n".join(w.lines)
