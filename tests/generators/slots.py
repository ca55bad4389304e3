"""Generates loops and branches with dead, duplicate, invariant and cyclic loop-carried values."""

from dataclasses import dataclass

from generators.writer import Writer, programs, types


@dataclass
class Regions:
    w: Writer

    def picks(self, values, count):
        """Pick values, mostly recent ones, possibly with repeats."""
        pool = values[-5:] + self.w.some(values, 2)
        return [self.w.choose(pool) for _ in range(count)]

    def number(self, options, type="index"):
        make = self.w.constant if self.w.chance(0.6) else self.w.argument
        return make(self.w.choose(options), type)

    def block(self, values, depth):
        w, values = self.w, list(values)
        for _ in range(w.random.randint(0 if depth < 3 else 2, 3)):
            if depth and w.chance(0.55):
                kind = w.choose(
                    [self.loop] * 4 + [self.while_loop, self.branch, self.switch, self.execute]
                )
                values += kind(values, depth - 1, w.random.randint(0, 4))
            elif w.chance(0.2):
                w.print(w.choose(values[-6:]))
            else:
                a, b = self.picks(values, 2)
                values.append(w.value(f"arith.{w.choose(['addi', 'muli', 'xori'])} {a}, {b} : i64"))
        return values

    def next_values(self, slots, inits, values):
        w = self.w
        increment = w.choose(values)
        return [
            w.choose(
                [
                    lambda slot=slot: slot,
                    lambda init=init: init,
                    lambda: w.choose(slots),
                    lambda: self.picks(values, 1)[0],
                    lambda slot=slot: w.value(f"arith.addi {slot}, {increment} : i64"),
                    lambda: w.mix(w.some(slots)),
                ]
            )()
            for slot, init in zip(slots, inits, strict=True)
        ]

    def loop(self, values, depth, count):
        w = self.w
        dialect, index = w.choose(["scf", "affine"]), w.name()
        inits, slots = self.picks(values, count), [w.name() for _ in range(count)]
        if dialect == "scf":
            bounds = f"{self.number([0, 1])} to {self.number([0, 1, 2, 3, 5])} step {self.number([1, 2])}"
        else:
            bounds = f"{w.choose([0, 1])} to {self.number([0, 1, 2, 3, 5])} step {w.choose([1, 2])}"
        carried = f"iter_args({', '.join(map('{} = {}'.format, slots, inits))}) -> ({types(inits)})"
        results = w.open(f"{dialect}.for {index} = {bounds} {carried if count else ''} {{", count)
        inner = self.block([*values, w.as_i64(index, "index"), *slots], depth)
        w.terminate(f"{dialect}.yield", self.next_values(slots, inits, inner))
        w.emit("}")
        return results

    def while_loop(self, values, depth, count):
        """Write a while loop whose counter is the last init, but the first result."""
        w = self.w
        inits = [*self.picks(values, w.random.randint(0, 3)), w.constant(0)]
        before, after = [w.name() for _ in inits], [w.name() for _ in range(count + 1)]
        pairs = ", ".join(map("{} = {}".format, before, inits))
        results = w.open(
            f"scf.while ({pairs}) : ({types(inits)}) -> ({types(after)}) {{", count + 1
        )
        inner = self.block(values + before, min(depth, 1))
        if w.chance(0.15):
            more = w.value("arith.constant false")
        else:
            more = w.value(f"arith.cmpi slt, {before[-1]}, {self.number([0, 2, 3], 'i64')} : i64")
        w.terminate(f"scf.condition({more})", [before[-1], *self.picks(inner, count)])
        w.emit(f"}} do {{\n^bb0({', '.join(f'{name}: i64' for name in after)}):")
        inner = self.block(values + after, depth)
        following = w.value(f"arith.addi {after[0]}, {w.constant(1)} : i64")
        w.terminate("scf.yield", [*self.picks(inner, len(inits) - 1), following])
        w.emit("}")
        return results

    def arm(self, values, depth, count, dialect="scf"):
        self.w.terminate(f"{dialect}.yield", self.picks(self.block(values, depth), count))

    def branch(self, values, depth, count):
        w, kinds = self.w, types(range(count))
        if w.chance(0.3):
            condition = "<{condition = affine_set<()[s0] : (s0 mod 3 - 1 >= 0, s0 mod 2 == 0)>}>"
            results = w.open(f'"affine.if"({self.number([-4, -3, 1, 2])}) {condition} ({{', count)
            self.arm(values, depth, count, "affine")
            w.emit("}, {")
            self.arm(values, depth, count, "affine")
            w.emit(f"}}) : (index) -> ({kinds})")
            return results
        if w.chance(0.3):
            condition = w.value(f"arith.constant {w.choose(['true', 'false'])}")
        else:
            condition = w.value("arith.cmpi slt, {}, {} : i64".format(*self.picks(values, 2)))
        results = w.open(f"scf.if {condition} {f'-> ({kinds})' if count else ''} {{", count)
        self.arm(values, depth, count)
        if count or w.chance(0.5):
            w.emit("} else {")
            self.arm(values, depth, count)
        w.emit("}")
        return results

    def switch(self, values, depth, count):
        w = self.w
        # Keep the selector small, as MLIR 22 lowers a switch to one on the low 32 bits.
        selector = self.number([-1, 2, 3])
        results = w.open(
            f"scf.index_switch {selector} {f'-> {types(range(count))}' if count else ''}", count
        )
        for label in [*w.some(["case -1", "case 2"]), "default"]:
            w.emit(label + " {")
            self.arm(values, depth, count)
            w.emit("}")
        return results

    def execute(self, values, depth, count):
        # xDSL misprints this op when it has no results.
        w, count = self.w, count + 1
        results = w.open(f"scf.execute_region -> ({types(range(count))}) {{", count)
        if w.chance(0.4):
            values = self.block(values, 0)
            condition = w.value("arith.cmpi slt, {}, {} : i64".format(*self.picks(values, 2)))
            w.emit(f"cf.cond_br {condition}, ^left, ^right\n^left:")
            self.arm(values, depth, count)
            w.emit("^right:")
        self.arm(values, depth, count)
        w.emit("}")
        return results


def write_regions(w: Writer) -> None:
    values = Regions(w).block([w.argument(number) for number in (3, -8, 21)], 3)
    for value in w.some(values[3:], 4):
        w.print(value)


regions = programs(write_regions, repeat=2)
