"""Generates irregular nests, with sibling loops, mixed dialects, and bounds that vary.

A bound may come from an index, a loop-carried value or a load.
"""

from copy import copy
from dataclasses import dataclass, field

from generators.nests import Nest
from generators.writer import WIDTHS, Writer


@dataclass
class Tree(Nest):
    dimensions: set[str] = field(default_factory=set)
    """The indices that an affine bound may use."""

    def varying_end(self, type, values, indices):
        """Return a bound from -2 to 3 that differs between the iterations of the outer loops."""
        w, source = self.w, self.w.choose(values + self.read(indices))
        if w.chance(0.3):
            source = w.value(f"memref.load {self.cell}[] : memref<i64>")
        divisor = w.choose([w.constant, w.argument])(6)
        small = w.value(f"arith.remui {source}, {divisor} : i64")
        end = w.value(f"arith.subi {small}, {w.constant(0 if self.unsigned else 2)} : i64")
        cast = "index_cast" if type == "index" else "trunci"
        return end if type == "i64" else w.value(f"arith.{cast} {end} : i64 to {type}")

    def range(self, type, values, indices, reached):
        """Return a range as `header` does. One that varies is assumed not to be empty."""
        w, dimensions = self.w, [index for index, _, _ in indices if index in self.dimensions]
        if self.dialect == "scf" and indices and w.chance(0.5):
            lower = self.varying_end(type, values, indices) if w.chance(0.5) else None
            upper = self.varying_end(type, values, indices)
            step = w.choose([w.constant, w.argument])(w.choose([1, 1, 2]), type)
            return f"{lower or w.constant(0, type)} to {upper} step {step}", (0, 1, 1, upper)
        if self.dialect == "affine" and dimensions and w.chance(0.6):
            index = w.choose(dimensions)
            lower = w.choose(["0", f"affine_map<(d0) -> (d0 mod 2)>({index})"])
            upper = w.choose(["d0 mod 4", "d0 mod 5, 3", "2, d0"])
            return f"{lower} to min affine_map<(d0) -> ({upper})>({index})", (0, 1, 1, "1")
        return self.header(type, reached, [])

    def loop(self, depth, inits, values, indices, reached):
        w, nest = self.w, self
        if indices and w.chance(0.25):
            nest = copy(self)
            nest.dialect = w.choose(["scf", "affine"])
            nest.unsigned = nest.dialect == "scf" and w.chance(0.3)
        return nest.one_loop(depth, inits, values, indices, reached)

    def one_loop(self, depth, inits, values, indices, reached):
        w = self.w
        type = "index" if self.dialect == "affine" else self.type or w.choose(WIDTHS)
        bounds, numbers = self.range(type, values, indices, reached)
        reached = reached and numbers[0] < numbers[1]
        index, slots = w.name(), [w.name() for _ in inits]
        if self.dialect == "affine":
            self.dimensions.add(index)
        results = self.open_loop(index, bounds, type, slots, inits)
        indices = [*indices, (index, type, numbers)]
        if depth == 1:
            seen = slots + w.some(values) + self.read(indices)
            w.print(w.mix(seen))
            yields = [w.choose([slot, w.mix([slot, *w.some(seen)]), *seen[:2]]) for slot in slots]
        else:
            yields = slots
            for _ in range(w.choose([1, 1, 2, 2, 3])):
                inner = depth - 1 if w.chance(0.7) else 1
                yields = self.around_loop(inner + 1, yields, values, indices, reached)
                values = values + [value for value in yields if w.chance(self.disorder)]
        w.terminate(f"{self.dialect}.yield", yields)
        w.emit("} {unsignedCmp}" if self.unsigned else "}")
        return results


def write_tree(w: Writer) -> None:
    dialect = w.choose(["scf", "affine"])
    tree = Tree(
        w,
        dialect,
        type=w.choose([None, "index", "index"]),
        unsigned=dialect == "scf" and w.chance(0.2),
        dynamic=w.choose([0, 0.3, 1]),
        disorder=w.choose([0, 0.1, 0.4]),
    )
    tree.write(depths=[2, 2, 3])
