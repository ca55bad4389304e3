"""Generates loop nests with arbitrary bounds, types and uses of loop-carried values."""

from dataclasses import dataclass

from generators.writer import BUFFER, WIDTHS, Writer, programs, types


@dataclass
class Nest:
    w: Writer
    dialect: str
    type: str | None
    """The type of the induction variables, or None to mix types."""
    unsigned: bool
    dynamic: float
    """The chance that a bound is hidden from the passes."""
    disorder: float
    """The chance of each departure from a perfect nest that passes its iter_args straight on."""

    def numbers(self, type, reached):
        """Return an empty or short range, often at a limit of its type."""
        w, size = self.w, 1 << WIDTHS[type]
        least = 0 if self.unsigned else -size // 2
        most = least + size - 1
        if w.chance(0.3):
            return 0, w.choose([0, 1, 2, 3, 3, 4]), 1
        extreme = self.dialect == "scf" and w.chance(0.5)
        step = w.choose([1, 2, 3, 7] + [most // 3, most // 2 + 1, most] * extreme)
        lower = w.random.randint(-9, 9) + w.choose([0] + [least, most, size // 2] * extreme)
        trips = w.choose([-2, 0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4])
        upper = lower + trips * step - w.random.randrange(step)
        if not reached and self.dialect == "scf" and w.chance(0.5):
            step = 0
        lower, upper = (max(least, min(most, x)) for x in (lower, upper))
        return lower, upper, step

    def scf_bound(self, number, type):
        w = self.w
        if not w.chance(self.dynamic):
            return w.constant(number, type)
        if w.chance(0.7):
            return w.argument(number, type)
        if w.chance(0.8):
            return w.value(
                f"arith.addi {w.argument(number - 5, type)}, {w.constant(5, type)} : {type}"
            )
        return w.value(f"arith.divsi {w.argument(number, type)}, {w.argument(1, type)} : {type}")

    def affine_bound(self, number, keyword):
        w = self.w
        if not w.chance(self.dynamic):
            return str(number)
        if w.chance(0.4):
            return w.argument(number, "index")
        looser = number + (3 if keyword == "min" else -3)
        results, symbol = w.choose(
            [
                ("s0 floordiv 3", 3 * number + 2),
                ("s0 ceildiv 3", 3 * number - 2),
                (f"s0 mod 5 + {number - 3}", -7),
                (f"s0, {looser}", number),
                (f"s0 - 1, {number}", looser + 1),
            ]
        )
        return f"{keyword} affine_map<()[s0] -> ({results})>()[{w.argument(symbol, 'index')}]"

    def header(self, type, reached, indices):
        """Return the text of a range, followed by its numbers and its upper bound as written."""
        lower, upper, step = numbers = self.numbers(type, reached)
        if self.dialect == "scf":
            start, end, stride = (self.scf_bound(x, type) for x in numbers)
            if self.w.chance(0.15):
                end = self.w.value(
                    f"arith.addi {start}, {self.w.constant(upper - lower, type)} : {type}"
                )
        elif self.w.chance(0.15):
            base = self.w.argument(lower, "index")
            start, end, stride = (
                base,
                f"affine_map<()[s0] -> (s0 + {upper - lower})>()[{base}]",
                step,
            )
        elif indices and self.w.chance(0.1):
            lower, upper, step = start, _, stride = 0, 1, 1
            end = f"affine_map<(d0) -> (d0 mod 3 + 1)>({self.w.choose(indices)[0]})"
        else:
            start, end, stride = (
                self.affine_bound(lower, "max"),
                self.affine_bound(upper, "min"),
                step,
            )
        return f"{start} to {end} step {stride}", (lower, upper, step, end)

    def between(self, values, indices):
        """Write ops before or after an inner loop, and return the values that they define."""
        w, defined = self.w, []
        for _ in range(w.random.randint(0, 3)):
            value = w.mix(w.some(values + defined) + self.read(w.some(indices, 1)))
            if w.chance(self.disorder):
                w.print(value)
            elif w.chance(self.disorder):
                loaded = w.value(f"memref.load {self.cell}[] : memref<i64>")
                w.emit(f"memref.store {w.mix([loaded, value])}, {self.cell}[] : memref<i64>")
                value = loaded
            elif w.chance(self.disorder):
                w.emit(f"func.call @scribble({self.row}, {value}) : ({BUFFER}, i64) -> ()")
            elif w.chance(0.2):
                value = w.value(f"arith.remsi {value}, {w.argument(1000)} : i64")
            defined.append(value)
        return defined

    def read(self, indices):
        return [self.w.as_i64(index, type) for index, type, _ in indices]

    def loop(self, depth, inits, values, indices, reached):
        """Write a loop.

        Its body may read `values` freely, but reading an iter_arg of an outer loop breaks the chain
        of iter_args through the nest.
        """
        w = self.w
        type = "index" if self.dialect == "affine" else self.type or w.choose(WIDTHS)
        bounds, numbers = self.header(type, reached, indices)
        reached = reached and numbers[0] < numbers[1]
        index, slots = w.name(), [w.name() for _ in inits]
        results = self.open_loop(index, bounds, type, slots, inits)
        indices = [*indices, (index, type, numbers)]
        if depth == 1:
            yields = self.body(slots, values, indices)
        else:
            yields = self.around_loop(depth, slots, values, indices, reached)
        for position, (slot, init) in enumerate(zip(slots, inits, strict=True)):
            if w.chance(0.08):
                yields[position] = w.choose([slot, init])
        w.terminate(f"{self.dialect}.yield", yields)
        w.emit("} {unsignedCmp}" if self.unsigned else "}")
        return results

    def linear_index(self, indices):
        """Return a row-major position. With steps of 1, it is a multiple of the merged index."""
        w, (position, type, _) = self.w, indices[0]
        for index, _, (lower, upper, step, written) in indices[1:]:
            extent = (upper - lower if step == 1 else step) + w.chance(0.1)
            if self.dialect == "affine" and w.chance(0.7):
                position = w.value(
                    f"affine.apply affine_map<(d0, d1) -> (d0 * {extent} + d1)>({position}, {index})"
                )
                continue
            factor = written if lower == 0 and written.startswith("%") else w.constant(extent, type)
            row = w.value(f"arith.muli {position}, {factor} : {type}")
            position = w.value(f"arith.addi {index}, {row} : {type}")
        return w.as_i64(position, type)

    def open_loop(self, index, bounds, type, slots, inits):
        """Write the first line of a loop, and return the names of its results."""
        header = f"{self.dialect}.for {index} = {bounds}"
        if inits:
            pairs = ", ".join(map("{} = {}".format, slots, inits))
            header += f" iter_args({pairs}) -> ({types(inits)})"
        return self.w.open(header + ("" if type == "index" else f" : {type}") + " {", len(inits))

    def body(self, slots, values, indices):
        w = self.w
        read = self.read(index for index in indices if w.chance(0.8))
        if w.chance(0.4) and len({type for _, type, _ in indices}) == 1:
            read = [self.linear_index(indices), *w.some(read, 1)]
        if self.dialect == "affine":
            w.emit(
                f"affine.store {w.mix(read)}, {self.row}[{w.choose(indices)[0]} mod 4] : {BUFFER}"
            )
            read.append(
                w.value(f"affine.load {self.other_row}[(1 - {indices[0][0]}) mod 4] : {BUFFER}")
            )
        w.print(w.mix(read + slots + w.some(values)))
        return [
            w.choose(slots + read) if w.chance(0.2) else w.mix([slot, *w.some(slots + read)])
            for slot in slots
        ]

    def around_loop(self, depth, slots, values, indices, reached):
        w = self.w
        values = values + [slot for slot in slots if w.chance(self.disorder)]
        values += self.between(values, indices)
        order = w.random.sample(range(len(slots)), len(slots))
        inits = [w.choose(values + slots) if w.chance(self.disorder) else slots[i] for i in order]
        if w.chance(0.15 + self.disorder):
            inits.append(w.choose(values))
        if w.may_exit and w.chance(0.3):
            ok = w.chance(0.5)
            w.emit(f"func.call @exit_unless({w.argument(ok, 'i1')}) : (i1) -> ()")
            reached = reached and ok
        results = self.loop(depth - 1, inits, values, indices, reached)
        if w.chance(self.disorder):
            values = values + results
            values += self.between(values, indices)
        return [
            w.choose(values + slots + results)
            if w.chance(self.disorder)
            else results[order.index(i)]
            for i in range(len(slots))
        ]

    def write(self, depths=(1, 2, 2, 2, 3, 3, 4)):
        w = self.w
        seeds = [w.argument(w.random.randint(-99, 99)) for _ in range(3)]
        self.cell = w.value("memref.alloca() : memref<i64>")
        w.emit(f"memref.store {seeds[0]}, {self.cell}[] : memref<i64>")
        self.row, self.other_row = w.buffer(), w.buffer()
        inits = [w.choose(seeds) for _ in range(w.random.randint(0, 3))]
        results = self.loop(w.choose(depths), inits, seeds, [], True)
        w.print(w.mix([*results, w.value(f"memref.load {self.cell}[] : memref<i64>")]))


def write_nest(w: Writer) -> None:
    dialect = w.choose(["scf", "scf", "affine"])
    Nest(
        w,
        dialect,
        type=w.choose([None, None, "index", *WIDTHS]),
        unsigned=dialect == "scf" and w.chance(0.3),
        dynamic=w.choose([0, 0.3, 1]),
        disorder=w.choose([0, 0, 0.1, 0.4]),
    ).write()


nests = programs(write_nest, repeat=4)
