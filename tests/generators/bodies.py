"""Generates loops whose bodies have ops to move or fold: accesses, conditions, mins and traps."""

from dataclasses import dataclass, field, replace

from generators.writer import BUFFER, CELLS, Writer, types

FAR = 1 << 44
"""An index so large that an access at it crashes."""


@dataclass(frozen=True)
class Scope:
    values: tuple
    cells: tuple
    """Indices that are in bounds."""
    loops: tuple = ()
    """For each enclosing loop, its index, lower bound, upper bound and step, as values."""
    reached: bool = True


@dataclass
class Bodies:
    w: Writer
    dialect: str
    buffers: list = field(default_factory=list)

    def number(self, number, type="index"):
        return self.w.choose([self.w.constant, self.w.argument])(number, type)

    def symbol(self, number):
        """Return a symbol at the top level. A cast from i32 shows that it cannot overflow."""
        w, lines, self.w.lines = self.w, self.w.lines, []
        if w.chance(0.3):
            value = w.value(f"arith.index_cast {w.argument(number, 'i32')} : i32 to index")
        else:
            value = self.number(number)
        lines[:0], w.lines = w.lines, lines
        return value

    def place(self, scope):
        w = self.w
        if not scope.reached and w.chance(0.2):
            return "memref", w.choose(self.buffers), w.argument(FAR, "index")
        if w.chance(0.6) and self.recent in scope.cells:
            return self.last_place
        self.recent = w.choose(scope.cells)
        access = "affine" if self.dialect == "affine" and w.chance(0.8) else "memref"
        self.last_place = access, w.choose(self.buffers), self.recent
        return self.last_place

    def load(self, place):
        access, (buffer, type), cell = place
        return self.w.value(f"{access}.load {buffer}[{cell}] : {type}")

    def store(self, value, place):
        access, (buffer, type), cell = place
        self.w.emit(f"{access}.store {value}, {buffer}[{cell}] : {type}")

    def memory(self, scope):
        w, place = self.w, self.place(scope)
        if w.chance(0.3):
            return [self.load(place)]
        if w.chance(0.3):
            self.store(w.choose(scope.values), place)
        elif w.chance(0.15) and place[2] in scope.cells:
            _, (buffer, type), cell = place
            pair = w.value(f"vector.broadcast {w.choose(scope.values)} : i64 to vector<2xi64>")
            if type == BUFFER:
                w.emit(f"vector.store {pair}, {buffer}[{cell}] : {type}, vector<2xi64>")
        else:
            self.store(w.mix([self.load(place), w.choose(scope.values)]), place)
        return []

    def arithmetic(self, scope):
        w = self.w
        if w.chance(0.5):
            return [w.mix(w.some(list(scope.values), 2))]
        divisor = w.argument(7 if scope.reached else 0)
        return [w.value(f"arith.divsi {w.choose(scope.values)}, {divisor} : i64")]

    def extent(self, scope):
        """Return the length of a tile, in one of the ways that people write it."""
        w, (index, _, upper, step) = self.w, mostly_last(self.w, scope.loops)
        if w.chance(0.4):
            map = "affine_map<(d0)[s0, s1] -> (s1, s0 - d0)>"
            length = w.value(f"affine.min {map}({index})[{upper}, {step}]")
        elif w.chance(0.5):
            left = w.value(f"arith.subi {upper}, {index} : index")
            length = w.value(
                f"arith.{w.choose(['minsi', 'minui', 'maxsi'])} {left}, {step} : index"
            )
        else:
            end = w.value(f"arith.addi {index}, {step} : index")
            test = w.value(f"arith.cmpi {w.choose(['slt', 'sle', 'sgt'])}, {end}, {upper} : index")
            length = w.value(f"arith.select {test}, {end}, {upper} : index")
        return [w.as_i64(length, "index")]

    def call(self, scope):
        w = self.w
        if w.chance(0.5):
            w.print(w.choose(scope.values))
        else:
            buffer = w.choose(name for name, type in self.buffers if type == BUFFER)
            w.emit(
                f"func.call @scribble({buffer}, {w.choose(scope.values)}) : ({BUFFER}, i64) -> ()"
            )
        return []

    def branch(self, scope, depth):
        w, count = self.w, self.w.choose([0, 0, 1, 2])
        index, lower, upper, _ = mostly_last(w, scope.loops)
        kinds, dialect = f"-> ({types(range(count))})" if count else "", "scf"
        if self.dialect == "affine" and w.chance(0.5):
            dialect, relation = (
                "affine",
                w.choose(["d0 - s0 == 0", "d0 - s0 - 1 >= 0", "s0 - d0 >= 0"]),
            )
            operand = w.choose([index, self.symbol(w.random.randint(-1, 2))])
            test = f"affine_set<(d0)[s0] : ({relation})>({operand})[{lower}]"
        elif w.chance(0.5):
            test = w.choose(self.flags)
        else:
            predicate = w.choose(["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ugt"])
            a, b = w.choose([index, index, upper]), w.choose([lower, lower, upper])
            test = w.value(f"arith.cmpi {predicate}, {a}, {b} : index")
            if w.chance(0.3):
                test = w.value(f"arith.{w.choose(['andi', 'ori'])} {test}, {self.flags[0]} : i1")
        results = w.open(f"{dialect}.if {test} {kinds} {{", count)
        for arm in range(2 if count or w.chance(0.5) else 1):
            w.emit("} else {" * arm)
            values = self.block(scope, depth, most=2).values
            w.terminate(f"{dialect}.yield", [w.choose(values[-3:]) for _ in range(count)])
        w.emit("}")
        return results

    def block(self, scope, depth, most=5):
        w = self.w
        for _ in range(w.random.randint(1, most)):
            if depth and w.chance(0.4):
                new = w.choose([self.loop, self.loop, self.branch])(scope, depth - 1)
            elif w.may_exit and w.chance(0.05):
                ok = w.chance(0.5)
                w.emit(f"func.call @exit_unless({w.argument(ok, 'i1')}) : (i1) -> ()")
                new, scope = [], replace(scope, reached=scope.reached and ok)
            else:
                kinds = [self.memory] * 5 + [self.arithmetic] * 2 + [self.extent]
                new = w.choose(kinds + [self.call] * self.has_calls)(scope)
            scope = replace(scope, values=(*scope.values, *new))
        return scope

    def loop(self, scope, depth):
        w, index, slot = self.w, self.w.name(), self.w.name()
        start, stride = w.choose([0, 0, 0, 1, -3]), w.choose([1, 1, 2, 3, 4])
        end = start + w.choose([-2, 0, 1, 3, 4, 6, 7, 8])
        lower, upper, step = self.symbol(start), self.symbol(end), self.symbol(stride)
        reached = scope.reached and start < end
        if self.dialect == "scf":
            bounds = f"{lower} to {upper} step {step}"
        elif scope.loops and w.chance(0.4):
            outer, _, limit, _ = scope.loops[-1]
            tile = (
                f"min affine_map<(d0)[s0] -> (d0 + {w.random.randint(1, 4)}, s0)>({outer})[{limit}]"
            )
            bounds = f"affine_map<(d0) -> (d0)>({outer}) to {tile} step {stride}"
            reached = scope.reached
        else:
            bounds = f"{lower} to {upper} step {stride}"
        init = w.choose(scope.values)
        header = f"{self.dialect}.for {index} = {bounds} iter_args({slot} = {init}) -> (i64) {{"
        results = w.open(header, 1)
        cell = w.value(
            f"affine.apply affine_map<(d0) -> (d0 mod 4 + {w.choose([0, 1, 3])})>({index})"
        )
        inner = Scope(
            (*scope.values, slot, w.as_i64(index, "index")),
            (*scope.cells, cell),
            (*scope.loops, (index, lower, upper, step)),
            reached,
        )
        values = self.block(inner, depth).values
        w.terminate(f"{self.dialect}.yield", [w.mix([slot, *values[len(inner.values) :]])])
        w.emit("}")
        return results

    def write(self):
        w = self.w
        self.has_calls, self.recent = w.chance(0.3), None
        self.flags = [w.argument(w.chance(0.5), "i1") for _ in range(2)]
        seeds = tuple(w.argument(w.random.randint(-99, 99)) for _ in range(2))
        local = w.value(f"memref.alloca() : {BUFFER}")
        w.emit(f"affine.for %fill = 0 to {CELLS} {{")
        w.emit(f"affine.store {seeds[0]}, {local}[%fill] : {BUFFER} }}")
        self.buffers = [(name, BUFFER) for name in (w.buffer(), w.buffer(), local)]
        offset, stride = w.choose([0, 1, 2]), w.choose([1, 2])
        view = f"memref<7xi64, strided<[{stride}], offset: {offset}>>"
        source = w.choose(self.buffers)[0]
        subview = w.value(f"memref.subview {source}[{offset}] [7] [{stride}] : {BUFFER} to {view}")
        self.buffers = [*w.some(self.buffers, 2), (local, BUFFER), (subview, view)]
        cells = tuple(self.symbol(w.random.randint(0, 3)) for _ in range(2))
        w.print(*self.loop(Scope(seeds, cells), w.choose([0, 1, 1, 2])))
        cells = [self.load(("memref", (local, BUFFER), w.constant(k, "index"))) for k in range(8)]
        w.print(w.mix(cells))


def mostly_last(w, loops):
    return loops[-1] if w.chance(0.7) else w.choose(loops)


def write_bodies(w: Writer) -> None:
    Bodies(w, w.choose(["scf", "affine"])).write()


def write_while(w: Writer) -> None:
    """Write a counted while loop, often near a limit of its type, where the counter may wrap."""
    type, predicate = (
        w.choose(["i8", "i8", "index"]),
        w.choose(["slt", "slt", "sle", "sgt", "sge", "ult"]),
    )
    sign = -1 if predicate in ("sgt", "sge") else 1
    step = w.choose([1, 1, 2, 3, 5]) * sign
    start = w.choose([0, 3, 100 * sign, 115 * sign])
    end = start + w.choose([-3, 0, 1, 4, 7, 11]) * sign
    lower, upper = (w.choose([w.constant, w.constant, w.argument])(x, type) for x in (start, end))
    stride = w.choose([w.constant] * 4 + [w.argument])(step, type)
    if type == "i8" and abs(end + step) > 127 and step % 2 == 0:
        # With an even step, the loop might never end.
        return
    index, total, seen, later, same = (w.name() for _ in range(5))
    inits = f"{total} = {w.argument(5)}, {index} = {lower}"
    results = w.open(f"scf.while ({inits}) : (i64, {type}) -> ({type}, i64, i64) {{", 3)
    early = w.mix([total, w.as_i64(index, type)])
    test = w.value(f"arith.cmpi {predicate}, {index}, {upper} : {type}")
    w.emit(f"scf.condition({test}) {index}, {early}, {total} : {type}, i64, i64")
    w.emit(f"}} do {{ ^bb0({seen}: {type}, {later}: i64, {same}: i64):")
    following = w.value(f"arith.addi {seen}, {stride} : {type}")
    mixed = w.mix([later, same, *w.some([w.as_i64(following, type)])])
    w.emit(f"scf.yield {mixed}, {following} : i64, {type} }}")
    w.print(w.mix([w.as_i64(results[0], type), *results[1:]]))
